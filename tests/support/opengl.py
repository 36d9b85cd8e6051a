"""A headless OpenGL context through EGL, and the few calls that tests of interop make."""

import contextlib
import ctypes as c

import numpy as np
import pytest

ARRAY_BUFFER, TEXTURE_2D = 0x8892, 0x0DE1
_DYNAMIC_DRAW, _RGBA, _RGBA8, _UNSIGNED_BYTE = 0x88E8, 0x1908, 0x8058, 0x1401
_EGL_PLATFORM_DEVICE, _EGL_CUDA_DEVICE, _EGL_OPENGL_API = 0x313F, 0x323A, 0x30A2
_MOST_DEVICES = 64


class OpenGL:
    """Attributes are EGL's and OpenGL's functions. An argument that is not an int needs its ctypes type."""

    def __init__(self):
        try:
            self._find = c.CDLL("libEGL.so.1").eglGetProcAddress
        except OSError as error:
            pytest.skip(f"needs EGL: {error}")
        self._find.restype = c.c_void_p

    def __getattr__(self, name):
        result = c.c_void_p if name.startswith(("eglGet", "eglCreate")) else c.c_uint
        if not (address := self._find(name.encode())):
            pytest.skip(f"EGL has no {name}")
        function = c.CFUNCTYPE(result)(address)
        function.argtypes = None
        return function

    def devices(self):
        """Each of EGL's devices, and its CUDA ordinal or None."""
        found, count = (c.c_void_p * _MOST_DEVICES)(), c.c_int()
        self.eglQueryDevicesEXT(_MOST_DEVICES, found, c.byref(count))
        for device in map(c.c_void_p, found[: count.value]):
            ordinal = c.c_ssize_t()
            is_cuda = self.eglQueryDeviceAttribEXT(device, _EGL_CUDA_DEVICE, c.byref(ordinal))
            yield device, ordinal.value if is_cuda else None

    @contextlib.contextmanager
    def current_on(self, cuda_ordinal):
        device = next((each for each, number in self.devices() if number == cuda_ordinal), None)
        if device is None:
            pytest.skip(f"EGL has no driver for CUDA device {cuda_ordinal}")
        display = c.c_void_p(self.eglGetPlatformDisplayEXT(_EGL_PLATFORM_DEVICE, device, None))
        assert self.eglInitialize(display, None, None) and self.eglBindAPI(_EGL_OPENGL_API)
        context = c.c_void_p(self.eglCreateContext(display, None, None, None))
        assert context.value and self.eglMakeCurrent(display, None, None, context)
        try:
            yield self
            assert self.glGetError() == 0
        finally:
            self.eglMakeCurrent(display, None, None, None)
            self.eglDestroyContext(display, context)

    def new_buffer(self, array):
        self.glGenBuffers(1, c.byref(name := c.c_uint()))
        self.glBindBuffer(ARRAY_BUFFER, name)
        self.glBufferData(ARRAY_BUFFER, c.c_ssize_t(array.nbytes), array.ctypes, _DYNAMIC_DRAW)
        return name.value

    def read_buffer(self, name, like):
        array = np.empty_like(like)
        self.glBindBuffer(ARRAY_BUFFER, name)
        self.glGetBufferSubData(
            ARRAY_BUFFER, c.c_ssize_t(0), c.c_ssize_t(array.nbytes), array.ctypes
        )
        return array

    def new_texture(self, pixels):
        """`pixels` has the shape (height, width, 4) and holds bytes."""
        height, width, _ = pixels.shape
        self.glGenTextures(1, c.byref(name := c.c_uint()))
        self.glBindTexture(TEXTURE_2D, name)
        self.glTexStorage2D(TEXTURE_2D, 1, _RGBA8, width, height)
        self.glTexSubImage2D(
            TEXTURE_2D, 0, 0, 0, width, height, _RGBA, _UNSIGNED_BYTE, pixels.ctypes
        )
        return name.value

    def read_texture(self, name, like):
        pixels = np.empty_like(like)
        self.glBindTexture(TEXTURE_2D, name)
        self.glGetTexImage(TEXTURE_2D, 0, _RGBA, _UNSIGNED_BYTE, pixels.ctypes)
        return pixels
