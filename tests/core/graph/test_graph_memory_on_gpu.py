"""Memory that is allocated during a capture, with results checked."""

import numpy as np
import pytest

from cuda.bindings.checked import driver
from cuda.core import Buffer, Device, GraphMemoryResource, MemoryResource, Stream, launch
from cuda.core.graph import FreeNode, GraphBuilder, KernelNode
from cuda.core.utils import StridedMemoryView
from support.graphs import kernel, pinned, run
from support.kernels import ready

pytestmark = pytest.mark.gpu


def building():
    return Device().create_graph_builder().begin_building()


def scratch_on(builder):
    scratch = GraphMemoryResource(Device()).allocate(4, stream=builder)
    scratch.fill(np.int32(40), stream=builder)
    return scratch


def ancestors(node):
    return {each for earlier in node.pred for each in (earlier, *ancestors(earlier))}


def nodes_of(builder, kind):
    return [node for node in builder.graph_definition.nodes() if type(node) is kind]


def test_graph_memory_is_allocated_and_freed_inside_the_graph():
    stream, one = ready()
    out, values = pinned(0)
    builder = building()
    scratch = GraphMemoryResource(Device()).allocate(4, stream=builder.stream)
    scratch.fill(np.int32(40), stream=builder.stream)
    launch(builder, one, kernel("add"), scratch, 2)
    scratch.copy_to(out, stream=builder.stream)
    scratch.close()
    assert isinstance(builder.last_node, FreeNode)
    run(builder.end_building().complete(), stream, 2)
    assert values[0] == 42


@pytest.mark.parametrize("is_on_a_fork", [False, True])
def test_graph_memory_that_is_closed_under_an_array_is_freed_last(is_on_a_fork):
    stream, one = ready()
    out, values = pinned(0)
    resource, builder = GraphMemoryResource(Device()), building()
    branches = builder.split(2)
    branch = branches[is_on_a_fork]
    scratch = resource.allocate(4, stream=branch)
    scratch.fill(np.int32(40), stream=branch)
    view = StridedMemoryView.from_buffer(scratch, (1,), dtype="i4")
    address = view.ptr  # all that another library's array knows
    scratch.close()
    with resource.allocate(4, stream=branch) as later:
        assert later.handle != address
        later.fill(0, stream=branch)
    launch(branch, one, kernel("add"), address, 2)
    view.copy_to(out, branch.stream)
    nodes = GraphBuilder.join(*branches).end_building().graph_definition.nodes()
    assert [type(node) for node in nodes if not node.succ] == [FreeNode]
    run(builder.complete(), stream, 2)
    assert values[0] == 42
    with pytest.raises(ValueError, match="closed"):
        launch(stream, one, kernel("add"), view, 2)


def test_graph_memory_that_outlives_its_graph_is_freed_after_its_views():
    stream, one = ready()
    builder = building()
    scratch = GraphMemoryResource(Device()).allocate(4, stream=builder.stream)
    scratch.fill(np.int32(40), stream=builder.stream)
    view = StridedMemoryView.from_buffer(scratch, (1,), dtype="i4")
    run(builder.end_building().complete(), stream, 1)
    scratch.close()
    launch(stream, one, kernel("add"), view, 2)
    view.copy_to(result := np.zeros(1, "i4"), stream)
    assert result[0] == 42


@pytest.mark.parametrize("is_dropped", [False, True])
@pytest.mark.parametrize("is_from_fork", [False, True])
def test_a_free_node_follows_the_uses_on_every_branch(is_from_fork, is_dropped):
    stream, one = ready()
    out, values = pinned(0)
    builder = building()
    scratch = None if is_from_fork else scratch_on(builder)
    _, fork = builder.split(2)
    scratch = scratch or scratch_on(fork)
    launch(fork, one, kernel("add"), scratch, 2)
    if is_from_fork:
        GraphBuilder.join(builder, fork)
    scratch.copy_to(out, stream=builder if is_from_fork else fork)
    if not is_dropped:
        scratch.close()
    del scratch
    if not is_from_fork:
        GraphBuilder.join(builder, fork)
    (free,) = nodes_of(builder.end_building(), FreeNode)
    assert ancestors(free) == builder.graph_definition.nodes() - {free}
    run(builder.complete(), stream, 2)
    assert values[0] == 42


