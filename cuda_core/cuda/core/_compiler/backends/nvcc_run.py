"""Runs nvcc in a private folder, where every file that it is told of has a name of ours."""

from __future__ import annotations

import os
import re
import subprocess
from glob import escape, glob

from cuda.bindings._support.for_core import installs
from cuda.core._compiler import toolkit
from cuda.core._compiler.options import nvcc_flags, program_flags
from cuda.core._compiler.text import decode_log, line_directive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._compiler.headers.inputs import Headers
    from cuda.core._compiler.options.program_options import ProgramOptions

# Deep, so that "../common.h" is not sought in the temporary folder that all users can write to.
_SOURCE = b"_/_/_/_/_/_/_/_/_/_/_/_/program.cu"
_PLAIN_PATH = re.compile(rb"/[\w./+-]*")
_DEPENDENCY = re.compile(rb"(?:\\ |[^\s])++")


def command() -> list[str]:
    """conda's nvcc learns of conda's C++ compiler only if the environment has been activated."""
    nvcc = toolkit.find_nvcc()
    is_told = "NVCC_CCBIN" in os.environ or "ccbin" in os.environ.get("NVCC_PREPEND_FLAGS", "")
    beside = glob(f"{escape(os.path.dirname(nvcc))}/{installs.MACHINE}-conda-linux-gnu-c++")
    return [nvcc] if is_told or not beside else [nvcc, f"-ccbin={os.path.basename(beside[0])}"]


def _pre_include(path: bytes) -> bytes:
    if b'"' in path or b"\n" in path:
        raise ValueError(f"For nvcc, pre_include cannot have a quote or a line end: {path!r}")
    return b'#include "%s"\n' % path


class NvccRun:
    """The compiles of one source in `folder`. `log` is that of the last."""

    def __init__(
        self, folder: str, source: bytes, options: ProgramOptions, headers: Headers | None
    ) -> None:
        self._folder = os.path.realpath(os.fsencode(folder))
        self._links: dict[bytes, bytes] = {}
        self.log = ""
        os.makedirs(os.path.dirname(self._path(_SOURCE)))
        self._folder_flags = [
            b"-I" + self._plain(path) for path in program_flags.paths(options, "include_path")
        ]
        name = program_flags.file_name(options)
        if not options.no_source_include:
            self._folder_flags.append(b"-Xcompiler=-iquote" + self._plain(os.path.dirname(name)))
        first = b"".join(map(_pre_include, headers.pre_included() if headers else ()))
        if headers is not None and headers.need_cleaning:
            copies = {path: self._path(b"header%d" % n) for n, path in enumerate(headers.files)}
            for path, text in headers.cleaned(copies.__getitem__).items():
                self._write(copies[path], line_directive(path) + text)
            first = headers.redirected(first, copies.__getitem__)
            source = headers.redirected(source, copies.__getitem__)
        if options.debug or options.lineinfo:  # Or it would be taken to be in the private folder.
            name = os.path.abspath(name)
        self._text = first + line_directive(name) + source

    def _path(self, name: bytes) -> bytes:
        return os.path.join(self._folder, name)

    @staticmethod
    def _write(path: bytes, text: bytes) -> None:
        with open(path, "wb") as file:
            file.write(text)

    def _plain(self, path: bytes) -> bytes:
        """The path itself if a shell would leave it alone, and else a link to it."""
        if _PLAIN_PATH.fullmatch(path := os.path.realpath(path)):
            return path
        link = b"./cuda_core_link%d_" % len(self._links)
        os.symlink(path, self._path(link))
        self._links[link] = path
        return link

    def compile(self, options: ProgramOptions, target: str, appendix: bytes) -> bytes | None:
        """The code, or None if nvcc fails."""
        self._write(
            self._path(_SOURCE), program_flags.macro_directives(options) + self._text + appendix
        )
        program, *first = command()
        flags = [*nvcc_flags.for_nvcc(options, target), *self._folder_flags]
        search = os.pathsep.join([os.path.dirname(program), *os.get_exec_path()])
        result = subprocess.run(
            [program, *first, *flags, "-MD", "-MF", "dependencies", "-o", "output", _SOURCE],
            cwd=self._folder,
            env=os.environ | {"TMPDIR": ".", "PATH": search},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        log = result.stdout.replace(_SOURCE, program_flags.file_name(options))
        for link, path in self._links.items():
            log = log.replace(link, path)
        self.log = decode_log(log)
        if result.returncode:
            return None
        with open(self._path(b"output"), "rb") as file:
            return file.read() + (b"\0" if target == "ptx" else b"")

    def files_read(self) -> list[bytes]:
        """By the last compile, apart from those in the private folder."""
        with open(self._path(b"dependencies"), "rb") as file:
            names = _DEPENDENCY.findall(file.read().partition(b":")[2].replace(b"\\\n", b" "))
        paths = [self._path(name.replace(b"\\ ", b" ")) for name in names]
        real = [os.path.realpath(p) if p.startswith(self._folder) else p for p in paths]
        return [path for path in real if not path.startswith(self._folder + b"/")]
