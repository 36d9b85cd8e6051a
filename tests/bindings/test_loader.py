"""Finding libraries, on broken and unusual installs."""

import inspect
import json
import os
import subprocess
import sys

import pytest

from cuda.bindings._support.loading.libraries import LIBRARIES
from cuda.bindings._version import CUDA_MAJOR, CUDA_MINOR
from support.fake_driver import fake_driver_environment, stub_driver
from support.system import WINDOWS, any_is_loaded, build_library

OTHER_MAJOR = 25 - CUDA_MAJOR
NVRTC = LIBRARIES["nvrtc"].file
WHEEL_FOLDER = "cuda_nvrtc/lib" if CUDA_MAJOR == 12 else f"cu{CUDA_MAJOR}/lib"
# Hides every installed library; a test then puts some back.
ISOLATE = """
import os, sys
from cuda.bindings import driver, nvrtc
from cuda.bindings._support.loading import libraries, loader
sys.prefix = "/nowhere"
sys.path[:] = [p for p in sys.path if not os.path.isdir(os.path.join(p, "nvidia"))]
real_system_candidates, libraries._system_candidates = libraries._system_candidates, lambda library: ()
def attempt(function, *arguments):
    try:
        return function(*arguments)
    except RuntimeError as error:
        return str(error)
"""


