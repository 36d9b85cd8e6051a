import gc
import threading

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import Buffer, Device, pinned_empty
from cuda.core._base.driver_calls import call
from cuda.core.utils import StridedMemoryView
from support.child import in_a_child
from support.memory import compiled, fill_late, start, wrap

pytestmark = pytest.mark.gpu


def numbers(*shape):
    return np.random.default_rng(0).integers(1, 1 << 30, shape, np.int32)


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x,
        lambda x: x.T,
        lambda x: x[::-1, ::-1],
        lambda x: x[1:, ::3],
        lambda x: x[::2, 5:-5],
        lambda x: x.reshape(1001, -1, 3).transpose(2, 0, 1),
    ],
)
def test_large_arrays_of_any_layout_go_there_and_back(view):
    device, stream = start()
    values = numbers(3003, 4101)
    assert np.array_equal(device.asarray(view(values), stream=stream).get(), view(values))
    whole = device.asarray(values)
    assert np.array_equal(view(whole).copy().get(), view(values))
    found, expected = np.zeros_like(values), np.zeros_like(values)
    view(whole).get(view(found))
    view(expected)[...] = view(values)
    assert np.array_equal(found, expected)


def test_more_elements_than_32_bits_count():
    device, _ = start()
    if call(driver.cuMemGetInfo)[0] < 24 << 30:
        pytest.skip("needs 24 GiB of free memory")
    row = numbers(70_001).astype("u1")
    square = device.empty((70_001, 70_001), "u1")
    square.set(row)
    turned = square.T.copy()
    assert np.array_equal(turned[:, -1].get(), row)
    assert (turned[-1].get() == row[-1]).all()
    assert np.array_equal(square[:, ::-1].copy()[-1].get(), row[::-1])
    square.reshape(-1)[1::2].fill(7)
    assert square.reshape(-1)[-4:].get().tolist() == [7, row[-3], 7, row[-1]]
    del square, turned
    device.sync()
    device.memory_resource.trim()


def test_buffers_of_pageable_memory_take_the_fast_way_too():
    device, stream = start()
    values, found = numbers(3_000_001), np.zeros(3_000_001, np.int32)
    buffer = device.allocate(values.nbytes, stream=stream)
    buffer.copy_from(wrap(values), stream=stream)
    buffer.copy_to(wrap(found), stream=stream)
    stream.sync()
    assert np.array_equal(found, values)


