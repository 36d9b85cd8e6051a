"""An nvJitLink handle, which stays with the thread that made it.

nvJitLink keeps a handle's memory in pools of that thread. Any call from another, even the one that
destroys it, corrupts them, and a later link crashes.
"""

from __future__ import annotations

import sys
from _thread import _local, get_ident

from cuda.bindings import nvjitlink


class _Home:
    """One thread's handles."""

    def __init__(self) -> None:
        self.thread = get_ident()
        self.live: set[int] = set()
        self.closed: list[int] = []

    def destroy_closed(self) -> None:
        while self.thread == get_ident() and self.closed:
            if (value := self.closed.pop()) in self.live:
                self.live.remove(value)
                nvjitlink.destroy(value)


class _Lease:
    """Dropped when its thread ends, or from another thread after a fork."""

    def __init__(self) -> None:
        self.home = _Home()

    def __del__(self, is_finalizing=sys.is_finalizing) -> None:  # type: ignore[no-untyped-def]
        if not is_finalizing():
            self.home.closed += self.home.live
            self.home.destroy_closed()
        self.home.live.clear()


_this_thread = _local()


class NvJitLinkHandle:
    def __init__(self, flags: list[str]) -> None:
        self.value = 0
        if not hasattr(_this_thread, "lease"):
            _this_thread.lease = _Lease()
        self._home: _Home = _this_thread.lease.home
        self._home.destroy_closed()
        self.value = nvjitlink.create(len(flags), flags)
        self._home.live.add(self.value)

    def is_usable_here(self) -> bool:
        return self._home.thread == get_ident() and self.value in self._home.live

    def close(self) -> None:
        """From another thread, it is destroyed at its own thread's next link or end."""
        value, self.value = self.value, 0
        if value:
            self._home.closed.append(value)
            self._home.destroy_closed()

    def __del__(self, is_finalizing=sys.is_finalizing) -> None:  # type: ignore[no-untyped-def]
        if not is_finalizing():
            self.close()
