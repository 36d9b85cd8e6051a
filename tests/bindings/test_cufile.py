"""cuda.bindings.cufile on a fake library, which shows marshalling only."""

import ctypes
import errno
import os
import pickle

import numpy as np
import pytest

from cuda.bindings import cufile, driver
from cuda.bindings._version import CUDA_MAJOR
from cuda.bindings.cufile import OpError, cuFileError
from support.fake_cufile import on_fake_cufile

CONTENT = b"0123456789"


def register(folder, flags=os.O_RDWR):
    (folder / "data").write_bytes(CONTENT)
    description = cufile.Descr()
    description.type = cufile.FileHandleType.OPAQUE_FD
    description.handle.fd = os.open(folder / "data", flags)
    return cufile.handle_register(description.ptr)


def test_errors_need_no_library():
    error = cuFileError(OpError.CUDA_DRIVER_ERROR, 3)
    text = cufile.op_status_error(5011)
    assert (
        str(error)
        == f"CUDA_DRIVER_ERROR (5011): {text}; CUDA status: CUDA_ERROR_NOT_INITIALIZED (3)"
    )
    assert vars(pickle.loads(pickle.dumps(error))) == {"status": 5011, "cuda_error": 3}
    assert str(cuFileError(987)).startswith("UNKNOWN_987 (987): ")
    assert cufile.pyCUresult is driver.CUresult


@on_fake_cufile
def test_open_and_close():
    assert cufile.driver_open() is None
    assert cufile.use_count() == 1
    cufile.driver_close()
    with pytest.raises(cuFileError, match=r"^DRIVER_NOT_INITIALIZED \(5001\): ") as caught:
        cufile.driver_close()
    assert caught.value.cuda_error is None
    with pytest.raises(cuFileError) as caught:
        cufile.buf_register(0, 1, 0)
    assert (caught.value.status, caught.value.cuda_error) == (OpError.CUDA_DRIVER_ERROR, 1)


@on_fake_cufile
def test_reads_and_writes(tmp_path):
    file, memory = register(tmp_path), np.zeros(8, np.uint8)
    assert cufile.read(file, memory.ctypes.data, 4, 7, 1) == 3
    assert memory.tobytes() == b"\000789\0\0\0\0"
    assert cufile.write(file, b"abcd", 2, 9, 1) == 2
    assert (tmp_path / "data").read_bytes() == b"012345678bc"
    for size, offset in [(9, 0), (4, 5), (1, -1)]:
        with pytest.raises(ValueError, match="'buf_ptr_base' holds 8 bytes"):
            cufile.read(file, memory, size, 0, offset)


@on_fake_cufile
def test_a_negative_count_raises(tmp_path):
    file = register(tmp_path, os.O_RDONLY)
    with pytest.raises(OSError, match=os.strerror(errno.EBADF)):
        cufile.write(file, CONTENT, 1, 0, 0)
    cufile.handle_deregister(file)
    with pytest.raises(cuFileError, match="HANDLE_NOT_REGISTERED"):
        cufile.read(file, bytearray(2), 1, 0, 0)


@on_fake_cufile
def test_a_read_on_a_stream(tmp_path):
    file, stream, memory = register(tmp_path), driver.CUstream(0x5000), bytearray(4)
    size, start, offset, done = (ctypes.c_int64(number) for number in (3, 2, 1, 0))
    cufile.stream_register(stream, 0)
    cufile.read_async(file, memory, ctypes.addressof(size), start, offset, done, int(stream))
    assert (done.value, memory) == (3, b"\000234")
    with pytest.raises(ValueError, match="'bytes_read_p' holds 4 bytes"):
        cufile.read_async(file, memory, size, start, offset, ctypes.c_int32(), stream)


@on_fake_cufile
def test_a_batch(tmp_path):
    file, memory, requests = register(tmp_path), np.zeros(6, np.uint8), cufile.IOParams(2)
    requests.mode, requests.fh, requests.opcode = cufile.BatchMode.BATCH, file, cufile.Opcode.READ
    for i, request in enumerate(requests):
        request.cookie = 70 + i
        request.u.batch.dev_ptr_base = memory.ctypes.data
        request.u.batch.dev_ptr_offset = 3 * i
        request.u.batch.file_offset = 5 * i
        request.u.batch.size_ = 2 + i
    batch, events, count = cufile.batch_io_set_up(4), cufile.IOEvents(4), ctypes.c_uint(5)
    with pytest.raises(ValueError, match="'iocbp' holds 128 bytes, but 192"):
        cufile.batch_io_submit(batch, 3, requests, 0)
    cufile.batch_io_submit(batch, 2, requests.ptr, 0)
    with pytest.raises(ValueError, match="'iocbp' holds 96 bytes, but 120"):
        cufile.batch_io_get_status(batch, 2, count, events, 0)
    count.value = 4
    cufile.batch_io_get_status(batch, 2, count, events, None)
    assert memory.tobytes() == b"01\000567"
    assert [(e.cookie, e.status, e.ret) for e in events[: count.value]] == [
        (70, 16, 2),
        (71, 16, 3),
    ]
    cufile.batch_io_destroy(batch)
    for function in (cufile.batch_io_destroy, cufile.batch_io_cancel):
        with pytest.raises(ValueError, match="not a live CUfileBatchHandle_t"):
            function(batch)


