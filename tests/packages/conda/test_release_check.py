from dataclasses import replace

import pytest

from build_support.errors import BuildError
from ci.artifacts import read_artifact
from ci.check_release import paperwork_problems, pip_problems, release_patch, release_problems
from ci.packages import DEFAULT_CHANNEL
from ci.pip_files import read_pip_files
from support.packaging import MATRIX, RELEASES

BUILT = replace(MATRIX, pythons=(MATRIX.development_python,), platforms=MATRIX.platforms[:1])
PATCH = RELEASES[12].patch


def problems(artifacts, matrix=BUILT, patch=PATCH, partial=False):
    return list(release_problems(artifacts, matrix, patch, partial=partial))


def split(artifacts, name):
    """The CUDA 12 package of that name, and all the others."""
    chosen = next(each for each in artifacts if each.name == name and "cuda12" in each.build)
    return chosen, [each for each in artifacts if each is not chosen]


def test_what_was_built_is_the_release_of_its_matrix_alone(artifacts):
    assert problems(artifacts) == []
    missing = 2 * len(MATRIX.toolkits) * (len(MATRIX.pythons) - 1)
    assert sum("is missing" in text for text in problems(artifacts, MATRIX)) >= missing > 0
    fewer = replace(BUILT, toolkits=BUILT.toolkits[1:])
    assert sum("is not part of" in text for text in problems(artifacts, fewer)) == 5


def test_versions_must_agree_with_the_tag(artifacts):
    found = problems(artifacts, patch=PATCH + 1, partial=True)
    assert found == [
        f"{each.channel_name} is not part of release v{PATCH + 1}" for each in artifacts
    ]


@pytest.mark.parametrize(
    ("name", "field", "key", "value"),
    [
        ("cuda-bindings", "constants", "__version__", "12.9.0"),
        ("cuda-bindings", "constants", "CUDA_MAJOR", "13"),
        ("cuda-bindings", "depends", "cuda-version", ">=13,<14"),
        ("cuda-core", "constants", "BINDINGS_VERSION", "13.2.100"),
        ("cuda-core", "depends", "cuda-bindings", ">=12"),
        ("cuda-python", "depends", "cuda-core", "==1.3.100 open_cuda132_*"),
        ("cuda-python-open", "depends", "cuda-python", ">=12"),
    ],
)
def test_a_package_must_agree_with_itself(artifacts, name, field, key, value):
    chosen, others = split(artifacts, name)
    wrong = replace(chosen, **{field: getattr(chosen, field) | {key: value}})
    [problem] = problems([wrong, *others])
    assert all(text in problem for text in (chosen.channel_name, key, value))


def test_a_second_build_or_a_renamed_file_is_refused(artifacts):
    chosen, others = split(artifacts, "cuda-core")
    assert "one of 2 builds" in problems([chosen, *artifacts])[0]
    renamed = replace(chosen, path=chosen.path.with_name("cuda-core-9-0.conda"))
    assert "holds cuda-core" in problems([renamed, *others])[0]


@pytest.mark.parametrize(
    ("name", "dependents"), [("cuda-bindings", 2), ("cuda-core", 1), ("cuda-python", 1)]
)
def test_even_a_partial_set_brings_its_dependencies(artifacts, name, dependents):
    found = problems(split(artifacts, name)[1], partial=True)
    assert ["without the packages" in problem for problem in found] == [True] * dependents


def test_a_damaged_package_is_named(artifacts, tmp_path):
    damaged = tmp_path / artifacts[0].path.name
    damaged.write_bytes(artifacts[0].path.read_bytes()[:-100])
    with pytest.raises(BuildError, match="not a readable conda package"):
        read_artifact(damaged)


@pytest.mark.parametrize("tag", ["100", "v99", "v1.3.100", ""])
def test_only_release_tags_count(tag):
    with pytest.raises(BuildError, match="is not a release tag"):
        release_patch(tag)


def test_a_release_has_every_wheel_and_sdist_and_no_other():
    first, *rest = read_pip_files(DEFAULT_CHANNEL)
    assert list(pip_problems([first, *rest], BUILT, PATCH, partial=False)) == []
    assert list(
        pip_problems([first.with_name("other.whl"), *rest], BUILT, PATCH, partial=False)
    ) == [
        f"other.whl is not part of release v{PATCH}",
        f"{first.name} is missing",
    ]


CHANGELOG = "# Changelog\n\n## v101 (2027-01-01)\n\n### Added\n\n## v100\n\n## v99\n\nText\n"


@pytest.mark.parametrize(
    "homepage",
    ["", "unset", "https://unset.invalid/", "https://www.example.org/x", "http://python.org"],
)
def test_a_release_needs_a_real_homepage(homepage):
    [problem] = paperwork_problems({homepage}, CHANGELOG, 101)
    assert "CUDA_PYTHON_HOMEPAGE" in problem


@pytest.mark.parametrize(("patch", "has_entry"), [(101, True), (100, False), (10, False)])
def test_a_release_needs_a_changelog_entry(patch, has_entry):
    found = list(paperwork_problems({"https://www.python.org/"}, CHANGELOG, patch))
    assert found == (
        [] if has_entry else [f"CHANGELOG.md has no text under a heading `## v{patch}`"]
    )