@pytest.mark.beyond_sanitizer
@pytest.mark.parametrize("is_dropped", [False, True])
def test_a_free_node_follows_a_conditionals_body_on_another_branch(is_dropped):
    stream, one = ready()
    out, values = pinned(0)
    builder = building()
    scratch = scratch_on(builder)
    _, fork = builder.split(2)
    with fork.if_then(builder.create_condition(1)) as body:
        launch(body, one, kernel("add_late"), out, scratch)
    if not is_dropped:
        scratch.close()
    del scratch
    (free,) = nodes_of(GraphBuilder.join(builder, fork).end_building(), FreeNode)
    assert ancestors(free) == builder.graph_definition.nodes() - {free}
    run(builder.complete(), stream, 2)
    assert values[0] == 80


def test_a_free_node_does_not_use_another_librarys_destroyed_stream():
    stream, one = ready()
    out, values = pinned(0)
    builder = building()
    scratch, side = scratch_on(builder), Stream.from_handle(int(driver.cuStreamCreate(1)))
    side.wait(builder.stream)
    launch(side, one, kernel("add"), scratch, 2)
    scratch.copy_to(out, stream=side)
    builder.stream.wait(side)
    driver.cuStreamDestroy(side.handle)
    scratch.close()
    run(builder.end_building().complete(), stream, 2)
    assert values[0] == 42


def test_graph_memory_that_a_node_holds_gets_its_free_node():
    stream, one = ready()
    out, values = pinned(0)
    builder = building()
    scratch = scratch_on(builder)
    launch(builder, one, kernel("add"), scratch, 1)
    builder.last_node.update(args=(scratch, 2))
    scratch.copy_to(out, stream=builder)
    scratch.close()
    run(builder.end_building().complete(), stream, 2)
    assert values[0] == 42


def test_a_later_graph_keeps_the_memory_of_an_earlier_one():
    stream, _ = ready()
    out, values = pinned(0)
    first = stream.create_graph_builder().begin_building()
    scratch = scratch_on(first)
    run(first.end_building().complete(), stream)
    second = building()
    scratch.copy_to(out, stream=second)
    graph = second.end_building().complete()
    del scratch
    run(graph, stream)
    assert values[0] == 40


@pytest.mark.parametrize("is_dropped", [False, True])
def test_only_close_gives_an_unrelated_capture_a_free_node(is_dropped):
    stream, one = ready()
    first = stream.create_graph_builder().begin_building()
    scratch = scratch_on(first)
    run(first.end_building().complete(), stream)
    second = stream.create_graph_builder().begin_building()
    launch(second, one, kernel("add"), pinned(0)[0], 1)
    if not is_dropped:
        scratch.close()
    del scratch
    assert len(nodes_of(second.end_building(), FreeNode)) == (not is_dropped)
    assert len(nodes_of(second, KernelNode)) == 1


class OwnResource(MemoryResource):
    is_device_accessible, is_host_accessible, device_id = True, False, 0

    def __init__(self, arena):
        self.arena, self.freed = arena, []

    def allocate(self, size, *, stream):
        address = self.arena.handle if self.arena else driver.cuMemAllocAsync(size, stream.handle)
        return Buffer.from_handle(address, size, self, stream=stream)

    def deallocate(self, ptr, size, *, stream):
        self.freed.append(ptr)
        if not self.arena:
            driver.cuMemFreeAsync(ptr, stream.handle)


@pytest.mark.parametrize("has_arena", [False, True])
def test_a_users_memory_is_the_graphs_only_if_a_node_allocates_it(has_arena):
    stream, _ = ready()
    out, values = pinned(0)
    resource = OwnResource(Device().allocate(4, stream=stream) if has_arena else None)
    stream.sync()
    builder = building()
    with resource.allocate(4, stream=builder.stream) as scratch:
        scratch.fill(np.int32(40), stream=builder)
        scratch.copy_to(out, stream=builder)
    run(builder.end_building().complete(), stream, 2)
    assert values[0] == 40
    assert len(resource.freed) == len(nodes_of(builder, FreeNode)) == (not has_arena)
