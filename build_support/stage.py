"""Lays out a build folder for CMake.

    tree/         all source, hand-written and generated, under one root
    data/         the files that are installed as they are
    include/      links to the headers of Python and of the toolkit
    inputs.cmake  what CMake needs to know

Every path in a compiler command is then relative to the build folder, so that ccache serves
checkouts, wheels and conda builds alike.
"""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from .cache import Cache
from .driver_tables import driver_tables
from .generate import GENERATOR_INPUTS, bindings_project, bindings_source
from .import_lists import exports_module, hidden_imports_module
from .staying_ours import remedy
from .targets import is_cross_build, target_python
from .toolkit import Toolkit
from .trees import mirror_tree, read_tree, write_if_changed
from .versions import BINDINGS, CORE, EMULATOR, Release

# The last two serve conda's rewriting of paths in binaries; ours hold none.
_PATH_FLAGS = ("-I", "-isystem", "-L", "-fdebug-prefix-map=", "-fno-merge-constants")
_VERSION_MODULES = {
    name: f"{name.replace('-', '/')}/_version.py" for name in (BINDINGS, CORE, EMULATOR)
}
_EMULATOR_FOLDERS = ("driver", "engine")
SOURCE_FOLDERS = ("build_support", *GENERATOR_INPUTS, *_EMULATOR_FOLDERS)


def _version_module(distribution: str, release: Release) -> bytes:
    lines = [
        '"""Written by the build."""',
        "",
        f'__version__ = "{release.version(distribution)}"',
        f"__version_tuple__ = ({release.version(distribution).replace('.', ', ')})",
        f"CUDA_MAJOR = {release.cuda.major}",
        f"CUDA_MINOR = {release.cuda.minor}",
    ]
    if distribution == CORE:
        lines.append(f'BINDINGS_VERSION = "{release.version(BINDINGS)}"')
        lines.append(f"REMEDY = {remedy(release, (BINDINGS, CORE))!r}")
    return "\n".join([*lines, ""]).encode()


def _installed_bindings(release: Release) -> dict[str, bytes] | None:
    wanted = f'__version__ = "{release.version(BINDINGS)}"'
    for entry in filter(None, sys.path):
        module = Path(entry, _VERSION_MODULES[BINDINGS])
        if module.is_file() and wanted in module.read_text():
            return read_tree(Path(entry), "cuda/bindings")
    return None


def _bindings_interface(
    project: Path, release: Release, toolkit: Toolkit, cache: Cache
) -> dict[str, bytes]:
    """What core cimports: from exactly our bindings if they are installed, else from their source.

    The bindings cannot be a build requirement, since pip would build them even for a dry run.
    """
    installed = None if is_cross_build() else _installed_bindings(release)
    files = installed or bindings_source(bindings_project(project), toolkit, cache)
    wanted = (".pxd", ".h", "/__init__.py")
    return {name: data for name, data in files.items() if name.endswith(wanted)}


def _is_installed(name: str) -> bool:
    path = PurePosixPath(name)
    is_interface = path.name.startswith("cy") and path.suffix in (".pxd", ".h")
    is_for_nvrtc = name.startswith("cuda/core/_compiler/headers/standard/")
    return is_interface or is_for_nvrtc or path.suffix in (".py", ".pyi", ".typed")


def _link_headers(build_dir: Path, folders: Mapping[str, Path]) -> list[str]:
    (build_dir / "include").mkdir(exist_ok=True)
    for name, folder in folders.items():
        link = build_dir / "include" / name
        if sys.platform == "win32":  # where making a link takes a privilege
            mirror_tree(link, read_tree(folder, "."))
        else:
            link.unlink(missing_ok=True)
            link.symlink_to(folder)
    return [f"-Iinclude/{name}" for name in folders]


def _user_compiler_flags(variable: str) -> list[str]:
    """The flags without their paths: conda's name a toolkit, which need not be the chosen one."""
    kept = []
    flags = iter(shlex.split(os.environ.get(variable, "")))
    for flag in flags:
        if flag in ("-I", "-isystem"):
            next(flags, None)
        elif not flag.startswith(_PATH_FLAGS):
            kept.append(flag)
    return kept


