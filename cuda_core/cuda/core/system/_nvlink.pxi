# NVLink connections.

# By NVML's code for each version; 0 stands for none.
cdef dict NVLINK_VERSIONS = {1: (1, 0), 2: (2, 0), 3: (2, 2), 4: (3, 0), 5: (3, 1), 6: (4, 0), 7: (5, 0), 8: (6, 0)}


@cython.internal
cdef class DeprecatedMaxLinks:
    """The most links that a GPU can have. Deprecated: use `Device.get_nvlink_count`."""

    def __get__(self, instance, owner):
        warnings.warn("max_links is deprecated: use Device.get_nvlink_count()", DeprecationWarning)
        return 18


cdef class NvlinkInfo(OfGpu):
    """One NVLink of a device. It comes from `Device.get_nvlink`."""

    cdef unsigned int link

    max_links = DeprecatedMaxLinks()

    @property
    def version(self):
        """The version of NVLink, such as (4, 0)."""
        code = read_number_of(cynvml.nvmlDeviceGetNvLinkVersion, self.gpu, self.link, "nvmlDeviceGetNvLinkVersion")
        if code not in NVLINK_VERSIONS:
            raise RuntimeError(f"Link {self.link} reports the unknown NVLink version code {code}")
        return NVLINK_VERSIONS[code]

    @property
    def state(self):
        """Whether the link is active."""
        return bool(nvml.device_get_nvlink_state(self._handle, self.link))


cdef NvlinkInfo nvlink_of(Gpu gpu, unsigned int link):
    cdef NvlinkInfo made = NvlinkInfo.__new__(NvlinkInfo)
    made.gpu, made.link = gpu, link
    return made
