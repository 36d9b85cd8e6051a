"""Getters only: NVML's setters change the machine."""

import os
from inspect import isdatadescriptor

import pytest

import cuda.core
from cuda.bindings import driver
from cuda.core import system
from cuda.core.system import typing

pytestmark = [pytest.mark.gpu, pytest.mark.real_gpu("NVML")]

UNAVAILABLE = (system.NotSupportedError, system.NoPermissionError, system.NotReadyError)
ONLY_CUDA_13 = {"addressing_mode", "repair_status"} if driver.CUDA_VERSION < 13000 else set()


@pytest.fixture
def device():
    return cuda.core.Device().to_system_device()


def test_nvml_and_cuda_agree(device):
    cuda_device = cuda.core.Device()
    assert device.to_cuda_device() is cuda_device
    assert device in list(system.Device.get_all_devices())
    assert (
        device == system.Device(pci_bus_id=device.pci_bus_id) == system.Device(index=device.index)
    )
    assert (device.name, device.uuid_without_prefix) == (cuda_device.name, cuda_device.uuid)
    assert device.cuda_compute_capability == tuple(cuda_device.compute_capability)
    assert device.pci_info.vendor_id == 0x10DE
    major, minor = system.get_user_mode_driver_version()
    assert major * 1000 + minor * 10 == driver.cuDriverGetVersion()[1]
    assert system.get_nvml_version()[1] == system.get_kernel_mode_driver_version()[0]


def test_readings_are_plausible(device):
    memory, clock = device.memory_info, device.get_clock("sm")
    assert 0 < memory.free <= memory.total
    assert 0 < clock.get_current_mhz() <= clock.get_max_mhz()
    assert 0 < device.temperature.get_sensor() < 120
    assert 0 <= device.utilization.gpu <= 100
    assert device.performance_state in device.supported_pstates
    assert "python" in system.get_process_name(os.getpid())
    (limit,) = device.get_field_values([typing.FieldId.DEV_POWER_CURRENT_LIMIT])
    assert 10_000 < limit.value < 3_000_000


def test_every_property_answers_or_is_unavailable(device):
    failures, answered = {}, 0
    for source in device, device.pci_info, device.inforom, device.temperature:
        for name, member in vars(type(source)).items():
            if isdatadescriptor(member) and name[0] != "_" and name not in ONLY_CUDA_13:
                try:
                    getattr(source, name)
                    answered += 1
                except UNAVAILABLE:
                    pass
                except Exception as error:
                    failures[name] = repr(error)
    assert not failures
    assert answered >= 25
