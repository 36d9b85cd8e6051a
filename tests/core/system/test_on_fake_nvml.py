import dataclasses
import gc
import os

import pytest

from cuda.bindings import driver, nvml
from cuda.core import system
from cuda.core._base import platform
from cuda.core.system import Device, typing
from support.fake_nvml import controls, on_fake_nvml
from support.system import TOP_BIT_OF_LONG

UUID_1 = "00000000-0000-0000-0000-000000000001"


def read(source, names):
    return [getattr(source, name) for name in names.split()]


@pytest.mark.parametrize("part", ["pci_info", "temperature", "mig", "inforom"])
@on_fake_nvml
def test_a_part_of_a_device_cannot_be_made_blank(fake, part):
    with pytest.raises(TypeError, match=r"get it from a system\.Device"):
        type(getattr(Device(index=0), part))()


@on_fake_nvml
def test_the_machine(fake):
    assert system.get_user_mode_driver_version() == (13, 0)
    assert system.get_kernel_mode_driver_version() == (580, 65, 6)
    assert system.get_nvml_version() == (13, 580, 65, 6)
    assert (system.get_driver_branch(), system.get_process_name(4)) == ("r580_00", "process 4")
    assert system.get_num_devices() == Device.get_device_count() == 2
    assert fake.calls("cuInit") == 0


@on_fake_nvml
def test_choosing_a_device(fake):
    first, second = Device.get_all_devices()
    ways = [{"uuid": UUID_1}, {"uuid": f"GPU-{UUID_1}".encode()}, {"pci_bus_id": "0001:11:00.0"}]
    assert {Device(**way) for way in ways} == {second} != {first}
    assert list(Device.get_all_devices_with_cpu_affinity(64)) == [second]
    assert repr(second) == f"<system.Device Fake GPU 1 GPU-{UUID_1}>"
    with pytest.raises(ValueError, match="exactly one"):
        Device(index=0, uuid=UUID_1)
    with pytest.raises(system.InvalidArgumentError):
        Device(index=2)
    with pytest.raises(RuntimeError, match="CUDA_VISIBLE_DEVICES"):
        second.mig.get_device_by_index(0).to_cuda_device()


@on_fake_nvml
def test_identity_and_state(fake):
    device, other = Device.get_all_devices()
    assert read(device, "index name brand serial") == [0, "Fake GPU 0", "Tesla", "serial 0"]
    assert read(device, "numa_node_id module_id minor_number") == [3, 4, 5]
    assert (other.cuda_compute_capability, other.uuid_without_prefix) == ((9, 1), UUID_1)
    assert (device.arch, other.arch) == (typing.DeviceArch.HOPPER, typing.DeviceArch.UNKNOWN)
    assert read(device, "is_c2c_enabled is_display_connected is_display_active") == [1, 1, 0]
    assert read(device.memory_info, "total reserved used free") == [2**36, 1, 2, 2**36 - 3]
    assert read(device.bar1_memory_info, "total free used") == [10, 6, 4]
    assert read(device.utilization, "gpu memory") == [70, 20]
    assert dataclasses.astuple(device.attributes) == tuple(range(1, 10))
    os.environ["FAKE_NVML_BRAND"] = "99"
    assert device.brand == "Unknown"


@on_fake_nvml
def test_what_cuda_13_added(fake):
    device, other = Device.get_all_devices()
    if driver.CUDA_VERSION < 13000:
        with pytest.raises(RuntimeError, match=r"CUDA 13\.0"):
            _ = device.repair_status
        return
    assert (device.addressing_mode, other.addressing_mode) == ("ats", None)
    assert read(device.repair_status, "channel_repair_pending tpc_repair_pending") == [True, False]


@on_fake_nvml
def test_pci_and_inforom(fake):
    device, other = Device.get_all_devices()
    pci = device.pci_info
    assert read(pci, "domain bus device base_class sub_class") == [1, 0x10, 0, 3, 2]
    assert read(pci, "vendor_id device_id subsystem_id") == [0x10DE, 0x2330, 0x16C110DE]
    assert read(pci, "link_generation max_link_generation current_link_generation") == [4, 5, 3]
    assert read(pci, "max_link_width current_link_width replay_counter") == [16, 8, 6]
    assert (pci.tx_throughput, pci.rx_throughput, other.pci_bus_id) == (11, 22, "00000001:11:00.0")
    rom = device.inforom
    assert read(rom, "image_version board_part_number") == ["image", "part"]
    assert read(rom, "configuration_checksum bbx_flush_time") == [1234, (1700000000, 12)]
    assert (rom.get_version("power"), rom.validate()) == ("object 2", None)
    with pytest.raises(system.CorruptedInforomError):
        other.inforom.validate()


