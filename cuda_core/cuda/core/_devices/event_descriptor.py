"""What travels to another process in place of an Event."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.driver_calls import call
from cuda.core._base.errors import ensure_initialized
from cuda.core._devices.device import Device
from cuda.core._devices.event import Event
from cuda.core._pickles import versioned


@versioned
class IPCEventDescriptor:
    """Identifies an IPC-enabled Event to other processes on this machine."""

    def __init__(self, data: bytes, blocking_sync: bool, device_id: int) -> None:
        self._data = data
        self._blocking_sync = blocking_sync
        # Ordinals depend on each process's CUDA_VISIBLE_DEVICES.
        self._device_uuid = Device(device_id).uuid

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, IPCEventDescriptor):
            return NotImplemented
        return self._data == other._data

    def __hash__(self) -> int:
        return hash(self._data)


def open_event(descriptor: IPCEventDescriptor) -> Event:
    """Unpickle an Event, which may happen before the new process has made a context current."""
    ensure_initialized()
    if int(call(driver.cuCtxGetCurrent)):
        return Event.from_ipc_descriptor(descriptor)
    visible = {device.uuid: device for device in Device.get_all_devices()}
    with visible.get(descriptor._device_uuid, Device(0))._primary_context()._activate():
        return Event.from_ipc_descriptor(descriptor)
