"""cuda.core.system. On a real machine only getters run, and only the types of their results count."""

from peer.probe import STAND_IN, listed

_GETTERS = """system.get_driver_branch(); system.get_kernel_mode_driver_version(); system.get_num_devices();
system.get_nvml_version(); system.get_user_mode_driver_version(); system.get_process_name(os.getpid()) and 1;
system.Device.get_device_count(); list(system.Device.get_all_devices())[0].index;
list(system.Device.get_all_devices_with_cpu_affinity(`0`))[0].index; system.Device(index=`0 | 99`).index;
system.Device(uuid=`gpu.uuid | gpu.uuid_without_prefix | gpu.uuid.encode()`).index; system.Device(pci_bus_id=`gpu.pci_bus_id`).index;
system.Device(); system.Device(index=0, uuid='x'); system.Device(0); gpu.to_cuda_device().device_id;
system.get_p2p_status(gpu, `gpu`, `'read'`); system.get_topology_common_ancestor(gpu, `gpu`);
gpu.get_memory_affinity(`'node' | 'socket'`); gpu.get_cpu_affinity(`'node'`); gpu.get_supported_event_types();
gpu.get_clock(`'sm'`).get_current_mhz(`'current'`); gpu.get_clock('sm').get_max_mhz(); gpu.get_clock('sm').get_max_customer_boost_mhz();
gpu.get_clock('sm').get_min_max_clock_of_pstate_mhz(`0`); gpu.get_clock('sm').get_offsets(`0`);
gpu.get_fan(`0 | 99`); gpu.get_nvlink(`0 | 99`); gpu.get_nvlink_count(); list(gpu.get_nvlinks());
[each.index for each in gpu.get_topology_nearest_gpus(`'system'`)];
list(gpu.get_field_values(`[1] | [(1, 0)] | [system.typing.FieldId.DEV_ECC_CURRENT] | [(1, 0, 0)]`));
gpu.get_field_values([1])[`0`]; gpu.get_field_values([1, 2]).get_all_values(); gpu.get_field_values([1]).validate();
gpu.temperature.get_sensor(); gpu.temperature.get_threshold(`'shutdown'`); list(gpu.temperature.get_thermal_settings(`'all'`));
gpu.inforom.get_version(`'oem'`); gpu.mig.device_count; gpu.mig.get_device_by_index(`0`).index;
gpu.pci_info.rx_throughput; list(gpu.dynamic_pstates_info)"""
_FIELDS = """index uuid uuid_without_prefix pci_bus_id numa_node_id arch name brand serial module_id minor_number
is_c2c_enabled is_persistence_mode_enabled cuda_compute_capability addressing_mode mig is_auto_boosted_clocks_enabled
current_clock_event_reasons supported_clock_event_reasons cooler attributes is_display_connected is_display_active num_fans
inforom bar1_memory_info memory_info pci_info performance_state supported_pstates
compute_running_processes repair_status temperature utilization"""

_SETTERS = """
gpu.set_cpu_affinity(), gpu.clear_cpu_affinity()
gpu.clear_field_values(`[1]`)
put(gpu, 'is_persistence_mode_enabled', `True`)
put(gpu.get_fan(0), 'speed', `50`), gpu.get_fan(0).set_default_speed()
gpu.register_events(`'pstate' | ['pstate', 'clock'] | [] | ['x'] | system.typing.EventType.CLOCK`).wait(`=1 | -1 | 'x'`)
gpu and nvml.device_get_gsp_firmware_version(nvml.device_get_handle_by_index_v2(0))
gpu and type(attempt(lambda: nvml.device_get_accounting_stats_v2(nvml.device_get_handle_by_index_v2(0), pid=1))) is TypeError
system.register_events(`'bind' | ['bind', 'unbind']`).wait(1)
"""


def probes(ask):
    getters = [each.strip() for each in _GETTERS.split(";")]
    for getter in [*getters, *(f"gpu.{name}" for name in _FIELDS.split())]:
        yield from listed(getter, STAND_IN)
        yield next(listed(f"kinds({getter})"))
    yield from listed(_SETTERS, STAND_IN)
