"""Cache keys: a digest of everything that decides what a compile gives."""

from __future__ import annotations

import marshal
import os
from hashlib import sha256

from cuda.core._compiler import includes, nvrtc_files, program, program_flags, toolkit
from cuda.core._compiler.program_options import ProgramOptions
from cuda.core._compiler.text import c_string
from cuda.core._options import as_options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from cuda.core._compiler.program import Compiler

_KEY_VERSION = 1
# A hit would skip writing the files that these ask for.
_WRITES_FILES = ("time", "fdevice_time_trace", "create_pch")
_READS_PRECOMPILED_HEADERS = ("use_pch", "pch_dir")

_REMEMBERED_KEYS = 256
_REMEMBERED_SOURCE_BYTES = 1 << 16
_remembered: dict[tuple[object, ...], bytes] = {}


def _nvrtc_inputs(source: bytes, options: ProgramOptions, strict: bool) -> Iterator[object]:
    flags = program_flags.for_nvrtc(options)
    if writing := [field for field in _WRITES_FILES if getattr(options, field) is not None]:
        raise ValueError(f"{writing[0]} writes a file, which a cache hit would not: drop either")
    for field in _READS_PRECOMPILED_HEADERS:
        if strict and getattr(options, field) is not None:
            raise includes.UnknownInputs(f"{field} reads precompiled headers")
    name = nvrtc_files.file_name(options)
    yield toolkit.nvrtc_version(), toolkit.library_identity("nvrtc"), name, flags

    search = includes.Search(
        nvrtc_files.paths(options, "include_path"),
        [os.fsencode(folder) for folder in nvrtc_files.default_header_folders(options)],
        strict=strict,
    )
    # A macro from the options may hold an include, as in -DFOUND=__has_include(<a.h>).
    macros = [flag for flag in flags if flag.startswith(b"--define-macro=")]
    for _ in nvrtc_files.headers(search, b"\n".join([*macros, source]), options):
        pass
    yield search.digest.digest()


def _nvvm_inputs(options: ProgramOptions, target: str) -> Iterator[object]:
    from cuda.bindings import nvvm
    from cuda.core._compiler.nvvm_compiler import extra_modules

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


def _digest_of_inputs(
    compiler: Compiler,
    options: ProgramOptions,
    target: str,
    expressions: Iterable[str | bytes],
    extra_digest: bytes | None,
) -> bytes:
    if compiler.backend == "NVRTC":
        inputs = _nvrtc_inputs(compiler.source, options, strict=extra_digest is None)
    elif compiler.backend == "NVVM":
        inputs = _nvvm_inputs(options, target)
    else:
        inputs = _linker_inputs(compiler.backend, options)
    names = sorted({c_string(expression, "a name") for expression in expressions})
    source = sha256(compiler.source).digest()
    # The repr of nested numbers, strings and bytes is unambiguous, and the same in every process.
    parts = (_KEY_VERSION, compiler.backend, target, source, names, extra_digest, *inputs)
    return sha256(ascii(parts).encode()).digest()


def _snapshot(options: ProgramOptions) -> bytes | None:
    """The options' values with their exact types, quickly; None unless all are of builtin types."""
    try:
        return marshal.dumps(tuple(vars(options).values()), 2)
    except ValueError:
        return None


def key_for(
    compiler: Compiler, options: ProgramOptions, target: str, expressions: list[str | bytes]
) -> bytes:
    """The key for `Program.compile`, remembered where no file can change it."""
    request = (compiler.source, compiler.backend, target, *expressions)
    if (key := _remembered.get((_snapshot(options), request))) is not None:
        return key
    key = _digest_of_inputs(compiler, options, target, expressions, None)
    if (
        compiler.backend == "NVRTC"
        and len(compiler.source) <= _REMEMBERED_SOURCE_BYTES
        and options.pre_include is None
        and (snapshot := _snapshot(options)) is not None
        and not includes.may_include(compiler.source + snapshot)
    ):
        if len(_remembered) >= _REMEMBERED_KEYS:
            _remembered.clear()
        _remembered[snapshot, request] = key
    return key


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
    options = as_options(ProgramOptions, {} if options is None else options)
    compiler = program.compiler_for(code, code_type, options)
    target = program.checked_target(compiler, target_type)
    expressions = program.checked_expressions(compiler, name_expressions)
    extra = None if extra_digest is None else bytes(extra_digest)
    try:
        return _digest_of_inputs(compiler, options, target, expressions, extra)
    except includes.UnknownInputs as error:
        raise ValueError(f"No key can be made without an extra_digest: {error}") from None
