"""Runs the bindings' generator, unless it has already run on the same inputs."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

from .cache import Cache, digest, digest_files
from .errors import BuildError
from .matrix import load_matrix
from .targets import current_target
from .toolkit import Toolkit
from .trees import read_tree

GENERATOR_INPUTS = ("generator", "annotations", "cuda")


def bindings_project(core_project: Path) -> Path:
    """The bindings' folder: bundled in core's sdist, or beside core in a checkout."""
    bundled = core_project / "cuda_bindings"
    return bundled if bundled.is_dir() else core_project.parent / "cuda_bindings"


def _headers_digest(toolkit: Toolkit) -> str:
    headers = {
        f"{index}/{path.relative_to(folder)}": path.read_bytes()
        for index, folder in enumerate(toolkit.include_dirs)
        for pattern in ("*.h", "crt/*.h")
        for path in folder.glob(pattern)
    }
    return digest_files(headers)


def run_generator(project: Path, toolkit: Toolkit, *options: str) -> None:
    command = [sys.executable, "-m", "generator", "--platform", current_target().name, *options]
    for folder in toolkit.include_dirs:
        command += ["--include", str(folder)]
    if subprocess.run(command, cwd=project, check=False).returncode:
        raise BuildError(f"the generator failed on the CUDA {toolkit.version} headers.")


def bindings_source(project: Path, toolkit: Toolkit, cache: Cache) -> dict[str, bytes]:
    """The hand-written and the generated source of cuda.bindings, as one tree."""
    inputs = read_tree(project, *GENERATOR_INPUTS)
    newest = str(load_matrix().toolkits[-1].cuda)
    platform = current_target().name
    key = digest("generated", newest, platform, digest_files(inputs), _headers_digest(toolkit))
    generated = next(cache.entries(key), None)
    if generated is None:
        with tempfile.TemporaryDirectory() as out:
            run_generator(project, toolkit, "--out", out, "--newest-supported", newest)
            generated = read_tree(Path(out), ".")
        cache.store(key, generated)
    written = {name: data for name, data in inputs.items() if name.startswith("cuda/")}
    if clashes := sorted(written.keys() & generated.keys()):
        raise BuildError(f"{clashes[0]} is both hand-written and generated.")
    return written | generated
