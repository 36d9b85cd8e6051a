"""Explicit graphs on the fake driver: what reaches it, and what is refused."""

import ctypes
import pickle

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import CUDAError, Device, LaunchConfig, graph
from cuda.core.graph import GraphCompleteOptions, GraphDebugPrintOptions, GraphDefinition
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver
from support.kernels import declared, ready


def launched(fake, executable, stream):
    fake.log()
    executable.launch(stream)
    return [line.removeprefix("node ") for line in fake.log()]


@on_fake_driver
def test_each_method_makes_its_kind_of_node(fake):
    stream, one = ready()
    definition, kernel = GraphDefinition(), declared("u64")
    buffer, event = Device().allocate(64, stream=stream), Device().create_event()
    root = definition.empty()
    expected = {
        root.launch(one, kernel, 1): {"kernel": kernel, "config": one, "shmem_size": 0},
        root.memset(buffer, np.int16(7), 3, 2, 32): {
            "dptr": buffer.handle,
            "value": 7,
            "element_size": 2,
            "width": 3,
            "height": 2,
            "pitch": 32,
        },
        root.memcpy(4096, buffer, 9): {"dst": 4096, "src": buffer.handle, "size": 9},
        root.allocate(5, device=1, peer_access=[Device(0)]): {
            "bytesize": 5,
            "device_id": 1,
            "memory_type": "device",
            "peer_access": (0,),
        },
        root.allocate(5, memory_type="host"): {"memory_type": "host"},
        root.deallocate(driver.CUdeviceptr(256)): {"dptr": 256},
        root.record(event): {"event": event},
        root.wait(event): {"event": event},
        root.callback(print): {"callback": print},
        root.callback(ctypes.CFUNCTYPE(None, ctypes.c_void_p)(print)): {"callback": None},
        root.switch(definition.create_condition(), 3): {"cond_type": "switch"},
        root.while_loop(definition.create_condition()): {"cond_type": "while"},
    }
    for node, fields in expected.items():
        assert {name: getattr(node, name) for name in fields} == fields
        assert node.pred == {root} and node.graph == definition
        assert repr(node).startswith(f"<{type(node).__name__} handle={int(node.handle):#x}")
    assert definition.nodes() == {root, *expected}
    assert definition.edges() == {(root, node) for node in expected}
    assert root.type == driver.CUgraphNodeType.CU_GRAPH_NODE_TYPE_EMPTY


@on_fake_driver
def test_kernel_arguments_are_checked_everywhere(fake):
    stream, one = ready()
    kernel = declared("u32")
    node = GraphDefinition().launch(one, kernel, 1)
    executable = node.graph.instantiate()
    for attempt in (
        lambda args: node.launch(one, kernel, *args),
        lambda args: node.update(args=args),
        lambda args: executable[node].update(config=one, kernel=kernel, args=args),
    ):
        for args, error in [((), TypeError), ((1.5,), TypeError), ((1 << 40,), OverflowError)]:
            with pytest.raises(error, match="probe"):
                attempt(args)
    with pytest.raises(TypeError, match="sequence of arguments"):
        node.update(args=np.array([1]))
    with pytest.raises(ValueError, match="needs args"):
        node.update(kernel=kernel)
    assert launched(fake, node.graph.instantiate(), stream) == ["probe(1)"]


@on_fake_driver
def test_a_nodes_shape_follows_its_changes(fake):
    ready()
    node = GraphDefinition().launch(LaunchConfig(grid=2, block=3), declared())
    assert (node.grid, node.block) == ((2, 1, 1), (3, 1, 1))
    node.update(config=LaunchConfig(grid=4, block=5))
    assert (node.grid, node.block) == ((4, 1, 1), (5, 1, 1))
    parameters = driver.cuGraphKernelNodeGetParams(node.handle)[1]
    parameters.gridDimX = 6
    assert not driver.cuGraphKernelNodeSetParams(node.handle, parameters)[0]
    assert node.grid == (6, 1, 1)


@on_fake_driver
def test_a_failed_change_leaves_the_graph_as_it_was(fake):
    stream, one = ready()
    definition, kernel = GraphDefinition(), declared("u64")
    config = LaunchConfig(grid=1, cluster=2, block=1, priority=-1)
    node = definition.launch(config, kernel, 1)
    with pytest.raises(CUDAError):
        node.update(config=LaunchConfig(grid=1, block=2000), args=[2])
    fake.fail_next("cuGraphKernelNodeSetAttribute", 1)
    with pytest.raises(CUDAError):
        node.launch(config, kernel, 3)
    assert (node.config, fake.live("user object")) == (config, 1)
    executable = definition.instantiate()
    with pytest.raises(ValueError, match="cluster"):
        executable[node].update(config=one, kernel=kernel, args=[4])
    assert launched(fake, executable, stream) == ["probe(1)"]


