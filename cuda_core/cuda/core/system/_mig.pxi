# Multi-Instance GPU: one GPU divided into several devices.


cdef class MigInfo(OfGpu):
    """How a device is divided, or what it is a part of."""

    cdef object device_class

    @property
    def is_mig_device(self):
        """Whether the device is a part of a GPU."""
        return bool(nvml.device_is_mig_device_handle(self._handle))

    @property
    def mode(self):
        """Whether MIG is on. Setting it needs root, and may stay pending until a reset.

        Any other reason why the new mode is not in force raises, such as InUseError.
        """
        return bool(nvml.device_get_mig_mode(self._handle)[0])

    @mode.setter
    def mode(self, mode):
        activation = nvml.device_set_mig_mode(self._handle, int(as_flag(mode, "mode")))
        if activation != nvml.Return.ERROR_RESET_REQUIRED:
            nvml.check_status(activation)

    @property
    def pending_mode(self):
        """What `mode` will be after the next reset."""
        return bool(nvml.device_get_mig_mode(self._handle)[1])

    @property
    def device_count(self):
        """How many MIG devices there can be."""
        return read_number(cynvml.nvmlDeviceGetMaxMigDeviceCount, self.gpu, "nvmlDeviceGetMaxMigDeviceCount")

    @property
    def parent(self):
        """The GPU that this MIG device is a part of."""
        return self.device_class._from_handle(nvml.device_get_device_handle_from_mig_device_handle(self._handle))

    def get_device_by_index(self, index):
        """Return the MIG device in a slot. An empty slot raises NotFoundError."""
        return self.device_class._from_handle(nvml.device_get_mig_device_handle_by_index(self._handle, index))

    def get_all_devices(self):
        """Return the MIG devices that exist."""
        for index in range(self.device_count):
            try:
                device = self.get_device_by_index(index)
            except nvml.NotFoundError:
                continue
            yield device
