"""What advice, prefetches and discards ask of the fake driver."""

import pytest

from cuda.bindings import driver
from cuda.core import LEGACY_DEFAULT_STREAM, Device, Host, ManagedBuffer
from cuda.core.utils import discard_batch, discard_prefetch_batch, prefetch_batch
from support.fake_driver import on_fake_driver
from support.memory import start


def managed(size):
    return ManagedBuffer.from_handle(driver.cuMemAllocManaged(size, 1)[1], size)


@on_fake_driver
def test_advice(fake):
    start()
    buffer = managed(8)
    assert (buffer.preferred_location, buffer.last_prefetch_location) == (Host(1), None)
    assert buffer.accessed_by == {Host()}
    buffer.preferred_location = Host.numa_current()
    assert fake.log() == ["advice 3", "advise 8 bytes at location 4:0"]
    with pytest.raises(ValueError, match="NUMA"):
        buffer.accessed_by = [Device(1), Host(0)]
    buffer.accessed_by = [Device(1)]
    assert fake.log() == [
        *("advice 6", "advise 8 bytes at location 2:0"),
        *("advice 5", "advise 8 bytes at location 1:1"),
    ]
    buffer.close()
    with pytest.raises(RuntimeError, match="closed"):
        buffer.read_mostly = True


def check_prefetches(fake):
    _, stream = start()
    buffers = [managed(8), ManagedBuffer.from_handle(0, 0), managed(16)]
    prefetch_batch(stream, buffers, [Device(1), Host(), Host(2)])
    assert fake.log() == ["prefetch 8 bytes at location 1:1", "prefetch 16 bytes at location 3:2"]
    return stream, buffers


@on_fake_driver(version=12090)
def test_an_older_driver_prefetches_singly_and_cannot_discard(fake):
    stream, buffers = check_prefetches(fake)
    with pytest.raises(RuntimeError, match=r"needs CUDA 13\.0"):
        buffers[0].discard(stream=stream)


@pytest.mark.skipif(driver.CUDA_VERSION < 13000, reason="batches came with CUDA 13")
@on_fake_driver
def test_batches(fake):
    stream, buffers = check_prefetches(fake)
    discard_batch(stream, buffers)
    discard_prefetch_batch(stream, buffers[:1], Host())
    assert fake.calls("cuMemPrefetchBatchAsync") == 1
    assert fake.log() == [
        "discard 8 bytes",
        "discard 16 bytes",
        "discard and prefetch 8 bytes at location 2:0",
    ]
    with pytest.raises(ValueError, match="legacy"):
        discard_batch(LEGACY_DEFAULT_STREAM, buffers)
    with pytest.raises(ValueError, match="not managed"):
        discard_batch(stream, [stream.device.allocate(8, stream=stream)])


@on_fake_driver
def test_advice_on_an_empty_buffer_names_that_cause(fake):
    start()
    with pytest.raises(ValueError, match="empty"):
        ManagedBuffer.from_handle(0, 0).read_mostly = True
