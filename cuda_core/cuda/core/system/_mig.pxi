"""Multi-Instance GPU: one GPU divided into several devices."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cuda.bindings import nvml
from cuda.core._base.flags import as_flag
from cuda.core._pickles import ProcessBound

if TYPE_CHECKING:
    from cuda.core.system._device import Device


class MigInfo(ProcessBound):
    """How a device is divided, or what it is a part of."""

    def __init__(self, device: "Device") -> None:
        self._device = device._handle
        self._wrap = device._from_handle

    @property
    def is_mig_device(self) -> bool:
        """Whether the device is a part of a GPU."""
        return bool(nvml.device_is_mig_device_handle(self._device))

    @property
    def mode(self) -> bool:
        """Whether MIG is on. Setting it needs root, and may stay pending until a reset.

        Any other reason why the new mode is not in force raises, such as InUseError.
        """
        return bool(nvml.device_get_mig_mode(self._device)[0])

    @mode.setter
    def mode(self, mode: bool) -> None:
        activation = nvml.device_set_mig_mode(self._device, int(as_flag(mode, "mode")))
        if activation != nvml.Return.ERROR_RESET_REQUIRED:
            nvml.check_status(activation)

    @property
    def pending_mode(self) -> bool:
        """What `mode` will be after the next reset."""
        return bool(nvml.device_get_mig_mode(self._device)[1])

    @property
    def device_count(self) -> int:
        """How many MIG devices there can be."""
        return nvml.device_get_max_mig_device_count(self._device)

    @property
    def parent(self) -> "Device":
        """The GPU that this MIG device is a part of."""
        return self._wrap(nvml.device_get_device_handle_from_mig_device_handle(self._device))

    def get_device_by_index(self, index: int) -> "Device":
        """Return the MIG device in a slot. An empty slot raises NotFoundError."""
        return self._wrap(nvml.device_get_mig_device_handle_by_index(self._device, index))

    def get_all_devices(self) -> Iterator["Device"]:
        """Return the MIG devices that exist."""
        for index in range(self.device_count):
            try:
                device = self.get_device_by_index(index)
            except nvml.NotFoundError:
                continue
            yield device
