"""Graphs made by capture, with results checked."""

import ctypes
import weakref

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import CUDAError, Device, LaunchConfig, launch
from cuda.core.graph import (
    GraphBuilder,
    GraphCompleteOptions,
    GraphDebugPrintOptions,
    GraphDefinition,
    IfNode,
    KernelNode,
    MemcpyNode,
    MemsetNode,
)
from support.graphs import is_kept, is_released, kernel, pinned, run, watched_callback
from support.kernels import ready, run_python

pytestmark = pytest.mark.gpu


def building(mode="relaxed"):
    return Device().create_graph_builder().begin_building(mode)


@pytest.mark.parametrize("mode", ["global", "thread_local", "relaxed"])
def test_captured_work_runs_at_each_launch_only(mode):
    stream, one = ready()
    out, values = pinned(1)
    add, times = kernel("add"), kernel("times")
    builder = building(mode)
    launch(builder, one, add, out, 2)
    launch(builder, one, times, out, 3)
    graph = builder.end_building().complete(GraphCompleteOptions(upload_stream=stream))
    builder.close()
    assert values[0] == 1
    graph.upload(stream)
    run(graph, stream, 2)
    assert values[0] == 33


def test_split_branches_are_joined():
    stream, one = ready()
    out, values = pinned(0)
    builders = building().split(3)
    for amount, builder in enumerate(builders, 1):
        launch(builder, one, kernel("add"), out, amount)
    root = GraphBuilder.join(*reversed(builders))
    launch(root, one, kernel("times"), out, 10)
    assert root is builders[0] and builders[1].is_closed
    assert len(root.end_building().graph_definition.edges()) == 3
    run(root.complete(), stream)
    assert values[0] == 60


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("if_then", [0, 1, 1, 1]), ("if_else", [2, 1, 1, 1]), ("switch", [1, 2, 3, 0])],
)
def test_a_kernel_chooses_the_branch(kind, expected):
    stream, one = ready()
    (out, values), (choice, chosen) = pinned(0), pinned(0)
    builder = building()
    condition = builder.create_condition()
    launch(builder, one, kernel("choose"), condition, choice)
    branches = getattr(builder, kind)(condition, *([3] if kind == "switch" else []))
    for amount, branch in enumerate([branches] if kind == "if_then" else branches, 1):
        launch(branch.begin_building(), one, kernel("add"), out, amount)
        branch.end_building()
    launch(builder, one, kernel("times"), out, 10)
    graph = builder.end_building().complete()
    for chosen[0], amount in enumerate(expected):
        values[0] = 0
        run(graph, stream)
        assert values[0] == 10 * amount


def test_a_loop_with_a_nested_branch():
    stream, one = ready()
    (out, values), (left, remaining) = pinned(0), pinned(7)
    builder = building()
    going = builder.create_condition(default_value=1)
    body = builder.while_loop(going).begin_building()
    branch = body.if_then(body.create_condition(default_value=1)).begin_building()
    launch(branch, one, kernel("add"), out, 3)
    branch.end_building()
    launch(body, one, kernel("count_down"), going.handle, left)
    body.end_building()
    run(builder.end_building().complete(), stream)
    assert (values[0], remaining[0]) == (21, 0)
    assert IfNode in {type(node) for node in body.graph_definition.nodes()}


def test_embedding_and_callbacks_keep_their_order():
    stream, one = ready()
    out, values = pinned(0)
    seen = []
    child = building()
    launch(child, one, kernel("add"), out, 5)
    child.callback(lambda: seen.append(int(values[0])))
    read = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda p: seen.append(ctypes.string_at(p, 2)))
    builder = building()
    builder.embed(child.end_building())
    builder.callback(read, user_data=b"hi")
    builder.embed(child)
    graph = builder.end_building().complete()
    del child, builder, read
    run(graph, stream)
    assert seen == [5, b"hi", 10]


