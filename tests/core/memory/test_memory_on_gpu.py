"""Every kind of memory, checked by what kernels compute in it."""

import numpy as np
import pytest

from cuda import core
from cuda.bindings import driver
from cuda.core import Buffer, Device, Host, ManagedBuffer, utils
from cuda.core._utils.cuda_utils import handle_return
from support.memory import add, download, fill_late, send_to_child, start, upload, wrap

pytestmark = [pytest.mark.gpu, pytest.mark.filterwarnings("error::RuntimeWarning")]
needs_13 = pytest.mark.skipif(driver.CUDA_VERSION < 13000, reason="came with CUDA 13")
VALUES = np.arange(256, dtype=np.int32)


@pytest.fixture
def stream():
    return start()[1]


def virtual(**options):
    return core.VirtualMemoryResource(0, core.VirtualMemoryResourceOptions(**options))


RESOURCES = {
    "current pool": lambda: Device().memory_resource,
    "own pool": lambda: core.DeviceMemoryResource(0, {"max_size": 64 << 20}),
    "legacy pinned": lambda: core.LegacyPinnedMemoryResource(),
    "pinned pool": lambda: core.PinnedMemoryResource(),
    "own pinned pool": lambda: core.PinnedMemoryResource({"max_size": 64 << 20}),
    "managed pool": lambda: core.ManagedMemoryResource(),
    "own managed pool": lambda: core.ManagedMemoryResource({"preferred_location": 0}),
    "virtual": virtual,
    "virtual host": lambda: virtual(location_type="host_numa_current", peers=[0], handle_type=None),
}
MARKS = {
    "managed pool": needs_13,
    "own managed pool": needs_13,
    "virtual host": pytest.mark.real_gpu("virtual memory on the host"),
}


@pytest.mark.parametrize("name", [pytest.param(n, marks=MARKS.get(n, ())) for n in RESOURCES])
def test_kernels_compute_in(name, stream):
    with RESOURCES[name]().allocate(VALUES.nbytes, stream=stream) as buffer:
        buffer.fill(np.int32(-5), stream=stream)
        add(stream, buffer, 256, 7)
        assert (download(buffer, stream)[:256] == 2).all()
        assert buffer.is_managed == ("managed" in name)
        if buffer.is_host_accessible:
            assert (np.from_dlpack(buffer).view(np.int32)[:256] == 2).all()
        bare = Buffer.from_handle(buffer.handle, buffer.size)
        assert bare.is_device_accessible
        assert bare.is_host_accessible == buffer.is_host_accessible


def test_fills_and_copies(stream):
    buffer = upload(VALUES, stream)
    assert (download(buffer.copy_to(stream=stream), stream) == VALUES).all()
    for value, expected in (3, 0x03030303), (np.int16(5), 0x50005), (np.float32(1), 0x3F800000):
        buffer.fill(value, stream=stream)
        assert (download(buffer, stream) == expected).all()
    assert download(Device().allocate(0, stream=stream), stream).size == 0


def test_pool_accounts_for_its_memory(stream):
    pool = core.DeviceMemoryResource(0, {"max_size": 64 << 20})
    buffer = pool.allocate(1 << 20, stream=stream)
    assert pool.attributes.used_mem_current == 1 << 20
    with pytest.raises(core.CUDAOutOfMemoryError):
        pool.allocate(1 << 30, stream=stream)
    buffer.close()
    stream.sync()
    pool.trim()
    assert pool.attributes.reserved_mem_current == 0
    assert pool.attributes.used_mem_high == 1 << 20
    assert not pool.peer_accessible_by


@pytest.mark.beyond_sanitizer
def test_a_dropped_buffer_is_not_reused_under_a_running_kernel(stream):
    other, pool = Device().create_stream(), core.DeviceMemoryResource(0, {"max_size": 64 << 20})
    buffer = pool.allocate(1024, stream=stream)
    address = buffer.handle
    fill_late(other, buffer, 256, 7)
    del buffer
    reused = pool.allocate(1024, stream=stream)
    reused.fill(0, stream=stream)
    other.sync()
    assert reused.handle == address
    assert not download(reused, stream).any()


@pytest.mark.parametrize("legacy", [False, True])
def test_copy_batch(stream, legacy):
    stream = core.LEGACY_DEFAULT_STREAM if legacy else stream
    sources = [wrap(VALUES + 1), upload(VALUES + 2, stream), upload(VALUES + 3, stream)]
    targets = [Device().allocate(VALUES.nbytes, stream=stream) for _ in sources]
    options = [
        utils.CopyOptions("during_api_call", Host(), Device()),
        utils.CopyOptions(),
        utils.CopyOptions(overlap_mode="prefer_overlap_with_compute"),
    ]
    utils.copy_batch(stream, sources, targets, options=options)
    sources[0].owner[:] = 0
    for amount, target in enumerate(targets, 1):
        assert (download(target, stream) == VALUES + amount).all()