def python(*arguments, cwd=None, **variables):
    hidden = ("CUDA_HOME", "CUDA_PATH", "LD_LIBRARY_PATH")
    environment = {k: v for k, v in os.environ.items() if k not in hidden}
    environment["PYTHONPATH"] = os.pathsep.join(os.path.abspath(p) for p in sys.path if p)
    environment |= {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        [sys.executable, *arguments], env=environment, cwd=cwd, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def isolated(code, **options):
    return python("-c", ISOLATE + inspect.cleandoc(code), **options)


def plant(path, source="int nvrtcVersion(int *a, int *b) { *a = 77; *b = 0; return 0; }"):
    path.parent.mkdir(parents=True, exist_ok=True)
    return build_library(path, *([] if WINDOWS else [f"-Wl,-soname,{path.name}"]), source=source)


def test_importing_loads_no_cuda_library_and_no_numpy():
    code = f"""
import importlib, pkgutil, sys, cuda.bindings
for found in pkgutil.walk_packages(cuda.bindings.__path__, "cuda.bindings."):
    if not ({WINDOWS} and found.name.endswith((".cufile", ".cufile_stats", ".cudla", "._hidden_imports"))):
        importlib.import_module(found.name)
print("numpy" in sys.modules, "cuda.bindings.driver" in sys.modules, {any_is_loaded()})
cuda.bindings.nvrtc.nvrtcVersion()
print({any_is_loaded()})
"""
    assert python("-c", code).split() == ["False", "True", "False", "True"]


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_missing_library_is_named_briefly_with_a_remedy(name):
    message = isolated(f"print(attempt(loader.load, {name!r}))", CUDA_HOME="/stale")
    assert LIBRARIES[name].file in message
    assert "nstall" in message
    assert f"CUDA_PYTHON_{name.upper()}_LIBRARY" in message
    assert len(message) < 450


def test_a_failure_stops_no_other_library_and_is_tried_again(tmp_path):
    home = tmp_path / "mön dossier"
    plant(home / "lib" / NVRTC)
    lines = isolated(f"""
        print(attempt(driver.cuInit, 0))
        print(attempt(nvrtc.nvrtcVersion))
        os.environ["CUDA_HOME"] = {str(home)!r}
        print(nvrtc.nvrtcVersion()[1], loader.load("nvrtc").reason)
        print(attempt(nvrtc.nvrtcGetNumSupportedArchs))
    """).splitlines()
    assert LIBRARIES["driver"].file in lines[0]
    assert NVRTC in lines[1]
    assert lines[2] == "77 CUDA_HOME"
    assert lines[3].startswith(f"nvrtcGetNumSupportedArchs is not in {home}")


@pytest.mark.linux("lib64; see tests/platforms/test_windows.py")
def test_places_are_tried_in_order(tmp_path):
    places = {
        "CUDA_PYTHON_NVRTC_LIBRARY": tmp_path / "chosen" / NVRTC,
        "this Python's environment": tmp_path / "prefix/lib" / NVRTC,
        "NVIDIA's wheels": tmp_path / "site/nvidia" / WHEEL_FOLDER / NVRTC,
        "CUDA_PATH": tmp_path / "path/lib64" / NVRTC,
        "CUDA_HOME": tmp_path / "home/lib64" / NVRTC,
    }
    for path in places.values():
        plant(path)
    code = f"""
        sys.prefix = {str(tmp_path / "prefix")!r}
        sys.path.append({str(tmp_path / "site")!r})
        print(loader.load("nvrtc").reason, loader.load("nvrtc").path)
    """
    variables = {"CUDA_PATH": tmp_path / "path", "CUDA_HOME": tmp_path / "home"}
    variables["CONDA_PREFIX"] = tmp_path / "home"  # an activated environment is not this Python's
    for reason, path in places.items():
        override = {reason: path} if reason.endswith("_LIBRARY") else {}
        assert isolated(code, **variables, **override) == f"{reason} {path}\n"
        path.unlink()


def test_a_loaded_library_wins_and_brings_its_companions(tmp_path):
    first = plant(tmp_path / "first" / NVRTC)
    for folder in "first", "home/lib":
        plant(tmp_path / folder / LIBRARIES["nvjitlink"].file)
    code = f"""
        import ctypes
        ctypes.CDLL({str(first)!r})
        print(loader.load("nvrtc").reason, os.path.dirname(loader.load("nvjitlink").path))
    """
    assert isolated(code, CUDA_HOME=tmp_path / "home") == f"already loaded {first.parent}\n"


@pytest.mark.linux("lib64; see tests/platforms/test_windows.py")
def test_the_other_major_is_refused(tmp_path):
    other = plant(tmp_path / "lib64" / f"libnvrtc.so.{OTHER_MAJOR}")
    banner = f'char banner[] = "Cuda compilation tools, release {OTHER_MAJOR}.0";'
    plant(tmp_path / "nvvm/lib64/libnvvm.so.4", banner)
    version = 1140 if OTHER_MAJOR == 12 else 1150
    plant(
        tmp_path / "lib64/libcufile.so.0",
        f"int cuFileGetVersion(int *v) {{ *v = {version}; return 0; }}",
    )
    assert f"No usable {NVRTC}" in isolated(
        "print(attempt(nvrtc.nvrtcVersion))", CUDA_HOME=tmp_path
    )
    for name in "nvrtc", "nvvm", "cufile":
        code = f"print(attempt(loader.load, {name!r}))"
        message = isolated(code, CUDA_HOME=tmp_path, CUDA_PYTHON_NVRTC_LIBRARY=other)
        assert f"it is from CUDA {OTHER_MAJOR}" in message


def test_the_toolkits_stub_driver_is_called_a_stub():
    stub = stub_driver()
    if not stub:
        pytest.skip("this toolkit has no stub driver")
    message = isolated("print(attempt(driver.cuInit, 0))", CUDA_PYTHON_DRIVER_LIBRARY=stub)
    assert f"{stub}: it is the toolkit's stub" in message


@pytest.mark.linux("lib64; see tests/platforms/test_windows.py")
def test_the_working_directory_is_never_searched(tmp_path):
    for folder in ".", "lib64", f"nvidia/{WHEEL_FOLDER}":
        plant(tmp_path / folder / NVRTC)
    code = """
        libraries._system_candidates = real_system_candidates
        sys.path[:0] = ["", ".", os.getcwd()]
        print(attempt(lambda: nvrtc.nvrtcVersion()[1]))
    """
    assert isolated(code, cwd=tmp_path, CUDA_HOME=".", LD_LIBRARY_PATH=":/nowhere") != "77\n"


def test_the_report_shows_what_was_found():
    variables = fake_driver_environment(version=12030)
    found = json.loads(python("-m", "cuda.bindings", "--json", **variables))
    assert (found["toolkit"], found["driver"]) == (f"{CUDA_MAJOR}.{CUDA_MINOR}", "12.3")
    assert found["gpus"][0]["architecture"].startswith("sm_")
    assert found["libraries"]["driver"]["reason"] == "CUDA_PYTHON_DRIVER_LIBRARY"
    assert found["libraries"]["nvrtc"]["version"].startswith(f"{CUDA_MAJOR}.")
    assert ("driver" in [p["subject"] for p in found["problems"]]) == (CUDA_MAJOR > 12)
    text = python("-m", "cuda.bindings", **variables)
    assert found["libraries"]["nvrtc"]["path"] in text
    assert found["gpus"][0]["name"] in text


def test_the_report_gives_a_remedy_for_each_problem():
    variables = {"CUDA_PYTHON_DRIVER_LIBRARY": "/missing.so", "CUDA_HOME": "/stale"}
    found = json.loads(python("-m", "cuda.bindings", "--json", **variables))
    assert (found["driver"], found["gpus"]) == (None, [])
    assert {"driver", "CUDA_HOME"} <= {p["subject"] for p in found["problems"] if p["remedy"]}


def test_a_missing_library_is_pathfinders_error_where_that_is_installed(tmp_path):
    (tmp_path / "cuda").mkdir()
    (tmp_path / "cuda" / "pathfinder.py").write_text(
        "class DynamicLibNotFoundError(RuntimeError): pass"
    )
    script = """
import pickle, sys
from cuda.bindings import nvrtc
from cuda.bindings._support.errors import LibraryNotFoundError
assert "cuda.pathfinder" not in sys.modules
try:
    nvrtc.nvrtcVersion()
except LibraryNotFoundError as error:
    from cuda.pathfinder import DynamicLibNotFoundError
    for found in error, pickle.loads(pickle.dumps(error)):
        print(isinstance(found, DynamicLibNotFoundError), found.remedy)
"""
    paths = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    variables = {"PYTHONPATH": paths, "CUDA_PYTHON_NVRTC_LIBRARY": "/no/such/library.so"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | variables, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("True Correct or unset it.\n" * 2, "")
