"""Fans, coolers and temperatures."""

from dataclasses import dataclass

from cuda.bindings import nvml
from cuda.core._pickles import ProcessBound, versioned
from cuda.core.system._nvml import Codes, checked_index, function_from
from cuda.core.system.typing import (
    CoolerControl,
    CoolerTarget,
    FanControlPolicy,
    TemperatureThresholds,
    ThermalController,
    ThermalTarget,
)

_COOLER_SIGNALS = Codes(CoolerControl, [1, 2])
_COOLER_TARGETS = Codes(CoolerTarget, [1, 2, 4, 8])
_FAN_POLICIES = Codes(FanControlPolicy)
_THRESHOLDS = Codes(TemperatureThresholds)
_CONTROLLERS = Codes(ThermalController, [*range(1, 18), -1])
_THERMAL_TARGETS = Codes(ThermalTarget, [0, 1, 2, 4, 8, 9, 10, 11, 15])
_MAX_SENSORS = 3


@versioned
@dataclass(frozen=True)
class CoolerInfo:
    """How a cooler is driven, if it can be, and what it cools."""

    signal_type: CoolerControl | None
    target: list[CoolerTarget]


def cooler(device: int) -> CoolerInfo:
    found = function_from("12.8", "device_get_cooler_info")(device)
    return CoolerInfo(
        _COOLER_SIGNALS.get(found.signal_type), _COOLER_TARGETS.members_in(found.target)
    )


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


@versioned
@dataclass(frozen=True)
class ThermalSensor:
    """A sensor's reading and its usual range, in degrees Celsius."""

    controller: ThermalController
    default_min_temp: int
    default_max_temp: int
    current_temp: int
    target: ThermalTarget


class Temperature(ProcessBound):
    """A device's temperatures, in degrees Celsius."""

    def __init__(self, device: int) -> None:
        self._device = device

    def get_sensor(self) -> int:
        """Return the temperature of the GPU's die."""
        read = function_from("12.8", "device_get_temperature_v")
        return int(read(self._device, nvml.TemperatureSensors.TEMPERATURE_GPU))

    def get_threshold(self, threshold_type: TemperatureThresholds | str) -> int:
        """Return a threshold. From Ada on, prefer the DEV_TEMPERATURE_ fields of `FieldId`."""
        threshold = _THRESHOLDS.number(threshold_type)
        return nvml.device_get_temperature_threshold(self._device, threshold)

    @property
    def margin(self) -> int:
        """How far the GPU is from slowing down."""
        return int(function_from("12.8", "device_get_margin_temperature")(self._device))

    def get_thermal_settings(self, sensor_index: ThermalTarget | str) -> tuple[ThermalSensor, ...]:
        """Return the sensors for a target, or for `ThermalTarget.ALL`."""
        target = _THERMAL_TARGETS.number(sensor_index)
        found = nvml.device_get_thermal_settings(self._device, target)
        return tuple(
            ThermalSensor(
                _CONTROLLERS.get(sensor.controller) or ThermalController.UNKNOWN,
                sensor.default_min_temp,
                sensor.default_max_temp,
                sensor.current_temp,
                _THERMAL_TARGETS.get(sensor.target) or ThermalTarget.NONE,
            )
            for sensor in (found.sensor[index] for index in range(min(found.count, _MAX_SENSORS)))
        )
