import sys
from pathlib import Path

import pytest

from build_support import release, toolkit
from build_support.errors import BuildError
from build_support.matrix import load_matrix
from build_support.metadata import dynamic_metadata
from build_support.release import (
    FROZEN_FILE,
    current_patch,
    current_release,
    freeze,
    needs_toolkit_wheels,
)
from build_support.toolkit import require_toolkit
from build_support.versions import CudaVersion, Release


@pytest.fixture(autouse=True)
def no_toolkit(monkeypatch, tmp_path):
    monkeypatch.setattr(toolkit.installs, "SYSTEM_FOLDERS", (str(tmp_path / "system/cuda-*"),))
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "prefix"))
    for name in ("CONDA_PREFIX", "CUDA_PATH", "CUDA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(
        sys, "path", [entry for entry in sys.path if not Path(entry, "nvidia").exists()]
    )
    monkeypatch.setattr(release, "_driver_major", lambda: 0)


def make_toolkit(root, number):
    for name in (
        *(f"include/{name}" for name in toolkit.REQUIRED_HEADERS),
        "lib/libcudart_static.a",
    ):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "include/cuda.h").write_text(f"#define CUDA_VERSION {number}\n")
    return root


def test_with_no_toolkit_the_newest_of_the_matrix_is_chosen(tmp_path, monkeypatch):
    matrix = load_matrix()
    assert current_release(tmp_path).cuda == matrix.toolkits[-1].cuda
    monkeypatch.setenv("CUDA_PYTHON_TOOLKIT", "12")
    assert current_release(tmp_path).cuda == matrix.newest_by_major()[12].cuda


def test_each_source_of_the_version_beats_the_one_before(tmp_path, monkeypatch):
    make_toolkit(tmp_path / "system/cuda-12.4", 12040)
    assert current_release(tmp_path).cuda == (12, 4)
    for minor, name in ((5, "CUDA_HOME"), (6, "CUDA_PATH"), (8, "CONDA_PREFIX")):
        monkeypatch.setenv(name, str(make_toolkit(tmp_path / name, 12000 + minor * 10)))
        assert current_release(tmp_path).cuda == (12, minor)
    make_toolkit(tmp_path / "prefix", 13000)
    assert current_release(tmp_path).cuda == (13, 0)
    monkeypatch.setenv("CUDA_PYTHON_TOOLKIT", "12.5")
    assert current_release(tmp_path).cuda == (12, 5)
    assert require_toolkit(CudaVersion(12, 5)).root == tmp_path / "CUDA_HOME"


