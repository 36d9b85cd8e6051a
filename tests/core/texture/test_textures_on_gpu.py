"""Arrays, textures and surfaces on a real device, with sampled values checked."""

import functools

import numpy as np
import pytest

from cuda.core import Device, LaunchConfig, LegacyPinnedMemoryResource, launch
from cuda.core.graph import GraphDefinition
from cuda.core.texture import (
    MipmappedArrayOptions,
    OpaqueArrayOptions,
    ResourceDescriptor,
    TextureObjectOptions,
)
from support.kernels import compiled, ready
from support.memory import download, upload

pytestmark = [pytest.mark.gpu, pytest.mark.real_gpu("textures")]

SOURCE = """
typedef unsigned long long Handle;
extern "C" {
__global__ void read_1d(float* out, Handle t, float x) { *out = tex1D<float>(t, x); }
__global__ void read_2d(float* out, Handle t, float x, float y) { *out = tex2D<float>(t, x, y); }
__global__ void read_int(float* out, Handle t, float x) { *out = tex2D<int>(t, x, x); }
__global__ void read_3d(float* out, Handle t, float x, float y, float z) {
    *out = tex3D<float>(t, x, y, z);
}
__global__ void read_level(float* out, Handle t, float level) {
    *out = tex2DLod<float>(t, 0.5f, 0.5f, level);
}
__global__ void fetch_pair(float* out, Handle t, int i) {
    int2 pair = tex1Dfetch<int2>(t, i);
    *out = 100 * pair.x + pair.y;
}
__global__ void add_position(Handle s) {
    int x = threadIdx.x, y = threadIdx.y;
    surf2Dwrite(surf2Dread<float>(s, 4 * x, y) + 10 * y + x, s, 4 * x, y);
}
}
"""
GRID = np.arange(12, dtype=np.float32).reshape(3, 4)


@functools.cache
def kernel(name):
    return compiled(SOURCE).get_kernel(name)


def array_of(values, stream, **options):
    options = OpaqueArrayOptions(values.shape[::-1], values.dtype, 1, **options)
    array = Device().create_opaque_array(options)
    array.copy_from(values, stream=stream)
    return array


def texture_of(values, stream, **options):
    resource = ResourceDescriptor.from_opaque_array(array_of(values, stream))
    return Device().create_texture_object(
        resource=resource, options=TextureObjectOptions(**options)
    )


def sample(stream, name, texture, *coordinates):
    out = Device().allocate(4, stream=stream)
    launch(stream, LaunchConfig(grid=1, block=1), kernel(name), out, texture, *coordinates)
    return download(out, stream, np.float32)[0]


@pytest.mark.parametrize(
    ("shape", "dtype", "channels"),
    [((7,), "uint8", 1), ((5, 3), "float16", 2), ((3, 2, 4), "int32", 4)],
)
def test_copies_between_arrays_and_host_pinned_and_device_memory(shape, dtype, channels):
    stream, _ = ready()
    first, second = (
        Device().create_opaque_array(OpaqueArrayOptions(shape, dtype, channels)) for _ in range(2)
    )
    values = np.arange(np.prod(shape) * channels).astype(dtype)
    on_device = Device().allocate(values.nbytes + 16, stream=stream)
    pinned = LegacyPinnedMemoryResource().allocate(values.nbytes, stream=stream)
    first.copy_from(values, stream=stream)
    second.copy_from(first.copy_to(on_device, stream=stream), stream=stream)
    second.copy_to(pinned, stream=stream)
    result = second.copy_to(np.zeros_like(values), stream=stream)
    stream.sync()
    assert result.tolist() == values.tolist() == np.from_dlpack(pinned).view(dtype).tolist()


def test_each_rank_is_addressed_width_first():
    stream, _ = ready()
    cube = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    assert sample(stream, "read_1d", texture_of(cube.ravel(), stream), 5.5) == 5
    assert sample(stream, "read_2d", texture_of(GRID, stream), 3.5, 1.5) == GRID[1, 3]
    assert sample(stream, "read_3d", texture_of(cube, stream), 3.5, 2.5, 1.5) == cube[1, 2, 3]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("wrap", 5), ("clamp", 11), ("mirror", 6), ("border", -7), (("wrap", "clamp"), 9)],
)
def test_address_modes(mode, expected):
    stream, _ = ready()
    options = {"address_mode": mode, "normalized_coords": True, "border_color": (-7, 0, 0, 0)}
    assert sample(stream, "read_2d", texture_of(GRID, stream, **options), 1.375, 1.5) == expected


