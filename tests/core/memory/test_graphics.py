"""GraphicsResource on the fake driver, which stands in for OpenGL too."""

import gc

import pytest

from cuda.core import CUDAError, Device, GraphicsResource
from cuda.core.graph import GraphDefinition
from cuda.core.utils import StridedMemoryView
from support.fake_driver import on_fake_driver
from support.kernels import ready
from support.memory import add


@on_fake_driver
def test_mapping_and_unmapping_use_the_right_streams(fake):
    first, _ = ready()
    second = Device().create_stream()
    resource = GraphicsResource.from_gl_buffer(7, flags=["read_only", "texture_gather"])
    with resource.map(stream=first) as buffer:
        with pytest.raises(RuntimeError, match="already mapped"):
            resource.map(stream=first)
        assert (buffer.size, buffer.device_id, resource.is_mapped) == (256, 0, True)
    with pytest.raises(RuntimeError, match="not mapped"):
        resource.unmap()
    buffer = resource.map(stream=first)
    resource.close(second)
    resource.close()
    one, two = int(first.handle), int(second.handle)
    assert fake.log() == [
        "register 7, target 0, flags 9",
        *[f"{step} on stream {one}" for step in ("map", "unmap", "map")],
        f"stream {two} waits for stream {one}",
        f"unmap on stream {two}",
        "unregister",
    ]
    assert buffer.is_closed and resource.handle == resource.resource_handle == 0
    with pytest.raises(RuntimeError, match="closed"):
        resource.map(stream=first)


@on_fake_driver
def test_a_with_block_maps_when_a_stream_was_given(fake):
    stream, _ = ready()
    with GraphicsResource.from_gl_buffer(1, stream=stream) as buffer:
        assert buffer.size == 256
        node = GraphDefinition().memset(buffer, 0, 1)
    assert fake.log()[-2:] == [f"unmap on stream {int(stream.handle)}", "unregister"]
    node.destroy()
    stream.sync()
    assert fake.calls("cuGraphicsUnmapResources") == 1


@on_fake_driver
def test_unmapping_waits_for_a_views_work_and_ends_its_use(fake):
    first, _ = ready()
    second, resource = Device().create_stream(), GraphicsResource.from_gl_buffer(1)
    view = StridedMemoryView.from_buffer(resource.map(stream=first), (4,), dtype="i4")
    add(second, view, 4, 1)
    resource.unmap()
    one, two = int(first.handle), int(second.handle)
    assert fake.log()[-2:] == [f"stream {one} waits for stream {two}", f"unmap on stream {one}"]
    with pytest.raises(ValueError, match="closed"):
        add(second, view, 4, 1)


@on_fake_driver
def test_closing_the_buffer_unmaps_it_after_a_graph_that_still_holds_it(fake):
    first, _ = ready()
    second, resource = Device().create_stream(), GraphicsResource.from_gl_buffer(1)
    with resource.map(stream=first) as buffer:
        definition = GraphDefinition()
        definition.memset(buffer, 0, 1)
        definition.instantiate().launch(second)
    one, two = int(first.handle), int(second.handle)
    assert fake.log()[-2:] == [f"stream {one} waits for stream {two}", f"unmap on stream {one}"]
    assert not resource.is_mapped


@on_fake_driver
def test_a_view_is_refused_after_unmapping_even_if_a_graph_holds_the_buffer(fake):
    stream, _ = ready()
    with GraphicsResource.from_gl_buffer(1, stream=stream) as buffer:
        view = StridedMemoryView.from_buffer(buffer, (4,), dtype="i4")
        _node = GraphDefinition().memset(buffer, 0, 1)
    for use in view.__dlpack__, lambda: view.__cuda_array_interface__:
        with pytest.raises(RuntimeError, match="closed"):
            use()


@on_fake_driver
def test_closing_unmaps_a_buffer_that_has_given_its_interface(fake):
    stream, _ = ready()
    resource = GraphicsResource.from_gl_buffer(1)
    with resource.map(stream=stream) as buffer:
        assert buffer.__cuda_array_interface__["shape"] == (256,)
    assert not resource.is_mapped


@on_fake_driver
def test_the_buffer_keeps_the_registration(fake):
    stream, _ = ready()
    cycle = [GraphicsResource.from_gl_buffer(1).map(stream=stream)]
    cycle.append(cycle)
    stream.close()
    assert fake.live("graphics") == 1
    del cycle
    gc.collect()
    assert fake.log()[-1] == "unregister"
    assert fake.live("graphics") == fake.live("stream") == fake.bad_handles() == 0


@on_fake_driver
def test_misuse_is_refused(fake):
    stream, _ = ready()
    for error, name, flags in [
        (ValueError, 1, "readonly"),
        (ValueError, 1, ("read_only", "write_discard")),
        (ValueError, -1, None),
        (TypeError, 1.5, None),
        (CUDAError, 0, None),
    ]:
        with pytest.raises(error):
            GraphicsResource.from_gl_buffer(name, flags=flags)
    image = GraphicsResource.from_gl_image(2, 3553, flags="surface_load_store")
    with pytest.raises(CUDAError, match=r"NOT_MAPPED_AS_POINTER.*has no Buffer"):
        image.map(stream=stream)
    image.close()
    log = fake.log()
    assert (log[0], log[-1]) == ("register 2, target 3553, flags 4", "unregister")
