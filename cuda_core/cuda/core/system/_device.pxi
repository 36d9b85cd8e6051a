"""Device: one GPU as NVML sees it."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NoReturn, Self

from cuda.bindings import nvml
from cuda.core._base import platform
from cuda.core._base.flags import as_flag
from cuda.core._compiler.text import c_string, decode
from cuda.core.system import _clocks, _cooling, _events, _fields, _records
from cuda.core.system._driver import get_num_devices
from cuda.core.system._inforom import InforomInfo
from cuda.core.system._mig import MigInfo
from cuda.core.system._nvlink import NvlinkInfo
from cuda.core.system._nvml import Codes, checked_index, function_from, set_bits, start
from cuda.core.system._pci import PciInfo
from cuda.core.system.typing import (
    AddressingMode,
    AffinityScope,
    ClocksEventReasons,
    ClockType,
    DeviceArch,
    EventType,
    FieldId,
    GpuP2PCapsIndex,
    GpuP2PStatus,
    GpuTopologyLevel,
)

if TYPE_CHECKING:
    import cuda.core

_ADDRESSING_MODES = Codes(AddressingMode, [1, 2])
_SCOPES = Codes(AffinityScope)
_LEVELS = Codes(GpuTopologyLevel, range(0, 60, 10))
_P2P_CAPABILITIES = Codes(GpuP2PCapsIndex, [0, 1, 2, 3, 4, 4, 5])
_P2P_STATUSES = Codes(GpuP2PStatus)
_BRANDS = (
    *("Unknown", "Quadro", "Tesla", "NVS", "GRID", "GeForce", "Titan", "NVIDIA vApps"),
    *("NVIDIA VPC", "NVIDIA VCS", "NVIDIA VWS", "NVIDIA vGaming", "Quadro RTX", "NVIDIA RTX"),
    *("NVIDIA", "GeForce RTX", "Titan RTX", "NVIDIA DLA", "NVIDIA vGameDev"),
)


def _mask_words() -> int:
    """Enough words for a bit per processor, and so for a bit per NUMA node."""
    return -(-platform.processor_count() // (8 * platform.LONG_BYTES))


class Device:
    """A GPU, chosen by exactly one of its NVML index, its UUID and its PCI address.

    What the hardware cannot report raises NotSupportedError.
    """

    __slots__ = ("__weakref__", "_handle")

    def __init__(
        self,
        *,
        index: int | None = None,
        uuid: bytes | str | None = None,
        pci_bus_id: bytes | str | None = None,
    ) -> None:
        if sum(choice is not None for choice in (index, uuid, pci_bus_id)) != 1:
            raise ValueError("Give exactly one of index, uuid and pci_bus_id")
        start()
        if index is not None:
            self._handle = nvml.device_get_handle_by_index_v2(index)
        elif uuid is not None:
            self._handle = _handle_by_uuid(decode(c_string(uuid, "uuid")))
        else:
            address = decode(c_string(pci_bus_id, "pci_bus_id"))
            self._handle = nvml.device_get_handle_by_pci_bus_id_v2(address)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a system.Device belongs to one process: pickle its uuid instead")

    @classmethod
    def _from_handle(cls, handle: int) -> Self:
        self = cls.__new__(cls)
        self._handle = int(handle)
        return self

    @classmethod
    def get_device_count(cls) -> int:
        """Return the number of GPUs."""
        return get_num_devices()

    @classmethod
    def get_all_devices(cls) -> Iterator[Self]:
        """Return every GPU."""
        return (cls(index=index) for index in range(get_num_devices()))

    @classmethod
    def get_all_devices_with_cpu_affinity(cls, cpu_index: int) -> Iterator[Self]:
        """Return the GPUs that are near a processor."""
        start()
        return map(cls._from_handle, nvml.system_get_topology_gpu_set(cpu_index))

    def to_cuda_device(self) -> "cuda.core.Device":
        """Return the same GPU as a `cuda.core.Device`."""
        from cuda.core._devices.device import Device as CudaDevice

        uuid = self.uuid_without_prefix
        for device in CudaDevice.get_all_devices():
            if device.uuid == uuid:
                return device
        raise RuntimeError(f"CUDA cannot see {self.uuid}: check CUDA_VISIBLE_DEVICES")

    @property
    def index(self) -> int:
        """NVML's number for the GPU, which need not be CUDA's."""
        return nvml.device_get_index(self._handle)

    @property
    def uuid(self) -> str:
        """The UUID, after "GPU-" or "MIG-"."""
        return nvml.device_get_uuid(self._handle)

    @property
    def uuid_without_prefix(self) -> str:
        """The UUID as `cuda.core.Device.uuid` gives it."""
        return self.uuid.removeprefix("GPU-").removeprefix("MIG-")

    @property
    def name(self) -> str:
        """The product's name."""
        return nvml.device_get_name(self._handle)

    @property
    def brand(self) -> str:
        """The product line."""
        code = nvml.device_get_brand(self._handle)
        return _BRANDS[code if code < len(_BRANDS) else 0]

    @property
    def arch(self) -> DeviceArch:
        """The generation."""
        try:
            return DeviceArch(nvml.device_get_architecture(self._handle))
        except ValueError:
            return DeviceArch.UNKNOWN

    @property
    def cuda_compute_capability(self) -> tuple[int, int]:
        """The compute capability, such as (9, 0)."""
        return nvml.device_get_cuda_compute_capability(self._handle)

    @property
    def serial(self) -> str:
        """The serial number on the board."""
        return nvml.device_get_serial(self._handle)

    @property
    def module_id(self) -> int:
        """The GPU's position on a board that has several."""
        return nvml.device_get_module_id(self._handle)

    @property
    def minor_number(self) -> int:
        """The N of /dev/nvidiaN."""
        return nvml.device_get_minor_number(self._handle)

    @property
    def pci_bus_id(self) -> str:
        """The PCI address."""
        return self.pci_info.bus_id

    @property
    def pci_info(self) -> PciInfo:
        """The PCI identity and link."""
        return PciInfo(self._handle)

    @property
    def inforom(self) -> InforomInfo:
        """The InfoROM."""
        return InforomInfo(self._handle)

    @property
    def mig(self) -> MigInfo:
        """The division into MIG devices."""
        return MigInfo(self)

    @property
    def attributes(self) -> _records.DeviceAttributes:
        """A MIG device's share of its GPU."""
        return _records.DeviceAttributes._copy_of(nvml.device_get_attributes_v2(self._handle))

    @property
    def addressing_mode(self) -> AddressingMode | None:
        """How the GPU reaches ordinary host memory; None if it cannot."""
        mode = function_from("13.0", "device_get_addressing_mode")(self._handle)
        return _ADDRESSING_MODES.get(mode.value)

    @property
    def is_c2c_enabled(self) -> bool:
        """Whether the chip-to-chip link with the processor is on."""
        return bool(nvml.device_get_c2c_mode_info_v(self._handle).is_c2c_enabled)

    @property
    def is_display_connected(self) -> bool:
        """Whether a display is plugged in."""
        return bool(nvml.device_get_display_mode(self._handle))

    @property
    def is_display_active(self) -> bool:
        """Whether memory is set aside for a display."""
        return bool(nvml.device_get_display_active(self._handle))

    @property
    def is_persistence_mode_enabled(self) -> bool:
        """Whether the driver stays loaded with no client. Setting it needs root."""
        return bool(nvml.device_get_persistence_mode(self._handle))

    @is_persistence_mode_enabled.setter
    def is_persistence_mode_enabled(self, enabled: bool) -> None:
        nvml.device_set_persistence_mode(
            self._handle, int(as_flag(enabled, "is_persistence_mode_enabled"))
        )

    @property
    def memory_info(self) -> _records.MemoryInfo:
        """The use of device memory."""
        return _records.MemoryInfo._copy_of(nvml.device_get_memory_info_v2(self._handle))

    @property
    def bar1_memory_info(self) -> _records.BAR1MemoryInfo:
        """The use of the BAR1 window."""
        found = nvml.device_get_bar1_memory_info(self._handle)
        return _records.BAR1MemoryInfo(found.bar1_free, found.bar1_total, found.bar1_used)

    @property
    def utilization(self) -> _records.Utilization:
        """How busy the GPU is."""
        return _records.Utilization._copy_of(nvml.device_get_utilization_rates(self._handle))

    @property
    def compute_running_processes(self) -> list[_records.ProcessInfo]:
        """The processes that have a CUDA context here."""
        found = nvml.device_get_compute_running_processes_v3(self._handle)
        return [_records.ProcessInfo._copy_of(found[index]) for index in range(len(found))]

    @property
    def repair_status(self) -> _records.RepairStatus:
        """The repairs that wait for a reset."""
        found = function_from("13.0", "device_get_repair_status")(self._handle)
        return _records.RepairStatus(
            bool(found.b_channel_repair_pending), bool(found.b_tpc_repair_pending)
        )

    def get_clock(self, clock_type: ClockType | str) -> _clocks.ClockInfo:
        """Return one of the clocks."""
        return _clocks.ClockInfo(self._handle, clock_type)

    @property
    def is_auto_boosted_clocks_enabled(self) -> tuple[bool, bool]:
        """Whether the clocks boost by themselves: now, and by default."""
        now, by_default = nvml.device_get_auto_boosted_clocks_enabled(self._handle)
        return bool(now), bool(by_default)

    @property
    def current_clock_event_reasons(self) -> list[ClocksEventReasons]:
        """What holds the clocks down now."""
        return _clocks.EVENT_REASONS.members_in(
            nvml.device_get_current_clocks_event_reasons(self._handle)
        )

    @property
    def supported_clock_event_reasons(self) -> list[ClocksEventReasons]:
        """The reasons that this GPU can report."""
        return _clocks.EVENT_REASONS.members_in(
            nvml.device_get_supported_clocks_event_reasons(self._handle)
        )

    @property
    def performance_state(self) -> int | None:
        """From 0, the fastest, to 15; None if it is not known."""
        state = int(nvml.device_get_performance_state(self._handle))
        return state if state < _clocks.PSTATE_COUNT else None

    @property
    def supported_pstates(self) -> list[int]:
        """The performance states that this GPU has."""
        states = nvml.device_get_supported_performance_states(self._handle)
        return [int(state) for state in states if state < _clocks.PSTATE_COUNT]

    @property
    def dynamic_pstates_info(self) -> tuple[_clocks.GpuDynamicPstatesUtilization, ...]:
        """The load of each domain that drives the performance state."""
        return _clocks.dynamic_pstates(self._handle)

    @property
    def temperature(self) -> _cooling.Temperature:
        """The temperatures."""
        return _cooling.Temperature(self._handle)

    @property
    def cooler(self) -> _cooling.CoolerInfo:
        """The cooler."""
        return _cooling.cooler(self._handle)

    @property
    def num_fans(self) -> int:
        """The number of fans."""
        return nvml.device_get_num_fans(self._handle)

    @property
    def numa_node_id(self) -> int:
        """The NUMA node of the GPU's own memory, on machines where that is a node."""
        return nvml.device_get_numa_node_id(self._handle)

    def get_fan(self, fan: int = 0) -> _cooling.FanInfo:
        """Return one of the fans."""
        return _cooling.FanInfo(self._handle, fan)

    def get_memory_affinity(self, scope: AffinityScope | str = AffinityScope.NODE) -> list[int]:
        """Return the NUMA nodes that are near the GPU."""
        code = _SCOPES.number(scope)
        return set_bits(nvml.device_get_memory_affinity(self._handle, _mask_words(), code))

    def get_cpu_affinity(self, scope: AffinityScope | str = AffinityScope.NODE) -> list[int]:
        """Return the processors that are near the GPU."""
        code = _SCOPES.number(scope)
        words = nvml.device_get_cpu_affinity_within_scope(self._handle, _mask_words(), code)
        return set_bits(words)

    def set_cpu_affinity(self) -> None:
        """Keep the calling thread on the processors that are near the GPU."""
        nvml.device_set_cpu_affinity(self._handle)

    def clear_cpu_affinity(self) -> None:
        """Let the calling thread run on any processor."""
        nvml.device_clear_cpu_affinity(self._handle)

    def get_topology_nearest_gpus(self, level: GpuTopologyLevel | str) -> Iterator[Self]:
        """Return the GPUs that are joined to this one at `level`."""
        handles = nvml.device_get_topology_nearest_gpus(self._handle, _LEVELS.number(level))
        return map(self._from_handle, handles)

    def get_nvlink_count(self) -> int:
        """Return the number of NVLinks."""
        return int(self.get_field_values([FieldId.DEV_NVLINK_LINK_COUNT])[0].value)

    def get_nvlink(self, link: int) -> NvlinkInfo:
        """Return one of the NVLinks."""
        return NvlinkInfo(self._handle, checked_index("Link index", link, self.get_nvlink_count()))

    def get_nvlinks(self) -> Iterator[NvlinkInfo]:
        """Return every NVLink."""
        return (NvlinkInfo(self._handle, link) for link in range(self.get_nvlink_count()))

    def get_field_values(self, field_ids: _fields.FieldIds) -> _fields.FieldValues:
        """Read several fields at once. Each is a `FieldId`, or a pair of one and a scope."""
        return _fields.read(self._handle, field_ids)

    def clear_field_values(self, field_ids: _fields.FieldIds) -> None:
        """Set counters back to zero."""
        _fields.clear(self._handle, field_ids)

    def get_supported_event_types(self) -> list[EventType]:
        """Return the kinds of event that `register_events` takes."""
        return _events.TYPES.members_in(nvml.device_get_supported_event_types(self._handle))

    def register_events(
        self, events: EventType | str | Iterable[EventType | str]
    ) -> _events.DeviceEvents:
        """Start recording events of these kinds, until the result is dropped."""
        return _events.DeviceEvents(self, events)

    def __eq__(self, other: object) -> bool:
        return self._handle == other._handle if isinstance(other, Device) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._handle)

    def __repr__(self) -> str:
        try:
            return f"<system.Device {self.name} {self.uuid}>"
        except nvml.NvmlError:
            return f"<system.Device handle={self._handle:#x}>"


