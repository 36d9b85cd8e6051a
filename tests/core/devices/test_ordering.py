"""Which stream waits for which, and what stays alive, as the fake driver sees it."""

import contextlib
import multiprocessing
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from cuda.bindings.checked import driver
from cuda.core import (
    LEGACY_DEFAULT_STREAM,
    Buffer,
    Device,
    DeviceMemoryResource,
    LegacyPinnedMemoryResource,
    PinnedMemoryResource,
    Stream,
    launch,
)
from cuda.core.graph import GraphDefinition
from cuda.core.utils import StridedMemoryView
from support.arrays import Interface
from support.dlpack import Producer
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver
from support.kernels import declared, ready, taking
from support.libraries import install_cupy, install_torch


def streams(count):
    _, config = ready()
    return config, *(Device().create_stream() for _ in range(count))


def reader_and_writer():
    return taking(["const void*", "void*"]).values()


def number(stream):
    return stream if isinstance(stream, int) else int(stream.handle)


def waits(fake):
    """The pairs (waiter, awaited) since the last call."""
    words = [line.split() for line in fake.log() if " waits for " in line]
    return [(int(line[1]), int(line[-1])) for line in words]


def pairs(*listed):
    return [(number(waiter), number(awaited)) for waiter, awaited in listed]


def bare_stream():
    return int(driver.cuStreamCreate(1))


@contextlib.contextmanager
def captured_elsewhere(stream):
    """Gives a list, which afterwards holds the graph."""
    driver.cuStreamBeginCapture(number(stream), driver.CUstreamCaptureMode(0))
    graphs = []
    yield graphs
    graphs.append(driver.cuStreamEndCapture(number(stream)))


@on_fake_driver
def test_one_stream_needs_no_event_even_if_another_allocated(fake):
    config, first, second = streams(2)
    buffer, kernel = Device().allocate(8, stream=first), declared("u64")
    for stream in first, second:
        launch(stream, config, kernel, buffer)
        before = fake.calls("cuEventRecord")
        for _ in range(5):
            launch(stream, config, kernel, buffer)
            buffer.fill(0, stream=Stream.from_handle(stream.handle))
        assert fake.calls("cuEventRecord") == before
    assert waits(fake) == pairs((second, first))


@on_fake_driver
def test_readers_overlap_and_a_writer_and_the_free_wait_for_all(fake):
    config, home, first, second, third = streams(4)
    read, write = reader_and_writer()
    buffer = Device().allocate(8, stream=home)
    for stream in first, second, first, second:
        launch(stream, config, read, buffer)
    assert waits(fake) == pairs((first, home), (second, home))
    launch(third, config, write, buffer)
    assert set(waits(fake)) >= set(pairs((third, first), (third, second)))
    launch(first, config, read, buffer)
    assert waits(fake) == pairs((first, third))
    buffer.close()
    assert set(waits(fake)) == set(pairs((home, first), (home, third)))


@on_fake_driver
def test_buffers_that_share_only_their_allocation_stream_do_not_wait_for_each_other(fake):
    config, home, *others = streams(3)
    kernel = declared("u64")
    buffers = [Device().allocate(8, stream=home) for _ in others]
    for stream, buffer in [*zip(others, buffers, strict=True)] * 3:
        launch(stream, config, kernel, buffer)
    assert waits(fake) == pairs(*((stream, home) for stream in others))


def by_capture(config, kernel, thing):
    builder = Device().create_graph_builder().begin_building()
    launch(builder, config, kernel, thing)
    return builder.end_building().complete()


def definition_of(config, kernel, thing):
    definition = GraphDefinition()
    return definition, definition.launch(config, kernel, thing)


def by_definition(*work):
    return definition_of(*work)[0].instantiate()


def by_embedding(*work):
    outer = GraphDefinition()
    outer.embed(definition_of(*work)[0])
    return outer.instantiate()


def by_node_update(config, kernel, thing):
    definition, node = definition_of(config, kernel, None)
    graph = definition.instantiate()
    graph[node].update(config=config, kernel=kernel, args=[thing])
    return graph


def by_graph_update(config, kernel, thing):
    graph = by_definition(config, kernel, None)
    graph.update(definition_of(config, kernel, thing)[0])
    return graph


