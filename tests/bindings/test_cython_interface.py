"""An extension built outside the project cimports the bindings and calls them without the GIL."""

import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import cuda.bindings
from cuda.bindings import runtime
from cuda.bindings._version import CUDA_MAJOR, CUDA_MINOR
from support.fake_driver import fake_driver_environment
from support.recorder import include_dirs
from support.system import WINDOWS, build_extension

CLIENT = """
from cuda.bindings cimport cydriver, cynvjitlink, cynvrtc, cynvvm, cyruntime

def versions():
    cdef int nvrtc, nvvm, minor
    cdef unsigned int nvjitlink, unsigned_minor
    cdef const char* name
    cdef cyruntime.cudaExtent extent
    with nogil:
        cynvrtc.nvrtcVersion(&nvrtc, &minor)
        cynvvm.nvvmVersion(&nvvm, &minor)
        cynvjitlink.nvJitLinkVersion(&nvjitlink, &unsigned_minor)
        name = cyruntime.cudaGetErrorName(cyruntime.cudaErrorInvalidValue)
        extent = cyruntime.make_cudaExtent(1, 2, 3)
    return nvrtc, nvjitlink, nvvm, <bytes>name if name else None, extent.depth, cydriver.CUDA_VERSION // 1000

def count_devices():
    cdef int count = 0
    cdef cydriver.GLuint needs_no_gl_header = 0
    with nogil:
        cydriver.cuInit(needs_no_gl_header)
        cydriver.cuDeviceGetCount(&count)
    return count

def create_program():
    cdef cynvrtc.nvrtcProgram program
    cynvrtc.nvrtcCreateProgram(&program, "", "a.cu", 0, NULL, NULL)
    return <size_t>program
"""


@pytest.fixture(scope="module")
def run_client(tmp_path_factory):
    pytest.importorskip("Cython")
    folder = tmp_path_factory.mktemp("client")
    (folder / "client.pyx").write_text(CLIENT)
    site = Path(cuda.bindings.__file__).parents[2]
    subprocess.run(
        [sys.executable, "-m", "cython", "-3", "-I", site, "client.pyx"], cwd=folder, check=True
    )
    build_extension("client.c", *(f"-I{path}" for path in include_dirs()), cwd=folder)

    def run(code, **variables):
        variables["PYTHONPATH"] = os.pathsep.join([str(site), str(folder)])
        command = [sys.executable, "-c", f"import client\n{code}"]
        return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)

    return run


def test_a_client(run_client):
    major = int(cuda.bindings.__version__.partition(".")[0])
    done = run_client("print(client.versions())")
    name = runtime.cudaGetErrorName(1)[1]  # On Windows, the runtime may need a driver to know it.
    assert name == b"cudaErrorInvalidValue" or WINDOWS
    assert done.stdout == f"{(major, major, 2, name, 3, major)}\n", done.stderr
    assert (
        run_client("print(client.count_devices() > 0)", **fake_driver_environment()).stdout
        == "True\n"
    )
    missing = run_client("client.count_devices()", CUDA_PYTHON_DRIVER_LIBRARY="/missing.so")
    assert missing.returncode == 1
    assert "LibraryNotFoundError" in missing.stderr
    code = "from cuda.bindings import nvrtc\nprint(int(nvrtc.nvrtcDestroyProgram(client.create_program())[0]))"
    assert run_client(code).stdout == "0\n"


@pytest.mark.parametrize(
    ("module", "name", "signature"),
    [
        ("cydriver", "cuMemAlloc", "CUresult (CUdeviceptr *, size_t)"),
        ("cydriver", "cuCtxSynchronize", "CUresult (void)"),
        ("cydriver", "cuGetErrorName", "CUresult (CUresult, char const **)"),
        (
            "cydriver",
            "cuGraphicsGLRegisterBuffer",
            "CUresult (CUgraphicsResource *, __pyx_t_4cuda_8bindings_8cydriver_GLuint, unsigned int)",
        ),
        (
            "cyruntime",
            "cudaMemcpyAsync",
            "cudaError_t (void *, void const *, size_t, enum cudaMemcpyKind, cudaStream_t)",
        ),
        ("cyruntime", "cudaGetErrorString", "char const *(cudaError_t)"),
        ("cynvrtc", "nvrtcCompileProgram", "nvrtcResult (nvrtcProgram, int, char const **)"),
    ],
)
def test_capsule_signatures(module, name, signature):
    capsule = __import__(f"cuda.bindings.{module}", fromlist=["_"]).__pyx_capi__[name]
    assert f'"{signature}"' in repr(capsule)


@pytest.mark.linux("report of its own; tests/platforms checks its names")
def test_every_function_of_the_api_report_is_exported():
    """The report is committed, so a function cannot leave the compiled interface unseen."""
    report = Path(__file__).parents[2] / f"cuda_bindings/api/cuda-{CUDA_MAJOR}.md"
    heading, *sections = report.read_text().split("\n## ")
    if f"CUDA {CUDA_MAJOR}.{CUDA_MINOR}\n" not in heading:
        pytest.skip("the report is for another toolkit")
    assert len(sections) == 8
    for section in sections:
        module = importlib.import_module(f"cuda.bindings.cy{section.partition(':')[0]}")
        assert set(re.findall(r"^(\w+)\(", section, re.MULTILINE)) == set(module.__pyx_capi__)
