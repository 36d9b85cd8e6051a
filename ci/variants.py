"""The matrix as rattler-build's variant configuration, and the packages that it yields."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from build_support.matrix import Matrix, Platform, ToolkitEntry
from build_support.versions import BUILD_PREFIX, PURE_PYTHON, CudaVersion, Release

_MSVC = "19"  # The compiler of every Visual Studio since 2015.


def _minor(python: str) -> int:
    return int(python.removesuffix("t").split(".")[1])


def _python_variant(python: str) -> str:
    version = python.removesuffix("t")
    names_its_abi = _minor(python) >= 13
    return f"{version}.* *_{'cp' + python.replace('.', '') if names_its_abi else 'cpython'}"


def oldest_runtime(matrix: Matrix, cuda: CudaVersion) -> CudaVersion:
    return max(matrix.oldest_cuda, CudaVersion(cuda.major, 0))


def variant_config(
    matrix: Matrix, toolkits: Sequence[ToolkitEntry], pythons: Sequence[str]
) -> dict[str, Any]:
    def by_platform(value: Callable[[Platform], object]) -> list[dict[str, object]]:
        return [
            {"if": f'target_platform == "{each.name}"', "then": value(each)}
            for each in matrix.platforms
        ]

    def compiler_versions() -> list[dict[str, object]]:
        return by_platform(lambda each: [_MSVC if each.msvc else e.gcc for e in toolkits])

    return {
        "python": [_python_variant(python) for python in pythons],
        "python_min": [min((name.removesuffix("t") for name in matrix.pythons), key=_minor)],
        "c_compiler": by_platform(lambda each: f"vs{each.msvc}" if each.msvc else "gcc"),
        "cxx_compiler": by_platform(lambda each: f"vs{each.msvc}" if each.msvc else "gxx"),
        "c_stdlib": by_platform(lambda each: "vs" if each.msvc else "sysroot"),
        "c_stdlib_version": by_platform(lambda each: each.glibc or each.msvc),
        "cuda_compiler": ["cuda-nvcc"],
        "cuda_compiler_version": [str(entry.cuda) for entry in toolkits],
        "c_compiler_version": compiler_versions(),
        "cxx_compiler_version": compiler_versions(),
        "oldest_cuda": [str(matrix.oldest_cuda)],
        "wheel_toolkits": [",".join(str(e.cuda) for e in toolkits if e.wheels) or "none"],
        "zip_keys": [["cuda_compiler_version", "c_compiler_version", "cxx_compiler_version"]],
    }


def build_family(cuda: CudaVersion) -> str:
    """How the build string of every package for this toolkit starts."""
    return f"{BUILD_PREFIX}_cuda{cuda.major}{cuda.minor}"


def package_stem(distribution: str, release: Release, python: str) -> str:
    """A package's file name, up to its build number."""
    tag = "" if distribution in PURE_PYTHON else f"_py{python.replace('.', '')}"
    return f"{distribution}-{release.version(distribution)}-{build_family(release.cuda)}{tag}"
