"""Build and test the conda packages, and index them as a local channel."""

from __future__ import annotations

import argparse
import shutil
from collections.abc import Sequence
from pathlib import Path

import yaml

from build_support.matrix import REPOSITORY, Matrix, ToolkitEntry, load_matrix
from build_support.release import current_patch

from .channels import FileChannel
from .commands import cache_home, locked, run, shared_caches, user_path
from .toolkits import fetch_headers
from .variants import BUILD_PREFIX, variant_config

DEFAULT_CHANNEL = REPOSITORY / "dist/channel"
_OURS = f"*/cuda-*-{BUILD_PREFIX}_*.conda"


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
    for entry in toolkits:
        if entry.wheels:  # Here, where pip has the user's settings.
            fetch_headers(entry)
    with locked(folder):
        shutil.rmtree(output, ignore_errors=True)  # No earlier package may satisfy a dependency.
        config = variant_config(matrix, toolkits, pythons) | {"release_patch": [str(patch)]}
        variants.write_text(yaml.safe_dump(config))
        run(
            *("rattler-build", "build", "--recipe", REPOSITORY / "recipes/recipe.yaml"),
            *("--ignore-recipe-variants", "--variant-config", variants),
            *("--channel", "conda-forge", "--output-dir", output, "--no-build-id"),
            env={**shared_caches(), "XDG_CACHE_HOME": str(cache_home().parent)},
        )
        for earlier in channel.glob(_OURS):
            earlier.unlink()
        for package in output.glob(_OURS):
            destination = channel / package.relative_to(output)
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(package, destination)  # Not its mode: only its owner could read it.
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
