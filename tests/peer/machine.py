"""The driver that both sides run on: a real one if there is a GPU, or else a stand-in."""

import os
import re
import subprocess
import sys

from peer.compare import WE_CRASH, raises
from peer.probe import ANYWHERE, NO_DRIVER, RUNS_KERNELS, STAND_IN

_FIND_GPU = "import ctypes; raise SystemExit(ctypes.CDLL('libcuda.so.1').cuInit(0))"


# What the stand-in lacks or makes up, where one side asks for it and the other does not.
_UNSUPPORTED = re.compile(r"CUDAError: .(CUDA_ERROR_NOT_SUPPORTED|cudaErrorNotSupported)")
_MADE_UP = re.compile(
    r"\.(coscheduled_alignment|min_partition_size) |\.numa_id .*devnull"
    r"|\.(device_id|is_\w+_accessible) .*from_gl_buffer|\.device_id .*from_handle\(managed"
)


def cannot_judge(probe, difference, their_ordinary_outcome):
    """Whether a difference on the stand-in driver says nothing about the packages."""
    if difference.kind == WE_CRASH:
        return False
    ordinary = their_ordinary_outcome.get("value")
    return bool(
        _UNSUPPORTED.search(difference.theirs)
        or _MADE_UP.search(f"{difference.path} {probe.source}")
        or (
            raises(ordinary)
            and ordinary["raises"][0] == "CUDAError"
            and difference.theirs.startswith("CUDAError")
        )
    )


def has_gpu():
    return not subprocess.run([sys.executable, "-c", _FIND_GPU], capture_output=True).returncode


def _stand_ins():
    from support.fake_driver import fake_driver_environment, fake_driver_path
    from support.fake_nvml import VARIABLE, fake_nvml_path

    # NVIDIA's packages look for the driver on the system's path alone.
    folders = [
        fake_driver_path().parent,
        fake_nvml_path().parent,
        os.environ.get("LD_LIBRARY_PATH"),
    ]
    return {
        **fake_driver_environment(13050),
        VARIABLE: str(fake_nvml_path()),
        "FAKE_DRIVER_PLACEHOLDERS": "1",
        "LD_LIBRARY_PATH": os.pathsep.join(str(folder) for folder in folders if folder),
    }


def _emulator():
    from cuda.emulator import library_path

    return {"CUDA_PYTHON_DEVICE": "cpu", "LD_PRELOAD": str(library_path())}


def environments(on_gpu):
    """For each place where probes can run here, the variables that lead there."""
    if on_gpu:
        return {ANYWHERE: {}, RUNS_KERNELS: {}}
    variables = _stand_ins()
    return {ANYWHERE: variables, STAND_IN: variables, NO_DRIVER: {}, RUNS_KERNELS: _emulator()}
