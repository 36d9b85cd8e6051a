"""The states of a capture, on the fake driver."""

import gc
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import pytest

from cuda.core import CUDAError, CUDAWarning, Device, launch
from cuda.core.graph import GraphBuilder, GraphDefinition
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver
from support.kernels import declared, ready


def building(mode="relaxed"):
    return Device().create_graph_builder().begin_building(mode)


@on_emulator
def test_captured_work_is_ordered_as_it_was_queued():
    _, one = ready()
    kernel, builder = declared(), building()
    launch(builder, one, kernel)
    left, right = builder.split(2)
    left.callback(print)
    right.embed(GraphDefinition())
    assert (left, right.is_join_required) == (builder, True)
    assert GraphBuilder.join(right, left) is builder and right.is_closed
    builder.while_loop(builder.create_condition())
    edges = builder.end_building().graph_definition.edges()
    assert {(type(a).__name__, type(b).__name__) for a, b in edges} == {
        ("KernelNode", "HostCallbackNode"),
        ("KernelNode", "ChildGraphNode"),
        ("HostCallbackNode", "WhileNode"),
        ("ChildGraphNode", "WhileNode"),
    }


@on_emulator
def test_a_captured_kernel_node_knows_its_parameters_types():
    _, one = ready()
    builder = building()
    launch(builder, one, declared("u32"), 1)
    (node,) = builder.end_building().graph_definition.nodes()
    with pytest.raises(TypeError, match=r"argument 1 of 1 must be .*integer"):
        node.update(args=[1.5])


@on_fake_driver
def test_calls_in_the_wrong_state_are_refused(fake):
    ready()
    builder = Device().create_graph_builder()

    def refused(error, text, *attempts):
        for attempt in attempts:
            with pytest.raises(error, match=text):
                attempt()

    work = builder.end_building, builder.create_condition, lambda: builder.callback(print)
    refused(RuntimeError, "not building", *work, lambda: builder.split(2))
    refused(ValueError, "mode", lambda: builder.begin_building("lax"))
    refused(RuntimeError, "no graph yet", lambda: builder.graph_definition)
    _, fork = builder.begin_building().split(2)
    builder.callback(print)
    (node,) = builder.graph_definition.nodes()
    refused(RuntimeError, "already building", builder.begin_building, fork.begin_building)
    refused(RuntimeError, "not finished", builder.complete, lambda: builder.debug_dot_print("x"))
    refused(RuntimeError, "during a capture", node.destroy, node.graph.instantiate)
    refused(RuntimeError, "split", fork.end_building, lambda: fork.graph_definition)
    refused(ValueError, "not finished", lambda: building().embed(builder))
    refused(ValueError, "count", lambda: builder.split(1))
    refused(ValueError, "two or more", lambda: GraphBuilder.join(fork, fork))
    refused(ValueError, "same one", lambda: GraphBuilder.join(fork, building()))
    refused(TypeError, "GraphBuilder", lambda: GraphBuilder.join(fork, None))
    branch = builder.if_then(builder.create_condition()).begin_building()
    refused(RuntimeError, "open branches", builder.end_building)
    GraphBuilder.join(builder, fork).end_building()
    refused(RuntimeError, "during a capture", builder.complete, next(iter(node.succ)).destroy)
    branch.end_building()
    refused(RuntimeError, "begin again", builder.begin_building)
    builder.complete()
    builder.close()
    builder.close()
    refused(RuntimeError, "closed", *work, builder.complete, builder.__cuda_stream__)
    assert node.is_valid and fake.bad_handles() == 0


@pytest.mark.parametrize("fault", ["INVALIDATED", "UNJOINED"])
@on_fake_driver
def test_a_failed_capture_takes_its_graph_along(fake, fault):
    stream, one = ready()
    builder = stream.create_graph_builder().begin_building()
    branch = builder.if_then(builder.create_condition())
    definition = builder.graph_definition
    if fault == "UNJOINED":
        launch(builder.split(2)[1], one, declared())
    else:
        branch.begin_building()
        with pytest.raises(CUDAError):
            stream.sync()
        with pytest.raises(RuntimeError, match="invalidated"):
            builder.callback(print)
    with pytest.raises(CUDAError, match=fault):
        builder.end_building()
    for attempt in (builder.complete, definition.nodes, branch.begin_building):
        with pytest.raises(RuntimeError):
            attempt()
    del builder, branch, definition, attempt
    gc.collect()
    stream.sync()
    assert fake.live("graph") == fake.live("user object") == fake.bad_handles() == 0


@pytest.mark.parametrize("outer", ["sound", "invalidated", "unjoined"])
@on_fake_driver
def test_the_graph_around_a_failed_branch_is_never_touched_again(fake, outer):
    stream, one = ready()
    builder = stream.create_graph_builder().begin_building()
    definition = builder.graph_definition
    branch = builder.if_then(builder.create_condition()).begin_building()
    if outer == "unjoined":
        launch(builder.split(2)[1], one, declared())
    with pytest.raises(CUDAError):
        branch.stream.sync()
    with pytest.raises(CUDAError):
        branch.end_building()
    if outer == "invalidated":
        with pytest.raises(CUDAError):
            stream.sync()
    if outer == "sound":
        builder.end_building()
        stream.sync()
    else:
        with pytest.raises(RuntimeError, match=r"both failed.*restarted"):
            builder.end_building()
    for attempt in (builder.complete, definition.nodes, definition.instantiate):
        with pytest.raises(RuntimeError):
            attempt()
    builder.close()
    del builder, branch, definition, attempt
    gc.collect()
    assert fake.bad_handles() == fake.calls("cuGraphDestroy") == 0


@on_emulator
def test_ending_from_the_wrong_thread_leaves_the_capture_going():
    ready()
    builder = building("thread_local")
    with ThreadPoolExecutor() as pool, pytest.raises(CUDAError):
        pool.submit(builder.end_building).result()
    builder.callback(print)
    assert len(builder.end_building().graph_definition.nodes()) == 1


@pytest.mark.skipif(
    bool(sysconfig.get_config_var("Py_GIL_DISABLED")),
    reason="the thread that made it would drop it",
)
@on_fake_driver
def test_a_capture_that_cannot_be_ended_keeps_its_graph(fake):
    ready()
    builders = [building("global")]
    with ThreadPoolExecutor() as pool, pytest.warns(CUDAWarning, match="cuStreamEndCapture"):
        pool.submit(builders.clear).result()
    gc.collect()
    assert fake.live("graph") == 1


@pytest.mark.parametrize("how", ["close", "drop", "cycle", "close the stream"])
@on_fake_driver
def test_an_abandoned_capture_is_ended_and_freed(fake, how):
    stream, one = ready()
    builder = stream.create_graph_builder().begin_building()
    builders = [builder, builder.split(2)[1], builder.if_then(builder.create_condition())]
    launch(builders[2].begin_building(), one, declared())
    if how == "close":
        builder.close()
        assert not builders[2].is_building
    elif how == "cycle":
        builders.append(builders)
    elif how == "close the stream":
        stream.close()
    del builder, builders
    gc.collect()
    Device().sync()
    assert fake.live("graph") == fake.live("library") == fake.bad_handles() == 0
    assert fake.live("stream") == (not stream.is_closed)
