"""Known ways to corrupt memory or get a wrong value, which the sweeps do not reach."""

import os
import re
import struct

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import Buffer, CUDAError, LaunchConfig, MemoryResource, Stream, launch
from cuda.core.utils import StridedMemoryView
from support.core_calls import CALLS
from support.core_samples import SAMPLES, Samples
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver
from support.fake_nvml import on_fake_nvml
from support.kernels import declared, ready, run_python
from support.memory import start


@on_emulator
def test_a_null_or_endless_buffer_gives_the_cpu_nothing():
    start()
    host = np.zeros(10, np.int8)
    for buffer in Buffer.from_handle(None, 10), Buffer.from_handle(host.ctypes.data, 2**63):
        with pytest.raises(BufferError, match="does not describe memory"):
            np.asarray(buffer)
    null = StridedMemoryView.from_buffer(Buffer.from_handle(None, 10), (10,), dtype=np.int8)
    with pytest.raises(ValueError, match="null address"):
        StridedMemoryView.from_dlpack(host).copy_from(null, None)


@on_emulator
def test_numpy_does_not_wrap_a_device_buffer_as_an_object():
    device, stream = start()
    with pytest.raises(BufferError, match=r"get\(\)"):
        np.asarray(device.allocate(8, stream=stream))
    host = np.arange(4, dtype=np.uint8)
    assert np.asarray(Buffer.from_handle(host.ctypes.data, 4)).tolist() == [0, 1, 2, 3]


@on_emulator
def test_a_view_of_freed_memory_is_refused_everywhere():
    class Immediate(MemoryResource):
        is_device_accessible, is_host_accessible, device_id = True, False, 0

        def deallocate(self, ptr, size, *, stream):
            driver.cuMemFree(ptr)

    stream, config = ready()
    buffer = Buffer.from_handle(driver.cuMemAlloc(64)[1], 64, Immediate())
    view = StridedMemoryView.from_buffer(buffer, (4, 4), dtype=np.int32)
    host = StridedMemoryView.from_dlpack(np.zeros((4, 4), np.int32))
    buffer.close()
    for use in (
        lambda: view.copy_to(host, stream),
        lambda: view.copy_from(host, stream),
        lambda: view.as_tensor_map((4, 4)),
        lambda: view.__dlpack__(),
        lambda: launch(stream, config, declared("u64"), view),
    ):
        with pytest.raises((RuntimeError, ValueError), match="has been closed"):
            use()


@on_fake_driver
def test_a_launch_holds_each_of_any_number_of_buffers(fake):
    """A later argument closes them, as another thread might."""
    device, stream = start()
    fake.library.fake_check_pointers()
    for count in 1, 300:
        buffers = [device.allocate(8, stream=stream) for _ in range(count)]
        addresses = [struct.pack("Q", buffer.handle) for buffer in buffers]

        class Closing:
            def __index__(self, buffers=buffers):
                return len([buffer.close() for buffer in buffers])

        kernel = declared(*["u64"] * count, "u32")
        launch(stream, LaunchConfig(grid=1, block=1), kernel, *buffers, Closing())
        assert fake.last_launch().arguments[:-1] == addresses
        stream.sync()
        assert fake.bad_handles() == fake.live("pool memory") == 0


@pytest.mark.parametrize(
    "mistake", [driver.CUevent(64), np.float32(64.5), (driver.CUresult(0), driver.CUstream(64))]
)
def test_only_an_integer_or_a_streams_handle_is_taken_for_one(mistake):
    assert int(Stream.from_handle(driver.CUstream(64)).handle) == 64
    with pytest.raises(TypeError, match="handle must be an integer"):
        Stream.from_handle(mistake)


@on_fake_nvml
def test_everything_has_a_repr_and_wrappers_of_one_value_are_equal(fake):
    samples = Samples()
    for name in SAMPLES:
        assert repr(Samples()[name])
    for source in (
        "Stream.from_handle(stream.handle)",
        "stream.context",
        "Buffer.from_handle(buffer.handle, 64)",
        "Kernel.from_handle(int(kernel.handle))",
        "LaunchConfig(grid=[1, 2], block=3)",
        "child_node.child_graph",
        "system.Device(index=1)",
    ):
        make = samples.prepare(source)
        first, second = make(), make()
        assert first is not second and first == second and hash(first) == hash(second), source


@on_fake_driver(version=12000)
def test_what_an_old_driver_lacks_is_refused_with_both_versions(fake, tmp_path):
    os.chdir(tmp_path)
    refused = 0
    for source in CALLS[: CALLS.index("Process(os.getpid())")]:
        try:
            Samples().prepare(source)()
        except (RuntimeError, CUDAError) as error:
            assert len(set(re.findall(r"\b1[23]\.\d\b", str(error)))) == 2, (source, error)
            assert "12.0" in str(error)
            refused += 1
    assert refused > 10


def test_values_need_no_driver():
    result = run_python(
        "from cuda.core import *\n"
        "from cuda.core import graph, texture, utils\n"
        "stream, buffer = Stream.from_handle(64), Buffer.from_handle(64, 8)\n"
        "view = utils.StridedMemoryView.from_buffer(buffer, (8,), itemsize=1)\n"
        "repr([stream, buffer, view, Host(), Kernel.from_handle(64), LaunchConfig(1, block=1)])\n"
        "print('libcuda.so' in open('/proc/self/maps').read())"
    )
    assert result.stdout.split() == ["False"], result.stderr


@on_fake_driver
def test_a_stub_driver_is_called_one(fake):
    fake.fail_next("cuInit", 34)
    with pytest.raises(CUDAError, match="link stub"):
        start()


def test_wrong_copy_options_are_named_before_utils_is_imported():
    result = run_python(
        "from cuda.core import Buffer, Stream\n"
        "buffer = Buffer.from_handle(64, 8)\n"
        "buffer.copy_to(buffer, stream=Stream.from_handle(64), options={})"
    )
    assert result.stderr.splitlines()[-1].startswith("TypeError: options must be CopyOptions")


@on_emulator
def test_common_slips_get_a_hint():
    device, stream = start()
    for slip, hint in [
        (lambda: device.create_stream({"priority": -1}), "options="),
        (lambda: stream.record({"timing_enabled": True}), "options="),
        (lambda: LaunchConfig(1, 256), "block="),
    ]:
        with pytest.raises((TypeError, ValueError), match=hint):
            slip()
