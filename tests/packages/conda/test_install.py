import json
import shutil

import pytest

from build_support.matrix import REPOSITORY
from support.packaging import MATRIX, RELEASES, assert_compiles_a_kernel, run, task
from support.s3 import BUCKET

OURS = ("cuda-bindings", "cuda-core", "cuda-python")
TOOLCHAIN = ("gcc", "gxx", "binutils", "sysroot", "cuda-nvcc")


@pytest.fixture(scope="module")
def channels(s3, tmp_path_factory):
    folder = tmp_path_factory.mktemp("channel").as_uri()
    task("publish", "--partial", folder)
    task("publish", "--partial", f"s3://{BUCKET}/installed", **s3.settings)
    return {"folder": folder, "s3": s3.http_url("installed")}


def conda(*arguments, cwd, succeeds=True):
    """conda as on a machine with no driver, leaving no trace in the user's list of environments."""
    settings = {
        "CONDA_OVERRIDE_CUDA": "",
        "CONDA_REGISTER_ENVS": "false",
        "CONDA_NUMBER_CHANNEL_NOTICES": "0",
    }
    return run("conda", *arguments, "--yes", "--quiet", cwd=cwd, succeeds=succeeds, **settings)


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


@pytest.mark.parametrize("entry", MATRIX.checked_toolkits, ids=lambda entry: str(entry.cuda))
def test_the_documented_spec_gets_ours_beside_older_toolkits_in_any_channel_order(
    channels, tmp_path, entry
):
    specs = ("cuda-python=*=open_*", f"cuda-version={entry.cuda}")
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
        ("cuda-python=*=open_*", "python=3.10"),
    ],
    ids=["mixed majors", "other major's compiler", "NVIDIA's bindings", "no fallback to NVIDIA's"],
)
def test_the_solver_refuses(channels, tmp_path, specs):
    error = solve(tmp_path, channels["folder"], "conda-forge", *specs, succeeds=False)
    assert "Unsatisfiable" in error
