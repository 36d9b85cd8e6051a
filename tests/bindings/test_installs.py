"""Broken installs made of real files, each with an interpreter of its own and nothing patched."""

import functools
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import cuda.bindings
from cuda.bindings._support.loading import loader
from cuda.bindings._support.loading.libraries import LIBRARIES
from cuda.bindings._version import CUDA_MAJOR
from support.fake_driver import fake_driver_path, stub_driver
from support.fake_nvml import fake_nvml_path

pytestmark = [
    pytest.mark.skipif(
        "LD_PRELOAD" in os.environ, reason="a preloaded sanitizer brings its own search path"
    ),
    pytest.mark.linux("LD_LIBRARY_PATH; see tests/platforms/test_windows.py"),
]
OTHER_MAJOR = 25 - CUDA_MAJOR
FIRST_CALLS = """
import json, os
from cuda.bindings import cufile, driver, nvfatbin, nvjitlink, nvml, nvrtc, nvvm, runtime
from cuda.bindings._support.loading import loader
from cuda.bindings._support.loading.libraries import LIBRARIES
outcomes = {}
for name, call in dict(
    driver=driver.cuDriverGetVersion, nvml=nvml.init_v2, cudart=runtime.getLocalRuntimeVersion,
    nvrtc=nvrtc.nvrtcVersion, nvjitlink=nvjitlink.version, nvfatbin=nvfatbin.version,
    nvvm=nvvm.version, cufile=cufile.get_version,
    **({"cudla": lambda: loader.load("cudla")} if "cudla" in LIBRARIES else {}),
).items():
    try:
        call()
        outcomes[name] = os.path.normpath(loader.load(name).path)
    except RuntimeError as error:
        outcomes[name] = str(error)
print(json.dumps(outcomes))
"""
COMPILE = """
from cuda.bindings.checked import nvrtc
program = nvrtc.nvrtcCreateProgram("__global__ void k() {}", "k.cu", 0, [], [])
nvrtc.nvrtcCompileProgram(program, 1, ["-arch=sm_80"])
print(nvrtc.nvrtcGetCUBINSize(program) > 0)
"""


@functools.cache
def working_files():
    """The toolkit's own libraries. The two that come with a GPU are fakes."""
    files = {"driver": fake_driver_path(), "nvml": fake_nvml_path()}
    return files | {name: loader.load(name).path for name in LIBRARIES if name not in files}


def link(folder, names, files=None):
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (folder / LIBRARIES[name].file).symlink_to((files or working_files())[name])
    return folder


