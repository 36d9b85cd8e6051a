"""The owner of a CUgreenCtx."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.driver_calls import call, supports
from cuda.core._base.lifetime.counted import Handle
from cuda.core._devices.context import Context
from cuda.core._devices.device import Device


class GreenHandle(Handle):
    """Creates a green context from `parts`, and destroys it when dropped."""

    def __init__(self, device_id: int, parts: list[driver.CUdevResource], needs: object) -> None:
        # Otherwise each green context would start and stop the primary one.
        Device(device_id)._primary_context()
        description = call(driver.cuDevResourceGenerateDesc, parts, len(parts))
        flags = driver.CUgreenCtxCreate_flags.CU_GREEN_CTX_DEFAULT_STREAM
        handle = int(call(driver.cuGreenCtxCreate, description, device_id, flags))
        super().__init__(handle, lambda green: call(driver.cuGreenCtxDestroy, green), needs)
        self.device_id = device_id
        self.context = int(call(driver.cuCtxFromGreenCtx, handle))

    def create_stream(self, flags: int, priority: int) -> int:
        if supports(12050):
            return int(call(driver.cuGreenCtxStreamCreate, self.value, flags, priority))
        with Context._wrap(self.context, self.device_id)._activate():
            return int(call(driver.cuStreamCreateWithPriority, flags, priority))
