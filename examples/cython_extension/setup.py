"""Build with `python setup.py build_ext --inplace`. Nothing of CUDA is linked."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

import cuda.bindings
from cuda.bindings.utils import get_cuda_include_dirs

# The .pxd files must be those of the cuda.bindings that will be imported.
bindings_root = Path(cuda.bindings.__file__).parents[2]
extension = Extension("launch_loop", ["launch_loop.pyx"], include_dirs=get_cuda_include_dirs())
setup(name="launch-loop", ext_modules=cythonize([extension], include_path=[str(bindings_root)]))
