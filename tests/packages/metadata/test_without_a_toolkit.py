"""Nothing here compiles. The toolkit that is asked for is on no machine, or is never looked for."""

import itertools
import json
import sys
import tarfile
import tomllib
from dataclasses import replace
from importlib.metadata import PathDistribution

import pytest

from build_support.versions import DISTRIBUTIONS, OPEN, CudaVersion
from support.packaging import RELEASES, git_requirements, run

PIP = (sys.executable, "-m", "pip")
ABSENT = "12.99"


def dry_run(cwd, *arguments, **settings):
    """The versions that pip would install, and its log."""
    options = ("--dry-run", "--ignore-installed", "--verbose", "--report", cwd / "report.json")
    result = run(*PIP, "install", *options, *arguments, cwd=cwd, **settings)
    items = json.loads((cwd / "report.json").read_text())["install"]
    versions = {item["metadata"]["name"]: item["metadata"]["version"] for item in items}
    return versions, result.stdout + result.stderr


def test_there_is_an_sdist_per_distribution_and_toolkit_with_source_alone(sdists):
    assert {path.name for path in sdists.iterdir()} == {
        f"{name.replace('-', '_')}-{release.wheel_version(name)}.tar.gz"
        for name in DISTRIBUTIONS
        for release in RELEASES.values()
    }
    for path in sdists.iterdir():
        with tarfile.open(path) as archive:
            assert all(member.isfile() for member in archive)
            names = {name.rpartition("/")[2] for name in archive.getnames()}
        assert {"LICENSE", "release.json", "backend.py"} <= names
        assert not {"cuda.h", "cydriver.pxd", "_version.py"} & names


def test_a_dry_run_from_sdists_takes_ours_and_fetches_no_toolkit(sdists, tmp_path):
    release = RELEASES[12]  # The lower versions, which pip would not prefer.
    requirement = f"cuda-python-open=={release.version('cuda-python')}"
    versions, log = dry_run(
        tmp_path, "--find-links", sdists, requirement, CUDA_PYTHON_TOOLKIT_WHEELS=0
    )
    assert {name: versions[name] for name in DISTRIBUTIONS if name in versions} == {
        name: release.wheel_version(name) for name in DISTRIBUTIONS if name != "cuda-emulator"
    }
    assert "cuda-toolkit" not in log and "nvidia" not in log


def test_a_dry_run_from_git_follows_the_setting(repository, tmp_path):
    versions, _ = dry_run(tmp_path, *git_requirements(repository), CUDA_PYTHON_TOOLKIT=ABSENT)
    patch = RELEASES[12].patch
    assert versions["cuda-bindings"] == f"{ABSENT}.{patch}"
    assert versions["cuda-core"] == f"1.3.{patch}+cu{ABSENT}"


def test_uv_locks_a_project_that_depends_on_a_checkout(repository, tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[project]\nname = "user"\nversion = "1"\nrequires-python = ">=3.12"\n'
        'dependencies = ["cuda-core", "cuda-bindings"]\n[tool.uv.sources]\n'
        f'cuda-core = {{ path = "{repository}/cuda_core" }}\n'
        f'cuda-bindings = {{ path = "{repository}/cuda_bindings", editable = true }}\n'
    )
    options = ("--python", sys.executable, "--no-python-downloads")
    run("uv", "lock", *options, cwd=tmp_path, CUDA_PYTHON_TOOLKIT=12, CUDA_PYTHON_TOOLKIT_WHEELS=0)
    packages = tomllib.loads((tmp_path / "uv.lock").read_text())["package"]
    sources = {package["name"]: package["source"] for package in packages}
    assert sources.keys() == {"user", "cuda-core", "cuda-bindings", "numpy"}
    assert list(sources["cuda-core"]) == ["directory"]
    assert list(sources["cuda-bindings"]) == ["editable"]


@pytest.mark.parametrize("hook", ["build_wheel", "build_editable"])
def test_building_without_the_toolkit_is_one_sentence(repository, tmp_path, hook):
    code = f"import sys, build_support.backend as backend; backend.{hook}(sys.argv[1])"
    arguments = (sys.executable, "-c", code, tmp_path)
    result = run(
        *arguments, cwd=repository / "cuda_core", succeeds=False, CUDA_PYTHON_TOOLKIT=ABSENT
    )
    [line] = result.stderr.splitlines()
    assert f"needs the CUDA {ABSENT} toolkit (as CUDA_PYTHON_TOOLKIT says)" in line
    assert "CUDA_PYTHON_TOOLKIT_WHEELS=1" in line


def test_two_toolkits_of_one_major_share_a_folder(repository, tmp_path):
    hook = "import sys, build_support.backend as backend; backend.build_sdist(sys.argv[1])"
    releases = [replace(RELEASES[13], cuda=CudaVersion(13, 2)), RELEASES[13]]
    for release, name in itertools.product(releases, DISTRIBUTIONS):
        project = repository / name.replace("-", "_")
        run(sys.executable, "-c", hook, tmp_path, cwd=project, CUDA_PYTHON_TOOLKIT=release.cuda)
    for release in releases:
        arguments = ("--no-build-isolation", "--find-links", tmp_path, release.pin(OPEN))
        versions, _ = dry_run(tmp_path, *arguments, CUDA_PYTHON_TOOLKIT_WHEELS=0)
        assert versions["cuda-core"] == release.wheel_version("cuda-core")


def test_without_a_toolkit_or_a_setting_the_metadata_names_the_libraries(repository, tmp_path):
    hook = "import sys, build_support.backend as b; b.prepare_metadata_for_build_wheel(sys.argv[1])"
    project = repository / "cuda_bindings"
    run(sys.executable, "-c", hook, tmp_path, cwd=project, CUDA_PYTHON_TOOLKIT="99.1")
    [metadata] = tmp_path.glob("*.dist-info")
    always = [each for each in PathDistribution(metadata).requires if "extra" not in each]
    assert len(always) == 1 and "nvrtc" in always[0] and always[0].endswith("==99.*")
