import functools
import os
import subprocess
import sys

import pytest

FIND_GPU = """
from cuda.bindings import driver
try:
    (status,) = driver.cuInit(0)
except RuntimeError as error:
    raise SystemExit(str(error).partition(" was found")[0] + " was found")
raise SystemExit(status.name if status else 0)
"""


def pytest_addoption(parser):
    parser.addoption(
        "--require-gpu", action="store_true", help="fail `gpu` tests instead of skipping them"
    )


@pytest.fixture(autouse=True)
def own_program_cache(tmp_path_factory, monkeypatch):
    """No test finds what another, or an earlier run, has compiled. Children inherit the folder."""
    folder = tmp_path_factory.getbasetemp() / "program-caches" / os.urandom(8).hex()
    monkeypatch.setenv("CUDA_PYTHON_CACHE_DIR", str(folder))
    monkeypatch.delenv("CUDA_PYTHON_CACHE", raising=False)
    return folder


def pytest_configure(config):
    """For what is compiled outside a test, as by a fixture of a wider scope."""
    os.environ["CUDA_PYTHON_CACHE"] = "0"


@functools.cache
def why_no_gpu():
    """Asked in a child, so that this process loads no driver for the tests that need none."""
    probe = subprocess.run([sys.executable, "-c", FIND_GPU], capture_output=True, text=True)
    return probe.stderr.strip() if probe.returncode else ""


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and why_no_gpu():
        if item.config.getoption("--require-gpu"):
            pytest.fail(f"--require-gpu: {why_no_gpu()}", pytrace=False)
        pytest.skip(f"needs a GPU: {why_no_gpu()}")
