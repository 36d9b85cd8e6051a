"""Keeps a shared pool's buffer allocated from when it is sent until the receiver has freed it.

The receiver gets one end of a pipe as a receipt, and closes that, at the latest by exiting.
"""

from __future__ import annotations

import threading
from multiprocessing import Pipe
from multiprocessing.connection import wait
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from cuda.core._devices.host_launch import host_launch

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

    from cuda.core._base.lifetime.counted import Hold
    from cuda.core._devices.stream import Stream
    from cuda.core._memory.buffer import Buffer

_lock = threading.RLock()
_lent: dict[Connection, tuple[Buffer, Hold]] = {}
_lingering: WeakValueDictionary[int, Buffer] = WeakValueDictionary()
_receipts: dict[bytes, list[Connection]] = {}


def linger(buffer: Buffer) -> bool:
    """A queue pickles later, on its own thread, so a buffer that is being closed may be waiting there."""
    if not any(thread.name == "QueueFeederThread" for thread in threading.enumerate()):
        return False
    _lingering[id(buffer)] = buffer
    return True


def lend(buffer: Buffer, hold: Hold) -> Connection:
    reclaim(False)
    ours, receipt = Pipe(duplex=False)
    with _lock:
        _lent[ours] = buffer, hold
    return receipt


def is_lent(buffer: Buffer) -> bool:
    with _lock:
        return any(each is buffer for each, _ in _lent.values())


def reclaim(even_lingering: bool) -> None:
    """Let go of the buffers whose receipts have come back."""
    with _lock:
        ready = set(wait(list(_lent), 0)) if _lent else set()
        returned = [_lent.pop(ours) for ours in list(_lent) if ours in ready]
    del returned  # outside the lock, because this frees them
    while even_lingering and _lingering:
        try:
            _lingering.popitem()[1]._stop_lingering()
        except KeyError:  # It has been dropped meanwhile.
            pass


def keep_receipt(memory: bytes, receipt: Connection) -> None:
    with _lock:
        _receipts.setdefault(memory, []).append(receipt)


def return_receipts(memory: bytes, stream: Stream) -> None:
    """Once the work on `stream`, which ends with freeing the memory, is done."""
    with _lock:
        receipts = _receipts.pop(memory, None)
    if receipts:
        host_launch(stream, receipts.clear)
