"""Moves a process's CUDA state to host memory and back, for tools that save or migrate processes.

The order is lock, checkpoint, restore, unlock. It needs a driver for CUDA 12.8 or newer.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from uuid import UUID

from cuda.bindings import driver
from cuda.core._base.arguments import as_natural
from cuda.core._base.driver_calls import call
from cuda.core._base.platform import refuse_on_windows

if TYPE_CHECKING:
    from cuda.core._base.type_aliases import ProcessStateType

__all__ = ["Process"]

_STATES: tuple[ProcessStateType, ...] = ("running", "locked", "checkpointed", "failed")


def _require_build(version: int, feature: str) -> None:
    if version > driver.CUDA_VERSION:
        needed = f"{version // 1000}.{version % 1000 // 10}"
        raise RuntimeError(f"{feature} needs a build for CUDA {needed} or newer")


def _uuid(value: object) -> driver.CUuuid:
    if isinstance(value, driver.CUuuid):
        return value
    if not isinstance(value, (str, UUID)):
        raise TypeError(f"gpu_mapping takes UUIDs as str or CUuuid, not {type(value).__name__}")
    try:
        parsed = UUID(str(value).removeprefix("GPU-"))
    except ValueError:
        raise ValueError(f"{value!r} in gpu_mapping is not a UUID") from None
    uuid = driver.CUuuid()
    uuid.bytes = parsed.bytes
    return uuid


def _restore_arguments(gpu_mapping: Mapping[Any, Any]) -> driver.CUcheckpointRestoreArgs:
    _require_build(13000, "gpu_mapping")
    pairs = []
    for old, new in gpu_mapping.items():
        pair = driver.CUcheckpointGpuPair()
        pair.oldUuid, pair.newUuid = _uuid(old), _uuid(new)
        pairs.append(pair)
    arguments = driver.CUcheckpointRestoreArgs()
    arguments.gpuPairs, arguments.gpuPairsCount = pairs, len(pairs)
    return arguments


class Process:
    """A process that uses CUDA: this one, or another of the same user."""

    __slots__ = ("_pid",)

    def __init__(self, pid: int) -> None:
        self._pid = as_natural(pid, "pid")
        if not self._pid:
            raise ValueError("pid must be positive")
        refuse_on_windows("Checkpointing")
        _require_build(12080, "checkpoint.Process")

    @property
    def pid(self) -> int:
        """The process's id."""
        return self._pid

    @property
    def state(self) -> ProcessStateType:
        """One of "running", "locked", "checkpointed" and "failed"."""
        if (state := int(call(driver.cuCheckpointProcessGetState, self._pid))) >= len(_STATES):
            raise RuntimeError(f"The driver reports the unknown process state {state}")
        return _STATES[state]

    @property
    def restore_thread_id(self) -> int:
        """The id of the thread that must be running for `restore` to work."""
        return int(call(driver.cuCheckpointProcessGetRestoreThreadId, self._pid))

    def lock(self, timeout_ms: int = 0) -> None:
        """Let the process's CUDA work finish, and block new calls. 0 waits without limit."""
        arguments = driver.CUcheckpointLockArgs()
        arguments.timeoutMs = as_natural(timeout_ms, "timeout_ms")
        call(driver.cuCheckpointProcessLock, self._pid, arguments)

    def checkpoint(self) -> None:
        """Copy a locked process's device memory to the host, and release its GPUs."""
        call(driver.cuCheckpointProcessCheckpoint, self._pid, None)

    def restore(self, gpu_mapping: Mapping[Any, Any] | None = None) -> None:
        """Put a checkpointed process back on GPUs, still locked.

        `gpu_mapping`, which needs CUDA 13, maps the UUID of every old GPU to that of a new one.
        """
        if gpu_mapping is not None and not isinstance(gpu_mapping, Mapping):
            raise TypeError(f"gpu_mapping must be a mapping, not {type(gpu_mapping).__name__}")
        call(
            driver.cuCheckpointProcessRestore,
            self._pid,
            _restore_arguments(gpu_mapping) if gpu_mapping else None,
        )

    def unlock(self) -> None:
        """Let a locked process call CUDA again."""
        call(driver.cuCheckpointProcessUnlock, self._pid, None)

    def __repr__(self) -> str:
        return f"Process({self._pid})"
