import pytest

from cuda.core import CUDAOutOfMemoryError, DeviceMemoryResource, host_launch
from support.fake_driver import on_fake_driver
from support.memory import start


def held(fake):
    """Unlike `fake.live`, this counts what the free lists have."""
    return fake.library.fake_live(b"pool memory")


@pytest.mark.parametrize("is_default", [False, True])
@on_fake_driver
def test_a_small_block_is_used_again_on_its_stream_alone(fake, is_default):
    device, other = start()
    stream = device.default_stream if is_default else device.create_stream()
    address = device.allocate(256, stream=stream).handle
    assert device.allocate(256, stream=other).handle != address
    assert device.allocate(255, stream=stream).handle != address
    assert device.allocate(256, stream=stream).handle == address
    assert (fake.calls("cuMemAllocFromPoolAsync"), fake.calls("cuMemFreeAsync")) == (3, 0)


@on_fake_driver
def test_what_could_still_be_in_use_elsewhere_goes_to_the_pool(fake):
    device, stream = start()
    device.allocate(256, stream=stream).fill(0, stream=device.create_stream())
    device.allocate(256, stream=stream).__dlpack__(stream=1)
    device.allocate(1 << 20, stream=stream)
    DeviceMemoryResource(device, {}).allocate(256, stream=stream)
    assert held(fake) == 0


@on_fake_driver
def test_the_lists_are_bounded_and_follow_demand(fake):
    device, stream = start()
    [device.allocate(8, stream=stream) for _ in range(200)]
    assert held(fake) == 64
    for _ in range(10):
        device.allocate(16, stream=stream)
    assert fake.calls("cuMemAllocFromPoolAsync") == 201
    streams = [device.create_stream() for _ in range(6)]
    for each in streams:
        [device.allocate(256 << 10, stream=each) for _ in range(64)]
    assert held(fake) <= 64 + 256


@pytest.mark.parametrize("occasion", ["trim", "close", "usage", "out of memory"])
@on_fake_driver
def test_the_blocks_are_given_back(fake, occasion):
    device, stream = start()
    device.allocate(256, stream=stream)
    assert held(fake) == 1
    if occasion == "trim":
        device.memory_resource.trim()
    elif occasion == "close":
        stream.close()
        assert fake.library.fake_live(b"stream") == 0
    elif occasion == "usage":
        assert device.memory_resource.attributes.used_mem_current == 0
    else:
        with pytest.raises(CUDAOutOfMemoryError):
            device.allocate(1 << 40, stream=device.default_stream)
    assert (held(fake), fake.bad_handles()) == (0, 0)


@on_fake_driver
def test_a_stream_that_is_closed_in_a_host_function_loses_no_block(fake):
    device, stream = start()
    device.allocate(256, stream=stream)
    host_launch(device.default_stream, stream.close)
    device.sync()
    assert (held(fake), fake.bad_handles()) == (0, 0)


@on_fake_driver
def test_a_block_whose_address_a_capture_may_have_is_kept_by_the_graph(fake):
    device, stream = start()
    buffer = device.allocate(256, stream=stream)
    address = buffer.handle
    with stream.create_graph_builder():
        del buffer
        assert device.allocate(256, stream=stream).handle != address
        device.memory_resource.trim()
        assert held(fake) == 2
