"""The type stubs describe the modules, and can be used without casts."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import cuda.bindings

pytest.importorskip("mypy")

SITE = Path(cuda.bindings.__file__).parents[2]
CACHE = Path(__file__).resolve().parents[2] / "build" / f"mypy-{cuda.bindings.__version__}"
USE = """
from cuda.bindings import driver, nvrtc, runtime
from cuda.bindings.checked import driver as checked

err, pointer = driver.cuMemAlloc(16)
driver.cuMemcpyHtoD(pointer, bytearray(16), 16)
driver.cuMemFree(pointer)
checked.cuMemFree(checked.cuMemAlloc(16))
_, stream = runtime.cudaStreamCreate()
config = driver.CUlaunchConfig()
config.hStream = stream
config.attrs = [driver.CUlaunchAttribute()]
width: int = config.attrs[0].value.clusterDim.x
result, program = nvrtc.nvrtcCreateProgram(b"", b"a.cu", 0, [], [])
size: int = nvrtc.nvrtcGetPTXSize(program)[1]

driver.cuStreamQuery(driver.CUevent())  # type: ignore[arg-type]
config.gridDimX = "1"  # type: ignore[assignment]
text: str = checked.cuDeviceGetCount()  # type: ignore[assignment]
"""


def run(folder, *arguments):
    (folder / "mypy.ini").write_text(f"[mypy]\nstrict = True\ncache_dir = {CACHE}\n")
    variables = os.environ | {"PYTHONPATH": str(SITE)}
    done = subprocess.run(
        [sys.executable, "-m", *arguments],
        cwd=folder,
        env=variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[:5000] + done.stderr


def test_results_need_no_casts_and_mistakes_are_caught(tmp_path):
    (tmp_path / "use.py").write_text(USE)
    run(tmp_path, "mypy", "use.py")


def test_stubtest(tmp_path):
    folder = SITE / "cuda/bindings"
    stubs = [*folder.glob("*.pyi"), *folder.glob("checked/*.pyi")]
    modules = [".".join(stub.relative_to(SITE).with_suffix("").parts) for stub in stubs]
    assert {"cuda.bindings.driver", "cuda.bindings.checked.runtime"} <= {*modules}
    run(tmp_path, "mypy.stubtest", "--concise", "--mypy-config-file=mypy.ini", *modules)
