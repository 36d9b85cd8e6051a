"""Rewrite the files that are derived from ci/matrix.yaml."""

from __future__ import annotations

import argparse
import json
import re
from collections.abc import Sequence
from pathlib import Path

import yaml

from build_support.errors import BuildError
from build_support.matrix import REPOSITORY, Matrix, Platform, ToolkitEntry, load_matrix

from .variants import variant_config

_NOTICE = "derived from ci/matrix.yaml by `ci/pixi run sync-matrix`"


def _replace_block(path: Path, lines: list[str]) -> str:
    pattern = rf"^( *)# BEGIN {re.escape(_NOTICE)}\n.*?^ *# END derived$"

    def block(match: re.Match[str]) -> str:
        content = [f"# BEGIN {_NOTICE}", *lines, "# END derived"]
        return "\n".join(match[1] + line if line else "" for line in content)

    text, count = re.subn(pattern, block, path.read_text("utf-8"), flags=re.M | re.S)
    if not count:
        raise BuildError(f"{path} has lost its `# BEGIN {_NOTICE}` or `# END derived` line.")
    return text


def _feature_platforms(feature: str, platforms: Sequence[Platform]) -> list[str]:
    return [f"[feature.{feature}]", f"platforms = {json.dumps([each.name for each in platforms])}"]


def _toolkit_pins(feature: str, entry: ToolkitEntry, platforms: Sequence[Platform]) -> list[str]:
    """Continues the feature's table of dependencies."""
    lines = [f'cuda-version = "{entry.conda}.*"', *_feature_platforms(feature, platforms)]
    for platform in platforms:
        lines.append(f"[feature.{feature}.target.{platform.name}.dependencies]")
        if platform.target.windows:
            lines.append(f'vs{platform.msvc}_{platform.name} = "*"')
        else:
            lines += [
                f'gcc_{platform.name} = "{entry.gcc}.*"',
                f'sysroot_{platform.name} = "{platform.glibc}.*"',
                'libcufile-dev = "*"',
            ]
    return lines


def _free_threaded_feature(matrix: Matrix) -> list[str]:
    """The newest free-threaded Python with the newest toolkit."""
    versions = [python.removesuffix("t") for python in matrix.pythons if python.endswith("t")]
    if not versions:
        return []
    newest = max(versions, key=lambda version: int(version.partition(".")[2]))
    return [
        "",
        "[feature.free-threaded.dependencies]",
        f'python-freethreading = "{newest}.*"',
        *_toolkit_pins("free-threaded", max(matrix.toolkits), matrix.platforms[:1]),
    ]


def _pixi_manifest(path: Path, matrix: Matrix) -> str:
    environments = matrix.environments()
    developed = [f"cu{major}" for major in matrix.newest_by_major()]
    lines = []
    for name in environments:
        tools = ["cython", "toolchain", *(["dev"] if name in developed else [])]
        features = ["python", *tools, name]
        lines.append(f"{name} = {json.dumps(features)}")
    free_threaded = _free_threaded_feature(matrix)
    if free_threaded:
        lines.append('free-threaded = ["toolchain", "thread-tests", "free-threaded"]')
    for name in matrix.other_pythons().values():
        lines.append(f'{name} = ["toolchain", "python-tests", "{name}"]')
    lines += ["", "[feature.python.dependencies]", f'python = "{matrix.development_python}.*"']
    for name, entry in environments.items():
        platforms = matrix.platforms if entry in matrix.toolkits else matrix.platforms[:1]
        lines += ["", f"[feature.{name}.dependencies]", *_toolkit_pins(name, entry, platforms)]
        if name in developed:
            description = f"Build and test for CUDA {entry.cuda}"
            lines += [
                f"[feature.{name}.tasks]",
                f'test-{name} = {{ cmd = "ci/test", description = "{description}" }}',
            ]
    for python, name in matrix.other_pythons().items():
        lines += ["", f"[feature.{name}.dependencies]", f'python = "{python}.*"']
        lines += _toolkit_pins(name, max(matrix.toolkits), matrix.platforms[:1])
    lines += [*free_threaded, "", *_feature_platforms("packaging", matrix.platforms)]
    lines += _feature_platforms("package-tests", matrix.platforms[:1])
    return _replace_block(path, lines)


def _recipe_variants(matrix: Matrix) -> str:
    config = variant_config(matrix, matrix.toolkits, matrix.pythons)
    return f"# All {_NOTICE}.\n" + yaml.safe_dump(config, sort_keys=False)


def _workflow(path: Path, matrix: Matrix) -> str:
    """One job per toolkit and platform: its Pythons then share the translation to C."""
    lines = [
        "- "
        + json.dumps(
            {
                "cuda": str(entry.cuda),
                "major": entry.cuda.major,
                "newest": entry in matrix.newest_by_major().values(),
                "platform": platform.name,
                "runner": platform.runner,
            }
        )
        for entry in matrix.toolkits
        for platform in matrix.platforms
    ]
    return _replace_block(path, lines)


def derived_files(repository: Path) -> dict[Path, str]:
    matrix = load_matrix(repository / "ci/matrix.yaml")
    manifest = repository / "pixi.toml"
    workflows = [repository / f".github/workflows/{name}.yml" for name in ("ci", "release")]
    return {
        manifest: _pixi_manifest(manifest, matrix),
        repository / "recipes/variants.yaml": _recipe_variants(matrix),
        **{path: _workflow(path, matrix) for path in workflows},
    }


def sync(repository: Path, *, check: bool) -> None:
    stale = {
        path: text
        for path, text in derived_files(repository).items()
        if not path.exists() or path.read_text("utf-8") != text
    }
    names = ", ".join(str(path.relative_to(repository)) for path in stale)
    if check and stale:
        raise BuildError(f"{names}: not what ci/matrix.yaml says; run `ci/pixi run sync-matrix`.")
    for path, text in stale.items():
        path.write_text(text, "utf-8")
    print(f"Rewrote {names}" if stale else "Everything agrees with ci/matrix.yaml")


def main() -> None:
    parser = argparse.ArgumentParser(prog="pixi run sync-matrix", description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if one is stale; write nothing")
    sync(REPOSITORY, check=parser.parse_args().check)


if __name__ == "__main__":
    main()
