"""Graphs defined node by node, with results checked."""

import weakref

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import CUDAError, Device, LaunchConfig
from cuda.core.graph import GraphCompleteOptions, GraphDefinition, HostCallbackNode
from support.graphs import is_kept, is_released, kernel, pinned, run, watched_callback
from support.kernels import ready

pytestmark = pytest.mark.gpu


def adding(out, amount):
    definition = GraphDefinition()
    return definition, definition.launch(LaunchConfig(grid=1, block=1), kernel("add"), out, amount)


def needs_clusters():
    if Device().compute_capability < (9, 0):
        pytest.skip("clusters need compute capability 9.0")


def test_a_diamond_of_allocation_fill_kernels_copy_and_free():
    stream, one = ready()
    out, values = pinned(0)
    definition = GraphDefinition()
    memory = definition.allocate(4)
    filled = memory.memset(memory.dptr, np.int32(5), 1)
    left = filled.launch(one, kernel("add"), memory.dptr, 1)
    right = filled.launch(LaunchConfig(grid=2, block=4), kernel("add"), memory.dptr, 1)
    scaled = left.join(right).launch(one, kernel("times"), memory.dptr, 3)
    freed = scaled.memcpy(out, memory.dptr, 4).deallocate(memory.dptr)
    run(definition.instantiate(), stream, 2)
    assert values[0] == 42
    assert (len(definition.nodes()), len(definition.edges())) == (8, 8)
    assert (memory.bytesize, memory.memory_type, memory.peer_access) == (4, "device", ())
    assert (freed.dptr, filled.succ, right.grid) == (memory.dptr, {left, right}, (2, 1, 1))


def test_memory_left_allocated_is_freed_by_the_next_launch():
    stream, _ = ready()
    out, values = pinned(0)
    definition = GraphDefinition()
    memory = definition.allocate(4, device=Device(), peer_access=[Device()])
    memory.memset(memory.dptr, 1, 4).memcpy(out, memory.dptr, 4)
    run(definition.instantiate(GraphCompleteOptions(auto_free_on_launch=True)), stream, 3)
    assert (values[0], memory.peer_access) == (0x01010101, (0,))
    assert not driver.cuMemFree(memory.dptr)[0]


def test_a_two_dimensional_fill_and_a_copy_to_pageable_memory():
    stream, _ = ready()
    buffer, result = Device().allocate(32, stream=stream), np.ones(16, np.int16)
    definition = GraphDefinition()
    filled = definition.memset(buffer, 0, 32).memset(buffer, np.int16(-2), 3, 2, 16)
    filled.memcpy(result.ctypes.data, buffer, 32, dst_owner=result)
    run(definition.instantiate(), stream)
    assert result.tolist() == [-2, -2, -2, 0, 0, 0, 0, 0] * 2


def test_editing_edges_changes_the_order():
    stream, one = ready()
    out, values = pinned(1)
    definition, add = adding(out, 1)
    times = add.launch(one, kernel("times"), out, 10)
    add.succ.clear()
    add.pred = {times}
    times.launch(one, kernel("add"), out, 1000).destroy()
    run(definition.instantiate(), stream)
    assert (values[0], definition.edges()) == (11, {(times, add)})
    times.pred.add(add)
    with pytest.raises(CUDAError):
        definition.instantiate()


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("if_then", [0, 1, 1, 1]), ("if_else", [2, 1, 1, 1]), ("switch", [1, 2, 3, 0])],
)
def test_conditional_nodes(kind, expected):
    stream, one = ready()
    (out, values), (choice, chosen) = pinned(0), pinned(0)
    definition = GraphDefinition()
    condition = definition.create_condition()
    chooser = definition.launch(one, kernel("choose"), condition, choice)
    node = getattr(chooser, kind)(condition, *([3] if kind == "switch" else []))
    for amount, branch in enumerate(node.branches, 1):
        branch.launch(one, kernel("add"), out, amount)
    graph = definition.instantiate()
    for chosen[0], amount in enumerate(expected):
        values[0] = 0
        run(graph, stream)
        assert values[0] == amount