@on_fake_driver
def test_ranges_and_values_are_checked(fake):
    stream, _ = ready()
    definition, buffer = GraphDefinition(), Device().allocate(16, stream=stream)
    closed = Device().allocate(16, stream=stream)
    closed.close()
    fill, copy = definition.memset(buffer, 1, 16), definition.memcpy(4096, buffer, 16)
    words = definition.memset(buffer, np.int32(7), 4)
    for error, text, attempt in [
        (ValueError, "its own child", lambda: definition.embed(definition)),
        (ValueError, "its own child", lambda: fill.embed(definition)),
        (ValueError, "needs 17 bytes", lambda: definition.memset(buffer, 0, 17)),
        (ValueError, "needs 20 bytes", lambda: definition.memset(buffer, 0, 4, 3, 8)),
        (ValueError, "needs 64 bytes", lambda: fill.update(value=np.int32(1))),
        (ValueError, "pass width too", lambda: words.update(value=0)),
        (ValueError, "src has 16", lambda: copy.update(size=17)),
        (ValueError, "pitch", lambda: definition.memset(buffer, 0, 4, 2)),
        (ValueError, "divisible", lambda: definition.memset(4097, b"ab", 1)),
        (ValueError, "1, 2, or 4", lambda: definition.memset(buffer, b"abc", 1)),
        (OverflowError, "255", lambda: definition.memset(buffer, 256, 1)),
        (TypeError, "width", lambda: definition.memset(buffer, 0, 1.5)),
        (ValueError, "size", lambda: definition.memcpy(buffer, buffer, -1)),
        (TypeError, "src must be", lambda: definition.memcpy(buffer, "0", 1)),
        (ValueError, "dst_owner", lambda: definition.memset(buffer, 0, 1, dst_owner=stream)),
        (ValueError, "pass dst too", lambda: fill.update(dst_owner=stream)),
        (RuntimeError, "closed", lambda: definition.memcpy(buffer, closed, 1)),
        (ValueError, "memory_type", lambda: definition.allocate(1, memory_type="disk")),
        (TypeError, "event", lambda: definition.record(None)),
        (TypeError, "callable", lambda: definition.callback(3)),
        (TypeError, "child", lambda: definition.embed(fill)),
        (TypeError, "condition", lambda: definition.if_then(1)),
        (ValueError, "count", lambda: definition.switch(definition.create_condition(), 0)),
        (OverflowError, "default_value", lambda: definition.create_condition(1 << 32)),
        (TypeError, "pickled", lambda: pickle.dumps(fill)),
    ]:
        with pytest.raises(error, match=text):
            attempt()
    assert definition.nodes() == {fill, copy, words}
    words.destroy()
    fill.update(value=np.int32(9), width=4)
    copy.update(src=8192, size=17)
    assert launched(fake, definition.instantiate(), stream) == ["memset(9)", "memcpy(17)"]


@on_emulator
def test_edges_behave_as_sets():
    ready()
    definition = GraphDefinition()
    a, b, c = (definition.empty() for _ in range(3))
    stranger = GraphDefinition().empty()
    a.succ.add(b)
    a.succ |= {b, c}
    assert (a.succ, c.pred, a.succ - {b}, 3 in a.succ) == ({b, c}, {a}, {c}, False)
    for nodes, error in [([c, stranger], ValueError), ([c, 3], TypeError), ([c, b], ValueError)]:
        with pytest.raises(error):
            b.pred = nodes
    with pytest.raises(ValueError, match="another graph"):
        a.join(stranger)
    assert b.pred == {a}
    b.pred = [c]
    a.succ.discard(stranger)
    assert definition.edges() == {(a, c), (c, b)}
    assert next(iter(a.join(a, b).pred & {a})) is a
    a.succ.clear()
    assert len(a.succ) == 0


@on_fake_driver
def test_nothing_reaches_the_driver_through_a_destroyed_node(fake):
    _, one = ready()
    definition = GraphDefinition()
    condition = definition.create_condition()
    node = definition.if_else(condition)
    branch = node.else_
    inner = branch.launch(one, declared())
    child = definition.embed(GraphDefinition().callback(print).graph)
    executable = definition.instantiate()
    replaced, view = child.child_graph, executable[child]
    child.update(replaced)
    assert not replaced.is_valid and len(child.child_graph.nodes()) == 1
    for doomed in (node, node, child, inner):
        doomed.destroy()
    assert (inner.is_valid, inner.handle, inner.type, len(inner.succ)) == (False, None, None, 0)
    assert repr(inner) == "<KernelNode (destroyed)>" and int(branch.handle) == 0
    for attempt in (
        lambda: inner.grid,
        lambda: node.then,
        lambda: executable[child],
        lambda: view.update(definition),
        lambda: definition.embed(branch),
        lambda: definition.join(node),
        inner.join,
        branch.instantiate,
        replaced.nodes,
    ):
        with pytest.raises(RuntimeError, match=r"destroyed|is not valid"):
            attempt()
    with pytest.raises(ValueError, match="another graph"):
        GraphDefinition().if_then(condition)
    assert fake.bad_handles() == 0


