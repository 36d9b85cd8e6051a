"""Translates one staged .pyx file to C, and tells ninja which files that took.

Usage: python -m build_support.translate TREE PYX OUTPUT, with PYX relative to TREE.
"""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import Cython

from .cache import Cache, digest
from .trees import write_if_changed

DIRECTIVES = {
    "language_level": 3,
    "binding": False,
    "embedsignature": True,
    "embedsignature.format": "clinic",
    "freethreading_compatible": True,
    "auto_pickle": False,
}


def _file_digest(name: str) -> str | None:
    return digest(Path(name).read_bytes()) if os.path.isfile(name) else None


def _run_cython(source: str, output: Path) -> dict[str, bytes]:
    from Cython.Compiler import Main, Options

    # Cython's own scanner misses relative cimports below a namespace package, so watch the reads.
    read = {source}

    def note_read(event: str, arguments: tuple[Any, ...]) -> None:
        path = arguments[0] if event == "open" else None
        if isinstance(path, str) and path.endswith((".pyx", ".pxd", ".pxi")):
            # Files outside the tree are Cython's own, which its version stands for.
            with suppress(ValueError):
                read.add(Path(os.path.abspath(path)).relative_to(os.getcwd()).as_posix())

    sys.addaudithook(note_read)
    scratch = output.with_suffix(".partial.c")
    options = Options.CompilationOptions(
        Options.default_options,
        include_path=[os.getcwd()],
        output_file=str(scratch),
        compiler_directives=dict(DIRECTIVES),
    )
    module = source.removesuffix(".pyx").removesuffix("/__init__").replace("/", ".")
    if Main.compile_single(source, options, module).num_errors:
        sys.exit(1)
    code = scratch.read_bytes()
    scratch.unlink()
    inputs = {name: _file_digest(name) for name in sorted(read)}
    return {"module.c": code, "inputs.json": json.dumps(inputs).encode()}


def _is_current(entry: dict[str, bytes]) -> bool:
    inputs = json.loads(entry["inputs.json"])
    return all(_file_digest(name) == known for name, known in inputs.items())


def _escaped(path: Path) -> str:
    return str(path).replace("$", "$$").replace("#", "\\#").replace(" ", "\\ ")


def translate(tree: Path, source: str, output: Path) -> None:
    os.chdir(tree)
    output.parent.mkdir(parents=True, exist_ok=True)
    key = digest(
        Cython.__version__,
        Path(__file__).read_bytes(),
        source,
        Path(source).read_bytes(),
        _file_digest(source.removesuffix(".pyx") + ".pxd") or "",
    )
    cache = Cache()
    entry = next(filter(_is_current, cache.entries(key)), None)
    if entry is None:
        entry = _run_cython(source, output)
        cache.store(key, entry)
    write_if_changed(output, entry["module.c"])
    inputs = " ".join(_escaped(tree / name) for name in json.loads(entry["inputs.json"]))
    Path(f"{output}.d").write_bytes(os.fsencode(f"{_escaped(output)}: {inputs}\n"))


if __name__ == "__main__":
    translate(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
