"""What PyTorch and CuPy can tell about their streams. Neither is ever imported here."""

from __future__ import annotations

import sys
from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias

    # Names the streams on which a library now works: each one's handle and device.
    Peer: TypeAlias = Callable[[], list[tuple[int, int]]]

# PyTorch never destroys the streams of its own pool.
_permanent: dict[int, object] = {}


def torch_stream(device_id: int) -> Any:
    """PyTorch's current stream, or None if it has not started CUDA."""
    cuda: Any = sys.modules.get("torch.cuda")
    started = hasattr(cuda, "is_initialized") and cuda.is_initialized()
    return cuda.current_stream(device_id) if started else None


def cupy_stream(device_id: int) -> Any:
    """CuPy's current stream, or None if it has not been imported."""
    current = getattr(sys.modules.get("cupy.cuda"), "get_current_stream", None)
    return None if current is None else current(device_id)


def _handle(stream: Any) -> int:
    return int(stream.cuda_stream if hasattr(stream, "cuda_stream") else stream.ptr) or 1


def _only_borrows(owner: Any) -> bool:
    if hasattr(owner, "stream_id"):  # PyTorch knows a stream that it did not make by its address.
        return bool(owner.cuda_stream and owner.stream_id == owner.cuda_stream)
    return type(owner).__name__ == "ExternalStream" or getattr(owner, "external", False) is True


def keeper_of(handle: int, device_id: int, owner: object) -> object:
    """An object that keeps another library's stream alive, or None if none can be found."""
    if handle in _permanent:
        return _permanent[handle]
    if owner is None:
        current = (ask(device_id) for ask in (torch_stream, cupy_stream))
        owners = [each for each in current if each is not None and _handle(each) == handle]
    else:
        owners = [owner]
    keeper = next((each for each in owners if not _only_borrows(each)), None)
    if hasattr(keeper, "stream_id"):
        _permanent[handle] = keeper
    return keeper


def _torch_handle(device_id: int) -> int | None:
    """What `torch_stream` would tell, in a twentieth of its time: this is asked at every launch."""
    cuda: Any = sys.modules.get("torch.cuda")
    if not (hasattr(cuda, "is_initialized") and cuda.is_initialized()):
        return None
    return int(sys.modules["torch._C"]._cuda_getCurrentRawStream(device_id)) or 1


def _cupy_handle(device_id: int) -> int | None:
    return None if (stream := cupy_stream(device_id)) is None else stream.ptr or 1


@cache
def _peer(ask: Callable[[int], int | None], device_id: int) -> Peer:
    return lambda: [] if (handle := ask(device_id)) is None else [(handle, device_id)]


def peers(device_id: int, working_on: int | None = None) -> list[Peer]:
    """The libraries that are in use, or those of them whose current stream is `working_on`."""
    found = []
    if "torch.cuda" in sys.modules:
        handle = _torch_handle(device_id)
        # PyTorch reads the CUDA array interface before it starts, and then works on the legacy stream.
        if working_on == (handle or 1) or (working_on is None and handle):
            found.append(_peer(_torch_handle, device_id))
    if (handle := _cupy_handle(device_id)) and working_on in (None, handle):
        found.append(_peer(_cupy_handle, device_id))
    return found
