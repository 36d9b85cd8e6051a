"""Device, pinned and managed pools and their sharing, on the fake driver."""

import dataclasses
import os
import pickle
from multiprocessing.reduction import ForkingPickler

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import (
    Buffer,
    CUDAOutOfMemoryError,
    Device,
    DeviceMemoryResource,
    DeviceMemoryResourceOptions,
    GraphMemoryResource,
    Host,
    ManagedBuffer,
    ManagedMemoryResource,
    PinnedMemoryResource,
)
from support.fake_driver import on_fake_driver
from support.memory import download, start, upload


@on_fake_driver
def test_the_current_pool_is_borrowed_and_keeps_freed_memory(fake):
    device, _ = start()
    pool = DeviceMemoryResource(device)
    assert pool.handle == device.memory_resource.handle
    assert not pool.is_handle_owned
    assert pool.attributes.release_threshold == 2**64 - 1
    pool.close()
    assert fake.live("pool") == 1


@pytest.mark.parametrize("kind", ["device", "pinned"])
@on_fake_driver
def test_a_second_init_changes_nothing(fake, kind):
    start()
    pool = DeviceMemoryResource(0, {}) if kind == "device" else PinnedMemoryResource({})
    before = pool.device_id, fake.live("pool")
    with pytest.raises(RuntimeError, match="initialised already"):
        pool.__init__(1, {}) if kind == "device" else pool.__init__({})
    assert (pool.device_id, fake.live("pool")) == before


@on_fake_driver
def test_a_pinned_pool_that_the_device_cannot_use_is_refused(fake):
    start()
    fake.fail_next("cuMemPoolSetAccess", 2)
    with pytest.raises(CUDAOutOfMemoryError, match="cuMemPoolSetAccess"):
        PinnedMemoryResource({})


@on_fake_driver
def test_an_owned_pool_lasts_until_its_last_buffer(fake):
    device, stream = start()
    pool = DeviceMemoryResource(device, DeviceMemoryResourceOptions(max_size=100))
    buffer = pool.allocate(64, stream=stream)
    assert pool.attributes.used_mem_current == 64
    with pytest.raises(CUDAOutOfMemoryError):
        pool.allocate(64, stream=stream)
    pool.trim(32)
    assert fake.log() == ["trim to 32"]
    pool.close()
    pool.close()
    with pytest.raises(RuntimeError, match="closed"):
        pool.allocate(8, stream=stream)
    assert fake.live("pool") == 1
    buffer.close()
    DeviceMemoryResource(device, {}).allocate(8, stream=stream)
    assert fake.live("pool") == fake.bad_handles() == 0


@on_fake_driver
def test_a_subclass_sees_allocations_and_frees(fake):
    device, stream = start()
    seen = []

    class Counting(DeviceMemoryResource):
        def allocate(self, size, *, stream):
            seen.append(size)
            return super().allocate(size, stream=stream)

        def deallocate(self, ptr, size, *, stream):
            seen.append(-size)
            super().deallocate(ptr, size, stream=stream)

    device.memory_resource = Counting(device)
    device.allocate(8, stream=stream)
    assert seen == [8, -8]
    assert fake.live("pool memory") == 0


@on_fake_driver
def test_a_device_without_pools_still_allocates(fake):
    fake.set_attribute(driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 0)
    _, stream = start()
    buffer = upload(np.arange(4, dtype=np.int32), stream)
    assert download(buffer, stream).tolist() == [0, 1, 2, 3]
    assert fake.live("device memory") == 1
    buffer.close()
    assert fake.live("device memory") == 0


@on_fake_driver
def test_capture_separates_pools_from_graph_memory(fake):
    device, stream = start()
    buffer, graph_memory = device.allocate(8, stream=stream), GraphMemoryResource(device)
    assert graph_memory is GraphMemoryResource(0)
    with pytest.raises(RuntimeError, match="non-capturing"):
        graph_memory.allocate(8, stream=stream)
    builder = stream.create_graph_builder().begin_building()
    assert device.allocate(8, stream=stream).handle != buffer.handle
    assert not builder.graph_definition.nodes()
    del buffer
    assert fake.calls("cuMemFreeAsync") == 0
    builder.close()
    device.memory_resource.trim()
    assert fake.live("pool memory") == 0


@on_fake_driver
def test_peer_access_is_a_live_set(fake):
    pool = DeviceMemoryResource(0, {})
    peers = pool.peer_accessible_by
    pool.peer_accessible_by = [0, Device(1)]
    assert peers == {Device(1)}
    assert 1 in peers
    peers -= {1}
    assert not pool.peer_accessible_by
    with pytest.raises(ValueError, match="7"):
        peers.update([1, 7])
    assert not peers


