"""Build and test the conda packages as a local channel, with their wheels and sdists beside them."""

from __future__ import annotations

import argparse
import shutil
from collections.abc import Sequence
from pathlib import Path

import yaml

from build_support.matrix import REPOSITORY, Matrix, ToolkitEntry, load_matrix
from build_support.release import current_patch
from build_support.versions import BUILD_PREFIX

from .channels import FileChannel
from .commands import cache_home, git, locked, run, shared_caches, user_path
from .pip_files import PIP_FOLDER, add_wheels
from .repack import repack
from .sdists import build_sdists
from .toolkits import fetch_headers
from .variants import variant_config

DEFAULT_CHANNEL = REPOSITORY / "dist/channel"
_OURS = f"*/cuda-*-{BUILD_PREFIX}_*.conda"
_OUR_PIP_FILES = f"{PIP_FOLDER}/cuda_*-*.*.[1-9][0-9][0-9]*"


def _commit_time() -> int:
    """A source archive has no history, but dates its files by their commit."""
    if (REPOSITORY / ".git").exists():
        return int(git("log", "-1", "--format=%ct", "--no-show-signature"))
    return int(Path(__file__).stat().st_mtime)


def build_channel(
    matrix: Matrix,
    toolkits: Sequence[ToolkitEntry],
    pythons: Sequence[str],
    patch: int,
    channel: Path,
) -> None:
    # The same paths in every run, since ccache remembers where the system headers were.
    folder = REPOSITORY / "build/conda"
    if " " in str(folder):  # conda's gcc cannot link there.
        folder = cache_home() / "conda"
    output, variants = folder / "output", folder / "variants.yaml"
    commit_time = _commit_time()
    for entry in toolkits:
        if entry.wheels:  # Here, where pip has the user's settings.
            fetch_headers(entry)
    with locked(folder):
        shutil.rmtree(output, ignore_errors=True)  # No earlier package may satisfy a dependency.
        wheels = output / "wheels"
        wheels.mkdir(parents=True)
        config = variant_config(matrix, toolkits, pythons) | {"release_patch": [str(patch)]}
        variants.write_text(yaml.safe_dump(config))
        run(
            *("rattler-build", "build", "--recipe", REPOSITORY / "recipes/recipe.yaml"),
            *("--ignore-recipe-variants", "--variant-config", variants),
            *("--channel", "conda-forge", "--output-dir", output, "--no-build-id"),
            "--no-include-recipe",  # Its rendered form holds this machine's paths.
            env=shared_caches()
            | {"XDG_CACHE_HOME": str(cache_home().parent), "CUDA_PYTHON_WHEEL_FOLDER": str(wheels)},
        )
        for earlier in (*channel.glob(_OURS), *channel.glob(_OUR_PIP_FILES)):
            earlier.unlink()
        for package in output.glob(_OURS):
            destination = channel / package.relative_to(output)
            destination.parent.mkdir(parents=True, exist_ok=True)
            repack(package, destination, commit_time)
        (channel / PIP_FOLDER).mkdir(exist_ok=True)
        add_wheels(wheels, channel / PIP_FOLDER, matrix.platforms)
        build_sdists(channel / PIP_FOLDER, toolkits, patch)
    FileChannel(channel).reindex()
    print(f"{len(list(channel.glob(_OURS)))} packages are in the channel {channel}")


def main() -> None:
    matrix = load_matrix()
    named = {str(entry.cuda): entry for entry in matrix.toolkits}
    named |= {str(major): entry for major, entry in matrix.newest_by_major().items()}
    parser = argparse.ArgumentParser(prog="pixi run packages", description=__doc__)
    parser.add_argument("--cuda", action="append", choices=sorted(named), help="default: all")
    pythons = parser.add_mutually_exclusive_group()
    pythons.add_argument(
        "--python",
        action="append",
        choices=matrix.pythons,
        help=f"default: {matrix.development_python}",
    )
    pythons.add_argument("--all-pythons", action="store_const", dest="python", const=matrix.pythons)
    parser.add_argument(
        "--output",
        type=user_path,
        default=DEFAULT_CHANNEL,
        metavar="FOLDER",
        help="the channel; our earlier packages in it are replaced (default: dist/channel)",
    )
    arguments = parser.parse_args()
    build_channel(
        matrix,
        sorted({named[name] for name in arguments.cuda or named}),
        sorted(set(arguments.python or [matrix.development_python])),
        current_patch(),
        arguments.output,
    )


if __name__ == "__main__":
    main()
