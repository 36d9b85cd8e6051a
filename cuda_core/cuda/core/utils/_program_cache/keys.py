"""Cache keys: a digest of everything that decides what a compile gives."""

from __future__ import annotations

import os
from hashlib import sha256

from cuda.core._compiler import program, program_flags, toolkit
from cuda.core._compiler.option_kinds import from_argument, items
from cuda.core._compiler.program_options import ProgramOptions
from cuda.core._compiler.text import c_path, c_string
from cuda.core.utils._program_cache import headers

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
_IMMUTABLE = (type(None), bool, int, str)
_remembered: dict[tuple[object, ...], tuple[tuple[object, ...], bytes]] = {}


def _nvrtc_inputs(source: bytes, options: ProgramOptions, strict: bool) -> Iterator[object]:
    from cuda.core._compiler import nvrtc_compiler

    flags = program_flags.for_nvrtc(options)
    if writing := [field for field in _WRITES_FILES if getattr(options, field) is not None]:
        raise ValueError(f"{writing[0]} writes a file, which a cache hit would not: drop either")
    for field in _READS_PRECOMPILED_HEADERS:
        if strict and getattr(options, field) is not None:
            raise headers.UnknownInputs(f"{field} reads precompiled headers")
    name = nvrtc_compiler.file_name(options)
    yield toolkit.nvrtc_version(), toolkit.library_identity("nvrtc"), name, flags

    def paths(field: str) -> list[bytes]:
        value = getattr(options, field)
        return [] if value is None else [c_path(path, field) for path in items(value)]

    # A macro from the options may hold an include, as in -DFOUND=__has_include(<a.h>).
    macros = [flag for flag in flags if flag.startswith(b"--define-macro=")]
    yield headers.digest(
        b"\n".join([*macros, source]),
        os.path.dirname(name) or b".",
        paths("pre_include"),
        paths("include_path"),
        [os.fsencode(folder) for folder in nvrtc_compiler.default_header_folders(options)],
        strict=strict,
    )


def _nvvm_inputs(options: ProgramOptions, target: str) -> Iterator[object]:
    from cuda.bindings import nvvm
    from cuda.core._compiler.nvvm_compiler import extra_modules

    yield tuple(nvvm.version()), tuple(nvvm.ir_version()), toolkit.library_identity("nvvm")
    yield str(options.name), program_flags.for_nvvm(options, target)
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


def key_for(
    compiler: Compiler, options: ProgramOptions, target: str, expressions: list[str | bytes]
) -> bytes:
    """The key for `Program.compile`, remembered where no file can change it."""
    values = tuple(vars(options).values())
    request = (compiler.source, compiler.backend, target, *expressions)
    remembered = _remembered.get(request)
    if remembered is not None and remembered[0] == values:
        return remembered[1]
    key = _digest_of_inputs(compiler, options, target, expressions, None)
    if len(compiler.source) <= _REMEMBERED_SOURCE_BYTES and _is_self_contained(compiler, options):
        if len(_remembered) >= _REMEMBERED_KEYS:
            _remembered.clear()
        _remembered[request] = values, key
    return key


def _is_self_contained(compiler: Compiler, options: ProgramOptions) -> bool:
    """Whether no file is read, and no option's value can be changed in place."""
    return (
        compiler.backend == "NVRTC"
        and options.pre_include is None
        and all(type(value) in _IMMUTABLE for value in vars(options).values())
        and not headers.may_include(compiler.source + ascii(options.define_macro).encode())
    )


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
    options = from_argument(ProgramOptions, options)
    compiler = program.compiler_for(code, code_type, options)
    target = program.checked_target(compiler, target_type)
    expressions = program.checked_expressions(compiler, name_expressions)
    extra = None if extra_digest is None else bytes(extra_digest)
    try:
        return _digest_of_inputs(compiler, options, target, expressions, extra)
    except headers.UnknownInputs as error:
        raise ValueError(f"No key can be made without an extra_digest: {error}") from None
