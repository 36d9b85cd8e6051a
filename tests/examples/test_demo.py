import os
import subprocess
import sys
from pathlib import Path

import pytest

DEMO = Path(__file__).parents[2] / "examples" / "demo.py"


def demo(*arguments, **environment):
    command = [sys.executable, DEMO, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_without_a_gpu_it_launches_on_the_emulator_and_says_so():
    result = demo(CUDA_VISIBLE_DEVICES="")
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("There is no usable GPU: ")
    assert "Device: cuda-emulator (CPU) (sm_80)" in result.stdout
    assert result.stdout.endswith("The result matches NumPy's.\n")


def test_held_to_a_gpu_that_is_absent_it_compiles_and_says_why_it_stops():
    result = demo(CUDA_VISIBLE_DEVICES="", CUDA_PYTHON_DEVICE="gpu")
    assert result.returncode == 0, result.stderr
    assert "Compiled saxpy.cu for sm_80" in result.stdout
    assert "Nothing was launched, because there is no usable device: " in result.stdout


def test_lists_the_kernels_of_a_file_saved_on_windows(tmp_path):
    (tmp_path / "beside.cuh").write_text("__global__ void scale(float* x, int n) {}")
    file = tmp_path / "my caf\udce9.cu"
    file.write_bytes(
        b'\xef\xbb\xbf// caf\xe9\r\n#include "beside.cuh"\r\n'
        b'__device__ void helper() {}\r\nextern "C" __global__ void plain() {}\r\n'
    )
    result = demo(file, PYTHONIOENCODING="utf-8:strict")
    assert result.returncode == 0, result.stderr
    assert result.stdout.endswith("Kernels:\n  void plain()\n  void scale(float* x, int n)\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"__global__ void k() { oops; }", 'k.cu(1): error: identifier "oops" is undefined'),
        ("__global__ void k() {}".encode("utf-16")[:-1], "not text"),
        (None, "No such file"),
    ],
)
def test_a_bad_file_gives_the_cause_and_status_1(tmp_path, content, message):
    if content:
        (tmp_path / "k.cu").write_bytes(content)
    result = demo(tmp_path / "k.cu")
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_takes_macros_and_include_folders(tmp_path):
    (tmp_path / "with space").mkdir()
    (tmp_path / "with space/types.h").write_text("struct Tile { REAL items[TILE]; };")
    (tmp_path / "k.cu").write_text("#include <types.h>\n__global__ void k(Tile tile, REAL x) {}")
    result = demo(
        "-DTILE=16", "-D", "REAL=double", "-I", tmp_path / "with space", tmp_path / "k.cu"
    )
    assert result.stdout.endswith("Kernels:\n  void k(Tile tile, double x)\n"), result.stderr


def test_switches_to_nvcc_for_host_code(tmp_path):
    (tmp_path / "k.cu").write_text(
        "#include <cstdio>\ntemplate <class T> __global__ void k(T* x) {}\n"
        'int main() { k<<<1, 1>>>((int*)0); puts("done"); }'
    )
    result = demo(tmp_path / "k.cu")
    assert "with nvcc" in result.stdout, result.stderr
    assert result.stdout.endswith("Kernels:\n  void k<int>(int* x)\n")
    result = demo(tmp_path / "k.cu", CUDA_PYTHON_NVCC="/absent/nvcc")
    assert result.returncode == 1
    assert "NVRTC takes no host code" in result.stderr and "CUDA_PYTHON_NVCC" in result.stderr


def test_takes_ptx(tmp_path):
    (tmp_path / "k.ptx").write_text(
        ".version 8.0\n.target sm_90\n.address_size 64\n"
        ".visible .entry k() { ret; }\n.visible .entry _Z1jf(.param .f32 x) { ret; }\n"
    )
    listing = "Kernels:\n  void j(float)\n  k: the file does not give its types\n"
    assert demo(tmp_path / "k.ptx").stdout.endswith(listing)


@pytest.mark.gpu
@pytest.mark.real_gpu("another test runs it on the emulator")
def test_on_a_gpu_it_launches_and_checks():
    result = demo()
    assert result.returncode == 0, result.stdout + result.stderr
    for expected in ("Device: ", "microseconds", "The result matches NumPy's."):
        assert expected in result.stdout
