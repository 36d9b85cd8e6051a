"""Readings that are taken at once and do not change."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from typing import Self

from cuda.bindings import nvml
from cuda.core._pickles import versioned

_NOT_AVAILABLE = 2**64 - 1


@cache
def _reader(names: tuple[str, ...]) -> Callable[[object], tuple[int, ...]]:
    return attrgetter(*(name.lstrip("_") for name in names))


@dataclass(frozen=True)
class _Counts:
    @classmethod
    def _copy_of(cls, struct: object) -> Self:
        return cls(*map(int, _reader(cls.__match_args__)(struct)))


@versioned
@dataclass(frozen=True)
class MemoryInfo(_Counts):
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
class Utilization(_Counts):
    """The percentage of the last sampling period in which kernels ran, and memory was accessed."""

    gpu: int
    memory: int


@versioned
@dataclass(frozen=True)
class DeviceAttributes(_Counts):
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
class ProcessInfo(_Counts):
    """A process that uses a device, with the bytes of device memory that it holds.

    `used_gpu_memory` is None where the driver does not know it, as under WSL.
    """

    pid: int
    used_gpu_memory: int | None
    _gpu_instance_id: int
    _compute_instance_id: int

    def __post_init__(self) -> None:
        if self.used_gpu_memory == _NOT_AVAILABLE:
            object.__setattr__(self, "used_gpu_memory", None)

    @property
    def gpu_instance_id(self) -> int:
        """Its GPU instance. Raises NotSupportedError outside MIG."""
        return _instance(self._gpu_instance_id)

    @property
    def compute_instance_id(self) -> int:
        """Its compute instance. Raises NotSupportedError outside MIG."""
        return _instance(self._compute_instance_id)
