"""The one search for a toolkit's folders, which the loader, cuda.core and the build share."""

import os
import sys
from pathlib import Path

import pytest

from cuda.bindings import utils
from cuda.bindings._support.loading import installs
from cuda.bindings._version import CUDA_MAJOR


@pytest.fixture(autouse=True)
def bare_machine(monkeypatch, tmp_path):
    monkeypatch.setattr(installs, "SYSTEM_FOLDERS", (f"{tmp_path}/cuda-*",))
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "prefix"))
    monkeypatch.setattr(sys, "path", [str(tmp_path / "site")])
    for name in installs.VARIABLES:
        monkeypatch.delenv(name, raising=False)


def plant(path, major=CUDA_MAJOR):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"#define CUDA_VERSION %d010\r\n" % major)
    return str(path.parent)


def test_headers_come_from_the_first_toolkit_of_our_major(tmp_path):
    plant(tmp_path / "prefix/include/cuda.h", major=11)
    with pytest.raises(RuntimeError, match="cuda-cudart-dev"):
        utils.get_cuda_include_dirs()
    plant(tmp_path / "site/nvidia/cu13/include/cuda.h")  # without the profiler's
    for header in "cuda.h", "cudaProfiler.h":
        plant(tmp_path / "cuda-1/include" / header)
        newer = plant(tmp_path / "cuda-2/include" / header)
    assert utils.get_cuda_include_dirs() == [newer]


def test_the_wheels_of_cuda_12_are_one_install_and_apart_from_later_ones(tmp_path):
    root = tmp_path / "site/nvidia"
    crt = os.path.dirname(plant(root / "cuda_nvcc/include/crt/host_defines.h"))
    runtime = plant(root / "cuda_runtime/include/cuda.h", major=12)
    later = plant(root / "cu13/include/cuda.h", major=13)
    own = installs.around(str(root / "cuda_nvcc/nvvm/lib64/libnvvm.so"), 12)
    assert list(installs.include_folders([own], 12)) == [[crt, runtime]]
    assert list(installs.include_folders(installs.everywhere(13), 13)) == [[later]]


@pytest.mark.parametrize(("machine", "target"), [("x86_64", "x86_64"), ("aarch64", "sbsa")])
def test_a_target_folder_is_named_as_the_toolkit_does(machine, target):
    folders = installs.Install("here", "/toolkit", machine).library_folders()
    assert Path(f"/toolkit/targets/{target}-linux/lib") in map(Path, folders)