@on_emulator
def test_fills_and_copies_take_arrays():
    ready()
    definition, array = GraphDefinition(), Device().empty((4, 4), "f4")
    address = array.ptr
    copy = definition.memset(array[1:], 0, 48).memcpy(array[0], array[3], 16)
    assert (copy.dst, copy.src) == (address, address + 48)
    with pytest.raises(ValueError, match="needs 17 bytes, but src has 16"):
        definition.memcpy(array, array[3], 17)
    with pytest.raises(ValueError, match="C-contiguous"):
        definition.memset(array.T, 0, 4)
    del array
    assert Device().empty((4, 4), "f4").ptr != address


@on_fake_driver
def test_executable_nodes(fake):
    stream, one = ready()
    kernel, definition = declared("u64"), GraphDefinition()
    node = definition.launch(one, kernel, 1)
    fill, copy = definition.memset(64, 2, 1), definition.memcpy(64, 128, 3)
    child = definition.embed(GraphDefinition().memset(64, 4, 1).graph)
    executable = definition.instantiate()
    executable[node].update(config=one, kernel=kernel, args=[5])
    executable[fill].update(dst=64, value=6, width=1)
    executable[copy].update(dst=64, src=128, size=7)
    executable[child].update(GraphDefinition().memset(64, 8, 1).graph)
    assert launched(fake, executable, stream) == ["probe(5)", "memset(6)", "memcpy(7)", "memset(8)"]
    executable[fill].disable()
    executable.update(definition)
    assert launched(fake, executable, stream) == ["probe(1)", "memcpy(3)", "memset(4)"]
    for key in (definition.empty(), 0):
        with pytest.raises(TypeError):
            executable[key]
    with pytest.raises(CUDAError, match="not be updated, because the topology changed"):
        executable.update(definition)
    view = executable[node]
    executable.close()
    executable.close()
    for attempt in (executable.launch, executable.upload, lambda _: view.enable()):
        with pytest.raises(RuntimeError, match="Graph has been closed"):
            attempt(stream)
    assert int(executable.handle) == fake.live("executable") == fake.bad_handles() == 0


@on_fake_driver
def test_options_reach_the_driver(fake, tmp_path):
    stream, _ = ready()
    definition = GraphDefinition()
    definition.create_condition()
    definition.create_condition(0)
    definition.instantiate(GraphCompleteOptions(auto_free_on_launch=True, upload_stream=stream))
    definition.instantiate(GraphCompleteOptions(device_launch=True, use_node_priority=True))
    assert fake.log() == [
        "condition with default 0, flags 0",
        "condition with default 0, flags 1",
        f"instantiate with flags 3, stream {int(stream.handle)}",
        "instantiate with flags 12, stream 0",
    ]
    for flag in driver.CUgraphDebugDot_flags:
        name = flag.name.removeprefix("CU_GRAPH_DEBUG_DOT_FLAGS_").lower()
        definition.debug_dot_print(tmp_path / "dot", GraphDebugPrintOptions(**{name: True}))
        assert (tmp_path / "dot").read_text().endswith(f"flags {flag.value}")
    with pytest.raises(ValueError):
        definition.debug_dot_print("a\0b")


@on_fake_driver(version=12040)
def test_newer_features_name_their_version(fake):
    ready()
    definition = GraphDefinition()
    node = definition.if_then(definition.create_condition())
    for version, attempt in [
        ("12.8", lambda: definition.if_else(definition.create_condition())),
        ("12.8", lambda: definition.switch(definition.create_condition(), 1)),
        ("13.0", lambda: definition.allocate(1, memory_type="managed")),
        ("13.1", lambda: definition.id),
        ("13.1", lambda: node.local_id),
        ("13.1", lambda: definition.instantiate().id),
    ]:
        with pytest.raises(RuntimeError, match=f"needs CUDA {version}"):
            attempt()


@pytest.mark.skipif(driver.CUDA_VERSION < 13020, reason="needs a build for CUDA 13.2")
@on_emulator
def test_identifiers_and_foreign_conditionals():
    ready()
    definition = GraphDefinition()
    condition, parameters = definition.create_condition(), driver.CUgraphNodeParams()
    parameters.type = driver.CUgraphNodeType.CU_GRAPH_NODE_TYPE_CONDITIONAL
    parameters.conditional.handle, parameters.conditional.size = condition.handle, 2
    parameters.conditional.ctx = Device().context.handle
    driver.cuGraphAddNode(definition.handle, None, None, 0, parameters)
    (node,) = definition.nodes()
    assert type(node) is graph.IfElseNode and node.condition == condition
    assert node.tools_id == definition.id << 32 | node.local_id
    assert len({definition.id, node.then.id, definition.instantiate().id}) == 3


@pytest.mark.parametrize(
    "name", ["Graph", "GraphBuilder", "GraphCondition", "KernelNode", "ExecutableKernelNode"]
)
def test_handles_cannot_be_made_directly(name):
    with pytest.raises(RuntimeError, match="cannot be made directly"):
        getattr(graph, name)()
