"""All that cuda.core's Python needs of the operating system. platform.h is the part in C."""

from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

_IS_WINDOWS = sys.platform == "win32"

# Kernels have the host's C types.
LONG_BYTES, WCHAR_BYTES = (4, 2) if _IS_WINDOWS else (8, 4)
INT64 = "long long" if _IS_WINDOWS else "long"
DEVICE_RUNTIME = "cudadevrt.lib" if _IS_WINDOWS else "libcudadevrt.a"
SHARES_FILE_DESCRIPTORS = not _IS_WINDOWS
# Under Wine, NVRTC often cannot map the memory to precompile large headers, and it can crash.
PRECOMPILES_BY_DEFAULT = not _IS_WINDOWS


def refuse_on_windows(what: str, instead: str = "") -> None:
    if _IS_WINDOWS:
        raise NotImplementedError(f"{what} is not available on Windows. {instead}".rstrip())


def require_file_descriptors() -> None:
    refuse_on_windows("Sharing memory between processes by file descriptor")


if sys.platform == "win32":
    # Windows neither replaces nor deletes a file that is open, but readers have one only briefly.
    _PAUSES_S = (0.001, 0.01, 0.05, 0.2, 1.0)
    _KEPT_PREFIX = b"cuda_core_kept_"
    # In the language of security descriptors: the groups that other users belong to, and the rights that write.
    _OTHER_USERS = ("WD", "AU", "BU", "BG", "IU", "NU", "AN", "DU")
    _WRITING_RIGHTS = ("GA", "GW", "FA", "FW", "WD", "WO", "DC", "LC", "DT")
    _WRITING_BITS = 0x500C0046

    def register_at_fork(**handlers: Callable[[], object]) -> None:
        pass

    def user_caches() -> str:
        return os.environ.get("LOCALAPPDATA") or os.path.expanduser(r"~\AppData\Local")

    def is_plain_path(path: bytes) -> bool:
        return path.isascii()

    def _access_list(path: str) -> str:
        import ctypes

        security, size, text = ctypes.WinDLL("advapi32"), ctypes.c_ulong(), ctypes.c_wchar_p()
        descriptor, access_list = ctypes.create_string_buffer(1 << 17), 4
        describe = security.ConvertSecurityDescriptorToStringSecurityDescriptorW
        if not (
            security.GetFileSecurityW(path, access_list, descriptor, 1 << 17, ctypes.byref(size))
            and describe(descriptor, 1, access_list, ctypes.byref(text), None)
        ):
            raise ctypes.WinError()
        try:
            return text.value or ""
        finally:
            ctypes.WinDLL("kernel32").LocalFree(text)

    def _can_write(rights: str) -> bool:
        if rights.startswith("0x"):
            return bool(int(rights, 16) & _WRITING_BITS)
        return any(rights[at : at + 2] in _WRITING_RIGHTS for at in range(0, len(rights), 2))

    def is_private(folder: str) -> bool:
        entries = [entry.rstrip(")").split(";") for entry in _access_list(folder).split("(")[1:]]
        return bool(entries) and not any(  # With no list, anyone may do anything.
            entry[0] == "A" and entry[5] in _OTHER_USERS and _can_write(entry[2])
            for entry in entries
        )

    def open_plain_file(path: str, flags: int) -> int:
        return os.open(path, flags | os.O_BINARY, 0o666)

    open_unless_link = open_plain_file  # Making a link takes a privilege.

    def _once_closed(action: Callable[..., None], *paths: str) -> None:
        for pause in _PAUSES_S:
            try:
                return action(*paths)
            except PermissionError:
                time.sleep(pause)
        action(*paths)

    def replace(source: str, target: str) -> None:
        _once_closed(os.replace, source, target)

    def unlink(path: str) -> None:
        _once_closed(os.unlink, path)

    def set_lock(descriptor: int, is_locked: bool) -> None:
        import msvcrt

        os.lseek(descriptor, 0, os.SEEK_SET)
        if is_locked:
            _once_closed(lambda: msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1))
        else:
            msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)

    def last_change_ns(status: os.stat_result) -> int:
        return time.time_ns()  # Every time that a file has here can be set back.

    def statuses(folder: bytes, names: Iterable[bytes]) -> Iterator[tuple[bytes, os.stat_result]]:
        for name in names:
            try:
                yield name, os.stat(os.path.join(folder, name))
            except OSError:
                continue

    def _close_and_delete(descriptor: int | None, path: bytes) -> None:
        if descriptor is not None:
            os.close(descriptor)
        try:
            os.unlink(path)
        except OSError:  # Its process is alive, and has it open.
            pass

    def keep_file(path: bytes, folder: bytes) -> tuple[bytes, Callable[[], None]]:
        for name in os.listdir(folder):
            if name.startswith(_KEPT_PREFIX):  # What killed processes have left.
                _close_and_delete(None, os.path.join(folder, name))
        kept = os.path.join(folder, _KEPT_PREFIX + os.urandom(8).hex().encode())
        os.rename(path, kept)
        descriptor = os.open(kept, os.O_RDONLY)
        return kept, lambda: _close_and_delete(descriptor, kept)

    def processor_count() -> int:
        return os.cpu_count() or 1

    def current_numa_node() -> int:
        import ctypes

        system, processor, node = ctypes.WinDLL("kernel32"), ctypes.c_uint32(), ctypes.c_ushort()
        system.GetCurrentProcessorNumberEx(ctypes.byref(processor))
        system.GetNumaProcessorNodeEx(ctypes.byref(processor), ctypes.byref(node))
        return node.value