def _handle_by_uuid(uuid: str) -> int:
    """CUDA gives UUIDs without the prefix that tells NVML a GPU from a MIG device."""
    if uuid.startswith(("GPU-", "MIG-")):
        return nvml.device_get_handle_by_uuid(uuid)
    try:
        return nvml.device_get_handle_by_uuid(f"GPU-{uuid}")
    except nvml.NotFoundError:
        return nvml.device_get_handle_by_uuid(f"MIG-{uuid}")


def _handles(*devices: Device) -> list[int]:
    for device in devices:
        if not isinstance(device, Device):
            raise TypeError(
                f"Expected a system.Device, not {device!r}. "
                "A cuda.core.Device gives one from to_system_device()."
            )
    return [device._handle for device in devices]


def get_topology_common_ancestor(device1: Device, device2: Device) -> GpuTopologyLevel:
    """Return the nearest thing that joins two GPUs."""
    return _LEVELS.member(nvml.device_get_topology_common_ancestor(*_handles(device1, device2)))


def get_p2p_status(device1: Device, device2: Device, index: GpuP2PCapsIndex | str) -> GpuP2PStatus:
    """Return whether two GPUs can reach each other in the way that `index` names."""
    first, second = _handles(device1, device2)
    status = nvml.device_get_p2p_status(first, second, _P2P_CAPABILITIES.number(index))
    return _P2P_STATUSES.get(status) or GpuP2PStatus.UNKNOWN
