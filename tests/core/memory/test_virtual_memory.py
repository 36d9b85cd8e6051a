"""Virtual memory, on the fake driver."""

import dataclasses
import gc
import pickle
from multiprocessing.reduction import ForkingPickler

import numpy as np
import pytest

from cuda.core import Buffer, CUDAError, VirtualMemoryResource, VirtualMemoryResourceOptions
from support.fake_driver import on_fake_driver
from support.memory import download, start, wrap

PAGE = 1 << 16


def in_use(fake):
    library = fake.library
    return fake.live("physical memory"), library.fake_reserved_bytes(), library.fake_mapped_bytes()


@on_fake_driver
@pytest.mark.parametrize("blocked", [False, True])
def test_growing_keeps_the_contents_and_both_buffers(fake, blocked):
    device, stream = start()
    resource = VirtualMemoryResource(device)
    small = resource.allocate(10, stream=stream)
    neighbour = resource.allocate(int(blocked))
    large = resource.modify_allocation(small, PAGE + 1)
    assert (small.size, large.size) == (PAGE, 2 * PAGE)
    assert (large.handle != small.handle) == blocked
    values = np.arange(PAGE // 4, dtype=np.int32)
    small.copy_from(wrap(values), stream=stream)
    small.close()
    assert f"sync stream {int(stream.handle)}" in fake.log()
    assert (download(large, stream)[: len(values)] == values).all()
    assert resource.modify_allocation(large, 1) == large
    del large, neighbour
    assert in_use(fake) == (0, 0, 0)


@on_fake_driver
def test_the_collector_waits_for_the_stream_before_unmapping(fake):
    device, stream = start()
    cycle = [VirtualMemoryResource(device).allocate(1, stream=stream)]
    cycle.append(cycle)
    fake.log()
    del cycle
    gc.collect()
    assert fake.log() == [f"sync stream {int(stream.handle)}", "unmap"]
    assert in_use(fake) == (0, 0, 0)


@on_fake_driver
def test_a_failure_at_any_step_leaks_nothing(fake):
    device, _ = start()
    resource = VirtualMemoryResource(device)
    for function in "cuMemAddressReserve", "cuMemCreate", "cuMemMap", "cuMemSetAccess":
        fake.fail_next(function, 1)
        try:
            resource.allocate(1)
        except CUDAError as error:
            assert function in str(error)
        else:
            pytest.fail(f"{function} did not fail")
        assert in_use(fake) == (0, 0, 0)


@on_fake_driver
def test_options_reach_the_driver_or_are_refused(fake):
    device, _ = start()
    options = VirtualMemoryResourceOptions(peers=iter([1]), peer_access="r", addr_align=8 * PAGE)
    assert VirtualMemoryResource(device, options).allocate(1).handle % (8 * PAGE) == 0
    assert fake.log()[:2] == ["access 3 for location 1:0", "access 1 for location 1:1"]
    host = VirtualMemoryResource(device, {"location_type": "host_numa", "self_access": "r"})
    assert (host.device_id, host.is_host_accessible) == (-1, True)
    assert memoryview(host.allocate(1)).readonly
    for name, value in ("location_type", "disk"), ("addr_align", 3), ("numa_id", 0):
        with pytest.raises(ValueError, match=name):
            VirtualMemoryResource(device, {name: value})
    with pytest.raises(TypeError, match="from this memory resource"):
        host.modify_allocation(VirtualMemoryResource(device).allocate(1), PAGE)


@pytest.mark.parametrize("change", [{"self_access": None}, {"self_access": "r"}, {"peers": []}])
@on_fake_driver
def test_host_memory_cannot_grow_by_a_part_with_less_access(fake, change):
    options = {"location_type": "host", "peers": [0]}
    host = VirtualMemoryResource(start()[0], options)
    with pytest.raises(ValueError, match="at least the self_access and peers"):
        host.modify_allocation(host.allocate(1), 2 * PAGE, options | change)


@on_fake_driver
def test_a_change_to_config_applies_to_later_allocations_or_is_refused(fake):
    resource = VirtualMemoryResource(start()[0])
    resource.config.peers = [1]
    resource.allocate(1)
    assert "access 3 for location 1:1" in fake.log()
    resource.config.location_type = "host"
    with pytest.raises(ValueError, match="location_type"):
        resource.allocate(1)


@on_fake_driver
def test_options_may_be_of_a_subclass_with_slots(fake):
    @dataclasses.dataclass(slots=True)
    class Tagged(VirtualMemoryResourceOptions):
        tag: int = 0

    assert VirtualMemoryResource(start()[0], Tagged(tag=3)).config.tag == 3


@pytest.mark.linux("sharing by file descriptor")
@on_fake_driver
def test_the_first_buffer_given_to_multiprocessing_arrives(fake):
    device, stream = start()
    buffer = VirtualMemoryResource(device).allocate(1)
    buffer.copy_from(wrap(np.full(PAGE // 4, 9, np.int32)), stream=stream)
    received = pickle.loads(ForkingPickler.dumps(buffer))
    assert received.handle != buffer.handle
    assert (download(received, stream) == 9).all()


@pytest.mark.linux("sharing by file descriptor")
@on_fake_driver
def test_an_import_maps_every_chunk(fake):
    device, stream = start()
    resource = VirtualMemoryResource(device)
    buffer = resource.modify_allocation(resource.allocate(1), 2 * PAGE)
    sent = buffer.ipc_descriptor
    received = type(sent).from_fds(sent.fds, sent.sizes)
    mapped = Buffer.from_ipc_descriptor(resource, received, stream=stream)
    mapped.copy_from(wrap(np.full(PAGE // 2, 9, np.int32)), stream=stream)
    assert mapped.is_mapped
    assert mapped.size == 2 * PAGE
    assert (download(buffer, stream) == 9).all()
    del buffer, mapped
    assert in_use(fake) == (0, 0, 0)
