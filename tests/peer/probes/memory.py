"""Buffers and every kind of memory resource."""

from peer.probe import STAND_IN, listed

_BUFFERS = """
device.allocate(`256`, stream=`stream`)
device.allocate(256)
buffer == buffer, buffer == other, buffer == 1, hash(buffer) == hash(buffer), repr(buffer)[:12], bool(buffer)
buffer == Buffer.from_handle(buffer.handle, 256), pinned
buffer.close(`stream`); buffer.close(); buffer
closed(buffer) == closed(other)
buffer.__enter__() is buffer, bool(buffer.__exit__(None, None, None)), buffer.is_closed
buffer.set_deallocation_stream(`stream`); buffer.close()
closed(buffer).`=set_deallocation_stream(stream) | fill(0, stream=stream) | copy_to(other, stream=stream) | __dlpack__()
  | copy_from(other, stream=stream) | __dlpack_device__() | ipc_descriptor | __enter__()`
buffer.copy_to(`other | device.allocate(8, stream=stream) | host`, stream=`stream`) is other, read(other)
copied = buffer.copy_to(stream=stream); copied, read(copied)
Buffer.from_handle(buffer.handle, 256).copy_to(stream=stream)
buffer.copy_from(`other | device.allocate(8, stream=stream) | np.zeros(256, 'u1')`, stream=`stream`), read(buffer)
buffer.copy_to(other, stream=stream, options=`CopyOptions() | {}`) is other, read(other)
buffer.copy_from(other, stream=`=stream | LEGACY_DEFAULT_STREAM | building`, options=CopyOptions())
buffer.fill(`7 | 255 | 256 | b'a' | b'ab' | b'abc' | b'abcd' | b'' | b'abcdefgh' | bytearray(b'ab') | np.uint16(258) | np.float32(1)
  | np.uint8(7) | np.zeros(2, 'u2') | np.arange(4, dtype='u1')[::2] | ctypes.c_int(7) | Number.THREE | Index()`, stream=`stream`), read(buffer)
device.allocate(6, stream=stream).fill(b'abcd', stream=stream)
empty = device.allocate(0, stream=stream); empty.fill(1, stream=stream), empty.copy_to(stream=stream).size
device and Buffer.from_handle(`4096 | driver.CUdeviceptr(4096) | ctypes.c_void_p(4096)`, `16`).size
Buffer.from_handle(`=buffer.handle | pinned.handle | managed.handle | host.ctypes.data | 0`, 16, owner=device and host)
Buffer.from_handle(recording.memory.ctypes.data, 16, `recording`, `=None | host`, stream=`=None | stream | 1`).close(); recording.freed
Buffer.from_handle(buffer.handle, 16, stream=stream)
b = recording.allocate(16); b, b.__dlpack_device__(), b.close(stream), recording.freed
recording.allocate(16); gc.collect(0); recording.freed
np.from_dlpack(recording.allocate(4))
buffer.__dlpack_device__(), pinned.__dlpack_device__(), managed.__dlpack_device__()
tensor_in(`=buffer | pinned | managed`.__dlpack__(stream=`=None | -1 | 1 | int(stream.handle) | stream | 'x' | 0`,
  max_version=`(1, 0) | (0, 8) | (2, 0) | (1, 0, 0)`, dl_device=`=None | (2, 0) | (1, 0) | 1`, copy=`=None | True | False | 0 | 1`))
np.from_dlpack(pinned)[:4], np.from_dlpack(pinned).flags.writeable
bytes(memoryview(`=pinned | buffer`))[:4]
np.asarray(buffer).dtype
hasattr(buffer, '__cuda_array_interface__')
buffer.ipc_descriptor
MemoryResource().`=allocate(1, stream=stream) | deallocate(1, 1, stream=stream) | is_device_accessible | is_host_accessible | device_id | is_managed`
MemoryResource.allocate.__name__, MemoryResource.deallocate.__name__, MemoryResource()
CopyOptions(`'any' | MemcpySrcAccessOrder.STREAM`, `device`, `Host()`, `'default'`)
hash(CopyOptions()) == hash(CopyOptions()), CopyOptions() == CopyOptions(), attempt(put, CopyOptions(), 'overlap_mode', 1)
copy_batch(`stream | building`, `[buffer] | buffer | [buffer, buffer] | [closed(buffer)]`, `[other] | [device.allocate(8, stream=stream)]`,
  options=`CopyOptions() | [CopyOptions()] | [CopyOptions()] * 2 | [None] | {}`), read(other)
copy_batch(stream, [], [])
"""

