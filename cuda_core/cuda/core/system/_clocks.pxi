"""Clocks and performance states."""

from dataclasses import dataclass

from cuda.bindings import nvml
from cuda.core._pickles import ProcessBound, versioned
from cuda.core.system._nvml import Codes, checked_index, function_from
from cuda.core.system.typing import ClockId, ClocksEventReasons, ClockType

PSTATE_COUNT = 16
EVENT_REASONS = Codes(ClocksEventReasons, [0, *(1 << bit for bit in range(11))])
_CLOCK_IDS = Codes(ClockId, [0, 3])
_CLOCK_TYPES = Codes(ClockType)
_UTILIZATION_DOMAINS = 8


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


def dynamic_pstates(device: int) -> tuple[GpuDynamicPstatesUtilization, ...]:
    domains = nvml.device_get_dynamic_pstates_info(device).utilization
    return tuple(
        GpuDynamicPstatesUtilization(
            bool(domain.b_is_present), domain.percentage, domain.inc_threshold, domain.dec_threshold
        )
        for domain in (domains[index] for index in range(_UTILIZATION_DOMAINS))
    )


class ClockInfo(ProcessBound):
    """One clock of a device. A performance state is from 0, the fastest, to 15."""

    def __init__(self, device: int, clock_type: ClockType | str) -> None:
        self._device = device
        self._type = _CLOCK_TYPES.number(clock_type)

    def get_current_mhz(self, clock_id: ClockId | str = ClockId.CURRENT) -> int:
        """Return the clock's speed."""
        return nvml.device_get_clock(self._device, self._type, _CLOCK_IDS.number(clock_id))

    def get_max_mhz(self) -> int:
        """Return the highest speed."""
        return nvml.device_get_max_clock_info(self._device, self._type)

    def get_max_customer_boost_mhz(self) -> int:
        """Return the highest boosted speed that the board's maker allows."""
        return nvml.device_get_max_customer_boost_clock(self._device, self._type)

    def get_min_max_clock_of_pstate_mhz(self, pstate: int) -> tuple[int, int]:
        """Return the lowest and the highest speed in a performance state."""
        state = checked_index("P-state", pstate, PSTATE_COUNT)
        return nvml.device_get_min_max_clock_of_p_state(self._device, self._type, state)

    def get_offsets(self, pstate: int) -> ClockOffsets:
        """Return the offset in a performance state."""
        state = checked_index("P-state", pstate, PSTATE_COUNT)
        found = function_from("12.5", "device_get_clock_offsets")(self._device, self._type, state)
        return ClockOffsets(
            found.clock_offset_m_hz, found.min_clock_offset_m_hz, found.max_clock_offset_m_hz
        )
