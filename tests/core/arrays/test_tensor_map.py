"""Tensor maps: their checks on the fake driver, and real loads on a GPU."""

import numpy as np
import pytest

from cuda.core import TensorMapDescriptor, TensorMapDescriptorOptions
from cuda.core._arrays.tensor_map_options import TensorMapSwizzle
from cuda.core.utils import StridedMemoryView
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver
from support.memory import download, run, start, upload

MATRIX = np.arange(16 * 32, dtype=np.int32).reshape(16, 32)


def on_device(array, stream):
    return StridedMemoryView.from_buffer(upload(array, stream), array.shape, dtype=array.dtype)


@on_emulator
def test_mistakes_are_named_before_the_driver_sees_them():
    _, stream = start()
    view = on_device(MATRIX, stream)
    layout, options = view._layout, TensorMapDescriptorOptions((4, 8))
    for mistake, error, message in [
        (lambda: view.as_tensor_map((4,)), ValueError, "box_dim must have 2"),
        (lambda: view.as_tensor_map((4, 512)), ValueError, "256"),
        (lambda: view.as_tensor_map((4, 3)), ValueError, "multiple of 16"),
        (lambda: view.as_tensor_map((4, 8.0)), TypeError, "box_dim"),
        (lambda: view.as_tensor_map((4, 8), options=options), TypeError, "not both"),
        (lambda: view.as_tensor_map((4, 8), swizzle=3), TypeError, "swizzle"),
        (lambda: view.as_tensor_map((4, 8), data_type=np.float64), ValueError, "size"),
        (lambda: view.view(layout[:, 1:]).as_tensor_map((4, 8)), ValueError, "aligned"),
        (lambda: view.view(layout[:, ::2]).as_tensor_map((4, 8)), ValueError, "contiguous"),
        (lambda: view.view(layout[::-1]).as_tensor_map((4, 8)), ValueError, "positive"),
        (lambda: StridedMemoryView.from_dlpack(MATRIX).as_tensor_map((4, 8)), ValueError, "device"),
        (TensorMapDescriptor, RuntimeError, "as_tensor_map"),
    ]:
        with pytest.raises(error, match=message):
            mistake()


@on_fake_driver
def test_bytes_are_taken_for_items_of_the_data_type(fake):
    device, stream = start()
    view = StridedMemoryView.from_any_interface(device.allocate(4096, stream=stream), -1)
    tensor_map = view.as_tensor_map((64,), data_type=np.float32)
    assert fake.log() == ["type 7, modes 0 0 0 0", "extent 1024, stride 0, box 64, step 1"]
    tensor_map.replace_address(device.allocate(4096, stream=stream))
    with pytest.raises(ValueError, match="4096 bytes"):
        tensor_map.replace_address(device.allocate(4092, stream=stream))
    with pytest.raises(ValueError, match="repacked"):
        view.view(view._layout[:4095]).as_tensor_map((64,), data_type=np.float32)


@on_fake_driver
def test_axes_reach_the_driver_innermost_first(fake):
    _, stream = start()
    view, other = on_device(MATRIX, stream), on_device(MATRIX, stream)
    swizzle = TensorMapSwizzle.SWIZZLE_32B
    tensor_map = view.view(view._layout[::2, :24]).as_tensor_map(
        (4, 8), element_strides=(2, 1), swizzle=swizzle
    )
    assert fake.log() == [
        "type 3, modes 0 1 0 0",
        "extent 24, stride 0, box 8, step 1",
        "extent 8, stride 256, box 4, step 2",
    ]
    view.view(view._layout[0]).as_tensor_map((8,), data_type=np.float32)
    assert fake.log() == ["type 7, modes 0 0 0 0", "extent 32, stride 0, box 8, step 1"]
    del view
    assert fake.live("pool memory") == 2
    tensor_map.replace_address(other)
    assert fake.live("pool memory") == 1
    assert tensor_map._kernel_argument[:8] == np.uint64(other.ptr).tobytes()


@pytest.fixture
def stream():
    device, stream = start()
    if device.compute_capability < (9, 0):
        pytest.skip("tensor maps need compute capability 9.0")
    return stream


@pytest.mark.gpu
def test_a_kernel_loads_a_box(stream):
    tensor_map, out = on_device(MATRIX, stream).as_tensor_map((4, 8)), upload(MATRIX[0], stream)
    run(stream, "load_box", tensor_map, 3, 16, out)
    assert np.array_equal(download(out, stream).reshape(4, 8), MATRIX[3:7, 16:24])
    tensor_map.replace_address(on_device(-MATRIX, stream))
    run(stream, "load_box", tensor_map, 14, 0, out)
    expected = np.vstack([-MATRIX[14:, :8], np.zeros((2, 8))])
    assert np.array_equal(download(out, stream).reshape(4, 8), expected)
    with pytest.raises(ValueError, match="spans"):
        tensor_map.replace_address(on_device(MATRIX[:2], stream))


@pytest.mark.gpu
def test_other_ranks_and_im2col_encode(stream):
    line = on_device(MATRIX.ravel(), stream).as_tensor_map((64,))
    image = on_device(MATRIX.reshape(1, 16, 32), stream)
    unrolled = TensorMapDescriptor._from_im2col(image, (0,), (0,), 32, 4)
    assert line._kernel_argument != unrolled._kernel_argument
    assert line.device == unrolled.device == stream.device
