"""The metadata that depends on the toolkit: scikit-build-core's dynamic-metadata provider."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .release import current_release
from .versions import BINDINGS, CORE, CudaVersion, Release


def _toolkit_parts(cuda: CudaVersion) -> str:
    # CUDA 12 keeps the crt headers and NVVM in the nvcc wheel.
    compiler = "nvcc" if cuda.major == 12 else "crt,nvvm"
    return f"cccl,cudart,cufile,nvfatbin,nvjitlink,nvrtc,{compiler}"


def toolkit_wheels_to_build(cuda: CudaVersion) -> str:
    return f"cuda-toolkit[{_toolkit_parts(cuda)},nvml,profiler]=={cuda}.*"


def _requirements(distribution: str, release: Release) -> tuple[list[str], dict[str, list[str]]]:
    bindings = f"{BINDINGS}=={release.wheel_version(BINDINGS)}"
    # The libraries are named outright, so that no extra can pull in another cuda-bindings.
    libraries = [f"cuda-toolkit[{_toolkit_parts(release.cuda)}]=={release.cuda.major}.*"]
    if distribution == BINDINGS:
        return [], {"all": libraries}
    if distribution == CORE:
        return [bindings, "numpy"], {"all": libraries, f"cu{release.cuda.major}": libraries}
    core = f"{CORE}=={release.wheel_version(CORE)}"
    return [bindings, core, "cuda-pathfinder>=1.1,<2"], {"all": libraries}


def dynamic_metadata(settings: Mapping[str, Any], project: Mapping[str, Any]) -> dict[str, Any]:
    release = current_release(Path.cwd())
    dependencies, extras = _requirements(project["name"], release)
    return {
        "version": release.wheel_version(project["name"]),
        "dependencies": dependencies,
        "optional-dependencies": extras,
    }
