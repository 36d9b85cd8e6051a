"""A temporary copy of source that has no file, for debuggers and profilers to show."""

from __future__ import annotations

import os
import tempfile
import weakref

from cuda.core._compiler.text import line_directive


def _remove(path: str, creator: int) -> None:
    if os.getpid() == creator:  # A forked child leaves the file to its parent.
        try:
            os.unlink(path)
        except OSError:
            pass


class DebugSource:
    """The file lasts as long as this object. With nowhere to write, `path` is None."""

    def __init__(self, source: bytes) -> None:
        self.path: str | None = None
        self.line_directive = b""
        self._finalizer = None
        try:
            descriptor, path = tempfile.mkstemp(prefix="cuda_core_", suffix=".cu")
            self._finalizer = weakref.finalize(self, _remove, path, os.getpid())
            with open(descriptor, "wb") as file:
                file.write(source)
        except OSError:
            return
        if '"' in path:  # NVRTC would write it into the PTX unescaped.
            return
        self.path = path
        # Giving NVRTC the path as the name would make it search the temporary folder for headers.
        self.line_directive = line_directive(os.fsencode(path))

    def remove(self) -> None:
        if self._finalizer is not None:
            self._finalizer()
