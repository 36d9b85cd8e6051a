# A device's place on the PCI bus, and the state of its link.


cdef class PciInfo(OfGpu):
    """A device's PCI address and identity, read once, and its link, read at each use."""

    cdef cynvml.nvmlPciInfo_t address
    cdef str bus_id_text
    cdef tuple known_classes

    cdef tuple classes(self):
        """Not read with the address, since older drivers lack the function."""
        with cython.critical_section(self):
            classes = self.known_classes
        if classes is None:
            found = nvml.device_get_pci_info_ext(self._handle)
            classes = found.base_class, found.sub_class
            with cython.critical_section(self):
                self.known_classes = classes
        return classes

    cdef object throughput(self, cynvml.nvmlPcieUtilCounter_t direction):
        cdef unsigned int rate = 0
        with nogil:
            status = cynvml.nvmlDeviceGetPcieThroughput(self.gpu, direction, &rate)
        check(status, "nvmlDeviceGetPcieThroughput")
        return rate

    @property
    def domain(self):
        """The domain."""
        return self.address.domain

    @property
    def bus(self):
        """The bus."""
        return self.address.bus

    @property
    def device(self):
        """The device's number on its bus."""
        return self.address.device

    @property
    def bus_id(self):
        """The whole address, as domain:bus:device.function."""
        return self.bus_id_text

    @property
    def vendor_id(self):
        """The maker's id."""
        return self.address.pciDeviceId & 0xFFFF

    @property
    def device_id(self):
        """The product's id."""
        return self.address.pciDeviceId >> 16

    @property
    def subsystem_id(self):
        """The board's id and, in the low 16 bits, its maker's."""
        return self.address.pciSubSystemId

    @property
    def base_class(self):
        """The PCI class."""
        return self.classes()[0]

    @property
    def sub_class(self):
        """The PCI subclass."""
        return self.classes()[1]

    @property
    def link_generation(self):
        """The newest PCIe generation that the GPU and the machine both have."""
        return read_number(cynvml.nvmlDeviceGetMaxPcieLinkGeneration, self.gpu, "nvmlDeviceGetMaxPcieLinkGeneration")

    @property
    def max_link_generation(self):
        """The newest PCIe generation that the GPU has."""
        return read_number(
            cynvml.nvmlDeviceGetGpuMaxPcieLinkGeneration, self.gpu, "nvmlDeviceGetGpuMaxPcieLinkGeneration"
        )

    @property
    def current_link_generation(self):
        """The PCIe generation in use."""
        return read_number(cynvml.nvmlDeviceGetCurrPcieLinkGeneration, self.gpu, "nvmlDeviceGetCurrPcieLinkGeneration")

    @property
    def max_link_width(self):
        """The most lanes that can be used."""
        return read_number(cynvml.nvmlDeviceGetMaxPcieLinkWidth, self.gpu, "nvmlDeviceGetMaxPcieLinkWidth")

    @property
    def current_link_width(self):
        """The lanes in use."""
        return read_number(cynvml.nvmlDeviceGetCurrPcieLinkWidth, self.gpu, "nvmlDeviceGetCurrPcieLinkWidth")

    @property
    def rx_throughput(self):
        """Kilobytes per second to the GPU."""
        return self.throughput(cynvml.NVML_PCIE_UTIL_RX_BYTES)

    @property
    def tx_throughput(self):
        """Kilobytes per second from the GPU."""
        return self.throughput(cynvml.NVML_PCIE_UTIL_TX_BYTES)

    @property
    def replay_counter(self):
        """How many packets had to be sent again."""
        return read_number(cynvml.nvmlDeviceGetPcieReplayCounter, self.gpu, "nvmlDeviceGetPcieReplayCounter")


cdef PciInfo read_pci(Gpu gpu):
    cdef PciInfo pci = PciInfo.__new__(PciInfo)
    with nogil:
        status = cynvml.nvmlDeviceGetPciInfo_v3(gpu, &pci.address)
    check(status, "nvmlDeviceGetPciInfo_v3")
    pci.gpu, pci.bus_id_text = gpu, decoded(pci.address.busId)
    return pci
