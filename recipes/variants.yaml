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
- if: target_platform == "linux-64"
  then: gcc
- if: target_platform == "linux-aarch64"
  then: gcc
- if: target_platform == "win-64"
  then: vs2022
cxx_compiler:
- if: target_platform == "linux-64"
  then: gxx
- if: target_platform == "linux-aarch64"
  then: gxx
- if: target_platform == "win-64"
  then: vs2022
c_stdlib:
- if: target_platform == "linux-64"
  then: sysroot
- if: target_platform == "linux-aarch64"
  then: sysroot
- if: target_platform == "win-64"
  then: vs
c_stdlib_version:
- if: target_platform == "linux-64"
  then: '2.28'
- if: target_platform == "linux-aarch64"
  then: '2.28'
- if: target_platform == "win-64"
  then: '2022'
cuda_compiler:
- cuda-nvcc
cuda_compiler_version:
- '12.9'
- '13.5'
c_compiler_version:
- if: target_platform == "linux-64"
  then:
  - '14'
  - '14'
- if: target_platform == "linux-aarch64"
  then:
  - '14'
  - '14'
- if: target_platform == "win-64"
  then:
  - '19'
  - '19'
cxx_compiler_version:
- if: target_platform == "linux-64"
  then:
  - '14'
  - '14'
- if: target_platform == "linux-aarch64"
  then:
  - '14'
  - '14'
- if: target_platform == "win-64"
  then:
  - '19'
  - '19'
oldest_cuda:
- '12.4'
wheel_toolkits:
- '13.5'
zip_keys:
- - cuda_compiler_version
  - c_compiler_version
  - cxx_compiler_version
