import pytest

from build_support.errors import BuildError
from ci.plan import Plan, changed_paths, plan_for

PURE = ["cuda-python", "cuda-python-open"]
EVERYTHING = Plan(["cuda-bindings", "cuda-core", *PURE, "cuda-emulator"], ["tests"], [12, 13])
CORE = Plan(["cuda-core", *PURE], ["tests/core", "tests/docs", "tests/examples"], [12, 13])


@pytest.mark.parametrize(
    ("paths", "plan"),
    [
        ([], Plan([], [], [])),
        (["docs/install.md", "README.md", "mkdocs.yml"], Plan([], ["tests/docs"], [12, 13])),
        (["cuda_core/cuda/core/_devices/stream.pyx", "docs/core.md"], CORE),
        (["tests/bindings/test_driver.py"], Plan([], ["tests/bindings"], [12, 13])),
        (["cuda_bindings/api/cuda-12.md"], Plan([], ["tests/generator"], [12])),
        (["cuda_bindings/annotations/driver.yaml"], EVERYTHING),
        (["cuda_core/pyproject.toml", "ci/matrix.yaml"], EVERYTHING),
        (["something/new.md"], EVERYTHING),
        (["odd\nname"], EVERYTHING),
    ],
)
def test_plan(paths, plan):
    assert plan_for(paths, [12, 13]) == plan


def test_changes_are_this_branchs_moves_edits_and_new_files(repository):
    repository.write("cuda_core/moved.py")
    repository.write("edited")
    repository.commit()
    repository.git("branch", "topic")
    repository.write("only-on-main")
    repository.commit()
    repository.git("switch", "--quiet", "topic")
    repository.git("mv", "cuda_core/moved.py", "moved.md")
    repository.commit()
    repository.write("edited", "again")
    repository.write("new é file")

    assert changed_paths("main", repository.path) == [
        "cuda_core/moved.py",
        "edited",
        "moved.md",
        "new é file",
    ]


@pytest.mark.parametrize("ref", ["missing", "--all", ""])
def test_an_unknown_ref_is_refused(repository, ref):
    repository.commit()
    with pytest.raises(BuildError, match="is not a commit"):
        changed_paths(ref, repository.path)
