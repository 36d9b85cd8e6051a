"""The handles through which kernels read and write texture memory."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.options import options_or_default
from cuda.core.texture._device_object import DeviceObject
from cuda.core.texture._resource import ResourceDescriptor
from cuda.core.texture._sampling import TextureObjectOptions, describe_sampling

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._devices.device import Device
    from cuda.core._devices.ordering import Work


def _as_resource(resource: object) -> ResourceDescriptor:
    if not isinstance(resource, ResourceDescriptor):
        raise TypeError(
            f"resource cannot be {type(resource).__name__}: use a from_ method of ResourceDescriptor"
        )
    return resource


class _KernelObject(DeviceObject):
    _resource: ResourceDescriptor | None

    @property
    def _kernel_argument(self) -> int:
        return self._hold().handle

    @property
    def resource(self) -> ResourceDescriptor | None:
        """The memory that is covered; None once closed."""
        return self._resource

    def close(self) -> None:
        """Release the object. Launches and graphs that were given it keep it until they end."""
        self._resource = self._memory = None
        super().close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}(handle={self.handle:#x})"


class TextureObject(_KernelObject):
    """Pass this to a kernel as a `cudaTextureObject_t`. It keeps its memory allocated."""

    __module__ = "cuda.core.texture"

    _FACTORY = "Device.create_texture_object()"
    _CREATE = driver.cuTexObjectCreate
    _DESTROY = driver.cuTexObjectDestroy

    _options: TextureObjectOptions

    @classmethod
    def _create(cls, device: Device, resource: object, options: object) -> TextureObject:
        covered = _as_resource(resource)
        chosen = options_or_default(TextureObjectOptions, options)
        memory, hold = covered._describe(device.device_id)
        self = cls._make(device, (memory, describe_sampling(chosen), None), hold, covered._memory)
        self._resource, self._options = covered, chosen
        return self

    def _used_by(self, work: Work, writes: bool) -> None:
        super()._used_by(work, False)

    @property
    def options(self) -> TextureObjectOptions:
        """The options that the texture was created with."""
        return self._options


class SurfaceObject(_KernelObject):
    """Pass this to a kernel as a `cudaSurfaceObject_t`. It keeps its array allocated."""

    __module__ = "cuda.core.texture"

    _FACTORY = "Device.create_surface_object()"
    _CREATE = driver.cuSurfObjectCreate
    _DESTROY = driver.cuSurfObjectDestroy

    @classmethod
    def _create(cls, device: Device, resource: object) -> SurfaceObject:
        covered = _as_resource(resource)
        if covered.kind != "array":
            raise ValueError(
                f"a SurfaceObject needs an array-backed ResourceDescriptor, got {covered.kind!r}"
            )
        if not covered._source.is_surface_load_store:
            raise ValueError("a SurfaceObject needs an array made with is_surface_load_store=True")
        memory, hold = covered._describe(device.device_id)
        self = cls._make(device, (memory,), hold, covered._memory)
        self._resource = covered
        return self