else:
    register_at_fork = os.register_at_fork
    replace, unlink = os.replace, os.unlink

    def user_caches() -> str:
        home = os.environ.get("XDG_CACHE_HOME", "")
        return home if os.path.isabs(home) else os.path.expanduser("~/.cache")

    def is_plain_path(path: bytes) -> bool:
        """Whether NVRTC takes it for a source's name and in an include."""
        return True

    def is_private(folder: str) -> bool:
        """Whether other users cannot write there."""
        status = os.stat(folder)
        return status.st_uid in (os.geteuid(), 0) and not status.st_mode & 0o022

    def open_plain_file(path: str, flags: int) -> int:
        """It does not wait if a pipe has the file's name."""
        return os.open(path, flags | os.O_NONBLOCK, 0o666)

    def open_unless_link(path: str, flags: int) -> int:
        return open_plain_file(path, flags | os.O_NOFOLLOW)

    def set_lock(descriptor: int, is_locked: bool) -> None:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX if is_locked else fcntl.LOCK_UN)

    def last_change_ns(status: os.stat_result) -> int:
        """A time after which the file has surely not changed."""
        return status.st_ctime_ns

    def statuses(folder: bytes, names: Iterable[bytes]) -> Iterator[tuple[bytes, os.stat_result]]:
        """Of those that exist."""
        try:
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        except OSError:
            return
        try:
            for name in names:
                try:
                    yield name, os.stat(name, dir_fd=descriptor)
                except OSError:
                    continue
        finally:
            os.close(descriptor)

    def keep_file(path: bytes, folder: bytes) -> tuple[bytes, Callable[[], None]]:
        """Saves a file that is below `folder` and about to be deleted, for this process alone.

        Gives its new path, and the function that lets it go.
        """
        descriptor = os.open(path, os.O_RDONLY)
        return b"/proc/self/fd/%d" % descriptor, lambda: os.close(descriptor)

    def processor_count() -> int:
        """With those that are switched off."""
        return os.sysconf("SC_NPROCESSORS_CONF")

    def current_numa_node() -> int:
        import ctypes

        node = ctypes.c_uint(0)
        ctypes.CDLL(None).getcpu(None, ctypes.byref(node))
        return node.value


def for_writing(path: bytes) -> bytes:
    """As one of NVIDIA's libraries can open it, for a file that the library is to write."""
    from cuda.bindings._support.for_core import for_c_library

    if not is_plain_path(path):
        open(path, "ab").close()  # Only a file that exists has a short name.
    return for_c_library(path)
