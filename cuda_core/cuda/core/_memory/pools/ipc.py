"""Sharing pools and their buffers between processes."""

from __future__ import annotations

import ctypes
import threading
from dataclasses import dataclass, field
from multiprocessing import context, reduction
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import UUID, uuid4
from weakref import WeakValueDictionary

from cuda.bindings import driver
from cuda.core._base.driver_calls import call
from cuda.core._base.exceptions import CUDAError, also
from cuda.core._devices.context import Context
from cuda.core._devices.device import Device
from cuda.core._devices.ordering import wait_until_unused
from cuda.core._devices.stream import LEGACY_DEFAULT_STREAM
from cuda.core._memory.buffer import Buffer, HostBuffer, MemoryResource
from cuda.core._memory.pools import transit
from cuda.core._memory.pools.ipc_handle import IPCAllocationHandle
from cuda.core._memory.pools.pool import ShareablePool
from cuda.core._pickles import versioned

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

    from cuda.core._base.lifetime.counted import Hold
    from cuda.core._devices.stream import Stream

PoolType = TypeVar("PoolType", bound=ShareablePool)

POSIX_FD = driver.CUmemAllocationHandleType.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
_EXPORT_BYTES = 64

_lock = threading.RLock()
_pools: WeakValueDictionary[UUID, ShareablePool] = WeakValueDictionary()
# The driver neither counts repeated imports nor imports a process's own memory.
_known_buffers: WeakValueDictionary[bytes, Buffer] = WeakValueDictionary()


class IPCBufferDescriptor:
    """What another process needs, beside the memory resource, to map a buffer."""

    size: int


@versioned
@dataclass(frozen=True)
class PoolBufferDescriptor(IPCBufferDescriptor):
    """Describes a buffer of a shared pool."""

    size: int
    _data: bytes = field(repr=False)
    _pool: UUID | None = field(repr=False)


def _receive_pool(kind: Any, device_id: int, handle: IPCAllocationHandle) -> Any:
    return kind.from_allocation_handle(*([device_id, handle] if device_id >= 0 else [handle]))


def _send_pool(pool: ShareablePool) -> tuple[Any, ...]:
    return _receive_pool, (type(pool), pool.device_id, pool.allocation_handle)


def register(pool: PoolType, uuid: UUID) -> PoolType:
    if not isinstance(uuid, UUID):
        raise also(TypeError, RuntimeError)(f"uuid must be a UUID, not {type(uuid).__name__}")
    handle = pool.allocation_handle
    if pool.uuid not in (None, uuid):
        raise ValueError(f"the pool is registered already, as {pool.uuid}")
    with _lock:
        if (known := _registered(type(pool), uuid)) is not None:
            return known
        pool._uuid = handle._uuid = uuid
        _pools[uuid] = pool
        return pool


def _registered(kind: type[PoolType], uuid: UUID | None) -> PoolType | None:
    pool = _pools.get(uuid) if uuid else None
    if pool is None or pool.is_closed:
        return None
    if not isinstance(pool, kind):
        raise TypeError(f"{uuid} is a {type(pool).__name__}, not a {kind.__name__}")
    return pool


def from_registry(kind: type[PoolType], uuid: UUID) -> PoolType:
    if not isinstance(uuid, UUID):
        raise also(TypeError, RuntimeError)(f"uuid must be a UUID, not {type(uuid).__name__}")
    if (pool := _registered(kind, uuid)) is None:
        raise RuntimeError(
            f"memory resource {uuid} was not found in this process; "
            "send it through multiprocessing first, or import and register it"
        )
    return pool


def export_pool(pool: ShareablePool) -> None:
    descriptor = call(driver.cuMemPoolExportToShareableHandle, pool.handle, POSIX_FD, 0)
    pool._allocation_handle, pool._is_shared = IPCAllocationHandle(int(descriptor)), True
    reduction.register(type(pool), _send_pool)
    register(pool, uuid4())


def import_pool(
    kind: type[PoolType], source: int | IPCAllocationHandle, **attributes: object
) -> PoolType:
    handle = IPCAllocationHandle._duplicate(source)
    with _lock:
        if (known := _registered(kind, handle.uuid)) is not None:
            return known
        pool = kind.__new__(kind)
        for name, value in attributes.items():
            setattr(pool, name, value)
        pool._import(handle)
        reduction.register(kind, _send_pool)
        return register(pool, handle.uuid) if handle.uuid else pool


def _shared_pool(resource: object) -> ShareablePool:
    if not isinstance(resource, ShareablePool) or not resource.is_ipc_enabled:
        raise also(RuntimeError, TypeError)(
            "this pool cannot be shared between processes: make it with ipc_enabled=True"
        )
    return resource


