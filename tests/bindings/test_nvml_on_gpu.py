"""cuda.bindings.nvml on a real GPU. Getters only: a setter would change the machine."""

import uuid

import pytest

from cuda.bindings import nvml
from cuda.bindings.checked import driver

pytestmark = [pytest.mark.gpu, pytest.mark.real_gpu("NVML")]


@pytest.fixture
def device():
    """The driver's first GPU."""
    driver.cuInit(0)
    nvml.init_v2()
    bus = driver.cuDeviceGetPCIBusId(32, 0).partition(b"\0")[0]
    yield nvml.device_get_handle_by_pci_bus_id_v2(bus.decode())
    nvml.shutdown()


def test_agrees_with_the_driver(device):
    attribute = driver.CUdevice_attribute
    assert nvml.system_get_cuda_driver_version_v2() >= 12000
    assert (
        nvml.device_get_name(device) == driver.cuDeviceGetName(96, 0).partition(b"\0")[0].decode()
    )
    assert nvml.device_get_uuid(device) == f"GPU-{uuid.UUID(bytes=driver.cuDeviceGetUuid(0).bytes)}"
    assert nvml.device_get_cuda_compute_capability(device) == (
        driver.cuDeviceGetAttribute(attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0),
        driver.cuDeviceGetAttribute(attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0),
    )


def test_versioned_structs(device):
    memory = nvml.device_get_memory_info_v2(device)
    assert memory.total >= driver.cuDeviceTotalMem(0) > 0
    assert abs(memory.total - memory.reserved - memory.free - memory.used) < 2**21
    assert nvml.device_get_pci_info_ext(device).bus_id == nvml.device_get_pci_info_v3(device).bus_id
    assert 0 < nvml.device_get_temperature_v(device, nvml.TemperatureSensors.TEMPERATURE_GPU) < 120


def test_lists(device):
    clocks = nvml.device_get_supported_memory_clocks(device)
    assert max(clocks) == nvml.device_get_max_clock_info(device, nvml.ClockType.CLOCK_MEM)
    assert nvml.Pstates.PSTATE_0 in nvml.device_get_supported_performance_states(device)


def test_field_values(device):
    (limit,) = nvml.device_get_field_values(device, [nvml.FieldId.DEV_POWER_MAX_LIMIT])
    assert limit.nvml_return == nvml.Return.SUCCESS
    assert limit.value.ui_val[0] == nvml.device_get_power_management_limit_constraints(device)[1]


def test_a_failure_has_its_class_and_text(device):
    with pytest.raises(nvml.InvalidArgumentError, match=r"^Invalid Argument$"):
        nvml.device_get_handle_by_index_v2(nvml.device_get_count_v2())
