"""Runs the bindings' generator, unless it has already run on the same inputs."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

from .cache import Cache, digest, digest_files
from .errors import BuildError
from .toolkit import Toolkit
from .trees import read_tree


def _headers_digest(toolkit: Toolkit) -> str:
    headers = {
        f"{index}/{path.relative_to(folder)}": path.read_bytes()
        for index, folder in enumerate(toolkit.include_dirs)
        for pattern in ("*.h", "crt/*.h")
        for path in folder.glob(pattern)
    }
    return digest_files(headers)


def bindings_source(project: Path, toolkit: Toolkit, cache: Cache) -> dict[str, bytes]:
    """The hand-written and the generated source of cuda.bindings, as one tree."""
    inputs = read_tree(project, "generator", "annotations", "cuda")
    key = digest("generated", digest_files(inputs), _headers_digest(toolkit))
    generated = next(cache.entries(key), None)
    if generated is None:
        with tempfile.TemporaryDirectory() as out:
            command = [sys.executable, "-m", "generator", "--out", out]
            for folder in toolkit.include_dirs:
                command += ["--include", str(folder)]
            if subprocess.run(command, cwd=project, check=False).returncode:
                raise BuildError(f"the generator failed on the CUDA {toolkit.version} headers.")
            generated = read_tree(Path(out), "cuda")
        cache.store(key, generated)
    written = {name: data for name, data in inputs.items() if name.startswith("cuda/")}
    if clashes := sorted(written.keys() & generated.keys()):
        raise BuildError(f"{clashes[0]} is both hand-written and generated.")
    return written | generated
