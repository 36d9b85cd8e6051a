"""Green contexts: contexts that may use only a part of a device."""

from __future__ import annotations

from collections.abc import Iterable

from cuda.bindings import driver
from cuda.core._devices.context import Context
from cuda.core._devices.green.handle import GreenHandle
from cuda.core._devices.green.resources import SMResource, WorkqueueResource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._devices.device import Device
    from cuda.core._devices.options import ContextOptions


def create_context(device: Device, options: ContextOptions) -> Context:
    given = options.resources
    resources = list(given) if isinstance(given, Iterable) else [given]
    if not resources:
        raise ValueError("a green context needs a resource: put an SMResource in resources")
    parts: list[driver.CUdevResource] = []
    for resource in resources:
        if not isinstance(resource, (SMResource, WorkqueueResource)):
            raise TypeError(
                "a context's resource must be an SMResource or a WorkqueueResource, "
                f"got {type(resource).__name__}"
            )
        if resource._device_id != device.device_id:
            raise ValueError(
                f"the resource belongs to device {resource._device_id}, not {device.device_id}"
            )
        parts += resource._provision()
    green = GreenHandle(device.device_id, parts, resources)
    return Context._wrap(green.context, device.device_id, green)
