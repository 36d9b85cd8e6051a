import hashlib
import sys
from pathlib import Path

import pytest
import yaml

from build_support.matrix import REPOSITORY
from support.packaging import MATRIX, RELEASES, run, task

OPTIONS = (
    "--source-url=https://example.invalid/source.tar.gz",
    "--homepage=https://example.invalid/",
    "--maintainer=example",
)


@pytest.fixture
def smithy(tmp_path):
    schema = tmp_path / "schema.json"  # Else conda-smithy fetches it.
    schema.write_text("{}")

    def smithy(*arguments, cwd):
        return run("conda-smithy", *arguments, cwd=cwd, CONDA_SMITHY_BOT_SCHEMA_URI=schema.as_uri())

    return smithy


def test_the_recipe_passes_the_linter(smithy):
    assert "recipes" in smithy("recipe-lint", "recipes", cwd=REPOSITORY).stdout


def test_the_feedstock_lints_and_rerenders_for_the_whole_matrix(smithy, tmp_path):
    feedstock = tmp_path / "feedstock"
    task("feedstock", feedstock, *OPTIONS)
    recipe = yaml.safe_load((feedstock / "recipe/recipe.yaml").read_text())
    archive = tmp_path / f"cuda-python-v{RELEASES[12].patch}.tar.gz"
    assert recipe["source"]["sha256"] == hashlib.sha256(archive.read_bytes()).hexdigest()

    run("git", "init", "--quiet", cwd=feedstock)
    smithy("recipe-lint", "recipe", cwd=feedstock)
    pinning = Path(sys.prefix, "conda_build_config.yaml")
    smithy("rerender", "--no-check-uptodate", "--exclusive-config-file", pinning, cwd=feedstock)

    jobs = [yaml.safe_load(path.read_text()) for path in feedstock.glob(".ci_support/*.yaml")]
    assert {job["target_platform"][0] for job in jobs} == {each.name for each in MATRIX.platforms}
    rendered = {
        (cuda, python.split()[0], python.endswith("t"))
        for job in jobs
        for cuda in job["cuda_compiler_version"]
        for python in job["python"]
    }
    assert rendered == {
        (str(entry.cuda), python.removesuffix("t") + ".*", python.endswith("t"))
        for entry in MATRIX.toolkits
        for python in MATRIX.pythons
    }


def test_a_folder_in_use_is_left_alone(tmp_path):
    (tmp_path / "notes").write_text("mine")
    assert "is in use" in task("feedstock", tmp_path, *OPTIONS, succeeds=False)
    assert [path.name for path in tmp_path.iterdir()] == ["notes"]