@on_fake_nvml
def test_clocks(fake):
    device, other = Device.get_all_devices()
    clock = device.get_clock("memory")
    assert (clock.get_current_mhz(), clock.get_current_mhz("customer_boost_max")) == (1020, 1023)
    assert (clock.get_max_mhz(), clock.get_max_customer_boost_mhz()) == (2002, 3002)
    assert clock.get_min_max_clock_of_pstate_mhz(3) == (103, 902)
    offsets = read(clock.get_offsets(3), "clock_offset_mhz min_offset_mhz max_offset_mhz")
    assert offsets == [23, -200, 300]
    assert device.current_clock_event_reasons == ["gpu_idle", "sw_power_cap"]
    assert other.supported_clock_event_reasons == list(typing.ClocksEventReasons)[1:]
    assert device.is_auto_boosted_clocks_enabled == (True, False)
    assert (device.performance_state, other.performance_state) == (2, None)
    assert device.supported_pstates == [0, 8]
    assert dataclasses.astuple(device.dynamic_pstates_info[1]) == (True, 50, 80, 20)
    with pytest.raises(ValueError, match="P-state 16"):
        clock.get_offsets(16)
    with pytest.raises(ValueError, match="'graphics', 'sm'"):
        device.get_clock("core")


@on_fake_nvml
def test_cooling(fake):
    device, other = Device.get_all_devices()
    fan = device.get_fan(1)
    assert read(fan, "speed speed_rpm target_speed min_max_speed") == [31, 1501, 41, (10, 100)]
    assert read(device.cooler, "signal_type target") == [
        "variable",
        ["gpu", "memory", "power_supply"],
    ]
    assert (other.cooler.signal_type, device.num_fans) == (None, 2)
    heat = device.temperature
    assert (heat.get_sensor(), heat.margin, heat.get_threshold("gpu_max")) == (45, -2, 93)
    known, unknown = heat.get_thermal_settings("all")
    assert dataclasses.astuple(known) == ("lm99", -5, 95, 65, "board")
    assert (unknown.controller, unknown.target) == ("unknown", "none")
    with pytest.raises(ValueError, match="Fan index 2"):
        device.get_fan(2)


@on_fake_nvml
def test_setters(fake):
    device = Device(index=0)
    assert device.name == "Fake GPU 0"
    fan = device.get_fan(1)
    fan.speed = 55
    assert (fan.speed, fan.control_policy, device.get_fan(0).speed) == (55, "manual", 30)
    fan.set_default_speed()
    assert (fan.speed, fan.control_policy) == (31, "temperature_controlled")
    device.is_persistence_mode_enabled = True
    device.mig.mode = True
    assert (device.is_persistence_mode_enabled, device.mig.pending_mode) == (True, True)
    with pytest.raises(TypeError, match="mode"):
        device.mig.mode = "off"
    device.set_cpu_affinity()
    assert controls().fake_bound_to_cpus() == 1
    device.clear_cpu_affinity()
    assert controls().fake_bound_to_cpus() == 0
    replays = [typing.FieldId.DEV_PCIE_REPLAY_COUNTER]
    device.clear_field_values(replays)
    assert device.get_field_values(replays).get_all_values() == [0]


@on_fake_nvml
def test_topology(fake):
    device, other = Device.get_all_devices()
    assert (device.get_cpu_affinity(), device.get_cpu_affinity("socket")) == ([0, 2], [0, 1, 2, 3])
    assert (device.get_memory_affinity(), device.get_memory_affinity("socket")) == ([1], [0, 1])
    platform.processor_count = lambda: 65
    assert other.get_cpu_affinity() == [0, 2, TOP_BIT_OF_LONG.bit_length()]
    assert list(device.get_topology_nearest_gpus("system")) == [other]
    assert list(device.get_topology_nearest_gpus("single")) == []
    assert system.get_topology_common_ancestor(device, other) == "node"
    assert system.get_p2p_status(device, other, "read") == "ok"
    assert system.get_p2p_status(device, other, "nvlink") == "GPU not supported"
    assert [link.state for link in device.get_nvlinks()] == [True, False, False]
    assert [device.get_nvlink(link).version for link in range(2)] == [(2, 2), (3, 0)]
    with pytest.raises(ValueError, match="Link index 3"):
        device.get_nvlink(3)
    with pytest.raises(TypeError, match="to_system_device"):
        system.get_p2p_status(device, 1, "read")


