"""An emulated CUDA device, which runs and checks kernels on the CPU.

Importing this changes nothing. Set `CUDA_PYTHON_DEVICE=cpu`, or run `python -m cuda.emulator script.py`.
"""

import os

from cuda.emulator import _platform, _version

__all__ = ["__version__", "library_path"]
__version__: str = _version.__version__


def library_path() -> str:
    """Return the path of the shared library that stands in for NVIDIA's driver."""
    # In an editable install, only what the build wrote lies beside it.
    return os.path.join(os.path.dirname(os.path.abspath(_version.__file__)), _platform.LIBRARY)
