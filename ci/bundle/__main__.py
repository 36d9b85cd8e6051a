"""Pack wheels, tests and benchmarks into a folder that runs with no network and no pixi."""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from build_support.errors import BuildError
from build_support.matrix import REPOSITORY, load_matrix
from build_support.versions import DISTRIBUTIONS

from ..commands import git, run, user_path
from .archives import LIBRARIES, pack_checkout, packed_library
from .folder import replaceable_files, write_bundle
from .run import SOURCE

_SCRIPT = Path(__file__).with_name("run.py")


def _wheel(text: str) -> Path:
    path = user_path(os.path.dirname(text)) / os.path.basename(text)  # A link keeps its name.
    if path.suffix != ".whl" or not zipfile.is_zipfile(path):
        raise argparse.ArgumentTypeError(f"{path} is not a wheel")
    return path


def _wheel_beside_ours(text: str) -> Path:
    path = _wheel(text)
    if path.name.partition("-")[0].replace("_", "-").lower() in DISTRIBUTIONS:
        raise argparse.ArgumentTypeError(f"{path.name} would replace ours; give it to --nvidia")
    return path


def _parse_arguments(released: list[int]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="pixi run gpu-bundle", description=__doc__)
    parser.add_argument("folder", type=user_path)
    parser.add_argument("--cuda", type=int, choices=released, help="only this major")
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument(
        "--wheels",
        type=_wheel_beside_ours,
        metavar="FILE",
        help="wheels that the machine lacks, with all that they require",
        **several,
    )
    parser.add_argument(
        "--nvidia",
        type=_wheel,
        metavar="FILE",
        help="NVIDIA's wheels, installed apart as the other side of comparisons",
        **several,
    )
    parser.add_argument(
        "--libraries",
        choices=[f"{library}-{major}" for major in released for library in LIBRARIES],
        metavar="NAME-MAJOR",
        help=f"toolkit libraries that the machine lacks, such as nvrtc-12: {', '.join(LIBRARIES)}",
        **several,
    )
    options = parser.parse_args()
    for library in options.libraries:
        if options.cuda and not library.endswith(f"-{options.cuda}"):
            parser.error(f"{library} is of no use with --cuda {options.cuda}")
    return options


def _python_of(major: int) -> tuple[str, ...]:
    return os.environ["PIXI_EXE"], "run", "--executable", "--environment", f"cu{major}", "python"


def _prefix_of(major: int) -> Path:
    command = [*_python_of(major), "-c", "import sys; print(sys.prefix, end='')"]
    return Path(os.fsdecode(subprocess.check_output(command, cwd=REPOSITORY)))


def main() -> None:
    matrix = load_matrix()
    released = list(matrix.newest_by_major())
    options = _parse_arguments(released)
    files = {path.name: path for path in (_SCRIPT, *options.wheels, *options.nvidia)}
    replaceable_files(options.folder, [*files, SOURCE])  # Refuse before the slow part.
    majors: dict[int, dict[str, Any]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        files[SOURCE] = Path(scratch, SOURCE)
        pack_checkout(REPOSITORY, files[SOURCE], options.folder)
        for major in [options.cuda] if options.cuda else released:
            built = Path(scratch, str(major))
            run(*_python_of(major), "-m", "ci.wheels", built)
            wheels = {path.name: path for path in sorted(built.iterdir())}
            files |= wheels
            majors[major] = {"wheels": list(wheels), "libraries": {}}
            for library in LIBRARIES:
                if f"{library}-{major}" in options.libraries:
                    name = f"{library}-{major}.tar.xz"
                    files[name], path = packed_library(library, _prefix_of(major))
                    majors[major]["libraries"][library] = {"archive": name, "path": path}
        description = {
            "commit": git("describe", "--always", "--dirty").strip(),
            "python": matrix.development_python,
            "majors": majors,
            "wheels": sorted({path.name for path in options.wheels}),
            "nvidia": sorted({path.name for path in options.nvidia}),
        }
        write_bundle(options.folder, files, description)
        size = sum(path.stat().st_size for path in files.values())
    print(f"The bundle ({size / 2**20:.1f} MiB) is in {options.folder}. Start its run.py.")


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        raise BuildError(str(error)) from None
