"""Runs each example as a user would: on a GPU or the emulator, and on a driver that runs no kernel."""

import ast
import io
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cuda.core import Program, ProgramOptions
from support.fake_driver import fake_driver_environment

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
TIMEOUT = 120

# What each example prints once its own check has passed.
OUTPUTS = {
    "first_kernel.py": r"scaled 100,000 values: \[0\. +2\.5 5\. +7\.5\]",
    "reduction.py": r"<int, Sum, 256> = \d+\n.*<double, Sum, 256> = .*\n.*<float, Max, 256> = -1\.",
    "matrix_product.py": r"\d ms, [\d,]+ GFLOP/s",
    "pytorch_autograd.py": r"float32: .* match PyTorch's\n.*float64: .* match PyTorch's",
    "image_filter.py": r"edges of a 600x400 image to edges\.png",
    "graph_loop.py": r"up to 100 took 9 steps\n.*up to 1e\+12 took 25 steps",
    "link_time_optimization.py": r"square: 3\.0 became 9\.0000\n.*tanh: 3\.0 became 0\.9951",
    "shared_buffer.py": r"values: \[ 0  1  4  9 16\]",
    "mpi_compile_once.py": r"2 ranks found pi = 3\.1415926536",
    "driver_api.py": r"scaled 100,000 values: \[0\. +2\.5 5\. +7\.5\]",
    "cython_extension/main.py": r"10,000 launches added up to 49,995,000",
}
NOT_EMULATED = {
    "pytorch_autograd.py": "PyTorch",
    "image_filter.py": "textures",
    "shared_buffer.py": "sharing between processes",
}
# Open MPI refuses root and more ranks than cores, and containers forbid its single-copy transfers.
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
}


def run(command, folder, timeout=TIMEOUT, **variables):
    """Returns the status and the output. A timeout ends the command's children too."""
    # The command runs in another folder, where a relative PYTHONPATH would find nothing.
    paths = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    variables["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths))
    with subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired as expired:
            os.killpg(process.pid, signal.SIGTERM)  # which an MPI launcher passes on to its ranks
            process.kill()
            return -signal.SIGKILL, f"timed out after {timeout} s: {expired.output}"
    return process.returncode, output


def require(folder, what, *command):
    """Asked in a child, so that this process loads none of the optional packages."""
    status, output = run(command, folder, timeout=60, **MPI_SETTINGS)
    if status:
        pytest.skip(f"needs {what}: {output.strip()[-300:]}")


def mpi_command(folder):
    require(folder, "mpi4py", sys.executable, "-c", "import mpi4py")
    path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    launcher = shutil.which("mpiexec", path=path) or shutil.which("mpirun", path=path)
    if not launcher:
        pytest.skip("needs mpiexec or mpirun")
    python = [launcher, "-n", "2", sys.executable, "-m", "mpi4py"]
    probe = "from mpi4py import MPI; assert MPI.COMM_WORLD.allreduce(1) == 2"
    require(folder, "an MPI that runs two ranks", *python, "-c", probe)
    return python


def built_extension(folder):
    require(folder, "Cython and setuptools", sys.executable, "-c", "import Cython, setuptools")
    probe = "from cuda.bindings import utils; utils.get_cuda_include_dirs()"
    require(folder, "the toolkit's headers", sys.executable, "-c", probe)
    copy = folder / "cython_extension"
    leftovers = shutil.ignore_patterns("build", "*.c", "*.so")
    shutil.copytree(EXAMPLES / "cython_extension", copy, ignore=leftovers)
    status, output = run([sys.executable, "setup.py", "build_ext", "--inplace"], copy)
    assert status == 0, output
    return copy


def run_example(name, folder, *arguments, **variables):
    python, script = [sys.executable], EXAMPLES / name
    match name:
        case "pytorch_autograd.py":
            probe = "import torch; assert torch.cuda.is_available(), 'it sees no GPU'"
            require(folder, "PyTorch with CUDA", *python, "-c", probe)
        case "image_filter.py":
            require(folder, "Pillow", *python, "-c", "import PIL")
            arguments = ("edges.png", *arguments)
        case "matrix_product.py":
            arguments = "70", "50", "90"
        case "mpi_compile_once.py":
            python = mpi_command(folder)
            variables |= MPI_SETTINGS
        case "cython_extension/main.py":
            script = built_extension(folder) / "main.py"
    return run([*python, script, *arguments], folder, **variables)


def test_every_example_is_tested_and_documented():
    found = {path.relative_to(EXAMPLES).as_posix() for path in EXAMPLES.rglob("*.py")}
    assert found - {"demo.py", "cython_extension/setup.py"} == set(OUTPUTS)
    page = (ROOT / "docs" / "examples.md").read_text()
    assert set(re.findall(r"^\| \[([\w/]+\.py)\]", page, re.MULTILINE)) == set(OUTPUTS)


@pytest.mark.parametrize("name", OUTPUTS)
def test_the_cuda_source_compiles_without_warnings(name):
    """Reads the source without importing the example, which may need a package that is missing."""
    texts = [
        node.value
        for node in ast.walk(ast.parse((EXAMPLES / name).read_text()))
        if isinstance(node, ast.Constant) and re.search("__global__|__device__", str(node.value))
    ]
    assert texts
    # The fake driver's run instantiates the templates of the other examples.
    instances = ["silu<float>", "silu_backward<double>"] if name == "pytorch_autograd.py" else []
    options = ProgramOptions(arch="sm_75", relocatable_device_code=len(texts) > 1)
    for text in texts:
        log = io.StringIO()
        Program(text, "c++", options).compile("cubin", instances, log)
        assert not log.getvalue()


@pytest.mark.parametrize("name", [name for name in OUTPUTS if name != "pytorch_autograd.py"])
def test_an_example_reaches_its_check_and_fails_it_if_no_kernel_runs(name, tmp_path):
    status, output = run_example(name, tmp_path, **fake_driver_environment())
    assert status == 1, output
    assert "np.testing.assert_" in output and "AssertionError" in output, output
    assert "CUDAWarning" not in output, output


@pytest.mark.gpu
@pytest.mark.parametrize(
    "name",
    [name for name in OUTPUTS if name not in NOT_EMULATED]
    + [pytest.param(name, marks=pytest.mark.real_gpu(why)) for name, why in NOT_EMULATED.items()],
)
def test_an_example_passes_its_check(name, tmp_path):
    status, output = run_example(name, tmp_path)
    assert status == 0, output
    assert re.search(OUTPUTS[name], output), output
    assert "CUDAWarning" not in output and "Traceback" not in output, output


@pytest.mark.gpu
@pytest.mark.real_gpu("textures")
def test_the_image_filter_writes_the_edges_of_a_given_image(tmp_path):
    image = pytest.importorskip("PIL.Image")
    step = np.zeros((3, 5, 3), np.uint8)
    step[:, 3:] = 10
    image.fromarray(step).save(tmp_path / "a step.bmp")
    status, output = run_example("image_filter.py", tmp_path, "--input", "a step.bmp")
    assert status == 0, output
    with image.open(tmp_path / "edges.png") as edges:
        assert (edges.format, np.asarray(edges).tolist()) == ("PNG", [[0, 0, 40, 40, 0]] * 3)