_RESOURCES = """
r = {0}; r, r.allocate(`256`, stream=`stream`)
r = {0}; b = r.allocate(256, stream=stream); b.memory_resource is r, b.close(), r == r
r = {0}; r.deallocate(`=0 | None | 'x' | -1`, `=0 | 'x' | -1`, stream=`=stream | None | 1`)
{0}.allocate(256)
"""
_POOLS = """
r = {0}; r.allocate(256, stream=stream).close(); stream.sync(); r.trim(`0`), r.trim()
r = {0}; r.attributes
r = {0}; r.close(); r.close(); r
closed({0}).`=allocate(1, stream=stream) | trim() | attributes.used_mem_current | deallocate(0, 0, stream=stream)`
{0}.allocate(256, stream=building).size
"""
_KINDS = """
DeviceMemoryResourceOptions(), PinnedMemoryResourceOptions(), ManagedMemoryResourceOptions(), VirtualMemoryResourceOptions()
DeviceMemoryResource(`device`, `DeviceMemoryResourceOptions() | {} | {'max_size': 2**25} | PinnedMemoryResourceOptions()`)
DeviceMemoryResource(device, DeviceMemoryResourceOptions(`False`, `2**25 | 0 | -1 | 2**64 | 1.5`))
device and PinnedMemoryResource(`PinnedMemoryResourceOptions() | {}`)
device and PinnedMemoryResource(PinnedMemoryResourceOptions(`False`, `=0 | 2**25 | -1 | None`, `0`))
device and ManagedMemoryResource(`ManagedMemoryResourceOptions() | {}`)
device and ManagedMemoryResource(ManagedMemoryResourceOptions(`0 | -2 | 99 | device`, `=None | 'device' | 'host' | 'host_numa' | 'x' | 1`))
device and ManagedMemoryResource(ManagedMemoryResourceOptions(`=None | -1`, `='host' | 'host_numa' | 'device'`))
list(pool.peer_accessible_by), len(pool.peer_accessible_by), 0 in pool.peer_accessible_by, pool.peer_accessible_by == set()
list(put(pool, 'peer_accessible_by', `[] | [0] | [99] | [-1] | [device]`))
pool.peer_accessible_by.`=discard(0) | discard('x') | add(0) | add(99) | add('x') | remove(0) | pop() | clear() | update([])`
pool.allocation_handle
shared_pool, type(shared_pool.allocation_handle), int(shared_pool.allocation_handle) > 0
h = shared_pool.allocation_handle; h.uuid == shared_pool.uuid, type(h.handle), h.close(), attempt(int, h)
b = shared_pool.allocate(256, stream=stream); b.ipc_descriptor.size, b.ipc_descriptor is b.ipc_descriptor, b
DeviceMemoryResource.from_registry(`shared_pool.uuid`) is shared_pool
device and `=PinnedMemoryResource | DeviceMemoryResource`.from_registry(__import__('uuid').UUID(int=1))
DeviceMemoryResource.from_allocation_handle(`=device | 99`, `=-1 | 9999 | None | 'x' | os.open(os.devnull, 0)`)
device and PinnedMemoryResource.from_allocation_handle(`=-1 | None | os.open(os.devnull, 0)`)
pool.register(`=__import__('uuid').UUID(int=2) | None`)
device and PinnedMemoryResource({}).register(None)
device and type(PinnedMemoryResource({'ipc_enabled': True}).allocation_handle)
b = shared_pool.allocate(256, stream=stream); Buffer.from_ipc_descriptor(`=pool | None | legacy`, b.ipc_descriptor, stream=stream)
Buffer.from_ipc_descriptor(shared_pool, `=None | b'x'`, stream=stream)
r = GraphMemoryResource(`device`); r, r is GraphMemoryResource(0), r.trim(), r.close()
kinds(GraphMemoryResource(device).attributes)
put(GraphMemoryResource(device).attributes, `='used_mem_high' | 'reserved_mem_high' | 'used_mem_current'`, `=0 | 1 | 'x'`)
b = GraphMemoryResource(device).allocate(`256`, stream=`=building | stream | None`); size = b.size; b.close(); size
GraphMemoryResource(device).deallocate(0, 0, stream=`=building | None`)
"""