class Install:
    def __init__(self, folder):
        self.prefix = folder / "mön dossier 安装"
        self.lib, self.python = self.prefix / "lib", self.prefix / "bin/python"
        site = Path(sysconfig.get_path("platlib", "venv", {"platbase": self.prefix}))
        for made in site, self.python.parent:
            made.mkdir(parents=True)
        (site / "cuda").symlink_to(Path(cuda.bindings.__file__).parents[1])
        real = Path(sys.executable).resolve()
        (self.prefix / "pyvenv.cfg").write_text(f"home = {real.parent}\n")
        # Through a symbolic link, conda's Python would still search its own environment.
        try:
            os.link(real, self.python)
        except OSError:
            shutil.copy(real, self.python)

    def run(self, code, cwd=None, **variables):
        variables = {name: str(value) for name, value in variables.items()}
        done = subprocess.run(
            [self.python, "-c", code], env=variables, cwd=cwd, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def first_calls(self, **options):
        return json.loads(self.run(FIRST_CALLS, **options))


@pytest.fixture(scope="module")
def on_this_system(tmp_path_factory):
    found = Install(tmp_path_factory.mktemp("empty")).first_calls()
    return {name for name, outcome in found.items() if os.path.isabs(outcome)}


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


@pytest.fixture
def require_absent(on_this_system):
    def require(name):
        if name in on_this_system:
            pytest.skip(f"this system's own {LIBRARIES[name].file} cannot be hidden")

    return require


@pytest.mark.parametrize("absent", LIBRARIES)
def test_one_absent_library_stops_no_other(install, require_absent, absent):
    require_absent(absent)
    link(install.lib, LIBRARIES.keys() - {absent})
    found = install.first_calls(
        CUDA_HOME="/stale", CUDA_PATH=install.python, LD_LIBRARY_PATH=install.lib
    )
    message = found.pop(absent)
    assert message.startswith(f"No usable {LIBRARIES[absent].file} was found")
    assert LIBRARIES[absent].remedy in message
    assert len(message) < 600  # It may also name this system's toolkit of the other major.
    assert found == {name: str(install.lib / LIBRARIES[name].file) for name in found}


def test_compiling_needs_no_driver_and_no_plain_path(install):
    link(install.lib, ["nvrtc"])
    assert install.run(COMPILE) == "True\n"


def test_only_the_other_major(install, on_this_system):
    other = Path(sys.prefix).with_name(f"cu{OTHER_MAJOR}")
    if not other.is_dir():
        pytest.skip(f"needs the environment {other.name}")
    folders = f"{other}/nvvm/lib64:{other}/lib"
    found = install.first_calls(CUDA_HOME=other, LD_LIBRARY_PATH=folders)
    assert {name for name in found if not found[name].startswith("No usable")} == on_this_system
    assert not any(outcome.startswith(str(other)) for outcome in found.values())
    for name in {"nvvm", "cufile"} - on_this_system:
        assert f"it is from CUDA {OTHER_MAJOR}" in found[name]
    ours = link(install.prefix / "later", ["nvvm", "cufile"])
    found = install.first_calls(LD_LIBRARY_PATH=f"{folders}:{ours}")
    assert {Path(found[name]).parent for name in {"nvvm", "cufile"} - on_this_system} <= {ours}


def test_the_stub_driver_is_named_or_passed_over(install, require_absent):
    require_absent("driver")
    stub = stub_driver()
    if not stub:
        pytest.skip("this toolkit has no stub driver")
    stubs = link(install.prefix / "stubs", ["driver"], {"driver": stub})
    message = install.first_calls(LD_LIBRARY_PATH=stubs)["driver"]
    assert f"{stubs}/libcuda.so.1: it is the toolkit's stub" in message
    code = "from cuda.bindings import runtime; print(runtime.cudaGetDeviceCount()[0].name)"
    assert install.run(code, LD_LIBRARY_PATH=stubs) == "cudaErrorStubLibrary\n"
    real = link(install.prefix / "real", ["driver"])
    assert install.first_calls(LD_LIBRARY_PATH=f"{stubs}:{real}")["driver"].startswith(str(real))


@pytest.mark.parametrize("size", [0, 100, 20_000])
def test_a_cut_off_library_is_named(install, require_absent, size):
    require_absent("nvfatbin")
    path = install.lib / LIBRARIES["nvfatbin"].file
    with open(working_files()["nvfatbin"], "rb") as whole:
        path.write_bytes(whole.read(size))
    found = install.first_calls(CUDA_PYTHON_NVFATBIN_LIBRARY=path)
    assert f"cannot be used: {path}: " in found["nvfatbin"]
    assert f"Passed over {path}: " in install.first_calls()["nvfatbin"]


@pytest.mark.parametrize(
    "variables",
    [
        {"CUDA_HOME": "", "CUDA_PATH": ".", "LD_LIBRARY_PATH": ":/nowhere"},
        {"CUDA_HOME": "lib/..", "CUDA_PATH": "", "LD_LIBRARY_PATH": "/nowhere;./"},
        {"LD_LIBRARY_PATH": "lib", "PYTHONPATH": ":."},
        {f"CUDA_PYTHON_{name.upper()}_LIBRARY": LIBRARIES[name].file for name in LIBRARIES},
    ],
    ids=["empty", "dots", "relative", "overrides"],
)
def test_nothing_is_loaded_from_the_working_directory(install, tmp_path, variables):
    here, marker = tmp_path / "here", tmp_path / "was loaded"
    source = (
        f'#include <fcntl.h>\n__attribute__((constructor)) void f() {{ creat("{marker}", 0600); }}'
    )
    planted = tmp_path / "planted.so"
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", planted]
    subprocess.run(command, input=source.encode(), check=True)
    wheels = "nvidia/cuda_nvrtc/lib", "nvidia/cu13/lib"
    for folder in ".", "lib", "lib64", *wheels:
        link(here / folder, LIBRARIES, dict.fromkeys(LIBRARIES, planted))
    # The system reads this variable at start-up, whatever becomes of it later.
    code = "import os; os.environ.pop('LD_LIBRARY_PATH', 0)\n" + FIRST_CALLS
    code += "try: runtime.cudaGetDeviceCount()\nexcept RuntimeError: pass"
    found = json.loads(install.run(code, cwd=here, **variables))
    assert not marker.exists()
    assert all(
        os.path.isabs(t) or "No usable" in t or "not an absolute" in t for t in found.values()
    )


def test_a_deleted_working_directory_and_odd_entries_of_sys_path(install, tmp_path):
    home, here = link(tmp_path / "home/lib64", ["nvrtc"]).parent, tmp_path / "here"
    here.mkdir()
    code = "import os, sys; os.rmdir(os.getcwd()); sys.path.append(None)\n" + COMPILE
    assert install.run(code, cwd=here, CUDA_HOME=home) == "True\n"


def test_cufile_without_a_driver_raises_where_it_would_hang(install, require_absent, tmp_path):
    require_absent("driver")
    link(install.lib, ["cufile"])
    code = """
import signal
from cuda.bindings import cufile
signal.alarm(20)
for call in cufile.driver_open, lambda: cufile.buf_register(4096, 1, 0), lambda: cufile.read(0, 4096, 1, 0, 0):
    try:
        call()
    except RuntimeError as error:
        print(error)
"""
    printed = install.run(code, cwd=tmp_path)
    assert printed.count("No usable libcuda.so.1") == printed.count("CUDA_PYTHON_DEVICE=cpu") == 3
