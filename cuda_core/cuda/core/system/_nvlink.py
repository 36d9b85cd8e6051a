"""NVLink connections."""

import warnings

from cuda.bindings import nvml
from cuda.core._pickles import ProcessBound

# By NVML's code for each version; 0 stands for none.
_VERSIONS = {1: (1, 0), 2: (2, 0), 3: (2, 2), 4: (3, 0), 5: (3, 1), 6: (4, 0), 7: (5, 0), 8: (6, 0)}
_MAX_LINKS = 18


class _DeprecatedMaxLinks:
    """The most links that a GPU can have. Deprecated: use `Device.get_nvlink_count`."""

    def __get__(self, instance: object, owner: type | None = None) -> int:
        message = "max_links is deprecated: use Device.get_nvlink_count()"
        warnings.warn(message, DeprecationWarning, stacklevel=2)
        return _MAX_LINKS


class NvlinkInfo(ProcessBound):
    """One NVLink of a device. It comes from `Device.get_nvlink`."""

    max_links = _DeprecatedMaxLinks()

    def __init__(self, device: int, link: int) -> None:
        self._device = device
        self._link = link

    @property
    def version(self) -> tuple[int, int]:
        """The version of NVLink, such as (4, 0)."""
        code = int(nvml.device_get_nvlink_version(self._device, self._link))
        if code not in _VERSIONS:
            raise RuntimeError(f"Link {self._link} reports the unknown NVLink version code {code}")
        return _VERSIONS[code]

    @property
    def state(self) -> bool:
        """Whether the link is active."""
        return bool(nvml.device_get_nvlink_state(self._device, self._link))
