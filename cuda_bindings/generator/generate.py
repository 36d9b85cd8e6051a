"""Runs the steps in order: parse, annotate, emit, write."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from .annotations import read_annotations
from .emit import c_layer, declarations, raising, stubs, tables, wrappers
from .library import Library, read_library
from .parse import STAND_IN_HEADERS
from .platforms import exists_on

ANNOTATIONS = Path(__file__).parent.parent / "annotations"
_GRAPHICS_SDKS = ("GL", "EGL", "vdpau")


def read_libraries(include_dirs: Sequence[Path], annotations: Path, platform: str) -> list[Library]:
    every = map(read_annotations, sorted(annotations.glob("*.yaml")))
    return [
        read_library(each, include_dirs, platform)
        for each in every
        if exists_on(each, platform, include_dirs)
    ]


def _tuple_convention(library: Library) -> dict[str, str]:
    planned = wrappers.plan(library)
    return {
        f"{library.name}.pyx": wrappers.emit(library, planned),
        f"{library.name}.pyi": stubs.emit(library, planned),
        f"checked/{library.name}.py": stubs.emit_checked_module(library, planned),
        f"checked/{library.name}.pyi": stubs.emit_checked(library, planned),
    }


def _exception_convention(library: Library) -> dict[str, str]:
    planned = raising.plan(library)
    return {
        f"{library.name}.pyx": raising.emit(library, planned),
        f"{library.name}.pyi": stubs.emit_raising(library, planned),
    }


CONVENTIONS: dict[str, Callable[[Library], dict[str, str]]] = {
    "tuples": _tuple_convention,
    "exceptions": _exception_convention,
}


def sources_of(library: Library) -> dict[str, str]:
    """File contents by path under the output folder."""
    files = CONVENTIONS[library.annotations.convention](library)
    files[f"cy{library.name}.pxd"] = declarations.emit(library)
    files[f"cy{library.name}.pyx"] = c_layer.emit(library)
    files[f"_{library.name}_types.h"] = tables.emit(
        library
    )  # last, as the others add types to the table
    if library.annotations.static:
        files["_cudart.c"] = c_layer.emit_static_table(library)
    files = {f"cuda/bindings/{name}": text for name, text in files.items()}
    if library.annotations.name_in_cuda_12:
        files |= stubs.emit_old_name(library)
    if library.annotations.graphics_headers:  # the type table is compiled against the stand-ins too
        for sdk in _GRAPHICS_SDKS:
            files |= {
                f"{sdk}/{path.name}": path.read_text()
                for path in (STAND_IN_HEADERS / sdk).iterdir()
            }
    return files


def write_if_changed(path: Path, text: str) -> None:
    """An untouched file keeps its time, so that the build skips it."""
    if not path.is_file() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
