"""An outside extension uses the cy* modules of the libraries that raise."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import cuda.bindings
from support.fake_nvml import fake_nvml_path
from support.recorder import include_dirs
from support.system import build_extension

pytestmark = pytest.mark.linux("cuFile")

CLIENT = """
from cuda.bindings cimport cycufile, cydriver, cynvfatbin, cynvjitlink, cynvml, cynvvm

cdef extern from "Python.h":
    void PyErr_Clear()

ctypedef int (*Unchecked)(void*, void*) noexcept

cdef int result_of(void* function):
    cdef int result = (<Unchecked>function)(NULL, NULL)
    PyErr_Clear()
    return result

def results_without_libraries():
    return (
        result_of(<void*>cynvjitlink.nvJitLinkVersion),
        result_of(<void*>cynvvm.nvvmVersion),
        result_of(<void*>cynvfatbin.nvFatbinVersion),
        result_of(<void*>cycufile.cuFileDriverOpen),
    )

def count_devices():
    cdef unsigned int count = 0
    with nogil:
        cynvml.nvmlInit_v2()
        cynvml.nvmlDeviceGetCount_v2(&count)
    return count

def open_cufile():
    with nogil:
        cycufile.cuFileDriverOpen()
"""
USE = """
import client
print(client.results_without_libraries(), client.count_devices())
client.open_cufile()
"""


def test_calls_and_error_values(tmp_path):
    pytest.importorskip("Cython")
    (tmp_path / "client.pyx").write_text(CLIENT)
    site = Path(cuda.bindings.__file__).parents[2]
    cython = [sys.executable, "-m", "cython", "-3", "-I", site, "client.pyx"]
    subprocess.run(cython, cwd=tmp_path, check=True)
    build_extension("client.c", *(f"-I{path}" for path in include_dirs()), cwd=tmp_path)
    absent = ("NVJITLINK", "NVVM", "NVFATBIN", "CUFILE")
    variables = {f"CUDA_PYTHON_{name}_LIBRARY": "/missing.so" for name in absent}
    variables |= {"CUDA_PYTHON_NVML_LIBRARY": str(fake_nvml_path()), "PYTHONPATH": str(site)}
    done = subprocess.run(
        [sys.executable, "-c", USE],
        cwd=tmp_path,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert done.stdout == "(-42, -42, -42, -1) 2\n", done.stderr
    assert "LibraryNotFoundError: CUDA_PYTHON_CUFILE_LIBRARY" in done.stderr
