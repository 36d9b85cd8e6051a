"""Sharing OpenGL buffers and images with CUDA."""

from __future__ import annotations

from threading import RLock

from cuda.bindings import driver
from cuda.core._base.arguments import as_integer, as_list
from cuda.core._base.driver_calls import call
from cuda.core._base.errors import is_forked_child
from cuda.core._base.lifetime.counted import Handle
from cuda.core._base.quick_classes import stored_property
from cuda.core._devices.context import Context
from cuda.core._devices.ordering import Work
from cuda.core._devices.stream import to_stream
from cuda.core._memory.buffer import Buffer, MemoryResource
from cuda.core._pickles import ProcessBound

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from cuda.core._base.driver_calls import DriverFunction
    from cuda.core._base.lifetime.counted import Hold
    from cuda.core._base.type_aliases import DevicePointerType, IsStreamType

# The values of CUgraphicsRegisterFlags.
_FLAGS = {
    "none": 0,
    "read_only": 1,
    "write_discard": 2,
    "surface_load_store": 4,
    "texture_gather": 8,
}


def _as_flags(flags: str | Iterable[str] | None) -> int:
    if flags is None:
        return 0
    names = [flags] if isinstance(flags, str) else as_list(flags, "flags", "strings")
    for name in names:
        if not isinstance(name, str) or name not in _FLAGS:
            raise ValueError(f"there is no flag {name!r}: use {', '.join(_FLAGS)}")
    if {"read_only", "write_discard"} <= set(names):
        raise ValueError("the flags read_only and write_discard exclude each other")
    return sum(_FLAGS[name] for name in set(names))


class _Mapping(MemoryResource):
    """The resource of a mapped Buffer: freeing the buffer hands the memory back to OpenGL."""

    _is_private = _is_borrowed = True

    def __init__(self, registration: Hold, context: Context, stream: IsStreamType) -> None:
        self._context, self._lock = context, RLock()
        self._stream = to_stream(stream)._share()
        with context._activate():
            call(driver.cuGraphicsMapResources, 1, [registration.handle], self._stream.handle)
        self.registration: Hold | None = registration

    def unmap(self, stream: IsStreamType | None) -> None:
        with self._lock:
            if self.registration is None:
                return
            queue = self._stream if stream is None else to_stream(stream)._share()
            with self._context._activate():
                call(driver.cuGraphicsUnmapResources, 1, [self.registration.handle], queue.handle)
            self.registration = None
            self._stream.close()

    def _hand_back(self, buffer: Buffer, stream: IsStreamType | None) -> None:
        with self._lock:
            if self.registration is not None:
                with Work(self._stream if stream is None else to_stream(stream)) as work:
                    work.use(buffer, True)
                self.unmap(stream)

    def deallocate(self, ptr: DevicePointerType, size: int, *, stream: IsStreamType) -> None:
        self.unmap(stream)

    @stored_property
    def is_device_accessible(self) -> bool:
        return True

    @stored_property
    def is_host_accessible(self) -> bool:
        return False

    @property
    def device_id(self) -> int:
        return self._context._device_id


