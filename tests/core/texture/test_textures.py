"""Arrays, textures and surfaces on the fake driver: what reaches it, lifetimes and misuse."""

import gc

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import Buffer, CUDAError, CUDAWarning, Device, launch
from cuda.core.graph import GraphDefinition
from cuda.core.texture import (
    MipmappedArrayOptions,
    OpaqueArrayOptions,
    ResourceDescriptor,
    TextureObjectOptions,
)
from support.fake_driver import on_fake_driver
from support.kernels import declared, ready


def new_array(surface=True):
    return Device().create_opaque_array(OpaqueArrayOptions((4, 2), "int16", 2, surface))


def texture_of(array, **options):
    resource = ResourceDescriptor.from_opaque_array(array)
    return Device().create_texture_object(
        resource=resource, options=TextureObjectOptions(**options)
    )


def test_options_are_normalised_or_refused():
    assert OpaqueArrayOptions([2, np.int64(3)], np.float16, 4) == OpaqueArrayOptions(
        (2, 3), "float16", 4
    )
    for error, text, arguments in [
        (TypeError, "shape", (8, "uint8", 1)),
        (TypeError, r"shape\[0\]", ((1.5,), "uint8", 1)),
        (ValueError, r"shape\[1\]", ((1, 0), "uint8", 1)),
        (ValueError, "dimensions", ((1, 1, 1, 1), "uint8", 1)),
        (ValueError, "float64", ((1,), np.float64, 1)),
        (ValueError, ">f4", ((1,), np.dtype(">f4"), 1)),
        (ValueError, "num_channels", ((1,), "uint8", 3)),
    ]:
        with pytest.raises(error, match=text):
            OpaqueArrayOptions(*arguments)
    with pytest.raises(ValueError, match="num_levels"):
        MipmappedArrayOptions((4,), "uint8", 1, 0)
    with pytest.raises(ValueError, match="filter_mode"):
        TextureObjectOptions(filter_mode="cubic")


@pytest.mark.parametrize(
    ("format", "channels", "taken", "refused"),
    [
        (
            "float32",
            2,
            ["f4", "c8", "u1", "f4,f4"],
            ["f8", "i4", "u8", ">f4", "f2", "c16", "f8,f8"],
        ),
        ("uint8", 4, ["u1", "i1", "u4", "V4"], ["i8", "f4", "u2"]),
        ("int16", 1, ["i2", "u2"], ["f2", "i4", ">i2"]),
    ],
)
@on_fake_driver
def test_copies_refuse_numbers_of_another_type(fake, format, channels, taken, refused):
    stream, _ = ready()
    array = Device().create_opaque_array(OpaqueArrayOptions((4, 2), format, channels))
    for dtype in taken:
        array.copy_to(np.zeros(64, dtype), stream=stream)
    for dtype in refused:
        for memory in np.zeros(64, dtype), Device().empty(64, dtype):
            with pytest.raises(TypeError, match=f"src holds .* format is {format}"):
                array.copy_from(memory, stream=stream)


@pytest.mark.parametrize(
    ("options", "taken", "refused"),
    [
        (((4, 2), "float32", 1), [(2, 4), (3, 4), (2, 4, 1), (8, 1), (1, 8)], [(4, 2), (2, 5)]),
        (((2, 2), "uint8", 4), [(2, 2, 4), (4, 4), (2, 8)], [(2, 3, 3)]),
        (((4, 3, 2), "int16", 1), [(2, 3, 4), (6, 4)], [(3, 2, 4), (4, 3, 2)]),
    ],
)
@on_fake_driver
def test_copies_refuse_rows_of_another_length(fake, options, taken, refused):
    stream, _ = ready()
    array = Device().create_opaque_array(OpaqueArrayOptions(*options))
    for shape in taken:
        array.copy_from(np.zeros(shape, options[1]), stream=stream)
    for shape in refused:
        with pytest.raises(ValueError, match="starts with the width"):
            array.copy_from(np.resize(np.arange(2, dtype=options[1]), shape), stream=stream)
        array.copy_from(np.ones(shape, options[1]), stream=stream)


