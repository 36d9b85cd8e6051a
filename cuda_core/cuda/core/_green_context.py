"""Green contexts: contexts that may use only a part of a device."""

from __future__ import annotations

from collections.abc import Iterable

from cuda.bindings import driver
from cuda.core._context import Context
from cuda.core._device_resources import SMResource, WorkqueueResource
from cuda.core._green_handle import GreenHandle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._device import Device
    from cuda.core._options import ContextOptions


def create_context(device: Device, options: ContextOptions) -> Context:
    given = options.resources
    resources = list(given) if isinstance(given, Iterable) else [given]
    if not resources:
        raise ValueError("ContextOptions.resources must not be empty")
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
