"""Check that a folder of conda packages is exactly the release of a tag."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence

from build_support.errors import BuildError
from build_support.matrix import Matrix, load_matrix
from build_support.versions import (
    BINDINGS,
    CORE,
    DISTRIBUTIONS,
    FIRST_PATCH,
    METAPACKAGE,
    Release,
    patch_of_tag,
)

from .artifacts import Artifact, read_artifacts
from .commands import git, user_path
from .packages import DEFAULT_CHANNEL
from .variants import build_family, oldest_runtime, package_stem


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
            "noarch" if name == METAPACKAGE else platform.name,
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
    if artifact.name == CORE:
        depends[BINDINGS] = f"=={release.version(BINDINGS)} {artifact.build}"
        constants["BINDINGS_VERSION"] = release.version(BINDINGS)
    elif artifact.name == METAPACKAGE:
        constants = {}
        for name in (BINDINGS, CORE):
            depends[name] = f"=={release.version(name)} {build_family(cuda)}_*"
    for name, wanted in depends.items():
        if artifact.depends.get(name) != wanted:
            yield f"depends on {name} {artifact.depends.get(name, 'not at all')}, not {wanted}"
    for name, wanted in constants.items():
        if artifact.constants.get(name) != wanted:
            yield f"has {name} = {artifact.constants.get(name)}, not {wanted}"


def _lacks_its_dependencies(artifact: Artifact, artifacts: Sequence[Artifact]) -> bool:
    if artifact.name == CORE:
        twin = (BINDINGS, artifact.subdir, artifact.build)
        return not any((other.name, other.subdir, other.build) == twin for other in artifacts)
    family = artifact.build.rpartition("_")[0] + "_"
    return artifact.name == METAPACKAGE and not any(
        other.name == CORE and other.build.startswith(family) for other in artifacts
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


def check_release(artifacts: Sequence[Artifact], patch: int, *, partial: bool = False) -> None:
    if problems := list(release_problems(artifacts, load_matrix(), patch, partial=partial)):
        raise BuildError("\n  ".join([f"these packages are not release v{patch}:", *problems]))
    print(f"{len(artifacts)} packages are {'part' if partial else 'all'} of release v{patch}")


def add_release_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tag", help="default: the release tag on this commit")
    parser.add_argument(
        "--packages",
        type=user_path,
        default=DEFAULT_CHANNEL,
        metavar="FOLDER",
        help="default: dist/channel",
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="pixi run check-release", description=__doc__)
    add_release_arguments(parser)
    arguments = parser.parse_args()
    check_release(read_artifacts(arguments.packages), release_patch(arguments.tag))


if __name__ == "__main__":
    main()