def export_buffer(buffer: Buffer, resource: object, hold: Hold) -> IPCBufferDescriptor:
    pool, data = _shared_pool(resource), b""
    if hold.size:
        # A queue pickles on a thread of its own, which has no context.
        with Context._implied()._activate():
            exported = call(driver.cuMemPoolExportPointer, hold.handle)
        data = ctypes.string_at(exported.getPtr(), _EXPORT_BYTES)
        _known_buffers[data] = buffer
    return PoolBufferDescriptor(hold.size, data, pool.uuid)


def _import_pointer(pool: ShareablePool, data: bytes, stream: Stream) -> Buffer:
    exported = driver.CUmemPoolPtrExportData()
    ctypes.memmove(exported.getPtr(), data, _EXPORT_BYTES)
    pool_hold = pool._hold()
    address = int(call(driver.cuMemPoolImportPointer, pool_hold.handle, exported))

    def free(ptr: int, size: int, *, stream: Stream, _: object = pool_hold) -> None:
        pool.deallocate(ptr, size, stream=stream)
        transit.return_receipts(data, stream)

    range_size = driver.CUpointer_attribute.CU_POINTER_ATTRIBUTE_RANGE_SIZE
    try:
        size = int(call(driver.cuPointerGetAttribute, range_size, address))
    except BaseException:
        free(address, 0, stream=stream)
        raise
    return Buffer._init(address, size, pool, stream=stream, release=free)


def import_buffer(resource: Any, descriptor: IPCBufferDescriptor, stream: Stream) -> Buffer:
    if not isinstance(descriptor, IPCBufferDescriptor):
        raise TypeError(f"expected a Buffer's ipc_descriptor, not {type(descriptor).__name__}")
    if hasattr(resource, "_import_buffer"):
        mapped: Buffer = resource._import_buffer(descriptor, stream)
        return mapped
    pool = _shared_pool(resource)
    if not isinstance(descriptor, PoolBufferDescriptor):
        raise TypeError("a descriptor of virtual memory needs a VirtualMemoryResource")
    length = _EXPORT_BYTES if descriptor.size else 0
    if len(descriptor._data) != length:
        raise also(ValueError, CUDAError)("the descriptor is damaged")
    if pool.uuid and descriptor._pool and pool.uuid != descriptor._pool:
        raise also(ValueError, CUDAError)(
            f"the buffer belongs to pool {descriptor._pool}, not to {pool.uuid}"
        )
    if not descriptor.size:
        return Buffer._init(0, 0, pool, descriptor, stream=stream)
    with _lock:
        shared = _known_buffers.get(descriptor._data)
        if shared is None or (shared.is_closed and not transit.is_lent(shared)):
            if not pool.is_mapped:
                raise RuntimeError("the buffer was exported by this process, and is now closed")
            shared = _import_pointer(pool, descriptor._data, stream)
            _known_buffers[descriptor._data] = shared
        hold = shared._hold(for_view=True)
    if descriptor.size > hold.size:
        raise ValueError(f"the descriptor claims {descriptor.size} bytes of {hold.size}")

    def drop(ptr: int, size: int, *, stream: Stream, _: object = hold) -> None:
        if pool.is_mapped and not shared.is_closed:
            shared.set_deallocation_stream(stream)

    return Buffer._init(
        hold.handle, descriptor.size, pool, descriptor, stream=stream, release=drop, alias_of=hold
    )


def rebuild_buffer(resource: MemoryResource, descriptor: IPCBufferDescriptor) -> Buffer:
    """Unpickle a buffer, perhaps before the process has chosen a device."""
    if not int(call(driver.cuCtxGetCurrent)):
        Device(max(resource.device_id, 0)).set_current()
    return import_buffer(resource, descriptor, LEGACY_DEFAULT_STREAM)


def _receive_buffer(
    pool: ShareablePool, descriptor: PoolBufferDescriptor, receipt: Connection
) -> Buffer:
    buffer = rebuild_buffer(pool, descriptor)
    if pool.is_mapped:
        transit.keep_receipt(descriptor._data, receipt)
    return buffer


def finish_uses(buffer: Buffer) -> None:
    """The receiver cannot wait for our streams, so the sender does."""
    # A queue pickles on a thread of its own, which has no context.
    with Context._implied()._activate():
        wait_until_unused(buffer)


def _send_buffer(buffer: Buffer) -> Any:
    """The memory stays allocated until the receiver has finished with it."""
    # The arguments of a new process take no duplicate of a descriptor, which a receipt needs.
    if context.get_spawning_popen() is not None or not buffer._is_shared():
        return buffer.__reduce__()
    pool, descriptor, hold = buffer._shared()
    if not hold.size:
        return buffer.__reduce__()
    finish_uses(buffer)
    return _receive_buffer, (pool, descriptor, transit.lend(buffer, hold))


reduction.register(Buffer, _send_buffer)
reduction.register(HostBuffer, _send_buffer)