def test_a_while_node():
    stream, one = ready()
    (out, values), (left, _) = pinned(1), pinned(5)
    definition = GraphDefinition()
    condition = definition.create_condition(1)
    body = definition.while_loop(condition).body
    body.launch(one, kernel("times"), out, 2).launch(one, kernel("count_down"), condition, left)
    run(definition.instantiate(), stream)
    assert values[0] == 32


def test_event_nodes_order_other_streams_and_take_times():
    stream, one = ready()
    (out, values), (amount, _) = pinned(0), pinned(4)
    start, end, unused = (Device().create_event({"timing_enabled": True}) for _ in range(3))
    first, second = GraphDefinition(), GraphDefinition()
    recorded = first.record(start).launch(one, kernel("add_late"), out, amount).record(unused)
    waited = second.wait(unused)
    waited.launch(one, kernel("times"), out, 10)
    recorded.update(end)
    producer, consumer = first.instantiate(), second.instantiate()
    consumer[waited].update(end)
    producer.launch(stream)
    run(consumer, Device().create_stream())
    assert values[0] == 40
    assert end - start > 10 and recorded.event == end


def test_partial_updates_of_a_kernel_node():
    stream, _ = ready()
    out, values = pinned(0)
    definition, node = adding(out, 1)
    graph = definition.instantiate()
    for change, expected in [
        ({"config": LaunchConfig(grid=2, block=3)}, 7),
        ({"args": (out, 10)}, 61),
        ({"config": LaunchConfig(grid=1, block=1), "kernel": kernel("times"), "args": [out, 8]}, 8),
    ]:
        values[0] = 1
        node.update(**change)
        graph.update(definition)
        run(graph, stream)
        assert values[0] == expected


