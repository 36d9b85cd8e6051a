"""The commands of docs/install.md, in new virtual environments, with the system's compiler."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from build_support.matrix import REPOSITORY
from ci.commands import shared_caches
from support.packaging import (
    MATRIX,
    RELEASES,
    assert_compiles_a_kernel,
    git_copy,
    git_requirements,
    new_venv,
    run,
)


def system_toolkit(major, folder):
    """conda's toolkit, laid out as NVIDIA's installer does it."""
    command = (
        os.environ["PIXI_EXE"],
        "run",
        "--environment",
        f"cu{major}",
        "printenv",
        "CONDA_PREFIX",
    )
    prefix = Path(run(*command, cwd=REPOSITORY).stdout.strip())
    [target] = prefix.glob("targets/*")
    folder.mkdir()
    (folder / "include").symlink_to(target / "include")
    (folder / "lib64").symlink_to(target / "lib")
    (folder / "nvvm").symlink_to(prefix / "nvvm")
    return folder


class Machine:
    """The settings of a user who has a C compiler and one kind of toolkit."""

    def __init__(self, major, kind, folder):
        self.release, self.installed = RELEASES[major], None
        # ccache and -O0 only save time.
        (folder / "ccache").symlink_to(shutil.which("ccache"))
        self.settings = shared_caches() | {"PATH": f"{folder}:{os.defpath}", "CFLAGS": "-O0"}
        # Or pip would give this machine the wheels that it built for another.
        self.settings["PIP_CACHE_DIR"] = folder / "pip"
        if kind == "system":
            self.extras = ""
            self.settings["CUDA_HOME"] = system_toolkit(major, folder / "cuda")
            self.installed = MATRIX.newest_by_major()[major].conda
        elif kind == "partial":  # No setting of ours: the build finds its own way.
            self.extras = ""
            (folder / "cuda/include").mkdir(parents=True)
            (folder / "cuda/include/cuda.h").write_text(f"#define CUDA_VERSION {major}000")
            self.settings["CUDA_HOME"] = folder / "cuda"
        else:
            self.extras = "[all]"
            self.settings |= {"CUDA_PYTHON_TOOLKIT": major, "CUDA_PYTHON_TOOLKIT_WHEELS": 1}
        self.requirement = f"cuda-python-open{self.extras}=={self.release.version('cuda-python')}"

    def install_and_check(self, cwd, *arguments, is_frozen=True):
        """Unless an sdist has frozen it, the version follows the installed toolkit."""
        follows = self.installed and not is_frozen
        release = replace(self.release, cuda=self.installed) if follows else self.release
        python = new_venv(cwd / "venv")
        report = cwd / "report.json"
        run(
            python, "-m", "pip", "install", "--report", report, *arguments, cwd=cwd, **self.settings
        )
        items = json.loads(report.read_text())["install"]
        origins = {item["metadata"]["name"]: item["download_info"]["url"] for item in items}
        assert origins["cuda-bindings"].startswith("file:")
        assert origins["cuda-core"].startswith("file:")
        assert_compiles_a_kernel(python, release, cwd, **self.settings)
        return python


@pytest.fixture(
    scope="module",
    params=[
        (major, kind) for major in RELEASES for kind in ("system", "partial", "toolkit_wheels")
    ],
    ids=lambda param: "cu{}-{}".format(*param),
)
def machine(request, tmp_path_factory):
    return Machine(*request.param, tmp_path_factory.mktemp("machine"))


def test_from_sdists(machine, sdists, tmp_path):
    machine.install_and_check(tmp_path, "--find-links", sdists, machine.requirement)


def test_from_wheels(machine, sdists, tmp_path):
    wheels = tmp_path / "wheels"
    pip = (new_venv(tmp_path / "builder"), "-m", "pip")
    options = ("--wheel-dir", wheels, "--find-links", sdists)
    run(*pip, "wheel", *options, machine.requirement, cwd=tmp_path, **machine.settings)
    machine.install_and_check(
        tmp_path, "--only-binary=:all:", "--find-links", wheels, machine.requirement
    )


def test_from_git(machine, repository, tmp_path):
    machine.install_and_check(
        tmp_path, *git_requirements(repository, machine.extras), is_frozen=False
    )


def test_an_editable_install_follows_the_checkout(machine, tmp_path):
    checkout = git_copy(tmp_path / "checkout")
    bindings, core = f"{checkout}/cuda_bindings{machine.extras}", checkout / "cuda_core"
    python = machine.install_and_check(
        tmp_path, "--editable", bindings, "--editable", core, is_frozen=False
    )
    with open(core / "cuda/core/__init__.py", "a") as module:
        module.write("edited = 'seen'\n")
    code = "import cuda.core; print(cuda.core.edited)"
    assert run(python, "-c", code, cwd=tmp_path).stdout == "seen\n"
