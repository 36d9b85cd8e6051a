"""Readings that are taken at once and do not change."""

from dataclasses import dataclass

from cuda.bindings import nvml
from cuda.core._pickles import versioned
from cuda.core.system.typing import CoolerControl, CoolerTarget, ThermalController, ThermalTarget


@versioned
@dataclass(frozen=True)
class MemoryInfo:
    """Device memory in bytes. What is reserved belongs to the driver and the firmware."""

    free: int
    total: int
    used: int
    reserved: int


@versioned
@dataclass(frozen=True)
class BAR1MemoryInfo:
    """The window through which the host and peers reach device memory, in bytes."""

    free: int
    total: int
    used: int


@versioned
@dataclass(frozen=True)
class Utilization:
    """The percentage of the last sampling period in which kernels ran, and memory was accessed."""

    gpu: int
    memory: int


@versioned
@dataclass(frozen=True)
class DeviceAttributes:
    """A MIG device's share of its GPU."""

    multiprocessor_count: int
    shared_copy_engine_count: int
    shared_decoder_count: int
    shared_encoder_count: int
    shared_jpeg_count: int
    shared_ofa_count: int
    gpu_instance_slice_count: int
    compute_instance_slice_count: int
    memory_size_mb: int


@versioned
@dataclass(frozen=True)
class RepairStatus:
    """Which repairs wait for the next reset."""

    channel_repair_pending: bool
    tpc_repair_pending: bool


def _instance(number: int) -> int:
    if number == 0xFFFFFFFF:
        raise nvml.NotSupportedError(nvml.Return.ERROR_NOT_SUPPORTED)
    return number


@versioned
@dataclass(frozen=True)
class ProcessInfo:
    """A process that uses a device, with the bytes of device memory that it holds.

    `used_gpu_memory` is None where the driver does not know it, as under WSL.
    """

    pid: int
    used_gpu_memory: int | None
    _gpu_instance_id: int
    _compute_instance_id: int

    @property
    def gpu_instance_id(self) -> int:
        """Its GPU instance. Raises NotSupportedError outside MIG."""
        return _instance(self._gpu_instance_id)

    @property
    def compute_instance_id(self) -> int:
        """Its compute instance. Raises NotSupportedError outside MIG."""
        return _instance(self._compute_instance_id)


@versioned
@dataclass(frozen=True)
class ClockOffsets:
    """A clock's offset, and the range that it may be set in."""

    clock_offset_mhz: int
    min_offset_mhz: int
    max_offset_mhz: int


@versioned
@dataclass(frozen=True)
class GpuDynamicPstatesUtilization:
    """How busy a domain is, and the percentages at which the performance state changes."""

    is_present: bool
    percentage: int
    inc_threshold: int
    dec_threshold: int


@versioned
@dataclass(frozen=True)
class CoolerInfo:
    """How a cooler is driven, if it can be, and what it cools."""

    signal_type: CoolerControl | None
    target: list[CoolerTarget]


@versioned
@dataclass(frozen=True)
class ThermalSensor:
    """A sensor's reading and its usual range, in degrees Celsius."""

    controller: ThermalController
    default_min_temp: int
    default_max_temp: int
    current_temp: int
    target: ThermalTarget


@versioned
@dataclass(frozen=True)
class FieldValue:
    """One field. `timestamp` is in microseconds since 1970; `latency_usec` is how long it took."""

    field_id: int
    scope_id: int
    timestamp: int
    latency_usec: int
    _status: int
    _value: int | float | None

    @property
    def value(self) -> int | float:
        """The value. Raises the NvmlError with which this field failed, if it did."""
        nvml.check_status(self._status)
        if self._value is None:
            raise RuntimeError(f"The value of field {self.field_id!r} is of an unknown type")
        return self._value


@versioned
class FieldValues(tuple[FieldValue, ...]):
    """Fields in the order in which they were asked for."""

    __slots__ = ()

    def validate(self) -> None:
        """Raise the error of the first field that failed."""
        for field in self:
            nvml.check_status(field._status)

    def get_all_values(self) -> list[int | float]:
        """Return every value, or raise as `validate` does."""
        return [field.value for field in self]