@pytest.mark.parametrize(
    "fields",
    [
        {"shmem_size": 64},
        {"is_cooperative": True},
        {"priority": -1},
        {"cluster": 2, "cluster_scheduling_policy_preference": "SPREAD"},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_a_kernel_node_keeps_its_configuration(fields):
    stream, _ = ready()
    if "cluster" in fields:
        needs_clusters()
    out, values = pinned(0)
    config = LaunchConfig(grid=3, block=2, **fields)
    node = GraphDefinition().launch(config, kernel("add"), out, 1)
    assert node.config == config
    node.update(args=(out, 2))
    assert node.config == config
    graph = node.graph.instantiate(GraphCompleteOptions(use_node_priority=True))
    graph[node].update(config=config, kernel=kernel("add"), args=(out, 3))
    run(graph, stream)
    assert values[0] == 18 * fields.get("cluster", 1)


@pytest.mark.parametrize(("before", "after"), [(None, 2), (2, 3), (4, None), (2, 2)])
def test_the_cluster_of_a_kernel_node_can_change(before, after):
    stream, _ = ready()
    needs_clusters()
    out, values = pinned(0)
    old, new = (LaunchConfig(grid=1, cluster=size, block=1) for size in (before, after))
    node = GraphDefinition().launch(old, kernel("cluster_size"), out)
    run(node.graph.instantiate(), stream)
    assert values[0] == (before or 1)
    node.update(config=new)
    run(node.graph.instantiate(), stream)
    assert (values[0], node.config) == (after or 1, new)


def test_executable_nodes_change_without_their_definition():
    stream, one = ready()
    (out, values), (copy, copied), (other, other_copied) = pinned(0), pinned(0), pinned(0)
    seen = []
    definition = GraphDefinition()
    fill = definition.memset(out, np.int32(1), 1)
    add = fill.launch(one, kernel("add"), out, 1)
    transfer = add.memcpy(copy, out, 4)
    call = transfer.callback(lambda: seen.append("old"))
    graph = definition.instantiate()
    graph[fill].update(dst=out, value=np.int32(6), width=1)
    graph[add].update(config=one, kernel=kernel("times"), args=(out, 7))
    graph[transfer].update(dst=other, src=out, size=4)
    graph[call].update(lambda: seen.append("new"))
    run(graph, stream)
    assert (copied[0], other_copied[0], seen, fill.value) == (0, 42, ["new"], 1)
    graph[add].disable()
    run(graph, stream)
    assert (values[0], graph[add].is_enabled) == (6, False)
    graph[add].enable()
    graph.update(definition)
    run(graph, stream)
    assert (copied[0], seen[-1]) == (2, "old")


def test_child_graphs_are_copies_that_can_be_replaced():
    stream, _ = ready()
    out, values = pinned(0)
    child, original = adding(out, 1)
    node = GraphDefinition().embed(child)
    original.update(args=(out, 1000))
    graph = node.graph.instantiate()
    run(graph, stream)
    graph[node].update(adding(out, 10)[0])
    run(graph, stream)
    old = node.child_graph
    node.update(adding(out, 5)[0])
    (inner,) = node.child_graph.nodes()
    inner.update(args=(out, 100))
    run(node.graph.instantiate(), stream)
    assert (values[0], old.is_valid) == (111, False)


def test_a_node_of_another_graph_is_refused():
    stream, one = ready()
    out, values = pinned(0)
    graph = adding(out, 1)[0].instantiate()
    with pytest.raises(CUDAError):
        graph[adding(out, 2)[1]].update(config=one, kernel=kernel("add"), args=(out, 3))
    run(graph, stream)
    assert values[0] == 1


def test_an_executable_keeps_what_its_definition_has_replaced():
    stream, _ = ready()
    callback, reference, calls = watched_callback()
    node = GraphDefinition().callback(callback)
    graph = node.graph.instantiate()
    node.update(print)
    del callback
    assert is_kept(reference, stream)
    run(graph, stream)
    assert len(calls) == 1
    graph.update(node.graph)
    assert is_released(reference, stream)


def test_an_update_keeps_what_its_source_used():
    stream, _ = ready()
    callback, reference, calls = watched_callback()
    graph = GraphDefinition().callback(print).graph.instantiate()
    graph.update(GraphDefinition().callback(callback).graph)
    del callback
    assert is_kept(reference, stream)
    run(graph, stream)
    graph.close()
    assert is_released(reference, stream) and len(calls) == 1


@pytest.mark.parametrize("how", ["embed", "update", "update executable"])
def test_a_parent_keeps_what_its_child_uses(how):
    stream, _ = ready()
    callback, reference, calls = watched_callback()
    child = GraphDefinition().callback(callback).graph
    node = GraphDefinition().embed(
        child if how == "embed" else GraphDefinition().callback(print).graph
    )
    if how == "update":
        node.update(child)
    graph = node.graph.instantiate()
    if how == "update executable":
        graph[node].update(child)
    else:
        (inner,) = node.child_graph.nodes()
        assert isinstance(inner, HostCallbackNode) and inner.callback is callback
        del inner
    del callback, child, node
    assert is_kept(reference, stream)
    run(graph, stream)
    graph.close()
    assert is_released(reference, stream) and len(calls) == 1


def test_an_executable_keeps_what_a_branch_uses():
    stream, one = ready()
    out, _ = pinned(0)
    amount = Device().allocate(4, stream=stream)
    definition = GraphDefinition()
    definition.if_then(definition.create_condition(0)).then.launch(
        one, kernel("add_late"), out, amount
    )
    graph, reference = definition.instantiate(), weakref.ref(amount)
    del amount, definition
    assert is_kept(reference, stream)
    graph.close()
    assert is_released(reference, stream)


@pytest.mark.parametrize("then", ["replace", "update", "close"])
def test_a_running_launch_keeps_what_an_executable_node_used(then):
    stream, one = ready()
    out, _ = pinned(0)
    callback, reference, calls = watched_callback()
    node = GraphDefinition().launch(one, kernel("add_late"), out, out).callback(print)
    graph = node.graph.instantiate()
    graph[node].update(callback)
    del callback
    graph.launch(stream)
    if then == "replace":
        graph[node].update(print)
    else:
        graph.update(node.graph) if then == "update" else graph.close()
    idle = Device().create_stream()
    idle.sync()
    assert reference() is not None or calls
    assert is_released(reference, stream) and len(calls) == 1


def test_identifiers_need_a_newer_driver_or_are_distinct():
    ready()
    first, second = GraphDefinition(), GraphDefinition()
    if min(driver.cuDriverGetVersion()[1], driver.CUDA_VERSION) >= 13010:
        assert first.id != second.id
        assert first.empty().local_id != first.empty().local_id
    else:
        with pytest.raises(RuntimeError, match=r"needs CUDA 13\.1"):
            first.id  # noqa: B018
