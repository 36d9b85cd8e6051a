# Device: one GPU as NVML sees it.

cdef object ADDRESSING_MODES = Codes(AddressingMode, [1, 2])
cdef object SCOPES = Codes(AffinityScope)
cdef object LEVELS = Codes(GpuTopologyLevel, range(0, 60, 10))
cdef object P2P_CAPABILITIES = Codes(GpuP2PCapsIndex, [0, 1, 2, 3, 4, 4, 5])
cdef object P2P_STATUSES = Codes(GpuP2PStatus)
cdef object NOT_AVAILABLE = 0xFFFFFFFFFFFFFFFF
cdef object BRANDS = (
    "Unknown", "Quadro", "Tesla", "NVS", "GRID", "GeForce", "Titan", "NVIDIA vApps",
    "NVIDIA VPC", "NVIDIA VCS", "NVIDIA VWS", "NVIDIA vGaming", "Quadro RTX", "NVIDIA RTX",
    "NVIDIA", "GeForce RTX", "Titan RTX", "NVIDIA DLA", "NVIDIA vGameDev",
)


cdef inline object mask_words():
    """Enough words for a bit per processor, and so for a bit per NUMA node."""
    return -(-platform.processor_count() // (8 * platform.LONG_BYTES))


cdef list set_bits(words):
    """The positions of the set bits in an array of `unsigned long`."""
    cdef unsigned long long word
    cdef int index, at, bits = 8 * platform.LONG_BYTES
    return [bits * index + at for index, word in enumerate(words) for at in range(bits) if word >> at & 1]


cdef class Device(OfGpu):
    """Device(*, index=None, uuid=None, pci_bus_id=None)\n--\n
    A GPU, chosen by exactly one of its NVML index, its UUID and its PCI address.

    What the hardware cannot report raises NotSupportedError.
    """

    def __init__(self, *, index=None, uuid=None, pci_bus_id=None):
        if (index is not None) + (uuid is not None) + (pci_bus_id is not None) != 1:
            raise ValueError("Give exactly one of index, uuid and pci_bus_id")
        start()
        if index is not None:
            handle = nvml.device_get_handle_by_index_v2(index)
        elif uuid is not None:
            handle = handle_by_uuid(uuid if type(uuid) is str else decode(c_string(uuid, "uuid")))
        else:
            handle = nvml.device_get_handle_by_pci_bus_id_v2(decode(c_string(pci_bus_id, "pci_bus_id")))
        self.gpu = <Gpu><uintptr_t>handle

    def __reduce__(self):
        raise TypeError("a system.Device belongs to one process: pickle its uuid instead")

    @classmethod
    def _from_handle(cls, handle):
        return of_gpu(cls.__new__(cls), <Gpu><uintptr_t>handle)

    @classmethod
    def get_device_count(cls):
        """Return the number of GPUs."""
        return get_num_devices()

    @classmethod
    def get_all_devices(cls):
        """Return every GPU."""
        for index in range(get_num_devices()):
            yield cls(index=index)

    @classmethod
    def get_all_devices_with_cpu_affinity(cls, cpu_index):
        """Return the GPUs that are near a processor."""
        return devices_near_processor(cls, as_integer(cpu_index, "cpu_index", 0, 32))

    def to_cuda_device(self):
        """Return the same GPU as a `cuda.core.Device`."""
        from cuda.core._devices.device import Device as CudaDevice

        uuid = self.uuid_without_prefix
        for device in CudaDevice.get_all_devices():
            if device.uuid == uuid:
                return device
        raise RuntimeError(f"CUDA cannot see {self.uuid}: check CUDA_VISIBLE_DEVICES")

    @property
    def index(self):
        """NVML's number for the GPU, which need not be CUDA's."""
        return read_number(cynvml.nvmlDeviceGetIndex, self.gpu, "nvmlDeviceGetIndex")

    @property
    def uuid(self):
        """The UUID, after "GPU-" or "MIG-"."""
        return read_text(cynvml.nvmlDeviceGetUUID, self.gpu, "nvmlDeviceGetUUID")

    @property
    def uuid_without_prefix(self):
        """The UUID as `cuda.core.Device.uuid` gives it."""
        cdef str uuid = read_text(cynvml.nvmlDeviceGetUUID, self.gpu, "nvmlDeviceGetUUID")
        return uuid[4:] if uuid.startswith(("GPU-", "MIG-")) else uuid

    @property
    def name(self):
        """The product's name."""
        return read_text(cynvml.nvmlDeviceGetName, self.gpu, "nvmlDeviceGetName")

    @property
    def brand(self):
        """The product line."""
        code = nvml.device_get_brand(self._handle)
        return BRANDS[code if code < len(BRANDS) else 0]

    @property
    def arch(self):
        """The generation."""
        try:
            return DeviceArch(nvml.device_get_architecture(self._handle))
        except ValueError:
            return DeviceArch.UNKNOWN

    @property
    def cuda_compute_capability(self):
        """The compute capability, such as (9, 0)."""
        cdef int major = 0, minor = 0
        with nogil:
            status = cynvml.nvmlDeviceGetCudaComputeCapability(self.gpu, &major, &minor)
        check(status, "nvmlDeviceGetCudaComputeCapability")
        return major, minor

    @property
    def serial(self):
        """The serial number on the board."""
        return read_text(cynvml.nvmlDeviceGetSerial, self.gpu, "nvmlDeviceGetSerial")

    @property
    def module_id(self):
        """The GPU's position on a board that has several."""
        return read_number(cynvml.nvmlDeviceGetModuleId, self.gpu, "nvmlDeviceGetModuleId")

    @property
    def minor_number(self):
        """The N of /dev/nvidiaN."""
        return read_number(cynvml.nvmlDeviceGetMinorNumber, self.gpu, "nvmlDeviceGetMinorNumber")

    @property
    def pci_bus_id(self):
        """The PCI address."""
        return read_pci(self.checked()).bus_id_text

    @property
    def pci_info(self):
        """The PCI identity and link."""
        return read_pci(self.checked())

    @property
    def inforom(self):
        """The InfoROM."""
        return of_gpu(InforomInfo.__new__(InforomInfo), self.gpu)

    @property
    def mig(self):
        """The division into MIG devices."""
        cdef MigInfo mig = MigInfo.__new__(MigInfo)
        mig.gpu, mig.device_class = self.gpu, type(self)
        return mig

    @property
    def attributes(self):
        """A MIG device's share of its GPU."""
        found = nvml.device_get_attributes_v2(self._handle)
        cls = _records.DeviceAttributes
        return record(cls, {name: getattr(found, name) for name in cls.__match_args__})

    @property
    def addressing_mode(self):
        """How the GPU reaches ordinary host memory; None if it cannot."""
        mode = function_from("13.0", "device_get_addressing_mode")(self._handle)
        return member_or(ADDRESSING_MODES, mode.value, None)

    @property
    def is_c2c_enabled(self):
        """Whether the chip-to-chip link with the processor is on."""
        cdef cynvml.nvmlC2cModeInfo_v1_t found
        with nogil:
            status = cynvml.nvmlDeviceGetC2cModeInfoV(self.gpu, &found)
        check(status, "nvmlDeviceGetC2cModeInfoV")
        return found.isC2cEnabled != 0

    @property
    def is_display_connected(self):
        """Whether a display is plugged in."""
        return bool(nvml.device_get_display_mode(self._handle))

    @property
    def is_display_active(self):
        """Whether memory is set aside for a display."""
        return bool(nvml.device_get_display_active(self._handle))

    @property
    def is_persistence_mode_enabled(self):
        """Whether the driver stays loaded with no client. Setting it needs root."""
        return bool(nvml.device_get_persistence_mode(self._handle))

    @is_persistence_mode_enabled.setter
    def is_persistence_mode_enabled(self, enabled):
        nvml.device_set_persistence_mode(
            self._handle, int(as_flag(enabled, "is_persistence_mode_enabled"))
        )

    @property
    def memory_info(self):
        """The use of device memory."""
        cdef cynvml.nvmlMemory_v2_t found
        found.version = sizeof(found) | 2 << 24
        with nogil:
            status = cynvml.nvmlDeviceGetMemoryInfo_v2(self.gpu, &found)
        check(status, "nvmlDeviceGetMemoryInfo_v2")
        return record(
            _records.MemoryInfo,
            {"free": found.free, "total": found.total, "used": found.used, "reserved": found.reserved},
        )

    @property
    def bar1_memory_info(self):
        """The use of the BAR1 window."""
        cdef cynvml.nvmlBAR1Memory_t found
        with nogil:
            status = cynvml.nvmlDeviceGetBAR1MemoryInfo(self.gpu, &found)
        check(status, "nvmlDeviceGetBAR1MemoryInfo")
        return record(
            _records.BAR1MemoryInfo, {"free": found.bar1Free, "total": found.bar1Total, "used": found.bar1Used}
        )

    @property
    def utilization(self):
        """How busy the GPU is."""
        cdef cynvml.nvmlUtilization_t found
        with nogil:
            status = cynvml.nvmlDeviceGetUtilizationRates(self.gpu, &found)
        check(status, "nvmlDeviceGetUtilizationRates")
        return record(_records.Utilization, {"gpu": found.gpu, "memory": found.memory})

    @property
    def compute_running_processes(self):
        """The processes that have a CUDA context here."""
        found = nvml.device_get_compute_running_processes_v3(self._handle)
        return [process_in(found[index]) for index in range(len(found))]

    @property
    def repair_status(self):
        """The repairs that wait for a reset."""
        found = function_from("13.0", "device_get_repair_status")(self._handle)
        return _records.RepairStatus(
            bool(found.b_channel_repair_pending), bool(found.b_tpc_repair_pending)
        )

    def get_clock(self, clock_type):
        """Return one of the clocks."""
        cdef ClockInfo clock = ClockInfo.__new__(ClockInfo)
        clock.gpu, clock.kind = self.checked(), code_of(CLOCK_TYPES, clock_type)
        return clock

    @property
    def is_auto_boosted_clocks_enabled(self):
        """Whether the clocks boost by themselves: now, and by default."""
        now, by_default = nvml.device_get_auto_boosted_clocks_enabled(self._handle)
        return bool(now), bool(by_default)

    @property
    def current_clock_event_reasons(self):
        """What holds the clocks down now."""
        return members_in(EVENT_REASONS, read_mask(
            cynvml.nvmlDeviceGetCurrentClocksEventReasons, self.gpu, "nvmlDeviceGetCurrentClocksEventReasons"
        ))

    @property
    def supported_clock_event_reasons(self):
        """The reasons that this GPU can report."""
        return members_in(EVENT_REASONS, read_mask(
            cynvml.nvmlDeviceGetSupportedClocksEventReasons, self.gpu, "nvmlDeviceGetSupportedClocksEventReasons"
        ))

    @property
    def performance_state(self):
        """From 0, the fastest, to 15; None if it is not known."""
        state = int(nvml.device_get_performance_state(self._handle))
        return state if state < PSTATE_COUNT else None

    @property
    def supported_pstates(self):
        """The performance states that this GPU has."""
        states = nvml.device_get_supported_performance_states(self._handle)
        return [int(state) for state in states if state < PSTATE_COUNT]

    @property
    def dynamic_pstates_info(self):
        """The load of each domain that drives the performance state."""
        return dynamic_pstates(self.gpu)

    @property
    def temperature(self):
        """The temperatures."""
        return of_gpu(Temperature.__new__(Temperature), self.gpu)

    @property
    def cooler(self):
        """The cooler."""
        return read_cooler(self.gpu)

    @property
    def num_fans(self):
        """The number of fans."""
        return read_number(cynvml.nvmlDeviceGetNumFans, self.gpu, "nvmlDeviceGetNumFans")

    @property
    def numa_node_id(self):
        """The NUMA node of the GPU's own memory, on machines where that is a node."""
        return nvml.device_get_numa_node_id(self._handle)

    def get_fan(self, fan=0):
        """Return one of the fans."""
        cdef FanInfo made = FanInfo.__new__(FanInfo)
        made.gpu, made.fan = self.checked(), checked_index("Fan index", fan, self.num_fans)
        return made

    def get_memory_affinity(self, scope="node"):
        """Return the NUMA nodes that are near the GPU."""
        code = code_of(SCOPES, scope)
        return set_bits(nvml.device_get_memory_affinity(self._handle, mask_words(), code))

    def get_cpu_affinity(self, scope="node"):
        """Return the processors that are near the GPU."""
        code = code_of(SCOPES, scope)
        words = nvml.device_get_cpu_affinity_within_scope(self._handle, mask_words(), code)
        return set_bits(words)

    def set_cpu_affinity(self):
        """Keep the calling thread on the processors that are near the GPU."""
        nvml.device_set_cpu_affinity(self._handle)

    def clear_cpu_affinity(self):
        """Let the calling thread run on any processor."""
        nvml.device_clear_cpu_affinity(self._handle)

    def get_topology_nearest_gpus(self, level):
        """Return the GPUs that are joined to this one at `level`."""
        return devices_near_gpu(type(self), <uintptr_t>self.checked(), code_of(LEVELS, level))

    def get_nvlink_count(self):
        """Return the number of NVLinks."""
        return int(self.get_field_values([FieldId.DEV_NVLINK_LINK_COUNT])[0].value)

    def get_nvlink(self, link):
        """Return one of the NVLinks."""
        return nvlink_of(self.checked(), checked_index("Link index", link, self.get_nvlink_count()))

    def get_nvlinks(self):
        """Return every NVLink."""
        for link in range(self.get_nvlink_count()):
            yield nvlink_of(self.gpu, link)

    def get_field_values(self, field_ids):
        """Read several fields at once. Each is a `FieldId`, or a pair of one and a scope."""
        return read_fields(self.gpu, field_ids)

    def clear_field_values(self, field_ids):
        """Set counters back to zero."""
        clear_fields(self.gpu, field_ids)

    def get_supported_event_types(self):
        """Return the kinds of event that `register_events` takes."""
        return members_in(_events.TYPES, read_mask(
            cynvml.nvmlDeviceGetSupportedEventTypes, self.gpu, "nvmlDeviceGetSupportedEventTypes"
        ))

    def register_events(self, events):
        """Start recording events of these kinds, until the result is dropped."""
        return _events.DeviceEvents(self, events)

    def __eq__(self, other):
        return self.gpu == (<Device>other).gpu if isinstance(other, Device) else NotImplemented

    def __hash__(self):
        return hash(<uintptr_t>self.gpu)

    def __repr__(self):
        try:
            return f"<system.Device {self.name} {self.uuid}>"
        except nvml.NvmlError:
            return f"<system.Device handle={<uintptr_t>self.gpu:#x}>"


def devices_near_processor(cls, cpu_index):
    start()
    yield from map(cls._from_handle, nvml.system_get_topology_gpu_set(cpu_index))


def devices_near_gpu(cls, handle, level):
    yield from map(cls._from_handle, nvml.device_get_topology_nearest_gpus(handle, level))


cdef object process_in(found):
    memory = int(found.used_gpu_memory)
    return record(_records.ProcessInfo, {
        "pid": int(found.pid),
        "used_gpu_memory": None if memory == NOT_AVAILABLE else memory,
        "_gpu_instance_id": int(found.gpu_instance_id),
        "_compute_instance_id": int(found.compute_instance_id),
    })


cdef object handle_by_uuid(str uuid):
    """CUDA gives UUIDs without the prefix that tells NVML a GPU from a MIG device."""
    if uuid.startswith(("GPU-", "MIG-")):
        return nvml.device_get_handle_by_uuid(uuid)
    try:
        return nvml.device_get_handle_by_uuid(f"GPU-{uuid}")
    except nvml.NotFoundError:
        return nvml.device_get_handle_by_uuid(f"MIG-{uuid}")


cdef object handle_of(device):
    if not isinstance(device, Device):
        raise TypeError(
            f"Expected a system.Device, not {device!r}. A cuda.core.Device gives one from to_system_device()."
        )
    return <uintptr_t>(<Device>device).checked()


def get_topology_common_ancestor(device1, device2):
    """Return the nearest thing that joins two GPUs."""
    return LEVELS.member(nvml.device_get_topology_common_ancestor(handle_of(device1), handle_of(device2)))


def get_p2p_status(device1, device2, index):
    """Return whether two GPUs can reach each other in the way that `index` names."""
    first, second = handle_of(device1), handle_of(device2)
    status = nvml.device_get_p2p_status(first, second, code_of(P2P_CAPABILITIES, index))
    return member_or(P2P_STATUSES, status, None) or GpuP2PStatus.UNKNOWN