@on_fake_driver
def test_a_pinned_pool_admits_the_devices(fake):
    _, stream = start()
    pool = PinnedMemoryResource({"numa_id": 0})
    place = driver.CUmemLocation()
    place.type, place.id = driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE, 1
    assert driver.cuMemPoolGetAccess(pool.handle, place)[1] == 3
    assert pool.allocate(8, stream=stream).__dlpack_device__() == (3, 0)
    with pytest.raises(ValueError, match="numa_id"):
        PinnedMemoryResource({"numa_id": -2})


@pytest.mark.skipif(driver.CUDA_VERSION < 13000, reason="managed pools came with CUDA 13")
@on_fake_driver
def test_managed_preferences(fake):
    _, stream = start()
    for number, kind, expected in [
        (None, None, None),
        (-1, None, ("host", None)),
        (1, None, ("device", 1)),
        (None, "host_numa", ("host_numa", 0)),
    ]:
        options = {"preferred_location": number, "preferred_location_type": kind}
        pool = ManagedMemoryResource(options)
        assert pool.preferred_location == expected
        assert isinstance(pool.allocate(8, stream=stream), ManagedBuffer)
    for number, kind in (-2, None), (0, "host"), (None, "device"), (0, "disk"):
        with pytest.raises(ValueError, match="preferred_location"):
            ManagedMemoryResource({"preferred_location": number, "preferred_location_type": kind})


@on_fake_driver(version=12090)
def test_managed_pools_name_the_version_needed(fake):
    with pytest.raises(RuntimeError, match=r"needs CUDA 13\.0 .* CUDA 12\.\d"):
        ManagedMemoryResource()


def test_hosts_are_values():
    for host in Host(), Host(1), Host.numa_current():
        assert pickle.loads(pickle.dumps(host)) is host is eval(repr(host))
    assert len({Host(), Host(0), Host(np.int8(0)), Host.numa_current()}) == 3
    for wrong in -1, True, 1.0:
        with pytest.raises(ValueError, match="numa_id"):
            Host(wrong)


@pytest.mark.linux("sharing by file descriptor")
@on_fake_driver
def test_imports_are_shared_and_checked(fake):
    device, stream = start()
    pool = DeviceMemoryResource(device, {"ipc_enabled": True})
    descriptor = (buffer := pool.allocate(64, stream=stream)).ipc_descriptor
    mirror = DeviceMemoryResource.from_allocation_handle(device, int(pool.allocation_handle))
    assert (mirror.is_mapped, pool.is_mapped) == (True, False)
    assert mirror.register(pool.uuid) is pool
    buffer.close()
    first, second = (Buffer.from_ipc_descriptor(mirror, descriptor, stream=stream) for _ in "12")
    assert first.is_mapped
    assert first == second
    first.close()
    assert fake.live("pool memory") == fake.calls("cuMemPoolImportPointer") == 1
    for change in {"size": 65}, {"_data": b"short"}:
        with pytest.raises(ValueError, match="descriptor"):
            damaged = dataclasses.replace(descriptor, **change)
            Buffer.from_ipc_descriptor(mirror, damaged, stream=stream)
    stranger = DeviceMemoryResource(device, {"ipc_enabled": True})
    with pytest.raises(ValueError, match="belongs to pool"):
        Buffer.from_ipc_descriptor(stranger, descriptor, stream=stream)
    second.close()
    assert fake.live("pool memory") == fake.bad_handles() == 0


@pytest.mark.linux("sharing by file descriptor")
@on_fake_driver
def test_a_pickle_comes_home_as_the_same_memory(fake):
    device, stream = start()
    descriptors = len(os.listdir("/proc/self/fd"))
    pool = DeviceMemoryResource(device, {"ipc_enabled": True})
    buffer = upload(np.arange(4, dtype=np.int32), stream, pool)
    pickled = pickle.dumps(buffer)
    twin = pickle.loads(pickled)
    buffer.close()
    assert download(twin, stream).tolist() == [0, 1, 2, 3]
    with pytest.raises(TypeError, match="multiprocessing"):
        pickle.dumps(pool.allocation_handle)
    twin.close()
    pool.close()
    with pytest.raises(RuntimeError, match="not found"):
        pickle.loads(pickled)
    assert fake.live("pool") == 0
    assert len(os.listdir("/proc/self/fd")) == descriptors


@pytest.mark.linux("sharing by file descriptor")
@pytest.mark.parametrize("is_pinned", [False, True])
@on_fake_driver
def test_a_sent_buffer_is_written_first_and_outlives_its_close(fake, is_pinned):
    device, stream = start()
    options = {"ipc_enabled": True}
    pool = PinnedMemoryResource(options) if is_pinned else DeviceMemoryResource(device, options)
    buffer = pool.allocate(64, stream=stream)
    fake.pause()
    buffer.fill(1, stream=stream)
    written = stream.record()
    assert not written.is_done
    ForkingPickler.dumps(buffer)
    assert written.is_done
    buffer.close()
    stream.sync()
    assert fake.live("pool memory") == 1