def test_stale_and_ancient_toolkits_do_not_break_metadata(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_HOME", str(tmp_path / "gone"))
    monkeypatch.setenv("CUDA_PATH", str(make_toolkit(tmp_path / "old", 11080)))
    assert current_release(tmp_path).cuda == load_matrix().toolkits[-1].cuda


@pytest.mark.parametrize(
    ("value", "message"),
    [("cu13", "must look like 13 or 13.2"), ("11.8", "not supported"), ("99", "not supported")],
)
def test_a_bad_setting_is_named(tmp_path, monkeypatch, value, message):
    monkeypatch.setenv("CUDA_PYTHON_TOOLKIT", value)
    with pytest.raises(BuildError, match=f"CUDA_PYTHON_TOOLKIT.*{message}"):
        current_release(tmp_path)


def test_an_sdists_version_is_frozen(tmp_path, monkeypatch):
    frozen = Release(CudaVersion(12, 9), 107)
    (tmp_path / FROZEN_FILE).write_bytes(freeze(frozen))
    make_toolkit(tmp_path / "prefix", 13020)
    monkeypatch.setenv("CUDA_PYTHON_PATCH", "200")
    assert current_release(tmp_path) == frozen
    monkeypatch.setenv("CUDA_PYTHON_TOOLKIT", "13")
    with pytest.raises(BuildError, match=r"for CUDA 12\.9, but CUDA_PYTHON_TOOLKIT is 13"):
        current_release(tmp_path)


def test_a_missing_wrong_or_partial_toolkit_is_one_sentence(tmp_path):
    def complaint():
        with pytest.raises(BuildError, match=r"CUDA_HOME.*CUDA_PYTHON_TOOLKIT_WHEELS=1") as caught:
            require_toolkit(CudaVersion(13, 2))
        assert "\n" not in str(caught.value)
        return str(caught.value)

    assert "needs the CUDA 13.2 toolkit but found none" in complaint()
    root = make_toolkit(tmp_path / "prefix", 13000)
    assert f"found CUDA 13.0 in {root}" in complaint()
    (make_toolkit(root, 13020) / "include/nvrtc.h").unlink()
    assert "lacks nvrtc.h;" in complaint()


def requirements_of_bindings():
    return dynamic_metadata({}, {"name": "cuda-bindings"})["dependencies"]


@pytest.mark.parametrize(
    ("partial", "driver", "major"),
    [
        (None, 0, 13),
        (12060, 0, 12),
        (13000, 0, 13),
        (None, 12, 12),
        (13000, 12, 12),
        (12060, 13, 12),
    ],
)
def test_without_a_complete_toolkit_wheels_serve_the_machines_major(
    tmp_path, monkeypatch, partial, driver, major
):
    monkeypatch.setattr(release, "_driver_major", lambda: driver)
    if partial:
        (make_toolkit(tmp_path / "prefix", partial) / "include/nvml.h").unlink()
    cuda = current_release(tmp_path).cuda
    assert cuda == load_matrix().newest_by_major()[major].cuda
    assert needs_toolkit_wheels(cuda)
    [libraries] = requirements_of_bindings()
    assert "nvrtc" in libraries and libraries.endswith(f"=={major}.*")


def test_a_complete_toolkit_or_the_setting_keeps_wheels_away(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_PYTHON_TOOLKIT_WHEELS", "0")
    assert not needs_toolkit_wheels(CudaVersion(13, 0)) and requirements_of_bindings() == []
    monkeypatch.delenv("CUDA_PYTHON_TOOLKIT_WHEELS")
    make_toolkit(tmp_path / "prefix", 13000)
    assert not needs_toolkit_wheels(CudaVersion(13, 0)) and requirements_of_bindings() == []
    assert needs_toolkit_wheels(CudaVersion(13, 1))
    assert not needs_toolkit_wheels(CudaVersion(13, 99))


def test_an_installed_toolkit_comes_before_wheels_unless_they_are_asked_for(tmp_path, monkeypatch):
    wheels = make_toolkit(tmp_path / "site/nvidia/cu13", 13020)
    installed = make_toolkit(tmp_path / "prefix", 13020)
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert require_toolkit(CudaVersion(13, 2)).include_dirs == (installed / "include",)
    monkeypatch.setenv("CUDA_PYTHON_TOOLKIT_WHEELS", "1")
    assert require_toolkit(CudaVersion(13, 2)).include_dirs == (wheels / "include",)


def test_an_installed_toolkit_does_not_choose_among_the_toolkit_wheels(tmp_path, monkeypatch):
    make_toolkit(tmp_path / "prefix", 13000)
    monkeypatch.setenv("CUDA_PYTHON_TOOLKIT_WHEELS", "1")
    assert current_release(tmp_path).cuda == load_matrix().toolkits[-1].cuda


def test_the_patch_number_follows_the_tags(repository, monkeypatch):
    repository.commit()
    for other in ("v1.2", "v7", "v0200"):
        repository.git("tag", other)
    assert current_patch(repository.path) == 100
    repository.git("tag", "v104")
    assert current_patch(repository.path) == 104
    repository.commit()
    assert current_patch(repository.path) == 105
    monkeypatch.setenv("CUDA_PYTHON_PATCH", "99")
    with pytest.raises(BuildError, match="from 100, not '99'"):
        current_patch(repository.path)
