import functools
import importlib.util
import os
import subprocess
import sys

import pytest

DEVICE = "CUDA_PYTHON_DEVICE"
CHOSEN_DEVICE = pytest.StashKey[str]()
FIND_GPU = """
from cuda.bindings import driver
try:
    (status,) = driver.cuInit(0)
except RuntimeError as error:
    raise SystemExit(str(error).partition(" was found")[0] + " was found")
raise SystemExit(status.name if status else 0)
"""
# They import what Windows lacks.
collect_ignore_glob = ["*/test_cufile*.py"] if sys.platform == "win32" else []


def pytest_addoption(parser):
    parser.addoption(
        "--require-gpu", action="store_true", help="fail `gpu` tests instead of emulating them"
    )


@pytest.fixture(autouse=True)
def own_program_cache(tmp_path_factory, monkeypatch):
    """No test finds what another, or an earlier run, has compiled. Children inherit the folder."""
    folder = tmp_path_factory.getbasetemp() / "program-caches" / os.urandom(8).hex()
    monkeypatch.setenv("CUDA_PYTHON_CACHE_DIR", str(folder))
    monkeypatch.delenv("CUDA_PYTHON_CACHE", raising=False)
    return folder


@pytest.fixture(autouse=True)
def finish_emulated_work():
    """Work that a test leaves queued runs now, so that a fault in it is that test's."""
    yield
    if os.environ.get(DEVICE) == "cpu":
        from cuda.bindings.checked import driver

        driver.cuInit(0)
        if int(driver.cuCtxGetCurrent()):
            driver.cuCtxSynchronize()


def pytest_configure(config):
    """For what is compiled outside a test, as by a fixture of a wider scope."""
    os.environ["CUDA_PYTHON_CACHE"] = "0"
    # Only `gpu` tests see the choice of a device.
    config.stash[CHOSEN_DEVICE] = os.environ.pop(DEVICE, "")


def pytest_collection_modifyitems(items):
    """A process keeps the emulator once it has loaded it, so the tests that load it come last."""
    items.sort(key=lambda item: item.get_closest_marker("gpu") is not None)


@functools.cache
def why_no_gpu():
    """Asked in a child, so that this process loads no driver for the tests that need none."""
    probe = subprocess.run([sys.executable, "-c", FIND_GPU], capture_output=True, text=True)
    return probe.stderr.strip() if probe.returncode else ""


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    os.environ.pop(DEVICE, None)
    if sys.platform == "win32" and (marker := item.get_closest_marker("linux")):
        pytest.skip(f"Windows has no {marker.args[0]}")
    if "UNDER_QEMU" in os.environ and (marker := item.get_closest_marker("beyond_qemu")):
        pytest.skip(f"qemu cannot {marker.args[0]}")
    if not item.get_closest_marker("gpu"):
        return
    chosen = item.config.stash[CHOSEN_DEVICE]
    if not (reason := f"{DEVICE} is cpu" if chosen == "cpu" else why_no_gpu()):
        return
    if item.config.getoption("--require-gpu"):
        pytest.fail(f"--require-gpu: {reason}", pytrace=False)
    if chosen == "gpu" or not importlib.util.find_spec("cuda.emulator"):
        pytest.skip(f"needs a GPU: {reason}")
    if marker := item.get_closest_marker("real_gpu"):
        pytest.skip(f"needs a real GPU: {marker.args[0]}")
    os.environ[DEVICE] = "cpu"