def test_threads_transfer_at_once():
    start()
    results = []

    def round_trips(offset):
        values = numbers(1500, 1500) + offset
        stream = start()[1]
        for view in values, values[:, ::2], values.T:
            results.append(np.array_equal(Device().asarray(view, stream=stream).get(), view))

    threads = [threading.Thread(target=round_trips, args=[n]) for n in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == [True] * 18


@pytest.mark.parametrize("size", [64, 2_000_000])
def test_a_slice_is_ordered_with_its_base(size):
    device, stream = start()
    array = device.zeros(size, "i4", stream=device.create_stream())
    fill_late(stream, array[8:], 8, 5)
    assert array[::-1].get(stream=device.create_stream())[::-1][6:18].tolist() == [
        0,
        0,
        *[5] * 8,
        0,
        0,
    ]


def test_a_small_block_is_not_reused_before_another_stream_is_done_with_it():
    device, stream = start()
    other = device.create_stream()
    array = device.empty(8, "i4", stream=stream)
    fill_late(other, array, 8, 5)
    del array
    later = [device.zeros(8, "i4", stream=stream) for _ in range(4)]
    device.sync()
    assert not any(each.get().any() for each in later)


def test_numpy_waits_for_a_copy_to_pinned_memory():
    device, stream = start()
    array, pinned = device.zeros(8, "i4", stream=stream), pinned_empty(8, "i4")
    fill_late(stream, array, 8, 5)
    array.get(pinned, blocking=False)
    assert not stream.record().is_done
    assert np.asarray(pinned).tolist() == [5] * 8


@pytest.mark.parametrize("mode", ["relaxed", "global"])
@in_a_child
def test_a_with_block_captures_allocations_copies_and_launches(mode):
    device, stream = start()
    add, values = compiled().get_kernel("add"), numbers(32, 32)
    large, large_out = numbers(1 << 20), np.zeros(1 << 20, np.int32)
    with device.create_graph_builder().begin_building(mode) as builder:
        turned = device.asarray(values).T.copy()
        add[4, 256](turned, turned.size, 1)
        node = builder.last_node
        turned[::2, 0].fill(-1)
        device.asarray(large[::-1]).get(large_out)
        result = turned[::-1].copy()
    graph = builder.complete()
    builder.close()
    for amount in 1, 5:
        graph.launch(stream)
        expected = values.T + amount
        expected[::2, 0] = -1
        assert np.array_equal(result.get(), expected[::-1])
        stream.sync()
        assert np.array_equal(large_out, large[::-1])
        values += 3
        graph[node].update(args=(turned, turned.size, 5))


@in_a_child
def test_the_caches_survive_a_reset():
    device, _ = start()
    values = numbers(1 << 21)
    for _ in range(2):
        stream = device.create_stream()
        for queue in None, stream:
            assert np.array_equal(device.asarray(values, stream=queue)[::-1].get(), values[::-1])
            assert device.asarray([1, 2], stream=queue).get().tolist() == [1, 2]
        stream.close()
        call(driver.cuDevicePrimaryCtxReset, 0)
        device.set_current()
    device.memory_resource.trim()


def into_cupy(array):
    return pytest.importorskip("cupy").asarray(array)


def into_torch(array):
    return pytest.importorskip("torch").as_tensor(array, device="cuda")


def into_torch_by_dlpack(array):
    return pytest.importorskip("torch").from_dlpack(array)


def into_numba(array):
    return pytest.importorskip("numba.cuda").as_cuda_array(array)


def into_jax(array):
    return pytest.importorskip("jax.numpy").asarray(array)


def into_jax_by_dlpack(array):
    return pytest.importorskip("jax.numpy").from_dlpack(array)


def on_host(array):
    for method in "copy_to_host", "cpu", "get":
        if hasattr(array, method):
            return np.asarray(getattr(array, method)())
    return np.asarray(array)


@pytest.mark.parametrize(
    "consumers",
    [
        (into_cupy,),
        (into_torch, into_torch_by_dlpack),
        (into_numba,),
        (into_jax, into_jax_by_dlpack),
    ],
    ids=["cupy", "torch", "numba", "jax"],
)
def test_other_libraries_take_ours_and_we_take_theirs(consumers, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    device, stream = start()
    for consume in consumers:
        consume(device.zeros(8, "i4"))
        array = device.zeros(8, "i4", stream=stream)
        buffer = device.allocate(32, stream=stream)
        view = StridedMemoryView.from_buffer(buffer, (8,), dtype="i4")
        for ours in array, view, buffer:
            fill_late(stream, ours, 8, 5)
            assert on_host(consume(ours)).view("i4").tolist() == [5] * 8
        theirs = consume(array)
        del array, ours
        gc.collect()
        target = device.zeros(8, "i4", stream=stream)
        target.set(theirs)
        assert target.get().tolist() == device.asarray(theirs)[::-1].get().tolist() == [5] * 8
        buffer.fill(0, stream=stream)
        buffer.copy_from(theirs, stream=stream)
        assert device.asarray(view).get().tolist() == [5] * 8


def test_our_work_waits_for_a_consumer_of_the_interface():
    torch = pytest.importorskip("torch")
    device, stream = start()
    array = device.zeros((4, 6), "f4", stream=stream)
    tensor = torch.as_tensor(array.T[1:], device="cuda")
    assert tensor.data_ptr() == array.ptr + 4
    tensor.fill_(1)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(400_000_000)
        tensor.fill_(2)
        assert array.get()[0].tolist() == [0, 2, 2, 2, 2, 2]


def test_a_closed_buffer_lives_as_long_as_its_consumer():
    cupy = pytest.importorskip("cupy")
    device, stream = start()
    with device.allocate(64, stream=stream) as buffer:
        buffer.fill(3, stream=stream)
        theirs = cupy.asarray(buffer)
    assert isinstance(buffer, Buffer) and buffer.is_closed
    del buffer
    others = [device.zeros(64, "u1", stream=stream) for _ in range(4)]
    stream.sync()
    assert theirs.get().tolist() == [3] * 64
    assert not others[0].get().any()
