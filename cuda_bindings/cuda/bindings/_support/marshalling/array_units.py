"""What the extent of a copy counts when a CUDA array takes part."""

from cuda.bindings import runtime

_BLOCK_SIDE = 4


def unit_of_array(array: int) -> tuple[int, int]:
    """The bytes of an element and 1; or, if the format is compressed, those of a block and its side."""
    status, channels, _, _ = runtime.cudaArrayGetInfo(array)
    if status:  # The copy will fail too, and say why.
        return 1, 1
    _, is_compressed, number = channels.f.name.partition("BlockCompressed")
    if is_compressed:
        return (8 if number[0] in "14" else 16), _BLOCK_SIDE
    return max((channels.x + channels.y + channels.z + channels.w) // 8, 1), 1
