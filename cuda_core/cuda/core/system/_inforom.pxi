# The InfoROM, the board's small persistent memory.

cdef object INFOROM_OBJECTS = Codes(InforomObject)


cdef class InforomInfo(OfGpu):
    """A device's InfoROM."""

    def get_version(self, inforom):
        """Return the version of one part."""
        cdef cynvml.nvmlInforomObject_t part = code_of(INFOROM_OBJECTS, inforom)
        cdef char[TEXT_BYTES] text
        with nogil:
            status = cynvml.nvmlDeviceGetInforomVersion(self.gpu, part, text, TEXT_BYTES)
        check(status, "nvmlDeviceGetInforomVersion")
        return decoded(text)

    def validate(self):
        """Raise CorruptedInforomError if the checksums are wrong."""
        nvml.device_validate_inforom(self._handle)

    @property
    def image_version(self):
        """The version of the whole image."""
        return read_text(cynvml.nvmlDeviceGetInforomImageVersion, self.gpu, "nvmlDeviceGetInforomImageVersion")

    @property
    def configuration_checksum(self):
        """A checksum that is equal for boards configured alike."""
        return nvml.device_get_inforom_configuration_checksum(self._handle)

    @property
    def bbx_flush_time(self):
        """When the black box was last written, and how many microseconds that took."""
        return nvml.device_get_last_bbx_flush_time(self._handle)

    @property
    def board_part_number(self):
        """The board's part number."""
        return read_text(cynvml.nvmlDeviceGetBoardPartNumber, self.gpu, "nvmlDeviceGetBoardPartNumber")
