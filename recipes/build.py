"""Builds the wheel of one output of the recipe, and installs it in the package's prefix."""

from __future__ import annotations

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

NAME, PREFIX = os.environ["PKG_NAME"], os.environ["PREFIX"]
PIP = (sys.executable, "-m", "pip")


def _toolkit_headers() -> str:
    # rattler-build sets both variables, to keep pip from fetching what a recipe should list.
    env = {k: v for k, v in os.environ.items() if k not in ("PIP_NO_INDEX", "PIP_NO_DEPENDENCIES")}
    command = [sys.executable, "-m", "ci.toolkits", env["CUDA_PYTHON_TOOLKIT"]]
    return subprocess.check_output(command, env=env, text=True).strip()


def _link_flags(compiler: str) -> str:
    """conda's gcc links its own folder in as a search path, whose length stays when it is removed."""
    specs = Path("plain.specs").resolve()
    specs.write_bytes(subprocess.check_output([compiler, "-dumpspecs"]))
    return f"{os.environ['LDFLAGS'].replace(f'-Wl,-rpath,{PREFIX}/lib', '')} -specs={specs}"


def build_wheel(folder: Path) -> None:
    env = {name: value for name, value in os.environ.items() if value}
    env.setdefault("CMAKE_BUILD_PARALLEL_LEVEL", env["CPU_COUNT"])
    # rattler-build makes it the present; without it, a wheel's dates are fixed.
    env.pop("SOURCE_DATE_EPOCH", None)
    if env["CUDA_PYTHON_TOOLKIT_WHEELS"] == "1":
        env["PYTHONPATH"] = _toolkit_headers()
    if "CC" in env and os.name != "nt":
        env["LDFLAGS"] = _link_flags(env["CC"])
    # Cython runs on a Python of its own: conda-forge lacks it for some that we build for.
    cython = Path(env["BUILD_PREFIX"], "python.exe" if os.name == "nt" else "bin/python")
    setting = f"cmake.define.CYTHON_PYTHON={cython.as_posix()}"
    options = ("--verbose", "--no-build-isolation", "--no-deps", "--config-settings", setting)
    project = f"./{NAME.replace('-', '_')}"
    subprocess.run([*PIP, "wheel", *options, "--wheel-dir", folder, project], env=env, check=True)


def install(folder: Path, site: Path, *options: str) -> None:
    """Installing by name and compiling apart keep this folder's path out of the package."""
    options += ("--root-user-action=ignore", "--no-deps", "--no-compile", "--no-index")
    subprocess.run([*PIP, "--isolated", "install", *options, "-f", folder, NAME], check=True)
    if (site / "cuda").is_dir():
        compileall = (sys.executable, "-m", "compileall", "--invalidation-mode", "checked-hash")
        env = os.environ | {"PYTHONHASHSEED": "0"}
        subprocess.run([*compileall, "-q", "-s", site, site / "cuda"], env=env, check=True)


def install_cross_built(folder: Path) -> None:
    """ci.cross has built the wheel, since conda-forge's Python cannot cross-compile by itself."""
    version = sysconfig.get_python_version()
    is_windows = os.environ["target_platform"].startswith("win")  # noqa: SIM112
    site = Path(PREFIX, "Lib" if is_windows else f"lib/python{version}", "site-packages")
    [wheel] = folder.glob(f"{NAME.replace('-', '_')}-*.whl")
    install(folder, site, f"--platform={wheel.stem.rpartition('-')[2]}", f"--target={site}")


def main() -> None:
    if cross_built := os.environ.get("CROSS_BUILT"):
        return install_cross_built(Path(cross_built, os.environ["CUDA_PYTHON_TOOLKIT"]))
    folder = Path("wheel", NAME)
    build_wheel(folder)
    if kept := os.environ.get("WHEEL_FOLDER"):
        [wheel] = folder.glob("*.whl")
        Path(kept, wheel.name).write_bytes(wheel.read_bytes())
    install(folder, Path(sysconfig.get_path("platlib")))


if __name__ == "__main__":
    main()
