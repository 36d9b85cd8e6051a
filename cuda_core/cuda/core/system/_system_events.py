"""Events of the machine: the driver takes on a GPU, or lets go of one."""

from collections.abc import Iterable
from dataclasses import dataclass

from cuda.bindings import nvml
from cuda.core._pickles import ProcessBound, versioned
from cuda.core.system._events import free_with
from cuda.core.system._gpus import Device, start
from cuda.core.system._nvml import Codes, function_from, wait_in_slices
from cuda.core.system.typing import SystemEventType

_TYPES = Codes(SystemEventType, [1, 2])


@versioned
@dataclass(frozen=True)
class SystemEvent:
    """One event. `gpu_id` packs the GPU's PCI domain, bus and device number."""

    event_type: SystemEventType
    gpu_id: int

    @property
    def device(self) -> Device:
        """The GPU, if the driver has it now."""
        domain, bus, device = self.gpu_id >> 16, self.gpu_id >> 8 & 0xFF, self.gpu_id & 0xFF
        return Device(pci_bus_id=f"{domain:08X}:{bus:02X}:{device:02X}.0")


class RegisteredSystemEvents(ProcessBound):
    """The events since `register_events`."""

    def __init__(self, events: SystemEventType | str | Iterable[SystemEventType | str]) -> None:
        mask = _TYPES.mask(events)
        start()
        self._set = function_from("12.9", "system_event_set_create")()
        free_with(self, nvml.system_event_set_free, self._set)
        nvml.system_register_events(mask, self._set)

    def wait(self, timeout_ms: int = 0, buffer_size: int = 1) -> tuple[SystemEvent, ...]:
        """Return up to `buffer_size` events, or raise system.TimeoutError if none comes in time."""
        found = wait_in_slices(
            lambda ms: nvml.system_event_set_wait(self._set, ms, buffer_size), timeout_ms
        )
        return tuple(
            SystemEvent(_TYPES.member(event.event_type), int(event.gpu_id))
            for event in (found[index] for index in range(len(found)))
        )


def register_events(
    events: SystemEventType | str | Iterable[SystemEventType | str],
) -> RegisteredSystemEvents:
    """Start recording events of these kinds, until the result is dropped."""
    return RegisteredSystemEvents(events)