def _toolkit_headers(toolkit: Toolkit) -> dict[str, Path]:
    return {f"cuda-{toolkit.version}-{n}": folder for n, folder in enumerate(toolkit.include_dirs)}


def _for_cmake(value: object) -> str:
    return f"[==[{value.as_posix() if isinstance(value, Path) else value}]==]"


def _write_inputs(build_dir: Path, inputs: Mapping[str, Iterable[object]]) -> None:
    lists = {name: " ".join(map(_for_cmake, inputs[name])) for name in inputs}
    text = "".join(f"set({name} {values})\n" for name, values in lists.items())
    write_if_changed(build_dir / "inputs.cmake", os.fsencode(text))


def _stage_data(own: Mapping[str, bytes], project: Path, build_dir: Path, editable: bool) -> None:
    data = {name: own[name] for name in filter(_is_installed, own)}
    if editable:  # Hand-written Python is then imported from the checkout.
        data = {
            name: data[name]
            for name in data
            if not (name.endswith(".py") and (project / name).exists())
        }
    mirror_tree(build_dir / "data", data)


def _stage_emulator(
    project: Path, build_dir: Path, release: Release, toolkit: Toolkit, editable: bool
) -> None:
    own = read_tree(project, "cuda")
    own[_VERSION_MODULES[EMULATOR]] = _version_module(EMULATOR, release)
    _stage_data(own, project, build_dir, editable)
    source = read_tree(project, *_EMULATOR_FOLDERS) | driver_tables(toolkit)
    mirror_tree(build_dir / "tree", source)
    inputs: dict[str, Iterable[object]] = {
        f"{folder.upper()}_SOURCES": sorted((build_dir / "tree" / folder).rglob("*.cpp"))
        for folder in _EMULATOR_FOLDERS
    }
    inputs["STAGED_FLAGS"] = [shlex.join(_user_compiler_flags("CXXFLAGS"))]
    inputs["TOOLKIT_FLAGS"] = _link_headers(build_dir, _toolkit_headers(toolkit))
    _write_inputs(build_dir, inputs)


def stage(
    distribution: str,
    project: Path,
    build_dir: Path,
    release: Release,
    toolkit: Toolkit,
    *,
    editable: bool = False,
) -> None:
    if distribution == EMULATOR:
        return _stage_emulator(project, build_dir, release, toolkit, editable)
    cache = Cache(fallback=build_dir / "cache")
    if distribution == BINDINGS:
        own, borrowed = bindings_source(project, toolkit, cache), {}
    else:
        own = read_tree(project, "cuda")
        borrowed = _bindings_interface(project, release, toolkit, cache)
    own[_VERSION_MODULES[distribution]] = _version_module(distribution, release)
    if distribution == CORE:
        own["cuda/core/_exports.py"] = exports_module(own, "cuda.core")
    package = PurePosixPath(_VERSION_MODULES[distribution]).parent
    own[f"{package}/_hidden_imports.py"] = hidden_imports_module(own, f"{package}/")
    mirror_tree(build_dir / "tree", borrowed | own)
    _stage_data(own, project, build_dir, editable)

    python = target_python()
    headers = {python.abi: python.include_dir} | _toolkit_headers(toolkit)
    flags = ["-Itree", *_link_headers(build_dir, headers), *_user_compiler_flags("CFLAGS")]
    inputs: dict[str, Iterable[object]] = {
        "PYTHON": [Path(sys.executable)],
        "EXTENSION_SUFFIX": [python.extension_suffix],
        "PYTHON_LIBRARY_DIR": [python.library_dir],
        "STAGED_FLAGS": [shlex.join(flags)],
        "STATIC_RUNTIME": [toolkit.static_runtime],
        "CYTHON_SOURCES": sorted(name for name in own if name.endswith(".pyx")),
    }
    _write_inputs(build_dir, inputs)
