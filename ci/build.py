"""Build the bindings, the core and the emulator, and install them in this environment, if anything changed."""

from __future__ import annotations

import importlib.metadata
import os
import sys
import tempfile
from pathlib import Path

from build_support.cache import digest, digest_files
from build_support.release import current_patch
from build_support.stage import SOURCE_FOLDERS
from build_support.trees import read_tree
from build_support.versions import BINDINGS, CORE, EMULATOR

from .commands import locked, run
from .toolkits import environment_entry, prepare_toolkit
from .wheels import build_wheel, environment_build_dir, project_folder


def _environment_digest() -> str:
    packages = sorted(path.name for path in Path(sys.prefix, "conda-meta").glob("*.json"))
    flags = [os.environ.get(name, "") for name in ("CC", "CFLAGS", "CXX", "CXXFLAGS", "LDFLAGS")]
    return digest(*packages, *flags, repr(environment_entry()), str(current_patch()))


def _source_digest(distribution: str) -> str:
    project = project_folder(distribution)
    files = read_tree(project, *SOURCE_FOLDERS)
    files |= {name: (project / name).read_bytes() for name in ("pyproject.toml", "CMakeLists.txt")}
    return digest_files(files)


def _installed_digest(distribution: str) -> str:
    """Changes when the distribution is uninstalled or replaced behind our back."""
    try:
        return digest(importlib.metadata.distribution(distribution).read_text("RECORD") or "")
    except importlib.metadata.PackageNotFoundError:
        return ""


def _install(distribution: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        build_wheel(distribution, Path(folder))
        options = ("--quiet", "--no-deps", "--no-index", "--force-reinstall")
        env = {"PIP_ROOT_USER_ACTION": "ignore"}
        run(sys.executable, "-m", "pip", "install", *options, *Path(folder).iterdir(), env=env)


def main() -> None:
    build_dir = environment_build_dir()
    with locked(build_dir):
        prepare_toolkit()
        environment = _environment_digest()
        bindings = digest(environment, _source_digest(BINDINGS))
        for distribution, inputs in {
            BINDINGS: bindings,
            CORE: digest(bindings, _source_digest(CORE)),
            EMULATOR: digest(environment, _source_digest(EMULATOR)),
        }.items():
            stamp = build_dir / f"{distribution}.stamp"
            if stamp.exists() and stamp.read_text() == inputs + _installed_digest(distribution):
                continue
            _install(distribution)
            stamp.write_text(inputs + _installed_digest(distribution))


if __name__ == "__main__":
    main()
