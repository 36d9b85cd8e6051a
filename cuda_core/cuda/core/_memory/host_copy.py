"""A copy between two host buffers that `host_launch` can run without the GIL."""

from __future__ import annotations

import ctypes
import struct

from cuda.core._base.arguments import as_index
from cuda.core._devices.host_launch import COPY_FUNCTION, address_of
from cuda.core._devices.ordering import Work
from cuda.core._memory.buffer import Buffer

HOST_COPY_FN = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(COPY_FUNCTION)


class _CopyArguments(bytes):
    """Keeps the two sides alive for as long as `host_launch` keeps this."""

    owners: tuple[object, object]
    sides: tuple[object, object]

    def _used_by(self, work: Work, writes: bool) -> None:
        for side, is_target in zip(self.sides, (True, False), strict=True):
            if isinstance(side, Buffer):
                work.use(side, is_target)


def _locate(side: object, name: str, nbytes: int) -> tuple[int, object]:
    """The address of one side of the copy, and what keeps it valid."""
    if isinstance(side, bool):
        raise TypeError(f"{name} is the bool {side}, where an address is needed")
    if hasattr(side, "__index__") and not hasattr(side, "__len__"):  # as NumPy's integers
        side = as_index(side, name)
        if not 0 <= side < 1 << 64:
            raise OverflowError(f"{name} is not an address: {side}")
        return side, None
    owner: object
    if isinstance(side, Buffer):
        if side.is_closed:
            raise ValueError(f"{name} has been closed")
        if not side.is_host_accessible:
            raise ValueError(f"{name} is not accessible from the host")
        owner = hold = side._hold()
        address, size = hold.handle, hold.size
    else:
        try:
            owner = view = memoryview(side)  # type: ignore[arg-type]
        except TypeError:
            raise TypeError(
                f"pass an address, a Buffer or bytes-like memory as {name}, not {type(side).__name__}"
            ) from None
        if not view.contiguous:
            raise BufferError(f"{name} is not contiguous")
        if name == "dst" and view.readonly:
            raise BufferError("dst is not writable")
        address, size = address_of(view), view.nbytes
    if nbytes > size:
        raise ValueError(f"nbytes ({nbytes}) exceeds the size of {name} ({size})")
    return address, owner


def pack_host_copy_args(dst: object, src: object, nbytes: int) -> bytes:
    """Return the `user_data` with which HOST_COPY_FN copies `nbytes` from `src` to `dst`.

    Each side is an address, a host-accessible Buffer or a contiguous bytes-like object.
    """
    nbytes = as_index(nbytes, "nbytes")
    if not 0 <= nbytes < 1 << 64:
        raise OverflowError(f"nbytes is not a size: {nbytes}")
    target, target_owner = _locate(dst, "dst", nbytes)
    source, source_owner = _locate(src, "src", nbytes)
    if nbytes and not (target and source):
        raise ValueError("nothing can be copied to or from a null address")
    if abs(target - source) < nbytes:
        raise ValueError("dst overlaps src: copy through a third buffer")
    arguments = _CopyArguments(struct.pack("PPN", target, source, nbytes))
    arguments.owners, arguments.sides = (target_owner, source_owner), (dst, src)
    return arguments
