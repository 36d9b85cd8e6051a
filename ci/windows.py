r"""The `demo` and `test` tasks for Windows, where they use pip in place of pixi.

    py ci\windows.py demo [FILE.cu]
    py ci\windows.py test [pytest arguments]

They need Python 3.11 or newer, git, and the C++ tools of Visual Studio 2022 17.9 or newer. The tests
compile their fakes with MinGW's gcc.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_PROJECTS = ("cuda_bindings", "cuda_core", "cuda_emulator")
_FOR_TESTS = ("pytest==9.*", "pytest-xdist==3.*", "hypothesis==6.*", "cython==3.3.*", "libclang")
_FOR_BUILD_SUPPORT = ("pyyaml", "cattrs")
_TESTS = ("tests/bindings", "tests/core", "tests/emulator", "tests/generator", "tests/platforms")
_ASK_FOR_HEADERS = """
from pathlib import Path
from build_support import metadata, release, targets
print(metadata.toolkit_wheels_to_build(release.current_release(Path()).cuda, targets.current_target()))
"""


def source_files(root: Path) -> dict[str, Path]:
    """Where each name's content is. On Windows, git writes a link as a file that holds its target."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--stage"]
    listed = os.fsdecode(subprocess.check_output(command, cwd=root)).split("\0")[:-1]
    paths = {}
    for entry in listed:
        path = root / (name := entry.rpartition("\t")[2])
        if entry.startswith("120000 ") and not path.is_symlink():
            path = path.parent / path.read_text("utf-8")
        paths[name] = path.resolve()
    files = {name: path for name, path in paths.items() if path.is_file()}
    for name, folder in paths.items():
        if folder.is_dir():
            start = f"{folder.relative_to(root).as_posix()}/"
            inside = [other for other in files if other.startswith(start)]
            files |= {f"{name}/{other.removeprefix(start)}": files[other] for other in inside}
    return files


class Environment:
    """A virtual environment for one CUDA major, or with "" for the one that suits this machine."""

    def __init__(self, major: str) -> None:
        self.folder = ROOT / "build" / f"pip{major}"
        self.source = self.folder / "source"
        self.variables = os.environ | {"CUDA_PYTHON_TOOLKIT": major, "PYTHONUTF8": "1"}
        self.variables.setdefault("CUDA_PYTHON_BUILD_CACHE", str(self.folder / "cache"))
        builder = venv.EnvBuilder(with_pip=True)
        self.python = builder.ensure_directories(self.folder / "venv").env_exe
        if not os.path.exists(self.python):
            builder.create(self.folder / "venv")

    def pip(self, *arguments: str | Path) -> None:
        command = [self.python, "-m", "pip", "--disable-pip-version-check", *arguments]
        subprocess.run(command, env=self.variables, check=True)

    def build(self) -> None:
        shutil.rmtree(self.source, ignore_errors=True)
        digest = hashlib.sha256()
        # A project with its own copy of build_support has its own matrix too, as an sdist does.
        matrices = {f"{name}/ci/matrix.yaml": ROOT / "ci/matrix.yaml" for name in _PROJECTS}
        for name, path in (source_files(ROOT) | matrices).items():
            (self.source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, self.source / name)
            if name.startswith(_PROJECTS):
                digest.update(os.fsencode(name) + path.read_bytes())
        stamp, wheels = self.folder / "venv/built", self.folder / "wheels"
        if stamp.exists() and stamp.read_text() == digest.hexdigest():
            return
        shutil.rmtree(wheels, ignore_errors=True)
        self.pip("wheel", "--no-deps", "-w", wheels, *(self.source / name for name in _PROJECTS))
        self.pip("install", "--quiet", "--no-deps", "--force-reinstall", *wheels.iterdir())
        self.pip("install", "--quiet", "cuda-core[all]", *wheels.iterdir())
        stamp.write_text(digest.hexdigest())

    def demo(self, arguments: list[str]) -> int:
        return subprocess.run([self.python, ROOT / "examples/demo.py", *arguments]).returncode

    def test(self, arguments: list[str]) -> int:
        self.pip("install", "--quiet", *_FOR_TESTS, *_FOR_BUILD_SUPPORT)
        ask = [self.python, "-c", _ASK_FOR_HEADERS]
        headers = subprocess.check_output(ask, cwd=self.source, env=self.variables, text=True)
        self.pip("install", "--quiet", headers.strip())
        command = [self.python, "-m", "pytest", *(arguments or ("-n", "auto", *_TESTS))]
        return subprocess.run(command, cwd=self.source).returncode


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    majors = re.findall(r"(?m)^test-cu(\d+) = ", (ROOT / "pixi.toml").read_text("utf-8"))
    parser.add_argument("task", choices=("demo", "test"))
    parser.add_argument("--cuda", choices=majors, help="default: every major for test")
    options, arguments = parser.parse_known_args()
    is_demo = options.task == "demo"
    for program in ["git"] if is_demo else ["git", "gcc"]:
        if not shutil.which(program):
            parser.exit(1, f"error: the task {options.task} needs {program} on the PATH.\n")
    status = 0
    for major in [options.cuda] if options.cuda else [""] if is_demo else majors:
        try:
            environment = Environment(major)
            environment.build()
            status |= environment.demo(arguments) if is_demo else environment.test(arguments)
        except subprocess.CalledProcessError as error:
            parser.exit(1, f"error: a step failed with exit status {error.returncode}.\n")
    return status


if __name__ == "__main__":
    sys.exit(main())
