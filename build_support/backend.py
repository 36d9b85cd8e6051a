"""PEP 517 hooks around scikit-build-core. Only the two that compile need a toolkit."""

from __future__ import annotations

import contextlib
import tempfile
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scikit_build_core import build as scikit_build

from . import sbom
from .generate import GENERATOR_INPUTS, bindings_project
from .matrix import MATRIX_FILE
from .metadata import toolkit_wheels_to_build
from .release import FROZEN_FILE, current_homepage, current_release, freeze, needs_toolkit_wheels
from .stage import SOURCE_FOLDERS, stage
from .staying_ours import startup_file
from .targets import current_target, is_cross_build
from .toolkit import require_toolkit
from .trees import mirror_tree, read_tree
from .versions import BINDINGS, CORE, EMULATOR, OPEN, PURE_PYTHON
from .wheel_files import add_files

Settings = dict[str, list[str] | str]
Hook = Callable[[str, Settings, str | None], str]

_COMPILE_REQUIREMENTS = ["cython>=3.3,<3.4", "libclang>=18.1.1"]
_SDIST_FILES = ("pyproject.toml", "CMakeLists.txt", "LICENSE", "NOTICE")

get_requires_for_build_sdist = scikit_build.get_requires_for_build_sdist


def _project() -> dict[str, Any]:
    return dict(tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"])


def _distribution() -> str:
    return str(_project()["name"])


def get_requires_for_build_wheel(config_settings: Settings | None = None) -> list[str]:
    requirements = scikit_build.get_requires_for_build_wheel(config_settings)
    if _distribution() not in PURE_PYTHON:
        requirements += [] if _distribution() == EMULATOR else _COMPILE_REQUIREMENTS
        cuda = current_release(Path.cwd()).cuda
        if needs_toolkit_wheels(cuda):
            requirements.append(toolkit_wheels_to_build(cuda, current_target()))
    return requirements


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Settings | None = None
) -> str:
    # uv asks for metadata before it installs CMake.
    settings: Settings = {**(config_settings or {}), "wheel.cmake": "false"}
    if _distribution() not in PURE_PYTHON:
        settings["wheel.platlib"] = "true"
    return scikit_build.prepare_metadata_for_build_wheel(metadata_directory, settings)


get_requires_for_build_editable = get_requires_for_build_wheel
prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def _cross_settings() -> Settings:
    target = current_target()
    return {
        "cmake.define.CMAKE_SYSTEM_NAME": target.system,
        "cmake.define.CMAKE_SYSTEM_PROCESSOR": target.machine,
        "env._PYTHON_HOST_PLATFORM": target.python_platform,  # It gives the wheel its tag.
    }


def _build(hook: Hook, folder: str, config_settings: Settings | None, metadata: str | None) -> str:
    settings = dict(config_settings or {})
    distribution, release = _distribution(), current_release(Path.cwd())
    with tempfile.TemporaryDirectory() as scratch:
        build_dir = Path(str(settings.get("build-dir") or scratch)).resolve()
        embedded = []
        if distribution not in PURE_PYTHON:
            toolkit = require_toolkit(release.cuda)
            editable = hook is scikit_build.build_editable
            stage(distribution, Path.cwd(), build_dir, release, toolkit, editable=editable)
            # scikit-build-core reads the setting as a format string.
            settings["build-dir"] = str(build_dir).replace("{", "{{").replace("}", "}}")
            if distribution == BINDINGS:
                embedded.append(sbom.static_runtime(toolkit))
            if is_cross_build():
                settings |= _cross_settings()
        name = hook(folder, settings, metadata)
        embedded += sbom.cython_support(build_dir) + sbom.static_cxx_library(build_dir)
        version = release.wheel_version(distribution)
        files = {sbom.SBOM_FILE: sbom.bill_of_materials(_project(), version, embedded, build_dir)}
    if distribution == OPEN:
        files[f"{OPEN}.pth"] = startup_file(release)
    add_files(Path(folder, name), files)
    return name


def build_wheel(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    return _build(scikit_build.build_wheel, wheel_directory, config_settings, metadata_directory)


def build_editable(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    return _build(scikit_build.build_editable, wheel_directory, config_settings, metadata_directory)


def build_sdist(sdist_directory: str, config_settings: Settings | None = None) -> str:
    """An sdist that stands alone, with the toolkit version and the patch number frozen."""
    project = Path.cwd()
    files = read_tree(project, *SOURCE_FOLDERS, "_cuda_python_open")
    files |= {name: Path(name).read_bytes() for name in _SDIST_FILES if Path(name).exists()}
    files[FROZEN_FILE] = freeze(current_release(project), current_homepage(project))
    files["ci/matrix.yaml"] = MATRIX_FILE.read_bytes()
    if _distribution() == CORE:
        bindings = read_tree(bindings_project(project), *GENERATOR_INPUTS)
        files |= {f"cuda_bindings/{name}": data for name, data in bindings.items()}
    destination = str(Path(sdist_directory).resolve())
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        mirror_tree(Path(scratch), files)
        return scikit_build.build_sdist(destination, config_settings)