@on_fake_driver
def test_wide_integers_are_not_taken_for_channels(fake):
    stream, _ = ready()
    array = Device().create_opaque_array(OpaqueArrayOptions((2, 1), "int32", 2))
    with pytest.raises(ValueError, match="items of 4 bytes"):
        array.copy_from(np.array([[[1, 2], [3, 4]]], np.int64), stream=stream)


@on_fake_driver
def test_copies_check_their_memory_and_keep_it(fake):
    stream, _ = ready()
    array, values = new_array(), bytearray(range(32))
    for error, text, attempt, memory in [
        (ValueError, "31 bytes", array.copy_from, bytes(31)),
        (ValueError, "8 bytes", array.copy_to, Device().allocate(8, stream=stream)),
        (ValueError, "contiguous", array.copy_from, np.zeros((8, 8)).T),
        (BufferError, "writable", array.copy_to, bytes(32)),
        (TypeError, "src must be", array.copy_from, 4096),
    ]:
        with pytest.raises(error, match=text):
            attempt(memory, stream=stream)
    fake.pause()
    array.copy_from(values, stream=stream)
    assert array.copy_to(bytearray(33), stream=stream) == values + b"\0"
    array.close()
    with pytest.raises(BufferError):
        values.clear()
    with pytest.raises(RuntimeError, match="OpaqueArray has been closed"):
        array.copy_from(values, stream=stream)
    assert (array.handle, fake.live("array")) == (0, 1)
    stream.sync()
    values.clear()
    assert fake.live("array") == 0


@on_fake_driver
def test_an_integer_border_goes_as_its_bits(fake):
    ready()
    with texture_of(new_array(), address_mode="border", border_color=(7, -3, 0.5, 1)) as texture:
        found = driver.cuTexObjectGetTextureDesc(texture.handle)[1].borderColor
    assert np.float32(found).view("i4")[0] == 7 and found[2:] == [0.5, 1]
    for value in 0.5, 1 << 15:
        with pytest.raises(ValueError, match="int16 cannot hold"):
            texture_of(new_array(), address_mode="border", border_color=(value, 0, 0, 0))


@on_fake_driver
def test_every_sampling_option_reaches_the_driver(fake):
    ready()
    array = new_array()
    for options, expected in [
        ({}, {"flags": 1, "addressMode": [1, 1, 1], "filterMode": 0}),
        ({"address_mode": ("wrap", "border")}, {"addressMode": [0, 3, 3]}),
        ({"filter_mode": "linear"}, {"filterMode": 1, "mipmapFilterMode": 0}),
        ({"mipmap_filter_mode": "linear"}, {"filterMode": 0, "mipmapFilterMode": 1}),
        ({"read_mode": "normalized_float", "normalized_coords": True}, {"flags": 2}),
        ({"srgb": True}, {"flags": 0x11}),
        ({"disable_trilinear_optimization": True}, {"flags": 0x21}),
        ({"seamless_cubemap": True}, {"flags": 0x41}),
        ({"max_anisotropy": 4}, {"maxAnisotropy": 4}),
        ({"mipmap_level_bias": 0.5}, {"mipmapLevelBias": 0.5}),
        ({"min_mipmap_level_clamp": 1}, {"minMipmapLevelClamp": 1}),
        ({"max_mipmap_level_clamp": 2}, {"maxMipmapLevelClamp": 2}),
        ({"border_color": (1, 2, 3, 4)}, {"borderColor": [1, 2, 3, 4]}),
    ]:
        with texture_of(array, **options) as texture:
            found = driver.cuTexObjectGetTextureDesc(texture.handle)[1]
        assert {field: getattr(found, field) for field in expected} == expected
    for name, value in [
        ("address_mode", ()),
        ("address_mode", "repeat"),
        ("border_color", (1, 2)),
        ("max_anisotropy", -1),
        ("mipmap_level_bias", "1"),
    ]:
        with pytest.raises((TypeError, ValueError), match=name):
            texture_of(array, **{name: value})
    assert fake.live("texture") == 0