@pytest.mark.parametrize(("dtype", "border"), [("int32", -7), ("int16", -300), ("uint8", 255)])
def test_an_integer_texture_has_its_border(dtype, border):
    stream, _ = ready()
    options = {"address_mode": "border", "border_color": (border, 0, 0, 0)}
    assert (
        sample(stream, "read_int", texture_of(GRID.astype(dtype), stream, **options), -5) == border
    )


def test_filtering_normalising_and_srgb():
    stream, _ = ready()
    assert sample(stream, "read_2d", texture_of(GRID, stream, filter_mode="linear"), 1, 1) == 2.5
    bytes_ = np.array([[0, 51, 188, 255]], np.uint8)
    plain, srgb = (
        texture_of(bytes_, stream, read_mode="normalized_float", srgb=flag)
        for flag in (False, True)
    )
    assert sample(stream, "read_2d", plain, 1.5, 0.5) == pytest.approx(0.2)
    assert sample(stream, "read_2d", srgb, 2.5, 0.5) == pytest.approx(0.5, abs=0.01)


def test_mipmap_levels_are_chosen_and_blended():
    stream, _ = ready()
    mipmap = Device().create_mipmapped_array(MipmappedArrayOptions((8, 4), "float32", 1, 9))
    levels = [mipmap.get_level(level) for level in range(mipmap.num_levels)]
    assert [level.shape for level in levels] == [(8, 4), (4, 2), (2, 1), (1, 1)]
    for number, level in enumerate(levels):
        level.copy_from(np.full(level.shape, 10 * number, np.float32), stream=stream)
    options = TextureObjectOptions(
        normalized_coords=True,
        mipmap_filter_mode="linear",
        max_mipmap_level_clamp=2,
        disable_trilinear_optimization=True,  # which would let the hardware approximate the blend
    )
    resource = ResourceDescriptor.from_mipmapped_array(mipmap)
    texture = Device().create_texture_object(resource=resource, options=options)
    mipmap.close()
    found = [sample(stream, "read_level", texture, level) for level in (0, 1, 1.5, 3)]
    assert found == pytest.approx([0, 10, 15, 20], abs=0.1)


def test_textures_over_buffers():
    stream, _ = ready()
    pairs = upload(np.arange(8, dtype=np.int32), stream)
    linear = ResourceDescriptor.from_linear(pairs, format="int32", num_channels=2)
    assert sample(stream, "fetch_pair", Device().create_texture_object(resource=linear), 2) == 405
    rows = upload(np.arange(256, dtype=np.float32), stream)
    pitched = ResourceDescriptor.from_pitch2d(
        rows, format=np.float32, num_channels=1, width=5, height=2, pitch_bytes=512
    )
    texture = Device().create_texture_object(resource=pitched)
    rows.close()
    assert sample(stream, "read_2d", texture.handle, 99, 1.5) == 128 + 4


def test_a_surface_is_read_and_written():
    stream, _ = ready()
    array = array_of(GRID, stream, is_surface_load_store=True)
    resource = ResourceDescriptor.from_opaque_array(array)
    with Device().create_surface_object(resource=resource) as surface:
        launch(stream, LaunchConfig(grid=1, block=(4, 3)), kernel("add_position"), surface)
    result = array.copy_to(np.empty_like(GRID), stream=stream)
    stream.sync()
    assert result.tolist() == (GRID + np.add.outer([0, 10, 20], range(4))).tolist()


def test_graphs_keep_a_texture_and_capture_copies():
    stream, one = ready()
    out, source = Device().allocate(4, stream=stream), upload(GRID * 2, stream)
    texture = texture_of(GRID, stream)
    stream.sync()
    builder = Device().create_graph_builder().begin_building()
    texture.resource.source.copy_from(source, stream=builder)
    refill = builder.end_building().complete()
    read = GraphDefinition().launch(one, kernel("read_2d"), out, texture, 2.5, 2.5).graph
    for closable in (source, texture.resource.source, texture):
        closable.close()
    refill.launch(stream)
    read.instantiate().launch(stream)
    assert download(out, stream, np.float32)[0] == 20


def test_an_opaque_array_copies_from_and_to_an_array():
    device = Device()
    device.set_current()
    stream, values = device.create_stream(), np.arange(12, dtype="f4").reshape(3, 4)
    opaque = device.create_opaque_array(OpaqueArrayOptions((4, 3), "float32", 1))
    opaque.copy_from(device.asarray(values), stream=stream)
    assert np.array_equal(opaque.copy_to(device.empty((3, 4), "f4"), stream=stream).get(), values)
    with pytest.raises(ValueError, match="C-contiguous"):
        opaque.copy_from(device.asarray(values).T, stream=stream)
