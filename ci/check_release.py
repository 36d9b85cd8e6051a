"""Check that a folder of conda packages, wheels and sdists is exactly the release of a tag."""

from __future__ import annotations

import argparse
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from build_support.errors import BuildError
from build_support.matrix import REPOSITORY, Matrix, load_matrix
from build_support.release import HOMEPAGE_SETTING, current_patch
from build_support.versions import (
    BINDINGS,
    CORE,
    DISTRIBUTIONS,
    EMULATOR,
    FIRST_PATCH,
    METAPACKAGE,
    OPEN,
    PURE_PYTHON,
    Release,
    patch_of_tag,
)

from .artifacts import Artifact, read_artifacts
from .commands import git, user_path
from .packages import DEFAULT_CHANNEL
from .pip_files import PIP_FOLDER, expected_names, read_pip_files
from .variants import build_family, oldest_runtime, package_stem

# The names that RFC 2606 sets aside for examples and tests.
_PLACEHOLDER_HOST = re.compile(r"(.*\.)?(invalid|test|localhost|example(\.(com|net|org))?)")
_BUILT_ON = {METAPACKAGE: (BINDINGS, CORE), OPEN: (BINDINGS, CORE, METAPACKAGE)}


def release_patch(tag: str | None) -> int:
    """The patch number of `tag`, or else of the release tag on this commit."""
    tags = [tag] if tag is not None else git("tag", "--points-at", "HEAD").split()
    patches = [patch for name in tags if (patch := patch_of_tag(name))]
    if patches:
        return max(patches)
    problem = "this commit has no release tag" if tag is None else f"{tag!r} is not a release tag"
    raise BuildError(f"{problem}; one looks like v{FIRST_PATCH}, with that number or a higher one.")


def _expected(matrix: Matrix, patch: int) -> dict[tuple[str, str], Release]:
    """Every package of the release, by subdir and stem."""
    releases = [Release(entry.cuda, patch) for entry in matrix.toolkits]
    return {
        (
            "noarch" if name in PURE_PYTHON else platform.name,
            package_stem(name, release, python),
        ): release
        for release in releases
        for name in DISTRIBUTIONS
        for platform in matrix.platforms
        for python in matrix.pythons
    }


def _disagreements(artifact: Artifact, release: Release, matrix: Matrix) -> Iterator[str]:
    cuda = release.cuda
    oldest = str(oldest_runtime(matrix, cuda)).removesuffix(".0")
    depends = {"cuda-version": f">={oldest},<{cuda.major + 1}"}
    constants = {
        "__version__": artifact.version,
        "CUDA_MAJOR": str(cuda.major),
        "CUDA_MINOR": str(cuda.minor),
    }
    if artifact.name in (CORE, EMULATOR):
        depends[BINDINGS] = f"=={release.version(BINDINGS)} {artifact.build}"
    if artifact.name == CORE:
        constants["BINDINGS_VERSION"] = release.version(BINDINGS)
    elif artifact.name in _BUILT_ON:
        constants = {}
        for name in _BUILT_ON[artifact.name]:
            depends[name] = f"=={release.version(name)} {build_family(cuda)}_*"
    for name, wanted in depends.items():
        if artifact.depends.get(name) != wanted:
            yield f"depends on {name} {artifact.depends.get(name, 'not at all')}, not {wanted}"
    for name, wanted in constants.items():
        if artifact.constants.get(name) != wanted:
            yield f"has {name} = {artifact.constants.get(name)}, not {wanted}"


def _lacks_its_dependencies(artifact: Artifact, artifacts: Sequence[Artifact]) -> bool:
    if artifact.name in (CORE, EMULATOR):
        twin = (BINDINGS, artifact.subdir, artifact.build)
        return not any((other.name, other.subdir, other.build) == twin for other in artifacts)
    family = artifact.build.rpartition("_")[0] + "_"
    return artifact.name in _BUILT_ON and not any(
        other.name == _BUILT_ON[artifact.name][-1] and other.build.startswith(family)
        for other in artifacts
    )


