"""What arrays, textures and surfaces have in common."""

from __future__ import annotations

from cuda.core._base.driver_calls import call
from cuda.core._base.lifetime.closable import Closable
from cuda.core._devices.context import Context
from cuda.core._devices.device import Device
from cuda.core._devices.ordering import Uses, Work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar, Self

    from cuda.core._base.driver_calls import DriverFunction
    from cuda.core._base.enums import ArrayFormatType
    from cuda.core.texture._elements import Layout


class DeviceObject(Closable):
    _FACTORY: ClassVar[str]
    _CREATE: ClassVar[DriverFunction]
    _DESTROY: ClassVar[DriverFunction]

    _device_id: int
    _memory: object  # what its work is ordered by: an array's Uses, or a Buffer

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise RuntimeError(f"{type(self).__name__} cannot be made directly: use {self._FACTORY}")

    @classmethod
    def _make(
        cls,
        device: Device,
        arguments: tuple[object, ...],
        needs: object = None,
        memory: object = None,
    ) -> Self:
        with device.context._activate():
            context = Context._current()  # a copy, which the user cannot close
            handle = int(call(cls._CREATE, *arguments))

        def destroy(value: int) -> None:
            with context._activate():
                call(cls._DESTROY, value)

        self = object.__new__(cls)
        self._own(handle, destroy, needs)
        self._device_id, self._memory = device.device_id, Uses() if memory is None else memory
        return self

    def _used_by(self, work: Work, writes: bool) -> None:
        work.keep(self._hold())
        work.use(self._memory, writes)

    @property
    def handle(self) -> int:
        """The driver's handle as an int; 0 once closed."""
        return self._value

    @property
    def device(self) -> Device:
        """The device that the object was created on."""
        return Device(self._device_id)


class ArrayObject(DeviceObject):
    _layout: Layout

    @property
    def shape(self) -> tuple[int, ...]:
        """The size in elements: (width,), (width, height) or (width, height, depth)."""
        return self._layout.shape

    @property
    def format(self) -> ArrayFormatType:
        """The type of each channel."""
        return self._layout.format

    @property
    def num_channels(self) -> int:
        """The channels of an element: 1, 2 or 4."""
        return self._layout.channels

    @property
    def is_surface_load_store(self) -> bool:
        """Whether a SurfaceObject can be made for the array."""
        return self._layout.surface
