"""Cache keys: a digest of everything that decides what a compile gives."""

from __future__ import annotations

import marshal
import os
from hashlib import sha256

from cuda.core._base.options import options_or_default
from cuda.core._compiler import program, toolkit
from cuda.core._compiler.backends import nvrtc_files
from cuda.core._compiler.cache import includes
from cuda.core._compiler.options import program_flags
from cuda.core._compiler.options.program_options import ProgramOptions
from cuda.core._compiler.text import c_string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from cuda.core._compiler.program import Compiler

_KEY_VERSION = 2
# A hit would skip writing the files that these ask for.
_WRITES_FILES = ("time", "fdevice_time_trace", "create_pch")
_READS_PRECOMPILED_HEADERS = ("use_pch", "pch_dir")

_REMEMBERED_OPTIONS = 256
_remembered: dict[bytes | None, tuple[str, bytes, bool]] = {}


def _snapshot(options: ProgramOptions) -> bytes | None:
    """The options' values with their exact types, quickly; None unless all are of builtin types."""
    try:
        return marshal.dumps(tuple(vars(options).values()), 2)
    except ValueError:
        return None


def _nvrtc_settings(options: ProgramOptions) -> tuple[str, bytes, bool]:
    """A digest of the compiler and its options; their macros; whether they may name a header."""
    if (settings := _remembered.get(_snapshot(options))) is not None:
        return settings
    flags = program_flags.for_nvrtc(options)
    if writing := [field for field in _WRITES_FILES if getattr(options, field) is not None]:
        raise ValueError(f"{writing[0]} writes a file, which a cache hit would not: drop either")
    compiler = toolkit.nvrtc_version(), toolkit.library_identity("nvrtc")
    digest = sha256(b"%a" % [compiler, nvrtc_files.file_name(options), flags]).hexdigest()
    # A macro may hold an include, as in -DFOUND=__has_include(<a.h>).
    macros = b"".join(flag + b"\n" for flag in flags if flag.startswith(b"--define-macro="))
    settings = digest, macros, options.pre_include is not None or includes.may_include(macros)
    if (snapshot := _snapshot(options)) is not None:  # Taken again: defaults have been filled in.
        if len(_remembered) >= _REMEMBERED_OPTIONS:
            _remembered.clear()
        _remembered[snapshot] = settings
    return settings


def _nvrtc_inputs(source: bytes, options: ProgramOptions, strict: bool) -> Iterator[object]:
    digest, macros, name_headers = _nvrtc_settings(options)
    yield digest
    for field in _READS_PRECOMPILED_HEADERS:
        if strict and getattr(options, field) is not None:
            raise includes.UnknownInputs(f"{field} reads precompiled headers")
    if name_headers or includes.may_include(source):
        search = includes.Search(
            nvrtc_files.paths(options, "include_path"),
            [os.fsencode(folder) for folder in nvrtc_files.default_header_folders(options)],
            strict=strict,
        )
        for _ in nvrtc_files.headers(search, macros + source, options):
            pass
        yield search.digest.digest()


def _nvvm_inputs(options: ProgramOptions, target: str) -> Iterator[object]:
    from cuda.bindings import nvvm
    from cuda.core._compiler.backends.nvvm_compiler import extra_modules

    yield tuple(nvvm.version()), tuple(nvvm.ir_version()), toolkit.library_identity("nvvm")
    yield program_flags.for_nvvm(options, target), program_flags.name_of(options)
    yield [(name, sha256(module).digest()) for name, module in extra_modules(options)]
    yield sha256(toolkit.read_libdevice()).digest() if options.use_libdevice else None


def _linker_inputs(backend: str, options: ProgramOptions) -> Iterator[object]:
    yield program_flags.for_linker(options).as_bytes()
    if backend == "driver":
        from cuda.bindings import driver

        yield driver.cuDriverGetVersion()[1], toolkit.library_identity("driver")
    else:
        from cuda.bindings import nvjitlink

        yield tuple(nvjitlink.version()), toolkit.library_identity("nvjitlink")


def key_for(
    compiler: Compiler,
    options: ProgramOptions,
    target: str,
    expressions: Iterable[str | bytes],
    extra_digest: bytes | None = None,
) -> bytes:
    if compiler.backend == "NVRTC":
        inputs = _nvrtc_inputs(compiler.source, options, strict=extra_digest is None)
    elif compiler.backend == "NVVM":
        inputs = _nvvm_inputs(options, target)
    else:
        inputs = _linker_inputs(compiler.backend, options)
    names = sorted({c_string(expression, "a name") for expression in expressions})
    parts = (_KEY_VERSION, compiler.backend, target, names, extra_digest, *inputs)
    # The repr of nested numbers, strings and bytes is unambiguous, has no NUL, and is the same in
    # every process.
    return sha256(b"%a\0%s" % (parts, compiler.source)).digest()


def make_program_cache_key(
    *,
    code: str | bytes,
    code_type: str,
    options: ProgramOptions,
    target_type: str,
    name_expressions: Iterable[str | bytes | bytearray] = (),
    extra_digest: bytes | None = None,
) -> bytes:
    """Return the key under which `Program.compile` would cache this compile.

    It covers the source, the headers it includes, the options and the compiler's version. Where
    the inputs cannot be told (an include computed by a macro, or a precompiled header), this
    raises ValueError unless `extra_digest` stands for them.
    """
    if extra_digest is not None and not isinstance(extra_digest, (bytes, bytearray, memoryview)):
        raise TypeError(f"extra_digest must be bytes, not {type(extra_digest).__name__}")
    if str(code_type).lower() not in ("c++", "ptx", "nvvm"):
        raise ValueError(f"Unsupported code_type={code_type!r}: use 'c++', 'ptx' or 'nvvm'")
    options = options_or_default(ProgramOptions, options)
    compiler = program.compiler_for(code, code_type, options)
    target = program.checked_target(compiler, target_type)
    expressions = program.checked_expressions(compiler, name_expressions)
    extra = None if extra_digest is None else bytes(extra_digest)
    try:
        return key_for(compiler, options, target, expressions, extra)
    except includes.UnknownInputs as error:
        raise ValueError(f"No key can be made without an extra_digest: {error}") from None
