"""What graphs keep alive and when they let go, on the fake driver."""

import ctypes
import gc
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from cuda.bindings import driver
from cuda.core import Device, GraphMemoryResource, host_launch, launch
from cuda.core.graph import GraphCompleteOptions, GraphDefinition
from support.fake_driver import on_fake_driver, run_script
from support.graphs import watched_callback
from support.kernels import declared, ready


@pytest.mark.parametrize("holder", ["definition", "clone", "parent", "executable", "launch"])
@on_fake_driver
def test_closed_objects_live_until_the_last_holder_goes(fake, holder):
    stream, one = ready()
    buffers = [Device().allocate(8, stream=stream) for _ in range(4)]
    event, definition = Device().create_event(), GraphDefinition()
    definition.launch(one, declared("u64"), buffers[0]).record(event)
    definition.memset(buffers[1], 0, 8)
    definition.memcpy(buffers[2], buffers[3].handle, 8, src_owner=buffers[3])
    for closable in (*buffers, event):
        closable.close()
    if holder == "clone":
        clone = driver.cuGraphClone(definition.handle)[1]
    kept = GraphDefinition().embed(definition) if holder == "parent" else definition
    if holder in ("executable", "launch"):
        kept = definition.instantiate()
    if holder == "launch":
        fake.pause()
        kept.launch(stream)
    if holder in ("clone", "launch"):
        kept = None
    del definition
    kinds = "pool memory", "library", "event"
    assert [fake.live(kind) for kind in kinds] == [4, 1, 1]
    del kept
    if holder == "clone":
        driver.cuGraphDestroy(clone)
    stream.sync()
    assert [fake.live(kind) for kind in (*kinds, "graph", "user object")] == [0] * 5
    assert fake.bad_handles() == 0


@on_fake_driver
def test_launches_carry_no_user_objects_where_they_can_be_waited_for(fake):
    stream, one = ready()

    def carried(source, **options):
        executable = source.instantiate(GraphCompleteOptions(**options))
        return fake.library.fake_user_objects_of(ctypes.c_size_t(int(executable.handle)))

    builder = stream.create_graph_builder().begin_building()
    branch = builder.if_then(builder.create_condition()).begin_building()
    for target in (builder, branch):
        launch(target, one, declared("u64"), 0)
    branch.end_building()
    assert carried(builder.end_building().graph_definition) == 0
    plain = GraphDefinition().callback(list).graph
    assert carried(plain) == 0
    assert carried(plain, device_launch=True) == 2
    assert carried(GraphDefinition().embed(plain).graph) == 2
    assert carried(GraphDefinition().allocate(8).graph) > 0


@pytest.mark.parametrize("ending", ["close", "update"])
@pytest.mark.parametrize("exposed", [False, True])
@on_fake_driver
def test_a_running_launch_outlasts_its_executable(fake, exposed, ending):
    stream, _ = ready()
    callback, reference, _ = watched_callback()
    executable = GraphDefinition().callback(callback).graph.instantiate()
    del callback
    fake.pause()
    driver.cuGraphLaunch(executable.handle, stream.handle) if exposed else executable.launch(stream)
    if ending == "close":
        executable.close()
    else:
        executable.update(GraphDefinition().callback(list).graph)
    host_launch(stream, list)  # which drops whatever is finished
    assert reference() is not None
    stream.sync()
    assert reference() is None


@pytest.mark.parametrize("function", ["cuStreamCreate", "cuGraphUpload", "cuLaunchHostFunc"])
@on_fake_driver
def test_nothing_is_released_if_the_launches_cannot_be_waited_for(fake, function):
    stream, _ = ready()
    callback, reference, _ = watched_callback()
    executable = GraphDefinition().callback(callback).graph.instantiate()
    del callback
    executable.launch(stream)
    fake.fail_next(function, driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY)
    executable.close()
    stream.sync()
    assert reference() is not None
    assert (fake.live("executable"), fake.live("stream")) == (0, 1)


@on_fake_driver
def test_a_changed_or_destroyed_node_lets_go(fake):
    stream, _ = ready()
    first, second, third = (Device().allocate(8, stream=stream) for _ in range(3))
    node = GraphDefinition().memcpy(first, second, 8)
    node.update(dst=third)
    del first, second, third
    stream.sync()
    assert fake.live("pool memory") == 2
    node.destroy()
    stream.sync()
    assert fake.live("pool memory") == 0