@on_fake_cufile
def test_properties():
    properties = cufile.DrvProps()
    cufile.driver_set_poll_mode(True, 8)
    cufile.driver_get_properties(properties.ptr)
    assert (properties.nvfs.dcontrolflags, properties.nvfs.poll_thresh_size) == (1, 8)
    with pytest.raises(ValueError, match="'props' holds 8 bytes"):
        cufile.driver_get_properties(bytearray(8))


@pytest.mark.skipif(not hasattr(cufile, "get_parameter_bool"), reason="from CUDA 12.9")
@on_fake_cufile
def test_parameters():
    cufile.set_parameter_size_t(2, 2**40)
    cufile.set_parameter_bool(1, True)
    assert cufile.get_parameter_size_t(2) == 2**40
    assert (cufile.get_parameter_bool(0), cufile.get_parameter_bool(1)) == (False, True)
    text = ctypes.create_string_buffer(b"TRACE")
    for given, wanted in [("größe", "größe"), (ctypes.addressof(text), "TRACE")]:
        cufile.set_parameter_string(0, given)
        assert cufile.get_parameter_string(0, 64) == wanted
    with pytest.raises(ValueError, match="must be from 0 to"):
        cufile.get_parameter_string(0, -1)


@pytest.mark.skipif(CUDA_MAJOR < 13, reason="from CUDA 13")
@on_fake_cufile
def test_statistics_and_slabs(tmp_path):
    cufile.read(register(tmp_path), bytearray(5), 5, 0, 0)
    statistics = cufile.StatsLevel3()
    cufile.get_stats_l3(statistics.ptr)
    assert (statistics.detailed.basic.read_bytes, statistics.detailed.basic.read_ops.ok) == (5, 1)
    assert statistics.detailed.read_size_kb_hist[31] == 7
    assert statistics.per_gpu_stats[1].read_bytes == 5
    with pytest.raises(TypeError, match="must be a StatsLevel3, not StatsLevel1"):
        cufile.get_stats_l3(cufile.StatsLevel1())
    slabs, found = np.arange(6, dtype=np.uint64).reshape(2, 3), np.zeros((2, 3), np.uint64)
    cufile.set_parameter_posix_pool_slab_array(*slabs, 3)
    cufile.get_parameter_posix_pool_slab_array(found[0].ctypes.data, found[1], 3)
    assert (found == slabs).all()
    with pytest.raises(ValueError, match="holds 24 bytes, but 32"):
        cufile.get_parameter_posix_pool_slab_array(*found, 4)


def pretend_growth(part, size):
    library = ctypes.CDLL(os.environ["CUDA_PYTHON_CUFILE_LIBRARY"])
    ctypes.c_size_t.in_dll(library, f"fake_{part}_growth").value = size


@pytest.mark.skipif(CUDA_MAJOR < 13, reason="from CUDA 13")
@pytest.mark.parametrize("growth", [0, 112, 400])
@on_fake_cufile
def test_statistics_of_a_newer_library_keep_to_the_struct(tmp_path, growth):
    pretend_growth("level_1", growth)
    cufile.read(register(tmp_path), bytearray(5), 5, 0, 0)
    found = {}
    for level in 3, 2, 1:
        size = getattr(cufile, f"stats_level{level}_dtype").itemsize
        memory = memoryview(bytearray(b"x" * (size + 512)))
        found[level] = getattr(cufile, f"StatsLevel{level}").from_buffer(memory[:size])
        getattr(cufile, f"get_stats_l{level}")(found[level].ptr)
        assert memory[size:] == b"x" * 512
    assert found[1].read_bytes == found[2].basic.read_bytes == 5
    assert found[2].read_size_kb_hist.tolist() == [0] * 31 + [7]
    assert (found[3].num_gpus, found[3].per_gpu_stats[1].read_bytes) == (2, 5)


@pytest.mark.skipif(CUDA_MAJOR < 13, reason="from CUDA 13")
@on_fake_cufile
def test_statistics_of_an_unknown_layout_are_refused():
    pretend_growth("tail", 8)
    statistics = cufile.StatsLevel3()
    with pytest.raises(RuntimeError, match="Update cuda-bindings"):
        cufile.get_stats_l3(statistics)
    assert statistics.num_gpus == 0
