# All derived from ci/matrix.yaml by `ci/pixi run sync-matrix`.
python:
- 3.11.* *_cpython
- 3.12.* *_cpython
- 3.13.* *_cp313
- 3.14.* *_cp314
- 3.14.* *_cp314t
- 3.15.* *_cp315
python_min:
- '3.11'
c_compiler:
- gcc
cxx_compiler:
- gxx
c_stdlib:
- sysroot
c_stdlib_version:
- if: target_platform == "linux-64"
  then: '2.28'
cuda_compiler:
- cuda-nvcc
cuda_compiler_version:
- '12.9'
- '13.5'
c_compiler_version:
- '14'
- '14'
cxx_compiler_version:
- '14'
- '14'
oldest_cuda:
- '12.4'
wheel_toolkits:
- '13.5'
zip_keys:
- - cuda_compiler_version
  - c_compiler_version
  - cxx_compiler_version
