"""The metadata that depends on the toolkit: scikit-build-core's dynamic-metadata provider."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .release import current_homepage, current_release
from .targets import Target, current_target
from .toolkit import complete_installed_versions, wheels_setting
from .versions import BINDINGS, CORE, EMULATOR, METAPACKAGE, OPEN, CudaVersion, Release


def _toolkit_parts(cuda: CudaVersion, target: Target) -> str:
    # CUDA 12 keeps the crt headers and NVVM in the nvcc wheel.
    compiler = "nvcc" if cuda.major == 12 else "crt,nvvm"
    cufile = "" if target.windows else "cufile,"
    cudla = "cudla," if target.machine == "aarch64" and cuda.major >= 13 else ""
    return f"cccl,cudart,{cudla}{cufile}nvfatbin,nvjitlink,nvrtc,{compiler}"


def toolkit_wheels_to_build(cuda: CudaVersion, target: Target, exactly: str | None = None) -> str:
    return f"cuda-toolkit[{_toolkit_parts(cuda, target)},nvml,profiler]=={exactly or f'{cuda}.*'}"


def _machine_lacks_libraries(cuda: CudaVersion) -> bool:
    """Whoever sets the variable also chooses where the libraries come from."""
    majors = [version.major for version in complete_installed_versions()]
    return wheels_setting() is None and cuda.major not in majors


def _requirements(distribution: str, release: Release) -> tuple[list[str], dict[str, list[str]]]:
    bindings = release.pin(BINDINGS)
    # The libraries are named outright, so that no extra can pull in another cuda-bindings.
    parts = _toolkit_parts(release.cuda, current_target())
    libraries = [f"cuda-toolkit[{parts}]=={release.cuda.major}.*"]
    if distribution == BINDINGS:
        return libraries if _machine_lacks_libraries(release.cuda) else [], {"all": libraries}
    if distribution == EMULATOR:
        return [bindings], {}
    if distribution == CORE:
        return [bindings, "numpy"], {"all": libraries, f"cu{release.cuda.major}": libraries}
    if distribution == OPEN:
        return [bindings, release.pin(CORE), release.pin(METAPACKAGE)], {"all": libraries}
    return [bindings, release.pin(CORE), "cuda-pathfinder>=1.1,<2"], {"all": libraries}


def dynamic_wheel(settings: Mapping[str, Any]) -> dict[str, bool]:
    """Tells installers not to trust an sdist's list, which was made on another machine."""
    return {"dependencies": True}


def dynamic_metadata(settings: Mapping[str, Any], project: Mapping[str, Any]) -> dict[str, Any]:
    release = current_release(Path.cwd())
    dependencies, extras = _requirements(project["name"], release)
    homepage = current_homepage(Path.cwd())
    return {
        "version": release.wheel_version(project["name"]),
        "dependencies": dependencies,
        "optional-dependencies": extras,
        "urls": {"Homepage": homepage} if homepage else {},
    }
