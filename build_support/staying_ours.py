"""What the packages say when an installer has put NVIDIA's, of the same names, in their place."""

from __future__ import annotations

from collections.abc import Sequence

from .versions import BINDINGS, BUILD_PREFIX, CORE, METAPACKAGE, Release


def remedy(release: Release, distributions: Sequence[str]) -> str:
    """One wheel serves pip and conda, so it names the commands of both."""
    pins = " ".join(release.pin(name) for name in distributions)
    specs = " ".join(f'"{name}={release.version(name)}={BUILD_PREFIX}_*"' for name in distributions)
    return (
        "Reinstall ours, adding the index, folder or channel that they came from:\n"
        f"  pip install --force-reinstall --no-deps {pins}\n"
        "or, if they came from conda:\n"
        f"  pip uninstall --yes {' '.join(distributions)}; conda install --force-reinstall {specs}"
    )


def startup_file(release: Release) -> bytes:
    """The .pth file of cuda-python-open."""
    versions = {name: release.wheel_version(name) for name in (BINDINGS, CORE)}
    advice = remedy(release, (BINDINGS, CORE, METAPACKAGE))
    return f"import _cuda_python_open; _cuda_python_open.watch({versions!r}, {advice!r})\n".encode()
