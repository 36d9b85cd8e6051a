"""Export this commit as a feedstock for conda-smithy, with a source archive beside it."""

from __future__ import annotations

import argparse
import copy
import hashlib
import json
import re
import shutil
from pathlib import Path

import yaml

from build_support.errors import BuildError
from build_support.matrix import REPOSITORY, Matrix, load_matrix
from build_support.release import current_patch

from .commands import git, user_path
from .variants import variant_config

_RECIPES = REPOSITORY / "recipes"


def _recipe(context: dict[str, str], source_url: str, sha256: str) -> str:
    """Our recipe, with what it takes from the environment and the checkout written in."""
    text = (_RECIPES / "recipe.yaml").read_text("utf-8")
    edits = {f"  {name}: ": f"  {name}: {json.dumps(value)}" for name, value in context.items()}
    edits["  path: "] = f"  url: {json.dumps(source_url)}\n  sha256: {sha256}"
    lines = text.splitlines()
    for start, replacement in edits.items():
        lines[next(i for i, line in enumerate(lines) if line.startswith(start))] = replacement
    return "\n".join([*lines, ""])


def _variants(matrix: Matrix) -> dict[str, object]:
    """conda-forge's pinning zips these keys together, so each needs an entry per toolkit."""
    ours = variant_config(matrix, matrix.toolkits, matrix.pythons)
    return {
        "oldest_cuda": ours["oldest_cuda"],
        "wheel_toolkits": ours["wheel_toolkits"],
        "python_min": ours["python_min"],
        "python": ours["python"],
        "is_python_min": [index == 0 for index in range(len(matrix.pythons))],
        "cuda_compiler_version": ours["cuda_compiler_version"],
        "c_compiler_version": ours["c_compiler_version"],
        "cxx_compiler_version": ours["cxx_compiler_version"],
        "fortran_compiler_version": copy.deepcopy(ours["c_compiler_version"]),
        "c_stdlib_version": [
            {"if": entry["if"], "then": [entry["then"]] * len(matrix.toolkits)}
            for entry in ours["c_stdlib_version"]
        ],
    }


def export(folder: Path, source_url: str, homepage: str, maintainer: str) -> Path:
    """Write the feedstock, and return the archive that `source_url` must serve."""
    patch = current_patch()
    archive = folder.parent / f"cuda-python-v{patch}.tar.gz"
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BuildError(f"{folder} is in use; name a new or empty folder.")
    if archive.exists():
        raise BuildError(f"{archive} exists, and may be in use; move it away first.")
    shutil.copytree(_RECIPES, folder / "recipe", ignore=shutil.ignore_patterns("__pycache__"))
    git("archive", f"--prefix=cuda-python-v{patch}/", f"--output={archive}", "HEAD")
    context = {"patch": str(patch), "homepage": homepage, "maintainer": maintainer}
    sha256 = hashlib.sha256(archive.read_bytes()).hexdigest()
    matrix = load_matrix()
    providers: dict[str, str | None] = {"osx_64": None, "win_64": None}  # On unless switched off.
    providers |= {platform.name.replace("-", "_"): "default" for platform in matrix.platforms}
    settings = {
        "conda_build_tool": "rattler-build",
        "provider": providers,
        "skip_render": ["README.md"],  # Rendering it needs the network.
    }
    (folder / "recipe/recipe.yaml").write_text(_recipe(context, source_url, sha256), "utf-8")
    (folder / "recipe/variants.yaml").write_text(yaml.safe_dump(_variants(matrix)))
    (folder / "conda-forge.yml").write_text(yaml.safe_dump(settings))
    return archive


def _url(text: str) -> str:
    # Braces would be read as a template by rattler-build.
    if not re.fullmatch(r"(https?|file)://[^\s{}]+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a URL")
    return text


def _account(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w/-]*", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a GitHub account or team")
    return text


def main() -> None:
    parser = argparse.ArgumentParser(prog="pixi run feedstock", description=__doc__)
    parser.add_argument("folder", type=user_path, help="a new or empty folder")
    parser.add_argument("--source-url", type=_url, required=True, help="where the archive will be")
    parser.add_argument("--homepage", type=_url, required=True)
    parser.add_argument("--maintainer", type=_account, required=True, help="a GitHub account")
    arguments = parser.parse_args()
    archive = export(
        arguments.folder, arguments.source_url, arguments.homepage, arguments.maintainer
    )
    print(f"The feedstock is in {arguments.folder}; serve {archive} at {arguments.source_url}")


if __name__ == "__main__":
    main()