def test_update_from_another_capture():
    stream, one = ready()
    out, values = pinned(0)

    def adding(*amounts):
        builder = building()
        for amount in amounts:
            launch(builder, one, kernel("add"), out, amount)
        return builder.end_building()

    graph = adding(1).complete()
    graph.launch(stream)
    graph.update(adding(10))
    with pytest.raises(CUDAError, match="topology changed"):
        graph.update(adding(100, 100))
    run(graph, stream)
    assert values[0] == 11


def test_captured_nodes_can_be_inspected_and_changed():
    stream, _ = ready()
    out, values = pinned(0, 0)
    scratch = Device().allocate(8, stream=stream)
    stream.sync()
    builder = building()
    scratch.fill(1, stream=builder.stream)
    launch(builder, LaunchConfig(grid=2, block=3), kernel("add"), scratch, 1)
    scratch.copy_to(out, stream=builder.stream)
    nodes = {type(node): node for node in builder.end_building().graph_definition.nodes()}
    fill, add, copy = nodes[MemsetNode], nodes[KernelNode], nodes[MemcpyNode]
    assert (add.kernel, add.config) == (kernel("add"), LaunchConfig(grid=2, block=3))
    assert (copy.dst, copy.src, copy.size) == (out.handle, scratch.handle, 8)
    fill.update(value=np.int32(100), width=2)
    add.update(args=(scratch, 2))
    copy.update(size=4)
    run(builder.complete(), stream)
    assert values.tolist() == [112, 0]


def test_captured_nodes_can_be_changed_in_the_executable():
    stream, one = ready()
    (out, _), (other, values) = pinned(0), pinned(0)
    scratch = Device().allocate(4, stream=stream)
    stream.sync()
    builder = building()
    scratch.fill(np.int32(1), stream=builder.stream)
    launch(builder, one, kernel("add"), scratch, 1)
    scratch.copy_to(out, stream=builder.stream)
    nodes = {type(node): node for node in builder.end_building().graph_definition.nodes()}
    graph = builder.complete()
    graph[nodes[MemsetNode]].update(dst=scratch, value=np.int32(7), width=1)
    graph[nodes[KernelNode]].update(config=one, kernel=kernel("times"), args=(scratch, 6))
    graph[nodes[MemcpyNode]].update(dst=other, src=scratch, size=4)
    run(graph, stream)
    assert values[0] == 42


@pytest.mark.parametrize("in_branch", [False, True])
def test_a_captured_buffer_lives_as_long_as_the_graph(in_branch):
    stream, one = ready()
    out, values = pinned(0)
    amount = Device().allocate(4, stream=stream)
    amount.fill(np.int32(9), stream=stream)
    stream.sync()
    target = builder = building()
    if in_branch:
        target = builder.if_then(builder.create_condition(1)).begin_building()
    launch(target, one, kernel("add_late"), out, amount)
    if in_branch:
        target.end_building()
    graph = builder.end_building().complete()
    reference = weakref.ref(amount)
    del amount, builder, target
    assert is_kept(reference, stream)
    run(graph, stream)
    assert values[0] == 9
    graph.close()
    assert is_released(reference, stream)


@pytest.mark.parametrize("exposed", [False, True])
def test_a_callback_outlives_a_graph_that_is_closed_while_it_runs(exposed):
    stream, one = ready()
    out, _ = pinned(0)
    callback, reference, calls = watched_callback()
    builder = building()
    launch(builder, one, kernel("add_late"), out, out)
    builder.callback(callback)
    graph = builder.end_building().complete()
    del builder, callback
    idle = Device().create_stream()
    driver.cuGraphLaunch(graph.handle, stream.handle) if exposed else graph.launch(stream)
    graph.close()
    assert not is_released(reference, idle, patience=0.05) or calls
    assert is_released(reference, stream)
    assert len(calls) == 1


