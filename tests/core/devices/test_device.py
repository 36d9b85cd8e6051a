import inspect
import pickle
import re
import threading

import pytest

from cuda.bindings import driver
from cuda.core import CUDAError, Device, DeviceMemoryResource
from cuda.core._devices.properties import DeviceProperties
from support.fake_driver import on_fake_driver

PROPERTIES = [name for name in vars(DeviceProperties) if not name.startswith("_")]


def test_each_property_has_the_number_that_the_header_gives_its_name():
    members = driver.CUdevice_attribute.__members__
    numbers = {name: getattr(DeviceProperties, name).number for name in PROPERTIES}
    known = [name for name in numbers if f"CU_DEVICE_ATTRIBUTE_{name.upper()}" in members]
    assert len(known) > 125
    for name in known:
        assert numbers[name] == members[f"CU_DEVICE_ATTRIBUTE_{name.upper()}"], name


def test_signature():
    assert list(inspect.signature(Device).parameters) == ["device_id"]


@on_fake_driver
def test_identity_and_description(fake):
    assert Device() is Device(0) is Device(device_id=0) is Device(Device(0))
    assert Device.get_all_devices() == (Device(0), Device(1))
    device = Device(1)
    assert pickle.loads(pickle.dumps(device)) is device
    assert (int(device), device.name, device.pci_bus_id) == (1, "Fake GPU 1", "0000:0B:00.0")
    assert device.uuid == "10111213-1415-1617-1819-1a1b1c1d1e1f"
    assert (device.compute_capability, device.compute_capability.major) == ((9, 0), 9)
    assert device.arch == "90"
    assert device.can_access_peer(0) and device.can_access_peer(device)
    assert fake.live("context") == 0


@on_fake_driver
def test_bad_ordinals(fake):
    for ordinal in -1, 2, 2**70:
        with pytest.raises(ValueError, match=r"device_id runs from 0 to 1"):
            Device(ordinal)
    for ordinal in "0", 0.5:
        with pytest.raises(TypeError, match="device_id"):
            Device(ordinal)
    with pytest.raises(TypeError):
        Device(ordinal=0)


@pytest.mark.threads
@on_fake_driver
def test_each_thread_must_set_its_own_device(fake):
    Device(1).set_current()
    seen = []

    def other_thread():
        seen.append(Device().device_id)
        with pytest.raises(CUDAError, match="set_current") as caught:
            Device(1).create_stream()
        seen.append(caught.type)

    thread = threading.Thread(target=other_thread)
    thread.start()
    thread.join()
    assert seen == [0, CUDAError]
    assert Device().device_id == 1


@on_fake_driver
def test_a_device_acts_on_its_own_context_and_leaves_the_current_one(fake):
    first, second = Device.get_all_devices()
    first.set_current()
    second.set_current()
    assert first.create_stream().device is first
    assert first.create_event().device is first
    first.sync()
    assert fake.log() == ["sync device 0"]
    assert Device() is second


@on_fake_driver
def test_switching_and_closing_contexts(fake):
    first, second = Device.get_all_devices()
    first.set_current()
    second.set_current()
    with pytest.raises(RuntimeError, match="belongs to device 1"):
        first.set_current(second.context)
    previous = first.set_current(first.context)
    assert previous == second.context != first.context
    with pytest.raises(RuntimeError, match="while it is current"):
        first.context.close()
    previous.close()
    previous.close()
    assert previous.is_closed and previous.handle is None
    with pytest.raises(RuntimeError, match="closed"):
        second.set_current(previous)
    assert not second.context.is_closed


@on_fake_driver
def test_the_primary_context_is_retained_again_only_after_someone_releases_it(fake):
    Device().set_current()
    Device().set_current()
    assert fake.calls("cuDevicePrimaryCtxRetain") == 1
    driver.cuDevicePrimaryCtxRelease(0)
    Device().set_current()
    assert fake.calls("cuDevicePrimaryCtxRetain") == 2


@on_fake_driver
def test_properties(fake):
    properties = Device().properties
    assert properties.warp_size == 32
    assert properties.cooperative_launch is True
    fake.fail_next("cuDeviceGetAttribute", driver.CUresult.CUDA_ERROR_INVALID_VALUE)
    assert properties.host_numa_id == -1
    assert properties.compute_mode == 0
    fake.set_attribute(driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 3)
    assert properties.compute_mode == 3
    with pytest.raises(AttributeError):
        properties.warp_size = 64


@pytest.mark.gpu
def test_real_device():
    device = Device()
    device.set_current()
    assert device.context.handle == driver.cuCtxGetCurrent()[1]
    assert device.name == driver.cuDeviceGetName(256, 0)[1].split(b"\0")[0].decode()
    assert re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", device.uuid)
    assert int(driver.cuDeviceGetByPCIBusId(device.pci_bus_id.encode())[1]) == device.device_id
    values = {name: getattr(device.properties, name) for name in PROPERTIES}
    assert (values["warp_size"], values["max_threads_per_block"]) == (32, 1024)
    assert device.arch == "{compute_capability_major}{compute_capability_minor}".format(**values)
    assert isinstance(device.memory_resource, DeviceMemoryResource)