@on_fake_driver
def test_resources_are_checked(fake):
    stream, _ = ready()
    device, buffer = Device(), Device().allocate(256, stream=stream)
    element = {"format": "float32", "num_channels": 2}
    linear, pitched = ResourceDescriptor.from_linear, ResourceDescriptor.from_pitch2d
    rows = pitched(buffer, **element, width=3, height=2, pitch_bytes=24)
    texture = device.create_texture_object(resource=rows)
    found = driver.cuTexObjectGetResourceDesc(texture.handle)[1].res.pitch2D
    assert (found.width, found.height, found.pitchInBytes, found.numChannels) == (3, 2, 24, 2)
    fake.set_attribute(driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, 32)
    plain = ResourceDescriptor.from_opaque_array(new_array(surface=False))
    host = np.zeros(64)
    unreachable = linear(Buffer.from_handle(host.ctypes.data, 64), **element)
    Device(1).set_current()
    for text, attempt in [
        ("has only", lambda: linear(buffer, **element, size_bytes=264)),
        ("whole number", lambda: linear(buffer, **element, size_bytes=12)),
        ("pitch_bytes", lambda: pitched(buffer, **element, width=4, height=1, pitch_bytes=24)),
        ("has only", lambda: pitched(buffer, **element, width=1, height=9, pitch_bytes=32)),
        ("multiple of 32", lambda: device.create_texture_object(resource=rows)),
        ("cannot reach", lambda: device.create_texture_object(resource=unreachable)),
        ("device 0, not 1", lambda: Device(1).create_texture_object(resource=rows)),
        ("device 0, not 1", lambda: Device(1).create_texture_object(resource=plain)),
        ("array-backed", lambda: device.create_surface_object(resource=rows)),
        ("is_surface_load_store", lambda: device.create_surface_object(resource=plain)),
    ]:
        with pytest.raises(ValueError, match=text):
            attempt()
    with pytest.raises(TypeError, match="ResourceDescriptor"):
        device.create_texture_object(resource=plain.source)
    buffer.close()
    with pytest.raises(RuntimeError, match="closed"):
        device.create_texture_object(resource=rows)
    assert fake.live("pool memory") == 1
    texture.close()
    assert fake.live("pool memory") == 0


@pytest.mark.parametrize("user", ["launch", "graph"])
@on_fake_driver
def test_work_keeps_a_closed_surface_and_its_level(fake, user):
    stream, one = ready()
    mipmap = Device().create_mipmapped_array(MipmappedArrayOptions((8, 2), "uint8", 1, 9, True))
    assert (mipmap.num_levels, mipmap.get_level(2).shape) == (4, (2, 1))
    with pytest.raises(ValueError, match="num_levels"):
        mipmap.get_level(4)
    resource = ResourceDescriptor.from_opaque_array(mipmap.get_level(1))
    surface, kernel = Device().create_surface_object(resource=resource), declared("u64")
    fake.pause()
    if user == "launch":
        launch(stream, one, kernel, surface)
        assert int.from_bytes(fake.last_launch().arguments[0], "little") == surface.handle
    else:
        GraphDefinition().launch(one, kernel, surface).graph.instantiate().launch(stream)
    for closable in (mipmap, resource.source, surface, surface):
        closable.close()
    with pytest.raises(ValueError, match="SurfaceObject has been closed"):
        launch(stream, one, kernel, surface)
    assert (fake.live("surface"), fake.live("mipmap")) == (1, 1)
    stream.sync()
    assert fake.live("surface") == fake.live("array") == fake.bad_handles() == 0
    assert "array destroyed while in use" not in fake.log()


@on_fake_driver
def test_garbage_cycles_destroy_a_texture_before_its_array(fake):
    ready()
    for _ in range(200):
        cycle = [texture_of(new_array())]
        cycle.append(cycle)
    del cycle
    gc.collect()
    assert fake.live("texture") == fake.live("array") == fake.bad_handles() == 0
    assert fake.log() == []


@on_fake_driver
def test_a_failure_to_destroy_is_raised_by_close_and_otherwise_warned_of(fake):
    ready()
    first, second = new_array(), new_array()
    fake.fail_next("cuArrayDestroy", 1)
    with pytest.raises(CUDAError, match="cuArrayDestroy"):
        first.close()
    assert first.is_closed
    fake.fail_next("cuArrayDestroy", 1)
    with pytest.warns(CUDAWarning, match="cuArrayDestroy"):
        del second
