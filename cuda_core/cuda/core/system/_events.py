"""Events on one GPU."""

import os
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cuda.bindings import nvml
from cuda.core._pickles import ProcessBound
from cuda.core.system._nvml import Codes, wait_in_slices
from cuda.core.system.typing import EventType

if TYPE_CHECKING:
    from cuda.core.system._gpus import Device

TYPES = Codes(EventType, [0, *(1 << bit for bit in (*range(5), *range(7, 16)))])


def _free_if_creator(free: Callable[[int], object], event_set: int, creator: int) -> None:
    if os.getpid() == creator:
        free(event_set)


def free_with(owner: object, free: Callable[[int], object], event_set: int) -> None:
    """Frees an event set when `owner` goes, though not in a forked child or at exit."""
    finalizer = weakref.finalize(owner, _free_if_creator, free, event_set, os.getpid())
    finalizer.atexit = False  # type: ignore[misc]


@dataclass(frozen=True)
class EventData:
    """One event. Its details raise ValueError unless it is an Xid error."""

    device: "Device"
    event_type: EventType
    _details: tuple[int, int, int]

    def _detail(self, index: int, name: str) -> int:
        if self.event_type != EventType.XID_CRITICAL_ERROR:
            raise ValueError(f"Only an Xid error has {name}, and this event is {self.event_type}")
        return self._details[index]

    @property
    def event_data(self) -> int:
        """The number of the Xid error."""
        return self._detail(0, "event_data")

    @property
    def gpu_instance_id(self) -> int:
        """The GPU instance that had the error; 0xFFFFFFFF outside MIG."""
        return self._detail(1, "gpu_instance_id")

    @property
    def compute_instance_id(self) -> int:
        """The compute instance that had the error; 0xFFFFFFFF outside MIG."""
        return self._detail(2, "compute_instance_id")


class DeviceEvents(ProcessBound):
    """The events that a device has had since `Device.register_events`."""

    def __init__(
        self, device: "Device", events: EventType | str | Iterable[EventType | str]
    ) -> None:
        mask = TYPES.mask(events)
        self._wrap = device._from_handle
        self._set = nvml.event_set_create()
        free_with(self, nvml.event_set_free, self._set)
        nvml.device_register_events(device._handle, mask, self._set)

    def wait(self, timeout_ms: int = 0) -> EventData:
        """Return the next event, or raise system.TimeoutError if none comes in time."""
        event = wait_in_slices(lambda ms: nvml.event_set_wait_v2(self._set, ms), timeout_ms)
        details = (event.event_data, event.gpu_instance_id, event.compute_instance_id)
        return EventData(self._wrap(event.device_), TYPES.member(event.event_type), details)
