"""Headers."""

from __future__ import annotations

import os
import re
from functools import cached_property

from cuda.core._base import platform
from cuda.core._compiler.headers import includes, toolkit_files
from cuda.core._compiler.options import program_flags
from cuda.core._compiler.text import clean_source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from cuda.core._compiler.options.program_options import ProgramOptions

_REQUEST = re.compile(
    rb'(^[ \t]*+#[ \t]*+include|__has_include)(_next)?([ \t(]*+)("[^"\n]++"|<[^<>\n]++>)',
    re.MULTILINE,
)
_NO_NEXT = (
    b"#error include_next found no file in include_path. For it to look further, "
    b"save every header as UTF-8 without a byte order mark. It asked for "
)


class Headers:
    """The files that one compile may read, as they are now. `toolkit` is searched last.

    If they cannot all be told, `unknown` says why.
    """

    def __init__(self, source: bytes, options: ProgramOptions, toolkit: Sequence[bytes]) -> None:
        self._arguments = source, options, toolkit
        self.home = os.path.dirname(program_flags.file_name(options)) or b"."
        is_nvcc = program_flags.uses_nvcc(options)
        rules = {"is_nvcc": is_nvcc, "no_source_include": bool(options.no_source_include)}
        self._pre_includes = program_flags.paths(options, "pre_include")
        own = program_flags.paths(options, "include_path")
        self._folders = [*own, *toolkit]
        # nvcc lists each file that it reads, so nothing that is passed over here can go stale.
        alike = filter(toolkit_files.looks_like_a_toolkit, own)
        self._toolkit = [*(f for f in alike if is_nvcc or os.path.realpath(f) in toolkit), *toolkit]
        # A macro may name a header, or ask for one as -DFOUND=__has_include(<a.h>) does.
        text = program_flags.macro_directives(options) + source
        self._search = includes.Search(self._folders, self._toolkit, reads_toolkit=False)
        self._search.run(text, self.home, self._pre_includes, **rules)
        self.toolkit_names = self._search.toolkit_names
        others = [folder for folder in own if folder not in self._toolkit]
        if self.toolkit_names and toolkit_files.may_be_overridden(self._toolkit, others):
            self._search = includes.Search(self._folders, self._toolkit, reads_toolkit=True)
            self._search.run(text, self.home, self._pre_includes, **rules)
        self._quoted = self._search.quoted
        self.unknown = self._search.unknown
        self.files = self._search.files

    @cached_property
    def digest(self) -> bytes:
        digest = self._search.digest.digest()
        if self.toolkit_names:
            digest += toolkit_files.digest(self._toolkit, self.toolkit_names)
        return digest

    def have_changed(self) -> bool:
        """Whether one of the user's has been edited since."""
        return Headers(*self._arguments)._search.digest.digest() != self._search.digest.digest()

    @property
    def have_kernels(self) -> bool:
        return any(scan.has_kernels for scan in self.files.values())

    @property
    def need_cleaning(self) -> bool:
        are_plain = all(map(platform.is_plain_path, [self.home, *self.files]))
        return not are_plain or any(scan.needs_cleaning for scan in self.files.values())

    @property
    def are_slow(self) -> bool:
        return toolkit_files.are_slow_to_compile(self.toolkit_names)

    def toolkits_cuda_h(self) -> bytes | None:
        """The text that NVRTC needs in its place, if it is included."""
        own = [os.path.dirname(path) for path in self.files if os.path.basename(path) == b"cuda.h"]
        is_a_toolkits = all(os.path.isfile(os.path.join(f, b"cuda_runtime_api.h")) for f in own)
        if b"cuda.h" not in self.toolkit_names or not is_a_toolkits:
            return None
        path = self._find(b"cuda.h", self._folders)
        return path and toolkit_files.device_cuda_h(path)

    def _find(self, name: bytes, folders: Sequence[bytes]) -> bytes | None:
        for folder in folders:
            if os.path.isfile(path := os.path.join(folder, name)):
                return includes.real_path(path)
        return None

    def pre_included(self) -> list[bytes]:
        """The real path of each `pre_include`, or its name if it is not found."""
        folders = [*self._quoted.of_pre_include(), *self._folders]
        return [self._find(name, folders) or name for name in self._pre_includes]

    def redirected(
        self, text: bytes, rename: Callable[[bytes], bytes], header: bytes | None = None
    ) -> bytes:
        """The source's text, or `header`'s, with the user's headers included by their new names."""
        near = (
            self._quoted.of_header(os.path.dirname(header)) if header else self._quoted.of_source()
        )

        def redirect(match: re.Match[bytes]) -> bytes:
            word, is_next, space, name = match.groups()
            folders = [*near, *self._folders] if name.startswith(b'"') else self._folders
            if is_next := header and is_next:  # A copy has no place in the search to go on from.
                folders = self._folders_after(header)
            path = self._find(name[1:-1], folders)
            if path is not None and (is_next or path in self.files):
                return b'%s%s"%s"' % (word, space, rename(path) if path in self.files else path)
            return _NO_NEXT + name if is_next and b"#" in word else match[0]

        return _REQUEST.sub(redirect, text)

    def _folders_after(self, header: bytes) -> list[bytes]:
        """Those that follow the one nearest above `header`; all, if it is in none."""
        starts = [os.path.join(os.path.realpath(folder), b"") for folder in self._folders]
        nearest = max(filter(header.startswith, starts), key=len, default=None)
        earlier = starts[: starts.index(nearest) + 1] if nearest else []
        return [folder for folder in starts if folder not in earlier]

    @staticmethod
    def _text(path: bytes) -> bytes:
        try:
            with open(path, "rb") as file:
                return clean_source(file.read(), "a header")
        except (OSError, ValueError):  # An #if may keep the compiler from it.
            return b"#error This file cannot be read as text\n"

    def texts(self) -> Iterator[bytes]:
        """Those of the user's headers, the nearest to the source first."""
        return map(self._text, self.files)

    def cleaned(self, rename: Callable[[bytes], bytes]) -> dict[bytes, bytes]:
        """Copies of the user's headers, by real path, for compilers that misread some of them."""
        return {path: self.redirected(self._text(path), rename, path) for path in self.files}

    def named_by_macros(self) -> dict[bytes, bytes]:
        """Real paths by the names that macros give, whose includes cannot be redirected."""
        return {name: path for name, path in self._search.macro_names.items() if path in self.files}
