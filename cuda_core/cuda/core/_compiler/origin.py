"""Compiles the source of an ObjectCode again, for a late instance or to ask about its variables."""

from __future__ import annotations

import os

from cuda.core._compiler.backends.cpp_compiler import CppCompiler
from cuda.core._compiler.options import program_flags
from cuda.core._compiler.program import Program, working_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from _typeshed import SupportsWrite

    from cuda.core._compiler.object_code import ObjectCode
    from cuda.core._compiler.options.program_options import ProgramOptions


def _as_from(folder: bytes, options: ProgramOptions) -> ProgramOptions:
    """Options that name, from any working directory, the files that they name from `folder`."""
    return program_flags.copy_of(
        options,
        name=os.fsdecode(os.path.join(folder, program_flags.file_name(options))),
        include_path=[
            os.path.join(folder, p) for p in program_flags.paths(options, "include_path")
        ],
        pre_include=[
            path if os.path.isfile(path := os.path.join(folder, name)) else name
            for name in program_flags.paths(options, "pre_include")
        ],
    )


def _changed_headers(code: ObjectCode, program: Program) -> list[str]:
    assert code._origin is not None and isinstance(program._compiler, CppCompiler)
    then, headers = code._origin.headers, program._compiler.headers()
    now = headers.files if headers else {}
    before, after = ({(path, scan.digest) for path, scan in files.items()} for files in (then, now))
    changed = {os.fsdecode(path) for path, _ in before ^ after}
    if states := code._record.get("files"):
        from cuda.core._compiler.backends.nvcc_compiler import state_of

        changed |= {path for path, state in states.items() if state_of(path) != state}
    return sorted(changed)


def compile_again(
    code: ObjectCode,
    purpose: str,
    *,
    appendix: str = "",
    expressions: Iterable[str] = (),
    logs: SupportsWrite[str] | None = None,
) -> ObjectCode:
    """Raises RuntimeError, which starts with `purpose`, if the headers are no longer the same."""
    origin = code._origin
    assert origin is not None
    options = origin.options
    if origin.working_folder and origin.working_folder != working_folder():
        options = _as_from(origin.working_folder, options)
    program = Program(origin.source + appendix.encode(), "c++", options)
    if changed := _changed_headers(code, program):
        raise RuntimeError(
            f"{purpose} needs the headers that {code._description()} was compiled from, but "
            f"{changed[0]} has changed since: compile the program again"
        )
    return program.compile(code.code_type, expressions, logs, cache=origin.cache)
