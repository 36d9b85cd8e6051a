"""A device's place on the PCI bus, and the state of its link."""

from cuda.bindings import nvml
from cuda.core._pickles import ProcessBound

_TRANSMITTED, _RECEIVED = 0, 1


class PciInfo(ProcessBound):
    """A device's PCI address and identity, read once, and its link, read at each use."""

    def __init__(self, device: int) -> None:
        self._device = device
        self._address = nvml.device_get_pci_info_v3(device)

    @property
    def domain(self) -> int:
        """The domain."""
        return self._address.domain

    @property
    def bus(self) -> int:
        """The bus."""
        return self._address.bus

    @property
    def device(self) -> int:
        """The device's number on its bus."""
        return self._address.device_

    @property
    def bus_id(self) -> str:
        """The whole address, as domain:bus:device.function."""
        return self._address.bus_id

    @property
    def vendor_id(self) -> int:
        """The maker's id."""
        return self._address.pci_device_id & 0xFFFF

    @property
    def device_id(self) -> int:
        """The product's id."""
        return self._address.pci_device_id >> 16

    @property
    def subsystem_id(self) -> int:
        """The board's id and, in the low 16 bits, its maker's."""
        return self._address.pci_sub_system_id

    @property
    def base_class(self) -> int:
        """The PCI class."""
        return nvml.device_get_pci_info_ext(self._device).base_class

    @property
    def sub_class(self) -> int:
        """The PCI subclass."""
        return nvml.device_get_pci_info_ext(self._device).sub_class

    @property
    def link_generation(self) -> int:
        """The newest PCIe generation that the GPU and the machine both have."""
        return nvml.device_get_max_pcie_link_generation(self._device)

    @property
    def max_link_generation(self) -> int:
        """The newest PCIe generation that the GPU has."""
        return nvml.device_get_gpu_max_pcie_link_generation(self._device)

    @property
    def current_link_generation(self) -> int:
        """The PCIe generation in use."""
        return nvml.device_get_curr_pcie_link_generation(self._device)

    @property
    def max_link_width(self) -> int:
        """The most lanes that can be used."""
        return nvml.device_get_max_pcie_link_width(self._device)

    @property
    def current_link_width(self) -> int:
        """The lanes in use."""
        return nvml.device_get_curr_pcie_link_width(self._device)

    @property
    def rx_throughput(self) -> int:
        """Kilobytes per second to the GPU."""
        return nvml.device_get_pcie_throughput(self._device, _RECEIVED)

    @property
    def tx_throughput(self) -> int:
        """Kilobytes per second from the GPU."""
        return nvml.device_get_pcie_throughput(self._device, _TRANSMITTED)

    @property
    def replay_counter(self) -> int:
        """How many packets had to be sent again."""
        return nvml.device_get_pcie_replay_counter(self._device)
