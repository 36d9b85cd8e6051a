"""Build with `python setup.py build_ext --inplace`. Nothing of CUDA is linked."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

import cuda.bindings


def find_cuda_headers() -> str:
    roots = sys.prefix, os.environ.get("CUDA_PATH"), os.environ.get("CUDA_HOME"), "/usr/local/cuda"
    for root in filter(None, roots):
        for pattern in "include/cuda.h", "targets/*/include/cuda.h":
            for header in Path(root).glob(pattern):
                return str(header.parent)
    raise SystemExit("cuda.h was not found: set CUDA_PATH to a CUDA toolkit")


# The .pxd files must be those of the cuda.bindings that will be imported.
bindings_root = Path(cuda.bindings.__file__).parents[2]
extension = Extension("launch_loop", ["launch_loop.pyx"], include_dirs=[find_cuda_headers()])
setup(name="launch-loop", ext_modules=cythonize([extension], include_path=[str(bindings_root)]))