@pytest.fixture
def managed(stream):
    addresses = [handle_return(driver.cuMemAllocManaged(2 << 20, 1)) for _ in range(2)]
    yield [ManagedBuffer.from_handle(address, 2 << 20) for address in addresses]
    stream.sync()
    for address in addresses:
        handle_return(driver.cuMemFree(address))


def test_managed_advice_reads_back(managed):
    buffer, device = managed[0], Device()
    assert (buffer.read_mostly, buffer.preferred_location) == (False, None)
    for value in True, False:
        buffer.read_mostly = value
        assert buffer.read_mostly == value
    for place in device, Host(), None:
        buffer.preferred_location = place
        assert buffer.preferred_location == place
    buffer.accessed_by = [device, Host()]
    assert buffer.accessed_by == {device, Host()}
    buffer.accessed_by.discard(device)
    assert buffer.accessed_by == {Host()}


def test_prefetch_moves_values(managed, stream):
    first, second = managed
    np.from_dlpack(first).view(np.int32)[:256] = VALUES
    assert first.last_prefetch_location is None
    first.prefetch(Device(), stream=stream)
    add(stream, first, 256, 1)
    stream.sync()
    assert first.last_prefetch_location == Device()
    utils.prefetch_batch(stream, managed, [Host(), Device()])
    stream.sync()
    assert (first.last_prefetch_location, second.last_prefetch_location) == (Host(), Device())
    assert (np.from_dlpack(first).view(np.int32)[:256] == VALUES + 1).all()


@needs_13
def test_discarded_memory_is_usable_again(managed, stream):
    utils.discard_batch(stream, managed)
    managed[0].discard(stream=stream)
    utils.discard_prefetch_batch(stream, managed, Device())
    managed[0].fill(1, stream=stream)
    assert (download(managed[0], stream, np.uint8) == 1).all()
    assert managed[1].last_prefetch_location == Device()


def test_virtual_memory_grows_without_a_copy(stream):
    resource = virtual()
    small, _neighbour = resource.allocate(1, stream=stream), resource.allocate(1)
    large = resource.modify_allocation(small, 3 * small.size)
    larger = resource.modify_allocation(large, 1 << 27)
    larger.fill(np.int32(1), stream=stream)
    add(stream, small, 256, 2)
    small.close()
    large.close()
    values = download(larger, stream)
    assert (values[:256] == 3).all()
    assert (values[256:] == 1).all()


def test_graph_memory_is_allocated_at_each_launch(stream):
    resource, result = core.GraphMemoryResource(0), upload(VALUES, stream)
    mode = driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
    add(stream, result, 256, 0)
    dropped = Device().allocate(8, stream=stream)
    handle_return(driver.cuStreamBeginCapture(stream.handle, mode))
    del dropped
    with resource.allocate(VALUES.nbytes, stream=stream) as scratch:
        scratch.copy_from(result, stream=stream)
        add(stream, scratch, 256, 5)
        scratch.copy_to(result, stream=stream)
    graph = handle_return(driver.cuStreamEndCapture(stream.handle))
    executable = handle_return(driver.cuGraphInstantiate(graph, 0))
    for _ in range(2):
        handle_return(driver.cuGraphLaunch(executable, stream.handle))
    assert (download(result, stream) == VALUES + 10).all()
    assert resource.attributes.reserved_mem_high > 0
    handle_return(driver.cuGraphExecDestroy(executable))
    handle_return(driver.cuGraphDestroy(graph))
    resource.trim()
    resource.attributes.reserved_mem_high = 0
    assert resource.attributes.reserved_mem_high == resource.attributes.reserved_mem_current


@pytest.mark.real_gpu("sharing between processes")
@pytest.mark.parametrize("kind", ["Device", "Pinned", "Virtual"])
def test_another_process_shares_the_buffer(kind, stream):
    options = {"ipc_enabled": True, "max_size": 64 << 20}
    resource = {
        "Device": lambda: core.DeviceMemoryResource(0, options),
        "Pinned": lambda: core.PinnedMemoryResource(options),
        "Virtual": virtual,
    }[kind]()
    buffer = resource.allocate(1024, stream=stream)
    buffer.fill(np.int32(3), stream=stream)
    stream.sync()
    assert send_to_child(buffer) == ([3] * 4, True, f"{kind}MemoryResource")
    assert (download(buffer, stream) == 7).all()


def test_a_peer_computes_in_the_pool(stream):
    if len(Device.get_all_devices()) < 2 or not Device(1).can_access_peer(0):
        pytest.skip("needs two GPUs that can reach each other")
    pool = core.DeviceMemoryResource(0, {})
    pool.peer_accessible_by = [1]
    buffer = upload(VALUES, stream, pool)
    Device(1).set_current()
    other = Device(1).create_stream()
    other.wait(stream)
    add(other, buffer, 256, 1)
    result = download(buffer, other)
    Device(0).set_current()
    assert (result == VALUES + 1).all()
