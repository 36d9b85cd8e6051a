"""cuda.bindings.nvml on a fake library, which shows marshalling only."""

import ctypes
import functools
import gc
import os
import pickle
import subprocess
import sys
import threading
from array import array
from concurrent.futures import ThreadPoolExecutor

import pytest

from cuda.bindings import nvml
from cuda.bindings._support.loading.libraries import LIBRARIES
from support.fake_nvml import controls, on_fake_nvml
from support.system import TOP_BIT_OF_LONG, any_is_loaded


def first_device():
    nvml.init_v2()
    return nvml.device_get_handle_by_index_v2(0)


def test_importing_needs_neither_numpy_nor_a_library():
    script = f"""
import sys
from cuda.bindings import {", ".join(LIBRARIES.keys() - {"driver", "cudart"})}
nvml.FieldId, nvml.Memory_v2().total, nvml.ProcessInfo(2)[1].pid
assert "numpy" not in sys.modules
assert not {any_is_loaded()}
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_enums_come_from_enums_and_from_macros():
    assert nvml.ClockType.CLOCK_SM == 1
    assert nvml.ThermalController.UNKNOWN == -1
    assert nvml.DeviceArch.UNKNOWN == 2**32 - 1
    assert nvml.FieldId(1).name == "DEV_ECC_CURRENT"
    assert nvml.EventType.MIG_CONFIG_CHANGE == 256
    assert all(member.bit_count() <= 1 for member in (*nvml.EventType, *nvml.ClocksEventReasons))


@pytest.mark.parametrize(
    ("enum", "first", "second"),
    [
        ("BrandType", "UNKNOWN", "BRAND_UNKNOWN"),
        ("CoolerControl", "NONE", "THERMAL_COOLER_SIGNAL_NONE"),
        ("DeviceAddressingModeType", "HMM", "DEVICE_ADDRESSING_MODE_HMM"),
        ("EccCounterType", "ECC_COUNTER_TYPE_COUNT", "COUNT"),
        ("NvlinkVersion", "NVLINK_VERSION_5_0", "VERSION_5_0"),
    ],
)
def test_an_enumerator_has_two_names(enum, first, second):
    members = getattr(nvml, enum)
    assert members[first] is members[second]
    assert members[second].name == first


def test_without_the_library_a_call_says_what_to_install():
    script = "from cuda.bindings import nvml; print(nvml.NvmlError(3)); nvml.init_v2()"
    variables = os.environ | {"CUDA_PYTHON_NVML_LIBRARY": "/no/such/library.so"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=variables, capture_output=True, text=True
    )
    assert done.stdout == "ERROR_NOT_SUPPORTED (3)\n"
    assert "LibraryNotFoundError: CUDA_PYTHON_NVML_LIBRARY names a library" in done.stderr


@on_fake_nvml
def test_each_status_has_its_class(fake):
    with pytest.raises(nvml.UninitializedError, match=r"^fake failure$") as caught:
        nvml.device_get_count_v2()
    assert (caught.value.status, caught.value.function) == (1, "nvmlDeviceGetCount_v2")
    assert type(pickle.loads(pickle.dumps(caught.value))) is nvml.UninitializedError
    for status, wanted in [(10, nvml.TimeoutError), (20, nvml.MemoryError), (987, nvml.NvmlError)]:
        with pytest.raises(nvml.NvmlError) as caught:
            nvml.check_status(status)
        assert (type(caught.value), caught.value.status) == (wanted, status)
    assert (nvml.NvmlTimeoutError, nvml.NvmlMemoryError) == (nvml.TimeoutError, nvml.MemoryError)
    assert nvml.check_status(0) == nvml.check_status_size(nvml.Return.ERROR_INSUFFICIENT_SIZE) == 0


@on_fake_nvml
def test_numbers_handles_and_strings(fake):
    device = first_device()
    assert type(device) is type(nvml.device_get_brand(device)) is int
    assert nvml.device_get_cuda_compute_capability(device) == (9, 0)
    assert nvml.device_get_name(device) == "Fake GPU 0"
    assert nvml.device_get_handle_by_uuid(nvml.device_get_uuid(device)) == device
    assert nvml.device_get_inforom_version(device, object=2) == "object 2"
    assert nvml.device_get_pgpu_metadata_string(device) == "x" * 3000
    assert nvml.device_set_persistence_mode(device, nvml.EnableState.FEATURE_ENABLED) is None
    assert nvml.device_get_persistence_mode(device) == 1


def test_an_index_is_no_handle():
    with pytest.raises(
        ValueError, match="'device' is not a live nvmlDevice_t: 1 looks like an index"
    ):
        nvml.device_get_name(1)


@on_fake_nvml
def test_structs_get_their_version(fake):
    device = first_device()
    memory = nvml.device_get_memory_info_v2(device)
    assert (type(memory), memory.total, memory.used) == (nvml.Memory_v2, 2**36, 2)
    assert nvml.device_get_pci_info_v3(device).bus_id == "00000001:10:00.0"
    sensors = nvml.device_get_thermal_settings(device, 0).sensor
    assert (sensors[0].default_min_temp, sensors[1].controller) == (-5, -1)


@on_fake_nvml
def test_request_structs_are_hidden(fake):
    device = first_device()
    assert nvml.device_get_fan_speed_rpm(device, fan=1) == 1501
    assert nvml.device_get_margin_temperature(device) == -2
    assert nvml.system_get_driver_branch() == "r580_00"
    assert nvml.device_get_clock_offsets(device, clock_type=2, pstate=3).clock_offset_m_hz == 23
    with pytest.raises(OverflowError, match=r"device_get_fan_speed_rpm\(\) argument 'fan'"):
        nvml.device_get_fan_speed_rpm(device, -1)


@on_fake_nvml
def test_lists_of_numbers(fake):
    device = first_device()
    other = nvml.device_get_handle_by_index_v2(1)
    assert nvml.device_get_memory_affinity(device, 2, 1) == array("L", [3, 0])
    words = nvml.device_get_memory_affinity(device, 2, 1)
    assert (words.shape, words.size, words.nbytes, words.memview[0]) == (
        (2,),
        2,
        2 * words.itemsize,
        3,
    )
    assert list(nvml.device_get_topology_nearest_gpus(device, 40)) == [other]
    assert len(nvml.device_get_topology_nearest_gpus(device, 0)) == 0
    assert list(nvml.device_get_supported_performance_states(device)) == [0, 8] + [32] * 14
    assert nvml.device_get_retired_pages_v2(device, 1) == (
        array("Q", [2**62, 2**63]),
        array("Q", [1, 2]),
    )
    with pytest.raises(ValueError, match="must be from 0 to"):
        nvml.device_get_memory_affinity(device, 2**32 - 1, 0)


@on_fake_nvml
def test_a_list_that_grows_while_it_is_read(fake):
    device = first_device()
    for running, starting in [(0, 0), (1, 0), (1, 4)]:
        controls().fake_graphics_processes(running, starting)
        processes = nvml.device_get_graphics_running_processes_v3(device)
        assert type(processes) is nvml.ProcessInfo
        assert [p.pid for p in processes] == list(range(100, 100 + running + starting))


@on_fake_nvml
def test_a_list_is_cut_to_what_was_written(fake):
    value_type, samples = nvml.device_get_samples(first_device(), 2, 50)
    assert value_type == nvml.ValueType.UNSIGNED_INT
    assert samples.time_stamp.tolist() == [51, 52]
    assert samples.sample_value.ui_val.tolist() == [20, 21]


@on_fake_nvml
def test_a_list_inside_a_struct_outlives_it(fake):
    device = first_device()
    assert nvml.device_get_running_process_detail_list(device, 0).proc_array == []
    processes = nvml.device_get_running_process_detail_list(device, 2).proc_array
    gc.collect()
    nvml.device_get_running_process_detail_list(device, 2).proc_array.pid = 0
    assert processes.pid.tolist() == [200, 201]


@on_fake_nvml
def test_a_struct_longer_than_its_type(fake):
    host = nvml.device_get_vgpu_metadata(first_device())
    result = nvml.get_vgpu_compatibility(nvml.VgpuMetadata(), host)
    assert result.vgpu_vm_compatibility == 7
    assert result.compatibility_limit_code % 2**32 == 2**31  # On Windows, enums are signed.
    assert nvml.get_vgpu_compatibility(nvml.VgpuMetadata(), host.ptr) == result
    with pytest.raises(TypeError, match="must be a VgpuMetadata, not VgpuPgpuMetadata"):
        nvml.get_vgpu_compatibility(host, host)


@on_fake_nvml
def test_field_values(fake):
    device, replays = first_device(), nvml.FieldId.DEV_PCIE_REPLAY_COUNTER
    values = nvml.device_get_field_values(device, iter([1, 3, (replays, 2)]))
    assert values[0].value.d_val[0] == 1.5
    assert values[1].value.ul_val[0] == TOP_BIT_OF_LONG
    assert values[2].value.ui_val[0] == 62
    nvml.device_clear_field_values(device, [replays])
    assert nvml.device_get_field_values(device, values) is values
    assert values[2].value.ui_val[0] == 0
    assert len(nvml.device_get_field_values(device, [])) == 0
    for wrong, error in [([(1, 2, 3)], ValueError), ("12", TypeError), ([1.5], TypeError)]:
        with pytest.raises(error, match="'values'"):
            nvml.device_get_field_values(device, wrong)


@on_fake_nvml
def test_event_sets(fake):
    device, events = first_device(), nvml.event_set_create()
    nvml.device_register_events(device, nvml.EventType.XID_CRITICAL_ERROR, events)
    event = nvml.event_set_wait_v2(events, 0)
    assert (event.device_, event.event_data) == (device, 79)
    with pytest.raises(nvml.TimeoutError):
        nvml.event_set_wait_v2(events, 0)
    nvml.event_set_free(events)
    for dead in (events, device):
        with pytest.raises(ValueError, match="not a live nvmlEventSet_t"):
            nvml.event_set_free(dead)
    assert controls().fake_event_sets() == 0


@on_fake_nvml
def test_system_event_sets(fake):
    first_device()
    events = nvml.system_event_set_create()
    nvml.system_register_events(3, events)
    assert nvml.system_event_set_wait(events, 0, 5).event_type.tolist() == [1, 2]
    nvml.system_event_set_free(events)
    with pytest.raises(ValueError, match="'event_set' is not a live nvmlSystemEventSet_t"):
        nvml.system_event_set_free(events)
    assert controls().fake_event_sets() == 0


@on_fake_nvml
def test_the_scheduler_getters_ask_about_an_engine(fake):
    first_device()
    read = nvml.gpu_instance_get_vgpu_scheduler_state
    assert read(8192).scheduler_policy == 10 * nvml.VgpuSchedulerEngineType.GRAPHICS
    assert read(8192, engine_id=2).scheduler_policy == 20


@pytest.mark.parametrize("is_system", [False, True])
@on_fake_nvml
def test_a_wait_holds_up_only_the_freeing_of_its_set(fake, is_system):
    device = first_device()
    if is_system:
        events, free = nvml.system_event_set_create(), nvml.system_event_set_free
        register = functools.partial(nvml.system_register_events, 1, events)
        wait = functools.partial(nvml.system_event_set_wait, events, 0, 1)
    else:
        events, free = nvml.event_set_create(), nvml.event_set_free
        register = functools.partial(nvml.device_register_events, device, 8, events)
        wait = functools.partial(nvml.event_set_wait_v2, events, 0)
    is_waiting, may_end = threading.Event(), threading.Event()

    @ctypes.CFUNCTYPE(None)
    def pause():
        is_waiting.set()
        may_end.wait()

    hook = ctypes.c_void_p.in_dll(controls(), "fake_while_waiting")
    hook.value = ctypes.cast(pause, ctypes.c_void_p).value
    with ThreadPoolExecutor(2) as pool:
        try:
            waiting = pool.submit(wait)
            assert is_waiting.wait(20)
            pool.submit(register).result(20)
            freeing = pool.submit(free, events)
            with pytest.raises(TimeoutError):
                freeing.result(0.1)
        finally:
            may_end.set()
    assert isinstance(waiting.exception(), nvml.TimeoutError)
    assert (freeing.result(), controls().fake_event_sets()) == (None, 0)
