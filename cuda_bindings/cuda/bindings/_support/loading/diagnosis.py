"""Gathers the facts that `python -m cuda.bindings` shows."""

from __future__ import annotations

import ctypes
import os
from typing import TypedDict

from cuda.bindings._support.loading import loader, platform
from cuda.bindings._support.loading.libraries import LIBRARIES
from cuda.bindings._version import CUDA_MAJOR, CUDA_MINOR, __version__
from cuda.bindings.checked import CudaError, driver

_VERSION_PAIR_GETTERS = {
    "nvrtc": "nvrtcVersion",
    "nvjitlink": "nvJitLinkVersion",
    "nvfatbin": "nvFatbinVersion",
    "nvvm": "nvvmVersion",
}
_VERSION_GETTERS = {
    "driver": "cuDriverGetVersion",
    "cudart": "cudaRuntimeGetVersion",
    "cufile": "cuFileGetVersion",
}


class Gpu(TypedDict):
    index: int
    name: str
    architecture: str
    memory_bytes: int


class FoundLibrary(TypedDict):
    path: str
    version: str | None
    reason: str


class Problem(TypedDict):
    subject: str
    problem: str
    remedy: str


class Diagnosis(TypedDict):
    version: str
    toolkit: str
    location: str
    driver: str | None
    gpus: list[Gpu]
    libraries: dict[str, FoundLibrary | None]
    problems: list[Problem]


def diagnose() -> Diagnosis:
    problems: list[Problem] = []
    # Only a Jetson has any use for cuDLA.
    libraries = {name: _library(name, [] if name == "cudla" else problems) for name in LIBRARIES}
    found_driver = libraries["driver"]
    driver_version = found_driver["version"] if found_driver else None
    if driver_version and int(driver_version.partition(".")[0]) < CUDA_MAJOR:
        problem = f"The driver is for CUDA {driver_version}, and cannot run CUDA {CUDA_MAJOR} code."
        remedy = "Update NVIDIA's GPU driver, or install the build for its major version of CUDA."
        problems.append(Problem(subject="driver", problem=problem, remedy=remedy))
    for variable in ("CUDA_PATH", "CUDA_HOME"):
        if (folder := os.environ.get(variable)) and not os.path.isdir(folder):
            problem, remedy = f"{folder} is not a folder.", "Unset it, or point it to a toolkit."
            problems.append(Problem(subject=variable, problem=problem, remedy=remedy))
    return Diagnosis(
        version=__version__,
        toolkit=f"{CUDA_MAJOR}.{CUDA_MINOR}",
        location=os.path.dirname(os.path.dirname(__file__)),
        driver=driver_version,
        gpus=_gpus(problems) if found_driver else [],
        libraries=libraries,
        problems=problems,
    )


def _library(name: str, problems: list[Problem]) -> FoundLibrary | None:
    try:
        library = loader.load(name)
    except loader.LibraryNotFoundError as error:
        problems.append(Problem(subject=name, problem=error.problem, remedy=error.remedy))
        return None
    return FoundLibrary(path=library.path, version=_version(name, library), reason=library.reason)


def _version(name: str, library: loader.Library) -> str | None:
    if name in _VERSION_GETTERS:
        status, version = library.ask(_VERSION_GETTERS[name])
        if not status:
            return loader.format_version(version)
    elif name in _VERSION_PAIR_GETTERS and (address := library.symbol(_VERSION_PAIR_GETTERS[name])):
        major, minor = ctypes.c_int(), ctypes.c_int()
        getter = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(address)
        if not getter(ctypes.byref(major), ctypes.byref(minor)):
            return f"{major.value}.{minor.value}"
    return platform.version_in_name(library.path)


def _gpus(problems: list[Problem]) -> list[Gpu]:
    try:
        driver.cuInit(0)
        return [_gpu(index) for index in range(driver.cuDeviceGetCount())]
    except (CudaError, loader.FunctionNotFoundError) as error:
        remedy = "Check that nvidia-smi lists a GPU, and reboot if the driver was just updated."
        if "CUDA_VISIBLE_DEVICES" in os.environ:
            remedy = f"CUDA_VISIBLE_DEVICES is {os.environ['CUDA_VISIBLE_DEVICES']!r}. {remedy}"
        problems.append(Problem(subject="GPUs", problem=str(error), remedy=remedy))
        return []


def _gpu(index: int) -> Gpu:
    device, attribute = driver.cuDeviceGet(index), driver.CUdevice_attribute
    major = driver.cuDeviceGetAttribute(
        attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device
    )
    minor = driver.cuDeviceGetAttribute(
        attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device
    )
    return Gpu(
        index=index,
        name=driver.cuDeviceGetName(256, device).partition(b"\0")[0].decode(errors="replace"),
        architecture=f"sm_{major}{minor}",
        memory_bytes=driver.cuDeviceTotalMem(device),
    )
