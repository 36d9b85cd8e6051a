"""Arrays for tests of launches."""

import numpy as np

from cuda.core import LegacyPinnedMemoryResource


def pinned(values, dtype="f4"):
    """A NumPy array that the device can reach."""
    source = np.array(values, dtype)
    memory = np.from_dlpack(LegacyPinnedMemoryResource().allocate(source.nbytes))
    array = memory.view(source.dtype).reshape(source.shape)
    array[...] = source
    return array


def read_only(array):
    array.flags.writeable = False
    return array


class Interface:
    """A device array that is nothing but its CUDA array interface."""

    def __init__(self, stream=None, *, address=4096, readonly=False, **fields):
        self.__cuda_array_interface__ = {
            "version": 3,
            "data": (address, readonly),
            "typestr": "<f4",
            "shape": (2, 3),
            "stream": stream and int(stream.handle),
            **fields,
        }