def release_problems(
    artifacts: Sequence[Artifact], matrix: Matrix, patch: int, *, partial: bool
) -> Iterator[str]:
    expected = _expected(matrix, patch)
    found = Counter((artifact.subdir, artifact.stem) for artifact in artifacts)
    for artifact in artifacts:
        name, key = artifact.channel_name, (artifact.subdir, artifact.stem)
        if artifact.path.name != f"{artifact.name}-{artifact.version}-{artifact.build}.conda":
            yield f"{name} holds {artifact.name} {artifact.version} {artifact.build}"
        if key not in expected:
            yield f"{name} is not part of release v{patch}"
            continue
        if found[key] > 1:
            yield f"{name} is one of {found[key]} builds of the same package"
        if partial and _lacks_its_dependencies(artifact, artifacts):
            yield f"{name} comes without the packages that it was built with"
        yield from (f"{name} {text}" for text in _disagreements(artifact, expected[key], matrix))
    if not partial:
        yield from (
            f"{'/'.join(key)}_* is missing" for key in sorted(expected.keys() - found.keys())
        )


def pip_problems(
    files: Sequence[Path], matrix: Matrix, patch: int, *, partial: bool
) -> Iterator[str]:
    expected, found = set(expected_names(matrix, patch)), {path.name for path in files}
    yield from (f"{name} is not part of release v{patch}" for name in sorted(found - expected))
    if not partial:
        yield from (f"{name} is missing" for name in sorted(expected - found))


def paperwork_problems(homepages: set[str], changelog: str, patch: int) -> Iterator[str]:
    for homepage in sorted(homepages):
        parts = urlsplit(homepage)
        host = parts.hostname or ""
        if parts.scheme != "https" or "." not in host or _PLACEHOLDER_HOST.fullmatch(host):
            yield f"the homepage is {homepage!r}; build with a real https URL in {HOMEPAGE_SETTING}"
    if not re.search(rf"^## v{patch}\b.*\n\s*(?!## )\S", changelog, re.M):
        yield f"CHANGELOG.md has no text under a heading `## v{patch}`"


def read_changelog() -> str:
    return (REPOSITORY / "CHANGELOG.md").read_text("utf-8-sig")


def check_release(
    folder: Path, patch: int, platforms: Sequence[str] = (), *, partial: bool = False
) -> list[Artifact]:
    """With `platforms`, the release is for those alone."""
    artifacts, matrix = read_artifacts(folder), load_matrix()
    if platforms:
        matrix = replace(matrix, platforms=tuple(map(matrix.platform, dict.fromkeys(platforms))))
    problems = [*release_problems(artifacts, matrix, patch, partial=partial)]
    if not partial:
        problems += pip_problems(read_pip_files(folder), matrix, patch, partial=False)
        homepages = {artifact.homepage for artifact in artifacts}
        problems += paperwork_problems(homepages, read_changelog(), patch)
    elif (folder / PIP_FOLDER).exists():
        problems += pip_problems(read_pip_files(folder), matrix, patch, partial=True)
    if problems:
        raise BuildError("\n  ".join([f"these packages are not release v{patch}:", *problems]))
    print(f"{len(artifacts)} conda packages are {'part' if partial else 'all'} of release v{patch}")
    return artifacts


def add_release_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tag", help="default: the release tag on this commit")
    parser.add_argument(
        "--platform",
        action="append",
        choices=[platform.name for platform in load_matrix().platforms],
        default=[],
        help="release for this platform alone; may be repeated (default: all)",
    )
    parser.add_argument(
        "--packages",
        type=user_path,
        default=DEFAULT_CHANNEL,
        metavar="FOLDER",
        help="default: dist/channel",
    )


def add_upload_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--partial",
        action="store_true",
        help="accept part of the matrix, and an untagged commit, as for a test channel",
    )
    add_release_arguments(parser)


def checked_for_upload(arguments: argparse.Namespace) -> list[Artifact]:
    try:
        untagged = arguments.partial and arguments.tag is None
        patch = current_patch() if untagged else release_patch(arguments.tag)
        return check_release(
            arguments.packages, patch, arguments.platform, partial=arguments.partial
        )
    except BuildError as error:
        hint = (
            ""
            if arguments.partial
            else " To publish less than a tag's release, add --platform or --partial."
        )
        raise SystemExit(f"{error.code}\nNothing was uploaded.{hint}") from None


def main() -> None:
    parser = argparse.ArgumentParser(prog="pixi run check-release", description=__doc__)
    add_release_arguments(parser)
    arguments = parser.parse_args()
    check_release(arguments.packages, release_patch(arguments.tag), arguments.platform)


if __name__ == "__main__":
    main()
