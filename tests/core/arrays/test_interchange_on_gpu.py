"""PyTorch, CuPy and JAX exchange memory with us, without a copy and in stream order.

Each ordering test also runs with the ordering left out, and then must see stale values.
"""

import os

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import Buffer, Device, LegacyPinnedMemoryResource, Stream
from cuda.core.utils import StridedMemoryView
from support.memory import add, download, fill_late, start, upload

pytestmark = pytest.mark.gpu
COUNT = 256
VALUES = np.arange(COUNT, dtype=np.int32)


class PyTorch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        self.stream = self.module.cuda.Stream()
        self.handle = self.stream.cuda_stream

    def using_stream(self):
        return self.module.cuda.stream(self.stream)

    def array(self, values):
        return self.module.tensor(values, device="cuda")

    def address(self, array):
        return array.data_ptr()


class CuPy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")
        if self.module.cuda.runtime.runtimeGetVersion() // 1000 != driver.CUDA_VERSION // 1000:
            pytest.skip("this CuPy is for another CUDA major, yet takes the NVRTC that we loaded")
        self.stream = self.module.cuda.Stream(non_blocking=True)
        self.handle = self.stream.ptr

    def using_stream(self):
        return self.stream

    def array(self, values):
        return self.module.asarray(values)

    def address(self, array):
        return array.data.ptr


class Jax:
    def __init__(self):
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        self.module = pytest.importorskip("jax.numpy")

    def array(self, values):
        return self.module.asarray(values)

    def address(self, array):
        return array.unsafe_buffer_pointer()


@pytest.fixture
def stream():
    return start()[1]


def memory_of(view):
    return Buffer.from_handle(view.ptr, view.size * view.dtype.itemsize, owner=view)


def read_on(stream, view, pinned):
    """Copies to memory that is pinned already, so that only `stream` is waited for."""
    memory_of(view).copy_to(pinned, stream=stream)
    stream.sync()
    return np.from_dlpack(pinned).view(view.dtype).copy()


@pytest.mark.parametrize("kind", [PyTorch, CuPy, Jax])
def test_their_array_is_our_view(kind, stream):
    library = kind()
    array = library.array(VALUES.reshape(16, 16))
    view = StridedMemoryView.from_any_interface(array, stream.handle)
    assert (view.ptr, view.shape, view.dtype) == (library.address(array), (16, 16), np.int32)
    assert (view.device_id, view.is_device_accessible) == (0, True)
    assert StridedMemoryView.from_dlpack(array, -1).ptr == view.ptr
    assert StridedMemoryView.from_cuda_array_interface(array, stream.handle).device_id == 0
    add(stream, view, COUNT, 1)
    stream.sync()
    assert int(array.sum()) == VALUES.sum() + COUNT


@pytest.mark.parametrize("kind", [PyTorch, CuPy, Jax])
def test_our_buffer_is_their_array(kind, stream):
    library, buffer = kind(), upload(VALUES, stream)
    address = buffer.handle
    raw = library.module.from_dlpack(buffer)
    array = library.module.from_dlpack(StridedMemoryView.from_buffer(buffer, (16, 16), dtype="i4"))
    assert library.address(raw) == library.address(array) == address
    buffer.close()
    assert upload(-VALUES, stream).handle != address
    assert array.tolist() == VALUES.reshape(16, 16).tolist()


@pytest.mark.parametrize("ordered", [True, False])
@pytest.mark.parametrize("kind", [PyTorch, CuPy, Jax])
def test_they_wait_for_our_kernel(kind, ordered, stream):
    library, buffer = kind(), Device().allocate(VALUES.nbytes, stream=stream)
    exported = buffer if ordered else Buffer.from_handle(buffer.handle, buffer.size)
    view = StridedMemoryView.from_buffer(exported, (COUNT,), dtype="i4")
    writer = Device().create_stream()
    fill_late(writer, buffer, COUNT, 0)
    writer.sync()
    assert int(library.module.from_dlpack(view).sum()) == 0  # also loads their kernels
    fill_late(writer, view if ordered else buffer, COUNT, 7)
    total = int(library.module.from_dlpack(view).sum())
    writer.sync()
    assert total == (7 * COUNT if ordered else 0)


@pytest.mark.parametrize("ordered", [True, False])
@pytest.mark.parametrize(
    ("kind", "reader"),
    [(PyTorch, "from_dlpack"), (CuPy, "from_dlpack"), (CuPy, "from_cuda_array_interface")],
)
def test_we_wait_for_their_stream(kind, reader, ordered, stream):
    library, pinned = kind(), LegacyPinnedMemoryResource().allocate(VALUES.nbytes)
    theirs = Stream.from_handle(library.handle)
    with library.using_stream():
        array = library.array(VALUES)
        fill_late(theirs, library.address(array), COUNT, 0)
        theirs.sync()
        fill_late(theirs, library.address(array), COUNT, 7)
        view = getattr(StridedMemoryView, reader)(array, stream.handle if ordered else -1)
    values = read_on(stream, view, pinned)
    theirs.sync()
    assert (values == (7 if ordered else 0)).all()


def test_we_wait_for_jax(stream):
    jnp, pinned = Jax().module, LegacyPinnedMemoryResource().allocate(4 * COUNT)
    jax = pytest.importorskip("jax")

    @jax.jit
    def slowly(matrix, value):
        for _ in range(24):
            matrix = jnp.tanh(jnp.matmul(matrix, matrix, precision="highest"))
        return matrix[0, :COUNT] * value

    ones = jnp.ones((4096, 4096))
    slowly(ones, 1.0).block_until_ready()
    view = StridedMemoryView.from_dlpack(slowly(ones, 7.0), stream.handle)
    assert np.allclose(read_on(stream, view, pinned), 7)


def test_pytorch_layouts_and_dtypes(stream):
    torch = PyTorch().module
    tensor = torch.arange(24.0, device="cuda").reshape(4, 6)[1:, ::2].T
    view = StridedMemoryView.from_dlpack(tensor, stream.handle)
    assert (view.ptr, view.strides) == (tensor.data_ptr(), tensor.stride())
    assert torch.equal(torch.from_dlpack(view), tensor)
    half = tensor.bfloat16()
    assert torch.equal(torch.from_dlpack(StridedMemoryView.from_dlpack(half, -1)), half)
    with pytest.raises(BufferError, match="conj"):
        StridedMemoryView.from_dlpack(tensor.cfloat().conj(), -1)


def test_strided_copies(stream):
    matrix, result = VALUES.reshape(16, 16), np.zeros((8, 16), np.int32)
    buffer = upload(0 * VALUES, stream)
    view = StridedMemoryView.from_buffer(buffer, (16, 16), dtype="i4")
    view.copy_from(StridedMemoryView.from_dlpack(matrix.T), stream)
    view.view(view._layout[::-1]).copy_to(view, stream)
    view.view(view._layout[::2]).copy_to(StridedMemoryView.from_dlpack(result), stream)
    assert np.array_equal(download(buffer, stream).reshape(16, 16), matrix.T[::-1])
    assert np.array_equal(result, matrix.T[::-1][::2])
