"""What an import says of a site-packages that another installer has damaged. Stand-ins fill it."""

import shutil
import subprocess
import sys

import pytest

import cuda.core
from build_support.matrix import REPOSITORY
from build_support.staying_ours import startup_file
from build_support.versions import CudaVersion, Release

REMEDY = "pip install --force-reinstall --no-deps cuda-bindings=="


def imported(site, code):
    """Twice, as a virtual environment does it."""
    start = f"import site; site.addsitedir({str(site)!r}); site.addsitedir({str(site)!r})\n"
    command = [sys.executable, "-I", "-S", "-c", start + code]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
def site(tmp_path):
    shutil.copytree(
        REPOSITORY / "cuda_python_open/_cuda_python_open", tmp_path / "_cuda_python_open"
    )
    (tmp_path / "open.pth").write_bytes(startup_file(Release(CudaVersion(13, 5), 107)))
    for name, version in ("bindings", "13.5.107"), ("core", "1.3.107+cu13.5"):
        (tmp_path / f"cuda/{name}").mkdir(parents=True)
        (tmp_path / f"cuda/{name}/__init__.py").touch()
        metadata = tmp_path / f"cuda_{name}-{version}.dist-info"
        metadata.mkdir()
        (metadata / "RECORD").write_text(f"cuda/{name}/__init__.py,,\ncuda/{name}/stripped.pyi,,\n")
    return tmp_path


def test_a_whole_install_is_silent(site):
    done = imported(site, "import cuda.core, cuda.bindings")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_replaced_package_is_named_once_and_only_to_its_users(site):
    (site / "cuda_bindings-13.5.107.dist-info").rename(site / "cuda_bindings-13.6.0.dist-info")
    assert imported(site, "import json, cuda").stderr == ""
    done = imported(site, "import cuda.core, cuda.bindings")
    assert done.returncode == 0
    assert done.stderr.startswith("<string>:2: RuntimeWarning")
    assert done.stderr.count("cuda-bindings 13.6.0 was installed over 13.5.107") == 1
    assert f"{REMEDY}13.5.107 cuda-core==1.3.107+cu13.5 cuda-python==13.5.107\n" in done.stderr


def test_a_deleted_module_is_named(site):
    (site / "cuda/bindings/__init__.py").unlink()
    said = imported(site, "from cuda.bindings import driver").stderr
    assert "lost 1 of its files, such as cuda/bindings/__init__.py" in said and REMEDY in said


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"__init__.py": "__version__ = '13.6.0'"}, "but 13.6.0 has replaced it"),
        ({"nvml.py": ""}, "removing another package deleted its files"),
        ({}, "which cannot be imported"),
    ],
)
def test_core_names_what_became_of_its_bindings(tmp_path, files, cause):
    (tmp_path / "cuda").mkdir()
    (tmp_path / "cuda/core").symlink_to(cuda.core.__path__[0])
    for name, text in files.items():
        (tmp_path / "cuda/bindings").mkdir()
        (tmp_path / "cuda/bindings" / name).write_text(text)
    done = imported(tmp_path, "import cuda.core")
    assert done.returncode == 1
    assert cause in done.stderr and REMEDY + cuda.bindings.__version__ in done.stderr
