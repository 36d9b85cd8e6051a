import json
import re
import shlex
import shutil

import pytest

from build_support.matrix import REPOSITORY
from support.packaging import MATRIX, RELEASES, assert_compiles_a_kernel, conda, run, task
from support.s3 import BUCKET

OURS = ("cuda-bindings", "cuda-core", "cuda-python")
TOOLCHAIN = ("gcc", "gxx", "binutils", "sysroot", "cuda-nvcc")


@pytest.fixture(scope="module")
def channels(s3, tmp_path_factory):
    folder = tmp_path_factory.mktemp("channel").as_uri()
    task("publish", "--partial", folder)
    task("publish", "--partial", f"s3://{BUCKET}/installed", **s3.settings)
    return {"folder": folder, "s3": s3.http_url("installed")}


def solve(cwd, first, second, *specs, succeeds=True):
    options = ("--dry-run", "--prefix", cwd / "env", "--override-channels", "--no-channel-priority")
    arguments = ("create", "--json", *options, "-c", first, "-c", second, *specs)
    answer = json.loads(conda(*arguments, cwd=cwd, succeeds=succeeds).stdout)
    if not succeeds:
        return answer["exception_name"]
    return {record["name"]: record for record in answer["actions"]["LINK"]}


@pytest.mark.parametrize(("major", "kind"), [(12, "s3"), (13, "folder")])
def test_conda_installs_our_build_and_it_compiles_a_kernel(channels, tmp_path, major, kind):
    prefix = tmp_path / "env"
    sources = ("--override-channels", "-c", channels[kind], "-c", "conda-forge")
    conda("create", "--prefix", prefix, *sources, cwd=tmp_path)
    specs = ("cuda-python", f"cuda-version={major}")
    conda(
        "install", "--prefix", prefix, "--strict-channel-priority", *sources, *specs, cwd=tmp_path
    )

    records = [json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json")]
    installed = {record["name"]: record for record in records}
    for name in OURS:
        assert installed[name]["url"].startswith(channels[kind])
        assert installed[name]["build"].startswith(f"open_cuda{major}")
    assert [name for name in installed if name.startswith(TOOLCHAIN)] == []
    assert_compiles_a_kernel(prefix / "bin/python", RELEASES[major], tmp_path)
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    assert "cubin" in run(prefix / "bin/python", "examples/demo.py", cwd=tmp_path).stdout


def channel_with_newer_packages(folder):
    """Stands for conda-forge on the day that NVIDIA releases a newer version. It can only be solved."""
    records = {
        f"{name}-99.0-0.conda": {"name": name, "version": "99.0", "build": "0", "build_number": 0}
        for name in OURS
    }
    for subdir, packages in (("noarch", records), ("linux-64", {})):
        (folder / subdir).mkdir(parents=True)
        index = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": packages}
        (folder / subdir / "repodata.json").write_text(json.dumps(index))
    return folder.as_uri()


def test_the_open_name_holds_ours_through_update_all(channels, tmp_path):
    prefix = tmp_path / "env"

    newer = channel_with_newer_packages(tmp_path / "newer")
    sources = ("--prefix", prefix, "--override-channels", "-c", channels["folder"])

    def replaced_by_micromamba():
        options = ("--all", "--dry-run", "--json", "--yes", "--no-channel-priority", "-c", newer)
        answer = json.loads(run("micromamba", "update", *sources, *options, cwd=tmp_path).stdout)
        return {each["name"] for each in answer.get("actions", {}).get("LINK", [])}

    conda("create", *sources, "-c", "conda-forge", "cuda-python", "cuda-version=13", cwd=tmp_path)
    assert "cuda-python" in replaced_by_micromamba()
    conda("install", *sources, "-c", "conda-forge", "cuda-python-open", cwd=tmp_path)
    assert replaced_by_micromamba() == set()
    run(prefix / "bin/python", "-W", "error", "-c", "import cuda.core", cwd=tmp_path)


def test_the_remedy_for_conda_mends_what_pip_replaced(channels, tmp_path):
    prefix = tmp_path / "env"
    python = prefix / "bin/python"
    sources = ("--override-channels", "-c", channels["folder"], "-c", "conda-forge")
    specs = ("cuda-python-open", "cuda-version=13", "pip")
    conda("create", "--prefix", prefix, *sources, *specs, cwd=tmp_path)
    run(python, "-m", "pip", "install", "--no-deps", "cuda-bindings==13.5.1", cwd=tmp_path)
    said = run(python, "-c", "import cuda.bindings", cwd=tmp_path).stderr

    removal, installation = re.search(r"pip (uninstall .*); conda (.*)", said).groups()
    run(python, "-m", "pip", *shlex.split(removal), cwd=tmp_path)
    conda(*shlex.split(installation), "--prefix", prefix, *sources, cwd=tmp_path)
    run(python, "-W", "error", "-c", "import cuda.core", cwd=tmp_path)
    assert_compiles_a_kernel(python, RELEASES[13], tmp_path)


@pytest.mark.parametrize("entry", MATRIX.checked_toolkits, ids=lambda entry: str(entry.cuda))
def test_the_documented_spec_gets_ours_beside_older_toolkits_in_any_channel_order(
    channels, tmp_path, entry
):
    specs = ("cuda-python-open", f"cuda-version={entry.cuda}")
    solved = solve(tmp_path, "conda-forge", channels["folder"], *specs)
    for name in OURS:
        assert solved[name]["build_string"].startswith(f"open_cuda{entry.cuda.major}")
    assert solved["cuda-nvrtc"]["version"].startswith(f"{entry.cuda}.")


@pytest.mark.parametrize(
    "specs",
    [
        ("cuda-core=*=open_cuda12*", "cuda-bindings=13"),
        ("cuda-bindings=*=open_cuda13*", "cuda-nvrtc=12"),
        ("cuda-core=*=open_*", "conda-forge::cuda-bindings"),
        ("cuda-python-open", "python=3.10"),
    ],
    ids=["mixed majors", "other major's compiler", "NVIDIA's bindings", "no fallback to NVIDIA's"],
)
def test_the_solver_refuses(channels, tmp_path, specs):
    error = solve(tmp_path, channels["folder"], "conda-forge", *specs, succeeds=False)
    assert "Unsatisfiable" in error
