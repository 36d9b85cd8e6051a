"""The InfoROM, the board's small persistent memory."""

from cuda.bindings import nvml
from cuda.core._pickles import ProcessBound
from cuda.core.system._nvml import Codes
from cuda.core.system.typing import InforomObject

_OBJECTS = Codes(InforomObject)


class InforomInfo(ProcessBound):
    """A device's InfoROM."""

    def __init__(self, device: int) -> None:
        self._device = device

    def get_version(self, inforom: InforomObject | str) -> str:
        """Return the version of one part."""
        return nvml.device_get_inforom_version(self._device, _OBJECTS.number(inforom))

    def validate(self) -> None:
        """Raise CorruptedInforomError if the checksums are wrong."""
        nvml.device_validate_inforom(self._device)

    @property
    def image_version(self) -> str:
        """The version of the whole image."""
        return nvml.device_get_inforom_image_version(self._device)

    @property
    def configuration_checksum(self) -> int:
        """A checksum that is equal for boards configured alike."""
        return nvml.device_get_inforom_configuration_checksum(self._device)

    @property
    def bbx_flush_time(self) -> tuple[int, int]:
        """When the black box was last written, and how many microseconds that took."""
        return nvml.device_get_last_bbx_flush_time(self._device)

    @property
    def board_part_number(self) -> str:
        """The board's part number."""
        return nvml.device_get_board_part_number(self._device)
