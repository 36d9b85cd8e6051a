"""PEP 517 hooks around scikit-build-core. Only the two that compile need a toolkit."""

from __future__ import annotations

import contextlib
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

from scikit_build_core import build as scikit_build

from .generate import GENERATOR_INPUTS, bindings_project
from .matrix import MATRIX_FILE
from .metadata import toolkit_wheels_to_build
from .release import FROZEN_FILE, current_release, freeze, needs_toolkit_wheels
from .stage import SOURCE_FOLDERS, stage
from .toolkit import require_toolkit
from .trees import mirror_tree, read_tree
from .versions import CORE, EMULATOR, METAPACKAGE

Settings = dict[str, list[str] | str]

_COMPILE_REQUIREMENTS = ["cython>=3.3,<3.4", "libclang>=18.1.1"]
_SDIST_FILES = ("pyproject.toml", "CMakeLists.txt", "LICENSE")

get_requires_for_build_sdist = scikit_build.get_requires_for_build_sdist


def _distribution() -> str:
    return str(tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]["name"])


def get_requires_for_build_wheel(config_settings: Settings | None = None) -> list[str]:
    requirements = scikit_build.get_requires_for_build_wheel(config_settings)
    if _distribution() != METAPACKAGE:
        requirements += [] if _distribution() == EMULATOR else _COMPILE_REQUIREMENTS
        cuda = current_release(Path.cwd()).cuda
        if needs_toolkit_wheels(cuda):
            requirements.append(toolkit_wheels_to_build(cuda))
    return requirements


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Settings | None = None
) -> str:
    # uv asks for metadata before it installs CMake.
    settings: Settings = {**(config_settings or {}), "wheel.cmake": "false"}
    if _distribution() != METAPACKAGE:
        settings["wheel.platlib"] = "true"
    return scikit_build.prepare_metadata_for_build_wheel(metadata_directory, settings)


get_requires_for_build_editable = get_requires_for_build_wheel
prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


@contextlib.contextmanager
def _staged(config_settings: Settings | None, *, editable: bool) -> Iterator[Settings]:
    settings = dict(config_settings or {})
    distribution = _distribution()
    with tempfile.TemporaryDirectory() as scratch:
        if distribution != METAPACKAGE:
            release = current_release(Path.cwd())
            toolkit = require_toolkit(release.cuda)
            build_dir = Path(str(settings.get("build-dir") or scratch)).resolve()
            stage(distribution, Path.cwd(), build_dir, release, toolkit, editable=editable)
            # scikit-build-core reads the setting as a format string.
            settings["build-dir"] = str(build_dir).replace("{", "{{").replace("}", "}}")
        yield settings


def build_wheel(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    with _staged(config_settings, editable=False) as settings:
        return scikit_build.build_wheel(wheel_directory, settings, metadata_directory)


def build_editable(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    with _staged(config_settings, editable=True) as settings:
        return scikit_build.build_editable(wheel_directory, settings, metadata_directory)


def build_sdist(sdist_directory: str, config_settings: Settings | None = None) -> str:
    """An sdist that stands alone, with the toolkit version and the patch number frozen."""
    project = Path.cwd()
    files = read_tree(project, *SOURCE_FOLDERS)
    files |= {name: Path(name).read_bytes() for name in _SDIST_FILES if Path(name).exists()}
    files[FROZEN_FILE] = freeze(current_release(project))
    files["ci/matrix.yaml"] = MATRIX_FILE.read_bytes()
    if _distribution() == CORE:
        bindings = read_tree(bindings_project(project), *GENERATOR_INPUTS)
        files |= {f"cuda_bindings/{name}": data for name, data in bindings.items()}
    destination = str(Path(sdist_directory).resolve())
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        mirror_tree(Path(scratch), files)
        return scikit_build.build_sdist(destination, config_settings)