@on_fake_driver
def test_a_capture_keeps_buffers_with_one_user_object(fake):
    stream, one = ready()
    builder = stream.create_graph_builder()
    argument, source, target, unused = (Device().allocate(8, stream=stream) for _ in range(4))
    assert unused.handle  # which the capture might be given
    launch(builder.begin_building(), one, declared("u64"), argument)
    source.copy_to(target, stream=builder)
    del argument, source, target, unused
    assert fake.live("user object") == 1
    executable = builder.end_building().complete()
    builder.close()
    assert (fake.live("pool memory"), fake.calls("cuMemFreeAsync")) == (4, 0)
    executable.close()
    stream.sync()
    assert fake.live("pool memory") == fake.live("library") == 0


@on_fake_driver
def test_memory_allocated_in_a_capture_is_freed_in_it(fake):
    stream, one = ready()
    builder = stream.create_graph_builder().begin_building()
    launch(builder, one, declared("u64"), GraphMemoryResource(0).allocate(8, stream=builder))
    assert fake.calls("cuMemFreeAsync") == 1


@pytest.mark.parametrize("exposed", [False, True])
@on_fake_driver
def test_a_replaced_executable_node_lets_go_after_its_launches(fake, exposed):
    stream, _ = ready()
    node = GraphDefinition().callback(list)
    executable = node.graph.instantiate()
    callback, reference, calls = watched_callback()
    executable[node].update(callback)
    del callback
    fake.pause()
    driver.cuGraphLaunch(executable.handle, stream.handle) if exposed else executable.launch(stream)
    executable[node].update(list)
    executable.launch(stream)
    assert reference() is not None and len(calls) == 1
    stream.sync()
    assert (reference() is not None) == exposed
    executable.update(node.graph)
    stream.sync()
    assert reference() is None


@on_fake_driver
def test_cycles_of_building_and_updating_leave_nothing(fake):
    stream, one = ready()
    kernel = declared("u64")
    lasting = GraphDefinition().launch(one, kernel, 0)
    view = (executable := lasting.graph.instantiate())[lasting]

    def cycle():
        buffer = Device().allocate(8, stream=stream)
        builder = Device().create_graph_builder().begin_building()
        launch(builder.if_then(builder.create_condition()).begin_building(), one, kernel, buffer)
        builder.end_building().complete().launch(stream)
        lasting.update(args=[buffer])
        view.update(config=one, kernel=kernel, args=[buffer])
        executable.launch(stream)

    def after(cycles):
        for _ in range(cycles):
            cycle()
        stream.sync()
        kinds = "graph", "node", "executable", "user object", "pool memory", "stream", "event"
        handles = [fake.live(kind) for kind in kinds]
        gc.collect()  # these two empty the interpreter's own caches
        getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
        return handles, tracemalloc.get_traced_memory()[0]

    gc.disable()
    after(10)
    tracemalloc.start()
    (handles, size), (later_handles, later_size) = after(50), after(300)
    assert later_handles == handles and later_size - size < 300 * 16


@pytest.mark.threads
@on_fake_driver
def test_threads_launch_update_and_close_one_graph(fake):
    stream, one = ready()
    kernel, calls = declared("u64"), []
    node = GraphDefinition().callback(lambda: calls.append(0)).launch(one, kernel, 0)
    executable = node.graph.instantiate()

    def work(index):
        Device().set_current()
        for done in range(100):
            node.join().destroy()
            try:
                executable[node].update(config=one, kernel=kernel, args=[index])
                executable.launch(stream)
            except RuntimeError as error:
                assert "closed" in str(error)
                return done
            if index == 0 and done == 30:
                executable.close()
        return 100

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(work, range(8))) == len(calls) > 30
    assert fake.live("executable") == fake.bad_handles() == 0


@on_fake_driver
def test_a_finaliser_in_a_garbage_cycle_cannot_reach_a_destroyed_graph(fake):
    ready()

    class Model:
        def __del__(self):
            self.node.destroy()

    model = Model()
    model.node, model.itself = GraphDefinition().empty(), model
    del model
    gc.collect()
    assert fake.live("graph") == fake.bad_handles() == 0


@pytest.mark.linux("fork")
def test_exit_and_fork_with_live_graphs_are_silent():
    result = run_script("""
        import os, sys, warnings
        from cuda.core import Device
        from cuda.core.graph import GraphDefinition
        warnings.simplefilter("error", RuntimeWarning)
        Device().set_current()
        builder = Device().create_graph_builder().begin_building()
        builder.callback(print)
        node = GraphDefinition().record(Device().create_event())
        executable = node.graph.instantiate()
        if not os.fork():
            del builder, node, executable
            sys.exit()
        print(os.wait()[1])
    """)
    assert (result.returncode, result.stdout, result.stderr) == (0, "0\n", "")