def test_a_buffer_dropped_during_a_capture_of_its_stream_is_not_captured():
    stream, _ = ready()
    buffer = Device().allocate(64, stream=stream)
    builder = stream.create_graph_builder().begin_building()
    del buffer
    assert builder.end_building().graph_definition.nodes() == set()
    builder.close()
    assert not stream.is_closed


def test_a_definition_can_be_embedded_and_printed(tmp_path):
    stream, one = ready()
    out, values = pinned(0)
    child = GraphDefinition()
    child.launch(one, kernel("add"), out, 4)
    builder = building()
    builder.embed(child)
    launch(builder, one, kernel("times"), out, 2)
    path = tmp_path / "graph é.dot"
    builder.end_building().debug_dot_print(path, GraphDebugPrintOptions(kernel_node_params=True))
    assert "times" in path.read_text()
    run(builder.complete(), stream)
    assert values[0] == 8


def test_a_dropped_builder_ends_its_capture():
    stream, one = ready()
    out, _ = pinned(0)
    first, second = stream.create_graph_builder().begin_building().split(2)
    launch(second, one, kernel("add"), out, 1)
    del first, second
    assert not driver.cuStreamIsCapturing(stream.handle)[1]


FAILED_CAPTURE = """
import gc, pytest
from cuda.core import *
from cuda.core.graph import *
from support.graphs import *
from support.kernels import ready
stream, one = ready()
out, values = pinned(0)
target = builder = Device().create_graph_builder().begin_building()
branch = builder.if_then(builder.create_condition(1)).begin_building()
launch(branch, one, kernel("add"), out, 1)
target = {target}
definition = target.graph_definition
if {unjoined}:
    branch is target or branch.end_building()
    _, fork = target.split(2)
    launch(fork, one, kernel("add"), out, 1)
else:
    pytest.raises(CUDAError, target.stream.sync)
    pytest.raises(RuntimeError, lambda: target.is_building)
pytest.raises(CUDAError, target.end_building)
print("ended", flush=True)
assert not definition.is_valid
pytest.raises(RuntimeError, definition.nodes)
pytest.raises(RuntimeError, builder.complete)
builder.close()
del builder, branch, target, definition
fork = _ = None
gc.collect()
launch(stream, one, kernel("add"), out, 5)
stream.sync()
print(values[0])
"""


@pytest.mark.parametrize("unjoined", [False, True])
@pytest.mark.parametrize("target", ["builder", "branch"])
def test_a_failed_capture_leaves_the_process_usable(target, unjoined):
    result = run_python(FAILED_CAPTURE.format(target=target, unjoined=unjoined))
    assert (result.returncode, result.stdout, result.stderr) == (0, "ended\n5\n", "")


BOTH_FAIL = """
import pytest
from cuda.core import *
from support.graphs import *
from support.kernels import ready
stream, one = ready()
out, values = pinned(0)
add = kernel("add")
launch(stream, one, add, out, 2)
builder = Device().create_graph_builder().begin_building()
branch = builder.if_then(builder.create_condition(1)).begin_building()
pytest.raises(CUDAError, branch.stream.sync)
pytest.raises(CUDAError, builder.stream.sync)
pytest.raises(RuntimeError, builder.end_building).match("both failed")
builder.close()
del builder, branch
launch(stream, one, add, out, 3)
stream.sync()
print(values[0])
"""


def test_other_streams_outlive_the_failure_of_a_graph_and_its_branch():
    result = run_python(BOTH_FAIL)
    assert (result.returncode, result.stdout, result.stderr) == (0, "5\n", "")


def test_a_definition_embeds_a_finished_builder():
    stream, one = ready()
    out, values = pinned(0)
    builder, definition = building(), GraphDefinition()
    launch(builder, one, kernel("add"), out, 2)
    with pytest.raises(ValueError, match="not finished"):
        definition.embed(builder)
    definition.embed(builder.end_building())
    run(definition.instantiate(), stream)
    assert values[0] == 2
