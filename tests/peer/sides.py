"""The two sides: where their packages are, and the processes that run probes on them."""

import json
import os
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
NVIDIA_RELEASES = ("cuda-bindings==13.5.1", "cuda-core==1.3.1", "cuda-pathfinder==1.10.2")


def fetch(requirements):
    """Installs wheels, without what they require, into a folder of their own, once."""
    key = zlib.crc32(" ".join(requirements).encode())
    folder = TESTS.parent / "build" / "fetched" / f"{sys.implementation.cache_tag}-{key:08x}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
            command += ["--root-user-action", "ignore"]
            command += ["--only-binary", ":all:", "--target", f"{scratch}/site", *requirements]
            if subprocess.run(command).returncode:
                raise SystemExit(f"error: pip could not fetch {', '.join(requirements)}")
            Path(scratch, "site").rename(folder)
    return folder


class Side:
    """`folder` holds the packages; None stands for the installed ones."""

    def __init__(self, name, folder, pathfinder=None):
        self.name, self.folder, self.pathfinder = name, folder, pathfinder

    def run(self, probes, variables):
        """An outcome for each probe. A crash is one too."""
        with tempfile.TemporaryDirectory(prefix="peer-") as scratch:
            asked, answered = Path(scratch, "probes.json"), Path(scratch, "outcomes.jsonl")
            asked.write_text(json.dumps([[probe.source, probe.is_ordinary] for probe in probes]))
            process = subprocess.run(
                **self.process("worker", [asked, answered], variables, scratch),
                stdin=subprocess.DEVNULL,
                capture_output=True,
            )
            if process.returncode:
                output = process.stderr.decode(errors="replace")[-2000:]
                raise SystemExit(f"the process for {self.name} failed:\n{output}")
            return [json.loads(line) for line in answered.read_text().splitlines()]

    def process(self, module, arguments, variables, scratch):
        """What `subprocess` needs to run a module of this folder on the side's packages."""
        return {
            "args": [sys.executable, "-P", "-m", f"peer.{module}", *arguments],
            "env": self._environment(variables, scratch),
            "cwd": scratch,
        }

    def _environment(self, variables, scratch):
        if self.pathfinder:  # Programs keep NVIDIA's, and catch its errors.
            Path(scratch, "site/cuda").mkdir(parents=True)
            Path(scratch, "site/cuda/pathfinder").symlink_to(self.pathfinder)
        paths = [self.folder, f"{scratch}/site", TESTS, os.environ.get("PYTHONPATH")]
        environment = {
            **os.environ,
            **variables,
            "PYTHONPATH": os.pathsep.join(str(path) for path in paths if path),
            "PYTHONHASHSEED": "0",
            "OPENBLAS_NUM_THREADS": "1",
            "XDG_CACHE_HOME": f"{scratch}/cache",
            "CUDA_PYTHON_CACHE_DIR": f"{scratch}/programs",
        }
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        return environment