@on_fake_driver
def test_a_graph_launch_is_ordered_like_its_nodes(fake):
    config, home, runner, torchs = streams(3)
    kernel, torch = declared("u64"), install_torch()
    for make in by_capture, by_definition, by_embedding, by_node_update, by_graph_update:
        torch.use(0)
        buffer = Device().allocate(8, stream=home)
        graphs = make(config, kernel, buffer), make(config, kernel, torch.Tensor())
        torch.use(number(torchs))
        fake.log()
        for graph in graphs:
            graph.launch(runner)
        buffer.fill(0, stream=home)
        expected = pairs((runner, home), (runner, torchs), (torchs, runner), (home, runner))
        assert waits(fake) == expected, make.__name__


@on_fake_driver
def test_a_consumer_is_waited_for_until_it_drops_its_array(fake):
    config, home, first, consumer = streams(3)
    buffer = Device().allocate(8, stream=home)
    buffer.fill(0, stream=first)
    fake.log()
    capsule = buffer.__dlpack__(stream=number(consumer))
    assert (number(consumer), number(first)) in waits(fake)
    launch(first, config, declared("u64"), buffer)
    assert waits(fake) == pairs((first, consumer), (consumer, first))
    buffer.close()
    del capsule
    assert set(waits(fake)) >= set(pairs((home, consumer)))
    assert fake.live("pool memory") == 0


@on_fake_driver
def test_a_consumer_counts_until_its_last_array_has_gone(fake):
    _, home = streams(1)
    buffer = Device().allocate(8, stream=home)
    capsules = [buffer.__dlpack__(stream=1) for _ in range(3)]
    for expected in pairs((1, home)), pairs((1, home)), []:
        capsules.pop()
        fake.log()
        buffer.fill(0, stream=home)
        assert [pair for pair in waits(fake) if pair[0] == 1] == expected


@pytest.mark.parametrize("is_legacy", [False, True])
@on_fake_driver
def test_a_consumer_on_the_memorys_own_stream_needs_no_event(fake, is_legacy):
    _, home, other = streams(2)
    home = LEGACY_DEFAULT_STREAM if is_legacy else home
    buffer, copy = (Device().allocate(8, stream=stream) for stream in (home, other))
    before = fake.calls("cuEventRecord")
    buffer.__dlpack__(stream=number(home))
    assert fake.calls("cuEventRecord") == before
    fake.log()
    buffer.copy_to(copy, stream=other)
    assert waits(fake) == pairs((other, home))


@on_fake_driver
def test_a_consumers_library_may_have_moved_to_another_stream(fake):
    _, home, later = streams(2)
    torch = install_torch()
    capsule = Device().allocate(8, stream=home).__dlpack__(stream=1)
    torch.use(number(later))
    fake.log()
    del capsule
    assert set(waits(fake)) == set(pairs((home, 1), (home, later)))


@on_fake_driver
def test_an_unknown_consumers_stream_is_not_used_again(fake):
    _, home = streams(1)
    capsule = Device().allocate(8, stream=home).__dlpack__(stream=(consumer := bare_stream()))
    driver.cuStreamDestroy(consumer)
    del capsule
    assert fake.live("pool memory") == fake.bad_handles() == 0
    assert fake.calls("cuCtxRecordEvent") + fake.calls("cuCtxSynchronize") == 1


@on_fake_driver
def test_the_host_waits_for_memory_that_it_is_given(fake):
    _, stream = streams(1)
    for export in np.from_dlpack, memoryview, np.asarray:
        before = fake.calls("cuEventSynchronize")
        buffer = LegacyPinnedMemoryResource().allocate(8)
        export(buffer)
        assert fake.calls("cuEventSynchronize") == before
        buffer.fill(0, stream=stream)
        export(buffer)
        export(buffer)
        # A pool's new memory may still be in use by what was freed on its stream.
        export(PinnedMemoryResource({"numa_id": 0}).allocate(8, stream=stream))
        assert fake.calls("cuEventSynchronize") == before + 2


