"""OpenGL's buffers and textures in CUDA, on a GPU with no display."""

import numpy as np
import pytest

from cuda.bindings import driver, runtime
from cuda.bindings.checked import driver as checked
from cuda.core import CUDAError, GraphicsResource
from support.memory import add, download, fill_late, start
from support.opengl import TEXTURE_2D, OpenGL

pytestmark = [pytest.mark.gpu, pytest.mark.real_gpu("OpenGL")]

VALUES = np.arange(64, dtype=np.int32)
PIXELS = np.arange(4 * 8 * 4, dtype=np.uint8).reshape(4, 8, 4)


@pytest.fixture
def stream():
    return start()[1]


@pytest.fixture
def gl(stream):
    with OpenGL().current_on(0) as current:
        yield current


def test_a_kernel_changes_a_buffer_of_opengl(gl, stream):
    name = gl.new_buffer(VALUES)
    resource = GraphicsResource.from_gl_buffer(name)
    for turn in 1, 2:
        with resource.map(stream=stream) as buffer:
            assert (buffer.size, buffer.device_id) == (VALUES.nbytes, 0)
            add(stream, buffer, VALUES.size, 5)
        assert not resource.is_mapped
        assert np.array_equal(gl.read_buffer(name, VALUES), VALUES + 5 * turn)
    resource.close()


def test_opengl_waits_for_work_on_another_stream_than_the_mappings(gl, stream):
    name, other = gl.new_buffer(VALUES), stream.device.create_stream()
    resource = GraphicsResource.from_gl_buffer(name, stream=stream)
    with resource as buffer:
        fill_late(other, buffer, VALUES.size, 7)
    assert (gl.read_buffer(name, VALUES) == 7).all()


def test_closing_a_mapped_resource_hands_the_buffer_back(gl, stream):
    name = gl.new_buffer(VALUES)
    resource = GraphicsResource.from_gl_buffer(name, flags="read_only")
    buffer = resource.map(stream=stream)
    assert np.array_equal(download(buffer, stream), VALUES)
    resource.close()
    assert buffer.is_closed
    assert np.array_equal(gl.read_buffer(name, VALUES), VALUES)


def test_a_name_that_opengl_does_not_know_is_refused(gl):
    with pytest.raises(CUDAError, match="cuGraphicsGLRegisterBuffer"):
        GraphicsResource.from_gl_buffer(12345)
    gl.glGetError()


def test_a_texture_is_read_and_written_through_its_array(gl):
    name, seen, new = gl.new_texture(PIXELS), np.zeros_like(PIXELS), PIXELS[::-1].copy()
    with GraphicsResource.from_gl_image(name, TEXTURE_2D) as resource:
        checked.cuGraphicsMapResources(1, [resource.handle], 0)
        array = checked.cuGraphicsSubResourceGetMappedArray(resource.handle, 0, 0)
        height, row = len(PIXELS), PIXELS[0].nbytes
        kind = runtime.cudaMemcpyKind.cudaMemcpyDefault
        assert runtime.cudaMemcpy2DFromArray(seen, row, int(array), 0, 0, row, height, kind) == (0,)
        assert runtime.cudaMemcpy2DToArray(int(array), 0, 0, new, row, row, height, kind) == (0,)
        checked.cuGraphicsUnmapResources(1, [resource.handle], 0)
    assert np.array_equal(seen, PIXELS)
    assert np.array_equal(gl.read_texture(name, PIXELS), new)


def test_the_driver_names_the_device_of_the_opengl_context(gl):
    status, count, devices = driver.cuGLGetDevices(4, driver.CUGLDeviceList.CU_GL_DEVICE_LIST_ALL)
    assert (status, count, int(devices[0])) == (0, 1, 0)