_MANAGED = """
managed, ManagedBuffer.from_handle(managed.handle, 4096, owner=managed).size
put(managed, 'read_mostly', `True`)
put(managed, 'preferred_location', `device | Host(0) | Host.numa_current()`)
put(managed, 'accessed_by', `[device] | [Host()] | [Host(0)] | {device, Host()}`).__len__()
managed.accessed_by.add(`device`); list(managed.accessed_by), device in managed.accessed_by, 1 in managed.accessed_by
managed.accessed_by.discard(`device`), managed.accessed_by == set()
managed.prefetch(`device | Host(0)`, stream=`stream`); device.sync(); managed.last_prefetch_location
managed.discard(stream=`stream`)
managed.discard_prefetch(`device`, stream=stream)
closed(managed).`=prefetch(device, stream=stream) | discard(stream=stream) | read_mostly | preferred_location`
ManagedBuffer.from_handle(buffer.handle, 256).`=prefetch(device, stream=stream) | read_mostly`
prefetch_batch(`stream`, `[managed] | managed | [buffer]`, `device | [device] | [device, device] | [None]`)
discard_batch(stream, `[managed] | managed | [buffer]`)
discard_prefetch_batch(stream, `[managed] | managed`, `device | [device, device]`)
"""

_VIRTUAL = """
VirtualMemoryResource(`device`, `VirtualMemoryResourceOptions() | {}`)
VirtualMemoryResource(device, VirtualMemoryResourceOptions(`=granularity='minimum' | granularity='x' | allocation_type='managed'
  | allocation_type='x' | location_type='host' | location_type='host_numa' | location_type='host_numa_current' | location_type='x'
  | location_type='host', handle_type=None | location_type='host_numa', numa_id=0 | numa_id=0 | numa_id=-1 | handle_type=None
  | handle_type='x' | handle_type='win32_kmt' | gpu_direct_rdma=True | addr_hint=None | addr_hint=-1 | addr_align=2**22 | addr_align=3
  | peers=[0] | peers=[99] | peers=None | peers=['x'] | self_access='r' | self_access=None | self_access='x' | peer_access='x'`)).allocate(1)
b = filled(virtual.allocate(16), b'a' * 16); grown = virtual.modify_allocation(`b | buffer`, `=2**22 | 0 | 1 | -1 | None | 1.5`,
  `=None | VirtualMemoryResourceOptions() | {} | 1`); grown.size, type(grown), read(grown)
b = virtual.allocate(16); b.close(`=None | stream | 1`); virtual.modify_allocation(b, 2**22)
type(virtual.allocate(16).ipc_descriptor)
"""

_STAND_IN = """
put(pool, 'peer_accessible_by', `=[1] | [Device(1)] | [1, 1] | {1}`) == {Device(1)}, list(pool.peer_accessible_by)
pool.peer_accessible_by.add(1); pool.peer_accessible_by.discard(Device(1)); len(pool.peer_accessible_by)
device and GraphicsResource.from_gl_buffer(`7`, flags=`'read_only' | ['read_only', 'texture_gather'] | ['read_only', 'write_discard']`)
device and GraphicsResource.from_gl_image(`7`, `3553`, flags=`=None | 'x'`)
r = device and GraphicsResource.from_gl_buffer(7); b = r.map(stream=`stream`); b, r.is_mapped
r = device and GraphicsResource.from_gl_buffer(7); b = r.map(stream=stream); r.unmap(stream=`stream`); r, b.is_closed
r = device and GraphicsResource.from_gl_buffer(7); b = r.map(stream=stream); r.`=map(stream=stream) | close() | close(stream) | close(1)`; r
device and GraphicsResource.from_gl_buffer(7).unmap()
device and GraphicsResource.from_gl_buffer(7).close()
device and closed(GraphicsResource.from_gl_buffer(7)).`=map(stream=stream) | unmap() | close()`
r = device and GraphicsResource.from_gl_buffer(7, stream=`=stream | None | 1`); kind = type(r.__enter__()); r.__exit__(None, None, None); kind, r
"""


def probes(ask):
    pools = ("pool", "(device and PinnedMemoryResource({}))", "managed_pool")
    for resource in (*pools, "legacy", "virtual"):
        yield from listed(_RESOURCES.format(resource))
    for pool in pools:
        yield from listed(_POOLS.format(pool))
    for text in _BUFFERS, _KINDS, _MANAGED, _VIRTUAL:
        yield from listed(text)
    yield from listed(_STAND_IN, STAND_IN)
