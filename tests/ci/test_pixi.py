import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from build_support.matrix import REPOSITORY, load_matrix

needs_pixi = pytest.mark.skipif("PIXI_EXE" not in os.environ, reason="not run through pixi")

FAKE_CONDA = """#!/bin/bash
echo "$@" >> calls
while [[ $1 != --prefix ]]; do shift; done
mkdir -p "$2/bin"
printf '#!/bin/bash\\nprintf "%%s|" "$@"' > "$2/bin/pixi"
chmod +x "$2/bin/pixi"
"""


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "my checkout"
    (root / "ci").mkdir(parents=True)
    shutil.copy(REPOSITORY / "ci/pixi", root / "ci")
    (tmp_path / "bin").mkdir()
    for tool in ("bash", "chmod", "dirname", "mkdir", "mv", "rm", "sed"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    return root


def ci_pixi(checkout, *arguments, **shell):
    return subprocess.run(
        [checkout / "ci/pixi", *arguments],
        cwd=checkout.parent,
        env={"PATH": str(checkout.parent / "bin"), "HOME": str(checkout.parent), **shell},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("tool", ["micromamba", "mamba", "conda"])
def test_pixi_is_installed_once(checkout, tmp_path, tool):
    (tmp_path / "bin" / tool).write_text(FAKE_CONDA)
    (tmp_path / "bin" / tool).chmod(0o755)
    for _ in range(2):
        result = ci_pixi(checkout, "run", "demo", "a b.cu", HOSTTYPE="x86_64")
        assert result.stdout == f"run|--manifest-path|{checkout}/pixi.toml|demo|a b.cu|"
    [call] = (tmp_path / "calls").read_text().splitlines()
    assert "--override-channels --channel conda-forge" in call


def test_with_no_installer_it_says_how_to_get_pixi(checkout):
    result = ci_pixi(checkout, "run", "demo")
    assert result.returncode == 127
    assert "Install pixi" in result.stderr


@needs_pixi
@pytest.mark.parametrize("command", [["show"], ["-e", "default", "show"], ["printf", "%s|"]])
def test_arguments_stay_text(checkout, tmp_path, command):
    (tmp_path / "bin/pixi").symlink_to(os.environ["PIXI_EXE"])
    (tmp_path / "bin/printf").symlink_to(shutil.which("printf"))
    (checkout / "pixi.toml").write_text(
        "[workspace]\nchannels = []\nplatforms = ['linux-64']\n[tasks]\nshow = \"printf '%s|'\"\n"
    )
    texts = ["it's.cu", "'; echo no; '", "$HOME *", '"']
    result = ci_pixi(checkout, "run", *command, *texts)
    assert result.stdout.split("|")[:-1] == texts, result.stderr


@needs_pixi
@pytest.mark.parametrize(
    ("system", "machine", "platform"),
    [
        ("linux-gnu", "x86_64", "linux-64"),
        ("linux-gnu", "aarch64", "linux-aarch64"),
        ("msys", "x86_64", "win-64"),
    ],
)
def test_each_platform_solves_only_for_itself(checkout, tmp_path, system, machine, platform):
    (tmp_path / "bin/pixi").symlink_to(os.environ["PIXI_EXE"])
    shutil.copy(REPOSITORY / "pixi.toml", checkout)
    result = ci_pixi(checkout, "info", "--json", OSTYPE=system, HOSTTYPE=machine)
    assert (result.returncode, result.stderr) == (0, "")
    environments = {each["name"]: each for each in json.loads(result.stdout)["environments_info"]}
    assert {name for each in environments.values() for name in each["platforms"]} == {platform}
    for name in "cu12", "cu13", "packaging":
        assert environments[name]["platforms"] == [platform]


@needs_pixi
def test_the_environment_runs_our_build_for_its_own_toolkit():
    import cuda.core
    from cuda.bindings import driver

    cuda_version = load_matrix().environments()[os.environ["PIXI_ENVIRONMENT_NAME"]].cuda
    assert divmod(driver.CUDA_VERSION // 10, 100) == cuda_version
    assert Path(cuda.core.__file__).is_relative_to(os.environ["CONDA_PREFIX"])