@on_fake_driver
def test_the_owner_of_a_buffer_and_the_arrays_of_a_copy_outlive_the_work(fake):
    _, stream = streams(1)
    memory = Device().allocate(48, stream=stream)
    arrays = [Interface(address=int(memory.handle) + start) for start in (0, 24, 0)]
    watches = [weakref.ref(array) for array in arrays]
    source, target = (StridedMemoryView.from_any_interface(array, -1) for array in arrays[:2])
    fake.pause()
    target.copy_from(source, stream)
    assert waits(fake) == pairs((stream, 1), (1, stream))
    Buffer.from_handle(memory.handle, 8, owner=arrays[2]).fill(0, stream=stream)
    del arrays, source, target
    assert all(watch() for watch in watches)
    stream.sync()
    assert not any(watch() for watch in watches)


@on_fake_driver
def test_the_host_waits_for_a_library_that_hides_its_stream(fake):
    config, stream = streams(1)
    array = Producer(4096, (4,), device_type=2)
    launch(stream, config, declared("u64"), array)
    assert (array.streams, fake.calls("cuEventSynchronize")) == ([number(stream)], 1)


@on_fake_driver
def test_torch_is_told_once_of_each_stream_and_keeps_its_own_memory(fake):
    config, stream = streams(1)
    kernel, torch = declared("u64"), install_torch()
    tensor, side = torch.Tensor(), bare_stream()
    fake.pause()
    for handle in 0, 0, side, side:
        torch.use(handle)
        launch(stream, config, kernel, tensor)
        assert waits(fake) == pairs((stream, handle or 1), (handle or 1, stream))
    old = weakref.ref(tensor.storage)
    tensor.replace_storage()
    launch(stream, config, kernel, tensor)
    assert tensor.recorded == [0, side, side] and old() is None


@on_fake_driver
def test_a_stream_that_torch_was_told_of_is_reused_instead_of_destroyed(fake):
    config, stream = streams(1)
    torch, handle = install_torch(), number(stream)
    torch.use(handle, external=True)
    launch(stream, config, declared("u64"), tensor := torch.Tensor())
    assert (tensor.recorded, fake.calls("cuEventRecord")) == ([handle], 0)
    stream.close()
    assert number(Device().create_stream()) == handle


@on_fake_driver
def test_torch_is_not_told_of_a_stream_that_may_be_destroyed(fake):
    config, _ = streams(1)
    torch, handle = install_torch(), bare_stream()
    torch.use(handle, external=True)
    fake.pause()
    launch(Stream.from_handle(handle), config, declared("u64"), tensor := torch.Tensor())
    storage = weakref.ref(tensor.storage)
    tensor.replace_storage()
    assert tensor.recorded == [] and storage() is not None
    Device().sync()
    assert storage() is None


@on_fake_driver
def test_cupys_memory_outlives_its_array_but_does_not_pile_up(fake):
    config, stream = streams(1)
    kernel, cupy, watches = declared("u64"), install_cupy(), []
    fake.pause()
    for size in [512 << 10] * 129:
        array = cupy.ndarray(size)
        watches.append(weakref.ref(array.data))
        launch(stream, config, kernel, array)
        del array
    assert all(watch() for watch in watches) and fake.calls("cuEventSynchronize") == 0
    launch(stream, config, kernel, cupy.ndarray())
    assert not any(watch() for watch in watches)


@on_fake_driver
@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [("dtype", np.dtype("i4"), "int32"), ("_c_contiguous", False, "not C-contiguous")],
)
def test_a_cupy_array_is_checked_at_every_launch(fake, name, value, reason):
    config, stream = streams(1)
    (kernel,), cupy = taking(["float*"]).values(), install_cupy()
    cupy.use(number(stream))
    array = cupy.ndarray()
    for _ in range(3):
        launch(stream, config, kernel, array)
    setattr(array, name, value)
    with pytest.raises((TypeError, ValueError), match=reason):
        launch(stream, config, kernel, array)


@on_fake_driver
def test_a_cupy_array_follows_a_change_of_cupys_stream(fake):
    config, stream, other = streams(2)
    (kernel,), cupy = taking(["float*"]).values(), install_cupy()
    cupy.use(number(stream))
    array = cupy.ndarray()
    for _ in range(3):
        launch(stream, config, kernel, array)
    assert waits(fake) == []
    cupy.use(number(other))
    launch(stream, config, kernel, array)
    assert waits(fake) == pairs((stream, other), (other, stream))


