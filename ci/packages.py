"""Build and test the conda packages as a local channel, with their wheels and sdists beside them."""

from __future__ import annotations

import argparse
import shutil
from collections.abc import Sequence
from pathlib import Path

import yaml

from build_support.matrix import REPOSITORY, Matrix, Platform, ToolkitEntry, load_matrix
from build_support.release import PATCH_SETTING, current_patch
from build_support.targets import native_target
from build_support.versions import BUILD_PREFIX

from .channels import FileChannel
from .commands import cache_home, git, in_environment, locked, run, shared_caches, user_path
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


def _cross_build(
    matrix: Matrix, toolkits: Sequence[ToolkitEntry], platform: Platform, patch: int, folder: Path
) -> None:
    for environment, entry in matrix.environments().items():
        if entry in toolkits:
            command = (
                "python",
                "-m",
                "ci.cross",
                platform.name,
                "--wheels",
                folder / str(entry.cuda),
            )
            run(*in_environment(environment), *command, env={PATCH_SETTING: str(patch)})


def build_channel(
    matrix: Matrix,
    toolkits: Sequence[ToolkitEntry],
    pythons: Sequence[str],
    patch: int,
    channel: Path,
    platform: Platform,
) -> None:
    # The same paths in every run, since ccache remembers where the system headers were.
    folder = REPOSITORY / "build/conda"
    if " " in str(folder):  # conda's gcc cannot link there.
        folder = cache_home() / "conda"
    output, variants = folder / "output", folder / "variants.yaml"
    commit_time = _commit_time()
    is_cross = platform.target != native_target()
    for entry in toolkits:
        if entry.wheels and not is_cross:  # Here, where pip has the user's settings.
            fetch_headers(entry)
    with locked(folder):
        shutil.rmtree(output, ignore_errors=True)  # No earlier package may satisfy a dependency.
        wheels = output / "wheels"
        wheels.mkdir(parents=True)
        settings = {
            "XDG_CACHE_HOME": str(cache_home().parent),
            "CUDA_PYTHON_WHEEL_FOLDER": str(wheels),
        }
        if is_cross:
            _cross_build(matrix, toolkits, platform, patch, wheels)
            settings["CUDA_PYTHON_CROSS_BUILT"] = str(wheels)
        config = variant_config(matrix, toolkits, pythons) | {"release_patch": [str(patch)]}
        variants.write_text(yaml.safe_dump(config))
        run(
            *("rattler-build", "build", "--recipe", REPOSITORY / "recipes/recipe.yaml"),
            *("--ignore-recipe-variants", "--variant-config", variants),
            *("--channel", "conda-forge", "--output-dir", output, "--no-build-id"),
            "--no-include-recipe",  # Its rendered form holds this machine's paths.
            *("--target-platform", platform.name, "--test", "skip" if is_cross else "native"),
            env={**shared_caches(), **settings},
        )
        for earlier in (*channel.glob(_OURS), *channel.glob(_OUR_PIP_FILES)):
            earlier.unlink()
        for package in output.glob(_OURS):
            destination = channel / package.relative_to(output)
            destination.parent.mkdir(parents=True, exist_ok=True)
            repack(package, destination, commit_time)
        if not is_cross:  # auditwheel gives only its own machine's tags.
            (channel / PIP_FOLDER).mkdir(exist_ok=True)
            add_wheels(wheels, channel / PIP_FOLDER, platform)
        if platform == matrix.platforms[0]:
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
        "--platform",
        choices=[platform.name for platform in matrix.platforms],
        default=native_target().name,
        help=f"another than this one is cross-built, untested, for Python {matrix.development_python}",
    )
    parser.add_argument(
        "--output",
        type=user_path,
        metavar="FOLDER",
        help="the channel; our earlier packages in it are replaced (default: dist/channel, or dist/PLATFORM)",
    )
    arguments = parser.parse_args()
    chosen = sorted(set(arguments.python or [matrix.development_python]))
    is_cross = arguments.platform != native_target().name
    if is_cross and chosen != [matrix.development_python]:
        parser.error(f"a cross build is only for Python {matrix.development_python}")
    default = DEFAULT_CHANNEL.with_name(arguments.platform) if is_cross else DEFAULT_CHANNEL
    build_channel(
        matrix,
        sorted({named[name] for name in arguments.cuda or named}),
        chosen,
        current_patch(),
        arguments.output or default,
        matrix.platform(arguments.platform),
    )


if __name__ == "__main__":
    main()