class GraphicsResource(ProcessBound):
    """An OpenGL buffer or image that is registered with the current CUDA context.

    Its OpenGL context must be current in the thread that registers, maps or closes it.
    """

    __module__ = "cuda.core"
    __slots__ = ("__dict__", "__weakref__", "_is_closed", "_value")

    _context: Context
    _lock: RLock
    _handle: Handle
    _is_closed: bool
    _value: int
    _entry_stream: IsStreamType | None = None
    _mapping: _Mapping | None = None
    _buffer: Buffer | None = None

    def __init__(self) -> None:
        raise RuntimeError(
            "a GraphicsResource cannot be made directly: use from_gl_buffer() or from_gl_image()"
        )

    @classmethod
    def _register(cls, function: DriverFunction, *arguments: int) -> GraphicsResource:
        self = object.__new__(cls)
        self._lock = RLock()
        self._context = context = Context._current()

        def unregister(handle: int) -> None:
            with context._activate():
                call(driver.cuGraphicsUnregisterResource, handle)

        self._value, self._is_closed = int(call(function, *arguments)), False
        self._handle = Handle(self._value, unregister)
        self._handle.label = cls.__name__
        return self

    @classmethod
    def from_gl_buffer(
        cls,
        gl_buffer: int,
        *,
        flags: str | Iterable[str] | None = None,
        stream: IsStreamType | None = None,
    ) -> GraphicsResource:
        """Register a buffer object. With `stream`, a `with` block maps it and gives the Buffer.

        `flags` are any of "read_only", "write_discard", "surface_load_store" and "texture_gather".
        """
        name = as_integer(gl_buffer, "gl_buffer", bits=32)
        queue = None if stream is None else to_stream(stream)
        self = cls._register(driver.cuGraphicsGLRegisterBuffer, name, _as_flags(flags))
        self._entry_stream = queue
        return self

    @classmethod
    def from_gl_image(
        cls, image: int, target: int, *, flags: str | Iterable[str] | None = None
    ) -> GraphicsResource:
        """Register a texture or a renderbuffer. `target` is its kind, such as GL_TEXTURE_2D."""
        name, kind = as_integer(image, "image", bits=32), as_integer(target, "target", bits=32)
        return cls._register(driver.cuGraphicsGLRegisterImage, name, kind, _as_flags(flags))

    def map(self, *, stream: IsStreamType) -> Buffer:
        """Take a buffer from OpenGL for the work on `stream`. Closing the result hands it back."""
        with self._lock:
            registration = self._handle.hold()
            if self.is_mapped:
                raise RuntimeError("this GraphicsResource is already mapped: call unmap() first")
            mapping = _Mapping(registration, self._context, stream)
            try:
                with self._context._activate():
                    address, size = call(
                        driver.cuGraphicsResourceGetMappedPointer, registration.handle
                    )
                    buffer = Buffer.from_handle(address, size, mapping, stream=stream)
            except BaseException:
                mapping.unmap(None)
                raise
            self._mapping, self._buffer = mapping, buffer
            return buffer

    def unmap(self, *, stream: IsStreamType | None = None) -> None:
        """Close the mapped Buffer, after the work now on `stream` or else on the mapping's."""
        with self._lock:
            self._handle.hold()
            if not self.is_mapped:
                raise RuntimeError("this GraphicsResource is not mapped: call map() first")
            self._unmap(stream)

    def _unmap(self, stream: IsStreamType | None) -> None:
        if self._mapping is not None and self._buffer is not None:
            self._buffer.close(stream)
            self._mapping.unmap(stream)  # A capture may have put the buffer's free off.
            self._mapping = self._buffer = None

    def close(self, stream: IsStreamType | None = None) -> None:
        """Unmap the resource if it is mapped, as `unmap` does, and unregister it."""
        with self._lock:
            queue = None if stream is None or not self.is_mapped else to_stream(stream)
            try:
                if not is_forked_child():
                    self._unmap(queue)
            finally:
                self._entry_stream = self._mapping = self._buffer = None
                self._value, self._is_closed = 0, True
                self._handle.close()

    def __enter__(self) -> Any:
        return self if self._entry_stream is None else self.map(stream=self._entry_stream)

    def __exit__(self, exc_type: object, exc_val: object, exc_tb: object) -> None:
        self.close()

    @stored_property
    def is_closed(self) -> bool:
        """True after `close()`."""
        return self._is_closed

    @property
    def is_mapped(self) -> bool:
        """True between `map` and the closing of its Buffer."""
        mapping = self._mapping
        return mapping is not None and mapping.registration is not None

    @stored_property
    def handle(self) -> int:
        """The `CUgraphicsResource` as an int; 0 once closed."""
        return self._value

    @stored_property
    def resource_handle(self) -> int:
        """The same as `handle`."""
        return self._value

    def __repr__(self) -> str:
        state = " closed" if self.is_closed else " mapped" if self.is_mapped else ""
        return f"<GraphicsResource handle={self.handle:#x}{state}>"