@on_fake_nvml
def test_mig_and_processes(fake):
    whole, divided = Device.get_all_devices()
    first, second = divided.mig.get_all_devices()
    assert read(divided.mig, "mode device_count is_mig_device") == [True, 3, False]
    assert (first.mig.is_mig_device, first.mig.parent) == (True, divided)
    assert Device(uuid=second.uuid_without_prefix) == second == divided.mig.get_device_by_index(2)
    names = "pid used_gpu_memory gpu_instance_id compute_instance_id"
    assert read(first.compute_running_processes[1], names) == [101, 4096, 7, 8]
    with pytest.raises(system.NotSupportedError):
        _ = whole.compute_running_processes[0].gpu_instance_id


@on_fake_nvml
def test_fields(fake):
    device = Device(index=0)
    expected = [1.5, 4_000_000_000, TOP_BIT_OF_LONG, 2**63, -(2**40), -5, 65000]
    assert device.get_field_values(range(1, 8)).get_all_values() == expected
    replays, absent = fields = device.get_field_values([(94, 2), 9999])
    assert replays.field_id is typing.FieldId.DEV_PCIE_REPLAY_COUNTER
    assert read(replays, "value scope_id timestamp latency_usec") == [62, 2, 77, 8]
    for failing in fields.validate, lambda: absent.value:
        with pytest.raises(system.NotSupportedError):
            failing()
    assert len(device.get_field_values([])) == 0
    with pytest.raises(ValueError, match="FieldId"):
        device.get_field_values(["power"])


@pytest.mark.parametrize(
    ("version", "numbers"), [(12090, [256, 251, 269]), (13000, [251, 269, 269])]
)
def test_fields_are_numbered_for_the_driver(monkeypatch, version, numbers):
    from cuda.core.system._field_ids import number_for_driver

    monkeypatch.setattr(nvml, "system_get_cuda_driver_version", lambda: version)
    names = typing.FieldId
    fields = [names.PWR_SMOOTHING_ENABLED, names.DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN, 269]
    assert list(map(number_for_driver, fields)) == numbers


def test_a_value_newer_than_this_release_keeps_its_number():
    from cuda.core.system._events import TYPES

    known, newer = TYPES.member(4), TYPES.member(1 << 40)
    assert (known, newer) == ("pstate", str(1 << 40))
    assert isinstance(newer, typing.EventType)


@on_fake_nvml
def test_device_events(fake):
    device = Device(index=1)
    assert device.get_supported_event_types() == [
        "pstate",
        "xid_critical_error",
        "mig_config_change",
    ]
    events = device.register_events(["pstate", "xid_critical_error", "pstate"])
    pstate, xid = events.wait(), events.wait(timeout_ms=5)
    assert (pstate.event_type, pstate.device) == ("pstate", device)
    assert read(xid, "event_data gpu_instance_id compute_instance_id") == [79, 7, 8]
    with pytest.raises(ValueError, match="Xid"):
        _ = pstate.event_data
    with pytest.raises(system.TimeoutError):
        events.wait()
    with pytest.raises(system.NotSupportedError):
        device.register_events("clock")
    del events
    gc.collect()
    assert controls().fake_event_sets() == 0


@pytest.mark.skipif(driver.CUDA_VERSION < 12090, reason="needs CUDA 12.9")
@on_fake_nvml
def test_system_events(fake):
    events = system.register_events(["bind", "unbind"])
    unbind, bind = events.wait(buffer_size=3)
    assert (unbind.event_type, bind.event_type, bind.device) == ("unbind", "bind", Device(index=1))
    del events
    assert controls().fake_event_sets() == 0


@on_fake_nvml
def test_memory_that_is_not_available_is_none(fake):
    known, unknown = (gpu.compute_running_processes[0] for gpu in Device.get_all_devices())
    assert (known.used_gpu_memory, unknown.used_gpu_memory, unknown.pid) == (4096, None, 100)


@on_fake_nvml
def test_nvlink_6(fake):
    assert Device(index=1).get_nvlink(0).version == (6, 0)
    assert nvml.NvlinkVersion.VERSION_6_0 == 8


@on_fake_nvml
def test_a_mig_mode_that_fails_to_activate_raises_unless_it_awaits_a_reset(fake):
    idle, busy = Device.get_all_devices()
    idle.mig.mode = True
    assert read(idle.mig, "mode pending_mode") == [False, True]
    with pytest.raises(system.InUseError):
        busy.mig.mode = False
