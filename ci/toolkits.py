"""The toolkit of a pixi environment, and the headers of one that conda-forge lacks."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from build_support.matrix import ToolkitEntry, load_matrix
from build_support.metadata import toolkit_wheels_to_build
from build_support.targets import Target, current_target
from build_support.toolkit import VERSION_SETTING, WHEELS_SETTING
from build_support.trees import write_if_changed

from .commands import cache_home, locked
from .foreign_wheels import components, install_wheels

# The libraries stay behind, so that programs load conda-forge's, as our users' do.
_FOR_BUILDING = (
    "nvidia/*/include",
    "nvidia/*/nvvm/include",
    "nvidia/*/lib/**/*cudart_static.*",
    "*.dist-info",
)


def toolkit_wheels(entry: ToolkitEntry, target: Target) -> list[str]:
    return components(toolkit_wheels_to_build(entry.cuda, target, entry.wheels), target)


def fetch_headers(entry: ToolkitEntry, target: Target | None = None) -> Path:
    """A folder in the build cache, laid out like site-packages."""
    target = target or current_target()
    version = entry.wheels or entry.cuda
    folder = cache_home() / "toolkits" / f"{version}-{target.machine}"
    with locked(folder.parent):
        if not folder.exists():
            print(
                f"Fetching the headers of CUDA {version} for {target.name}, once", file=sys.stderr
            )
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                whole, kept = Path(scratch, "whole"), Path(scratch, "kept")
                install_wheels(target, whole, "--no-compile", *toolkit_wheels(entry, target))
                for path in [path for pattern in _FOR_BUILDING for path in whole.glob(pattern)]:
                    destination = kept / path.relative_to(whole)
                    destination.parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(path, destination)
                kept.rename(folder)
    return folder


def environment_entry() -> ToolkitEntry:
    """An environment that is not named after a toolkit has the newest."""
    matrix = load_matrix()
    return matrix.environments().get(os.environ["PIXI_ENVIRONMENT_NAME"], max(matrix.toolkits))


def prepare_toolkit() -> dict[str, str]:
    """Let this environment's programs find its toolkit; return the settings that build with it."""
    entry = environment_entry()
    link = Path(sysconfig.get_path("purelib"), "cuda-toolkit-headers.pth")
    if entry.wheels:
        folder = fetch_headers(entry)
        write_if_changed(link, os.fsencode(f"{folder}\n"))
        sys.path.append(str(folder))
    else:
        link.unlink(missing_ok=True)
    return {VERSION_SETTING: str(entry.cuda), WHEELS_SETTING: "1" if entry.wheels else "0"}


if __name__ == "__main__":
    [chosen] = (entry for entry in load_matrix().toolkits if str(entry.cuda) == sys.argv[1])
    print(fetch_headers(chosen))
