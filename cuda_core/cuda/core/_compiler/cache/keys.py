"""Cache keys: a digest of everything that decides what a compile gives."""

from __future__ import annotations

import marshal
import os
from hashlib import sha256

from cuda.bindings._support.for_core import loader
from cuda.core._compiler import program, toolkit
from cuda.core._compiler.backends.cpp_compiler import CppCompiler
from cuda.core._compiler.exceptions import UnknownInputs
from cuda.core._compiler.options import program_flags
from cuda.core._compiler.options.option_kinds import items, stated, text
from cuda.core._compiler.text import c_string, reads_the_clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from cuda.core._compiler.headers.inputs import Headers
    from cuda.core._compiler.options.program_options import ProgramOptions
    from cuda.core._compiler.program import Compiler

_KEY_VERSION = 3
# A hit would skip writing the files that these ask for.
_WRITES_FILES = ("time", "fdevice_time_trace", "create_pch")
_NVCC_ENVIRONMENT = (
    *("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"),
    *("CPATH", "CPLUS_INCLUDE_PATH", "INCLUDES"),
)

_REMEMBERED_OPTIONS = 256
_remembered: dict[bytes, str] = {}


def _snapshot(options: ProgramOptions) -> bytes | None:
    """The options' values, quickly. None if one is neither of a builtin type nor a buffer."""
    try:
        return marshal.dumps(tuple(vars(options).values()), 2)
    except ValueError:
        return None


def _is_told_apart(value: object) -> bool:
    """A snapshot has any buffer, such as a NumPy scalar, as bytes without a type."""
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, (list, tuple)):
        return all(map(_is_told_apart, value))
    return type(value) in (str, bool, int, float, type(None))


def _nvrtc_settings(options: ProgramOptions) -> str:
    """A digest of the compiler and its options."""
    snapshot = _snapshot(options)
    if snapshot is None or (digest := _remembered.get(snapshot)) is None:
        compiler = toolkit.nvrtc_version(), toolkit.library_identity("nvrtc")
        settings = [compiler, program_flags.file_name(options), program_flags.for_nvrtc(options)]
        digest = sha256(b"%a" % settings).hexdigest()
        if snapshot is not None and _is_told_apart(stated(options)):
            if len(_remembered) >= _REMEMBERED_OPTIONS:
                _remembered.clear()
            _remembered[snapshot] = digest
    return digest


def _nvcc_settings(
    options: ProgramOptions, target: str, headers: Headers | None
) -> Iterator[object]:
    """What nvcc has read from the system's folders is checked when an entry is fetched."""
    import shutil

    from cuda.core._compiler.backends.nvcc_compiler import state_of
    from cuda.core._compiler.options.nvcc_flags import for_nvcc

    nvcc = os.path.realpath(toolkit.find_nvcc())
    programs = [nvcc, f"{os.path.dirname(nvcc)}/ptxas", shutil.which("gcc") or ""]
    yield [(os.path.realpath(path or "/"), state_of(path)) for path in programs]
    yield [os.environ.get(variable) for variable in _NVCC_ENVIRONMENT]
    yield (
        for_nvcc(options, target),
        program_flags.for_nvrtc(options),
        program_flags.file_name(options),
    )
    # nvcc is given their real paths, which its log and __FILE__ repeat.
    home = os.path.dirname(program_flags.file_name(options))
    folders = [home, *program_flags.paths(options, "include_path")]
    yield headers and ([*map(os.path.realpath, folders)], headers.pre_included())


def headers_of(compiler: Compiler) -> Headers | None:
    return compiler.headers() if isinstance(compiler, CppCompiler) else None


def _refuse_what_no_key_covers(compiler: Compiler, options: ProgramOptions) -> None:
    if compiler.handle_is_out:
        raise UnknownInputs("the program may have been changed through its handle")
    if options.use_pch is not None:
        raise UnknownInputs("use_pch reads a precompiled header")
    for option in items(() if options.ptxas_options is None else options.ptxas_options):
        for word in text("ptxas_options", option).replace("=", " ").replace(",", " ").split():
            if os.path.isfile(word.strip("\"'")):
                raise UnknownInputs(f"ptxas_options names the file {word}")
    if isinstance(compiler, CppCompiler):
        headers = compiler.headers()
        if headers is not None and headers.unknown is not None:
            raise UnknownInputs(headers.unknown)
        if reads_the_clock(compiler.macros() + compiler.source):
            raise UnknownInputs("the source asks for the date or time")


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
    if extra_digest is None:
        _refuse_what_no_key_covers(compiler, options)
    inputs: Iterable[object]
    if isinstance(compiler, CppCompiler):
        if writing := [field for field in _WRITES_FILES if getattr(options, field) is not None]:
            raise UnknownInputs(f"{writing[0]} writes a file, which a cache hit would not")
        is_nvcc, headers = compiler.backend == "nvcc", compiler.headers()
        inputs = [
            *(_nvcc_settings(options, target, headers) if is_nvcc else [_nvrtc_settings(options)]),
            headers and headers.digest,
            # Line information holds full paths.
            os.getcwd() if options.debug or options.lineinfo else None,
        ]
    elif compiler.backend == "NVVM":
        inputs = _nvvm_inputs(options, target)
    else:
        inputs = _linker_inputs(compiler.backend, options)
    if loader.is_emulated():  # The code then has line information, and a cubin its PTX.
        inputs = [*inputs, "emulated"]
    names = sorted({c_string(expression, "a name") for expression in expressions})
    parts = (_KEY_VERSION, compiler.backend, target, names, extra_digest, *inputs)
    # The repr of nested numbers, strings and bytes is unambiguous, has no NUL, and is the same in
    # every process.
    return sha256(b"%a\0%s" % (parts, compiler.source)).digest()


def make_program_cache_key(
    *,
    code: str | bytes | os.PathLike[str],
    code_type: str,
    options: ProgramOptions,
    target_type: str,
    name_expressions: Iterable[str | bytes | bytearray] = (),
    extra_digest: bytes | None = None,
) -> bytes:
    """Return the key under which `Program.compile` would cache this compile.

    It covers the source, the headers it includes, the options and the compiler's version. Where
    the inputs cannot be told (an include computed by a macro, or `use_pch`), this
    raises ValueError unless `extra_digest` stands for them.
    """
    if extra_digest is not None and not isinstance(extra_digest, (bytes, bytearray, memoryview)):
        raise TypeError(f"extra_digest must be bytes, not {type(extra_digest).__name__}")
    if str(code_type).lower() not in ("c++", "ptx", "nvvm"):
        raise ValueError(f"Unsupported code_type={code_type!r}: use 'c++', 'ptx' or 'nvvm'")
    compiler, options = program.compiler_for(code, code_type, options)
    target = program.checked_target(compiler, target_type)
    expressions = program.checked_expressions(compiler, name_expressions)
    extra = None if extra_digest is None else bytes(extra_digest)
    try:
        return key_for(compiler, options, target, expressions, extra)
    except UnknownInputs as error:
        remedy = "" if extra is not None else " without an extra_digest"
        raise ValueError(f"No key can be made{remedy}: {error}") from None
