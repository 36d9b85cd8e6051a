"""Ordering and lifetime of arrays, as the fake driver sees them."""

import struct
import weakref

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import LEGACY_DEFAULT_STREAM, Device, LegacyPinnedMemoryResource, launch
from support.arrays import Interface
from support.fake_driver import on_fake_driver
from support.kernels import declared, ready


@on_fake_driver
def test_an_array_on_the_launch_stream_costs_no_event(fake):
    stream, config = ready()
    for target in stream, LEGACY_DEFAULT_STREAM:
        launch(target, config, declared("u64"), Interface(target))
        assert fake.last_launch().arguments == [struct.pack("Q", 4096)]
    assert fake.calls("cuEventRecord") == 0


@on_fake_driver
def test_the_launch_and_each_other_stream_wait_for_each_other_once(fake):
    stream, config = ready()
    other = Device().create_stream()
    arrays = Interface(other), Interface(other), Interface(LEGACY_DEFAULT_STREAM), Interface(None)
    launch(stream, config, declared(*["u64"] * 4), *arrays)
    ours = int(stream.handle)
    assert fake.log() == [
        f"stream {ours} waits for stream {int(other.handle)}",
        f"stream {ours} waits for stream 1",
        f"launch probe on stream {ours}",
        f"stream {int(other.handle)} waits for stream {ours}",
        f"stream 1 waits for stream {ours}",
    ]


@on_fake_driver
def test_an_array_lives_until_its_kernel_has_finished(fake):
    stream, config = ready()
    kernel = declared("u64")
    for finish in stream.sync, Device().sync, lambda: launch(stream, config, kernel, 0):
        array = Interface(LEGACY_DEFAULT_STREAM)
        watch = weakref.ref(array)
        fake.pause()
        launch(stream, config, kernel, array)
        del array
        launch(stream, config, kernel, 0)
        assert watch() is not None
        fake.finish()
        finish()
        assert watch() is None


@on_fake_driver
def test_kept_arrays_and_their_events_do_not_pile_up(fake):
    stream, config = ready()
    kernel = declared("u64")
    for _ in range(5000):
        launch(stream, config, kernel, Interface(LEGACY_DEFAULT_STREAM))
    assert fake.live("event") <= 2


@on_fake_driver
def test_only_contiguous_arrays_are_taken(fake):
    stream, config = ready()
    kernel = declared("u64")
    launch(stream, config, kernel, Interface(stream, strides=(12, 4)))
    for strides in (4, 8), (24, 8), (12, -4), (0, 4):
        with pytest.raises(ValueError, match=r"argument 1 of 1 .* gaps"):
            launch(stream, config, kernel, Interface(stream, strides=strides))
    with pytest.raises(TypeError, match="64-bit float, got Interface"):
        launch(stream, config, declared("f64"), Interface(stream))
    assert len(fake.log()) == 1


@on_fake_driver
def test_host_memory_must_be_reachable(fake):
    stream, config = ready()
    kernel = declared("u64")
    for pageable in np.zeros(4), bytearray(8):
        with pytest.raises(ValueError, match=r"argument 1 of 1 .* cannot reach"):
            launch(stream, config, kernel, pageable)
    pinned = np.from_dlpack(LegacyPinnedMemoryResource().allocate(64))[8:]
    launch(stream, config, kernel, pinned)
    assert fake.last_launch().arguments == [struct.pack("Q", pinned.ctypes.data)]

    fake.set_attribute(driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 1)
    pageable = np.zeros(4)
    launch(stream, config, kernel, pageable)
    assert fake.last_launch().arguments == [struct.pack("Q", pageable.ctypes.data)]
