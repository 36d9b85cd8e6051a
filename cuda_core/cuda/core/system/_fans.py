"""Fans."""

from cuda.bindings import nvml
from cuda.core._pickles import ProcessBound
from cuda.core.system._nvml import Codes, checked_index, function_from
from cuda.core.system.typing import FanControlPolicy

_FAN_POLICIES = Codes(FanControlPolicy)


class FanInfo(ProcessBound):
    """One fan of a device. Speeds are percentages of its full speed."""

    def __init__(self, device: int, fan: int) -> None:
        self._device = device
        self._fan = checked_index("Fan index", fan, nvml.device_get_num_fans(device))

    @property
    def speed(self) -> int:
        """The speed. Setting it, which needs root, turns automatic control off."""
        return nvml.device_get_fan_speed_v2(self._device, self._fan)

    @speed.setter
    def speed(self, speed: int) -> None:
        nvml.device_set_fan_speed_v2(self._device, self._fan, speed)

    @property
    def speed_rpm(self) -> int:
        """The speed in revolutions per minute."""
        return int(function_from("12.8", "device_get_fan_speed_rpm")(self._device, self._fan))

    @property
    def target_speed(self) -> int:
        """The speed that the driver is steering towards."""
        return nvml.device_get_target_fan_speed(self._device, self._fan)

    @property
    def min_max_speed(self) -> tuple[int, int]:
        """The range that the speed may be set in."""
        return nvml.device_get_min_max_fan_speed(self._device)

    @property
    def control_policy(self) -> FanControlPolicy:
        """What sets the speed."""
        return _FAN_POLICIES.member(nvml.device_get_fan_control_policy_v2(self._device, self._fan))

    def set_default_speed(self) -> None:
        """Turn automatic control back on. Needs root."""
        nvml.device_set_default_fan_speed_v2(self._device, self._fan)
