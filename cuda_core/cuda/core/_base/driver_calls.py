"""Driver calls by name, and checks that the toolkit and the driver are new enough."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.errors import ensure_initialized
from cuda.core._utils.cuda_utils import checked_call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def call(name: str, *args: object) -> Any:
    ensure_initialized()
    return checked_call(getattr(driver, name), *args)


def member(enum: str, name: str) -> Any:
    """A member of one of the driver's enums, which only some toolkits may have."""
    return getattr(getattr(driver, enum), name)


def supports(version: int) -> bool:
    """Whether both the toolkit of this build and the running driver are as new as `version`."""
    return version <= driver.CUDA_VERSION and version <= call("cuDriverGetVersion")


def require(version: int, feature: str) -> None:
    if supports(version):
        return
    if version > driver.CUDA_VERSION:
        culprit, found = "this package was built for", driver.CUDA_VERSION
    else:
        culprit, found = "the driver supports", call("cuDriverGetVersion")
    needed, have = (f"{number // 1000}.{number % 1000 // 10}" for number in (version, found))
    raise RuntimeError(f"{feature} needs CUDA {needed} or later, but {culprit} CUDA {have}")


def device_attribute(name: str, device_id: int) -> int:
    attribute = member("CUdevice_attribute", f"CU_DEVICE_ATTRIBUTE_{name}")
    return int(call("cuDeviceGetAttribute", attribute, device_id))