@on_fake_driver
def test_a_destroyed_stream_is_not_used_to_free(fake):
    ready()
    for resource in Device().memory_resource, LegacyPinnedMemoryResource():
        buffer = resource.allocate(8, stream=Stream.from_handle(handle := bare_stream()))
        driver.cuStreamDestroy(handle)
        buffer.close()
    assert fake.live("pool memory") == fake.live("pinned memory") == fake.bad_handles() == 0


@on_fake_driver
def test_memory_whose_address_is_out_waits_to_meet_its_bare_stream_again(fake):
    ready()
    device, handle = Device(), bare_stream()
    for meet in (
        lambda: device.allocate(0, stream=Stream.from_handle(handle)),
        Stream.from_handle(handle).sync,
        device.sync,
        device.memory_resource.trim,
    ):
        assert device.allocate(8, stream=Stream.from_handle(handle)).handle
        assert fake.live("pool memory") == 1
        meet()
        assert fake.live("pool memory") == 0


@on_fake_driver
def test_another_librarys_capture_keeps_kernels_and_buffers(fake):
    config, stream = streams(1)
    kernel = declared("u64")
    passed, by_address = (Device().allocate(8, stream=stream) for _ in range(2))
    with captured_elsewhere(stream) as graphs:
        launch(stream, config, kernel, passed)
        launch(stream, config, kernel, by_address.handle)
        del by_address
    del kernel, passed
    stream.sync()
    assert (fake.live("library"), fake.live("pool memory")) == (1, 2)
    driver.cuGraphDestroy(graphs.pop())
    stream.sync()
    assert fake.live("library") == fake.live("pool memory") == 0


@on_emulator
def test_a_side_stream_joins_the_capture_of_its_arrays_stream():
    config, side = streams(1)
    kernel, torch, handle = declared("u64"), install_torch(), bare_stream()
    torch.use(handle)
    with captured_elsewhere(handle) as graphs:
        with pytest.raises(RuntimeError, match="being captured"):
            launch(LEGACY_DEFAULT_STREAM, config, kernel, torch.Tensor())
        launch(side, config, kernel, torch.Tensor())
    assert driver.cuGraphGetNodes(graphs[0], 0)[1] == 1


@on_fake_driver
def test_work_beside_a_builder_waits_for_what_its_stream_did_before(fake):
    _, stream, other = streams(2)
    buffer = Device().allocate(8, stream=stream)
    builder = stream.create_graph_builder().begin_building()
    buffer.fill(0, stream=other)
    assert waits(fake) == pairs((other, stream))
    assert not builder.end_building().graph_definition.nodes()


@on_emulator
def test_a_thread_without_a_context_can_queue_work():
    config, stream = streams(1)
    kernel, buffer = declared("u64"), Device().allocate(8, stream=stream)

    def work(target):
        launch(target, config, kernel, buffer)
        buffer.fill(0, stream=target)
        target.record().sync()
        target.sync()
        return int(driver.cuCtxGetCurrent())

    with ThreadPoolExecutor(1) as pool:
        assert list(pool.map(work, [stream, Stream.from_handle(0)])) == [0, 0]


@on_fake_driver
def test_a_launch_polls_few_of_the_streams_that_keep_something(fake):
    config, *many = streams(200)
    kernel = declared("u64")
    fake.pause()
    for stream in many:
        launch(stream, config, kernel, Interface())
    before = fake.calls("cuEventQuery")
    launch(many[0], config, kernel, None)
    assert fake.calls("cuEventQuery") - before <= 2


@pytest.mark.linux("sharing by file descriptor")
@on_fake_driver
def test_a_buffer_that_is_closed_on_a_queue_arrives(fake):
    _, stream = streams(1)
    pool = DeviceMemoryResource(0, {"ipc_enabled": True, "max_size": 1 << 21})
    queue = multiprocessing.get_context("spawn").Queue()
    for _ in range(20):
        with pool.allocate(8, stream=stream) as buffer:
            address = buffer.handle
            queue.put(buffer)
        with queue.get(timeout=10) as received:
            assert received.handle == address
    queue.close()
    queue.join_thread()
    pool.trim()
    assert fake.live("pool memory") == 0
