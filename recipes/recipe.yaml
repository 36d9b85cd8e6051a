# Every package, as outputs of one recipe so that each pins the others from the same run.
schema_version: 1

context:
  patch: ${{ release_patch | default("100") }}
  # Whoever releases sets these two; the linter wants a value for each.
  homepage: ${{ env.get("CUDA_PYTHON_HOMEPAGE", default="https://unset.invalid") }}
  maintainer: ${{ env.get("CUDA_PYTHON_MAINTAINER", default="unset") }}
  build_number: 0
  # The defaults only serve conda-smithy's linter, which renders without the variants.
  cuda: ${{ cuda_compiler_version | default("0.0") }}
  major: ${{ (cuda | split("."))[0] }}
  oldest: ${{ oldest_cuda | default("0.0") }}
  cuda_range: '>=${{ oldest if (oldest | split("."))[0] == major else major }},<${{ major | int + 1 }}'
  # conda-forge lacks these toolkits, so build.py takes their headers from NVIDIA's wheels.
  from_wheels: ${{ cuda in (wheel_toolkits | default("none") | split(",")) }}
  # `packages --platform` names the folder of wheels that it has built with a cross compiler.
  cross_built: ${{ env.get("CUDA_PYTHON_CROSS_BUILT", default="") }}
  version: ${{ cuda }}.${{ patch }}
  core_version: 1.3.${{ patch }}
  # No package of NVIDIA's has a build string like this, so pinning it rules theirs out.
  family: open_cuda${{ cuda | replace(".", "") }}

recipe:
  name: cuda-python
  version: ${{ version }}

source:
  path: ..

build:
  number: ${{ build_number }}
  skip: osx
  script:
    content:
      - if: cross_built
        then: '"$BUILD_PREFIX/bin/python" "$RECIPE_DIR/build.py"'
      - if: unix and not cross_built
        then: '"$PYTHON" "$RECIPE_DIR/build.py"'
      - if: win and not cross_built
        then: '"%PYTHON%" "%RECIPE_DIR%\build.py"'
    env:
      CROSS_BUILT: ${{ cross_built }}
      CUDA_PYTHON_TOOLKIT: ${{ cuda }}
      CUDA_PYTHON_TOOLKIT_WHEELS: ${{ "1" if from_wheels else "0" }}
      XDG_CACHE_HOME: ${{ env.get("XDG_CACHE_HOME", default="") }}
      CUDA_PYTHON_PATCH: ${{ patch }}
      CUDA_PYTHON_BUILD_CACHE: ${{ env.get("CUDA_PYTHON_BUILD_CACHE", default="") }}
      CUDA_PYTHON_HOMEPAGE: ${{ "" if homepage == "https://unset.invalid" else homepage }}
      WHEEL_FOLDER: ${{ env.get("CUDA_PYTHON_WHEEL_FOLDER", default="") }}
      CCACHE_DIR: ${{ env.get("CCACHE_DIR", default="") }}
      CMAKE_BUILD_PARALLEL_LEVEL: ${{ env.get("CMAKE_BUILD_PARALLEL_LEVEL", default="") }}
  dynamic_linking:
    binary_relocation: false
    overlinking_behavior: error

outputs:
  - package:
      name: cuda-bindings
      version: ${{ version }}
    build:
      string: ${{ family }}_py${{ python | version_to_buildstring }}${{ "t" if (python | default("3"))[-1] == "t" }}_${{ build_number }}
    requirements:
      build:
        - if: linux or not cross_built
          then: ${{ stdlib("c") }}
        - if: cross_built
          then: [python, pip]
          else:
            - ${{ compiler("c") }}
            - ccache
            - cmake >=3.26
            - cython 3.3.*
            - ninja
      host:
        - python
        - if: not cross_built
          then:
            - pip
            - scikit-build-core 1.1.*
            - pyyaml
            - cattrs
            - python-clang 22.*
        - if: not from_wheels and not cross_built
          then:
            - cuda-version ${{ cuda }}.*
            - cuda-crt-dev_${{ target_platform }}
            - cuda-cudart-dev
            - cuda-cudart-static
            - cuda-nvml-dev
            - cuda-nvrtc-dev
            - cuda-nvvm-impl
            - cuda-profiler-api
            - if: linux
              then: libcufile-dev
            - libnvfatbin-dev
            - libnvjitlink-dev
      run:
        - python
        - cuda-version ${{ cuda_range }}
        - cuda-nvrtc
        - cuda-nvvm-impl
        - if: linux
          then: libcufile
        - libnvfatbin
        - libnvjitlink
      # These would pin the build's minor version. Nothing is linked but static cudart.
      ignore_run_exports:
        from_package:
          - cuda-cudart-dev
          - cuda-nvml-dev
          - cuda-nvrtc-dev
          - libcufile-dev
          - libnvfatbin-dev
          - libnvjitlink-dev
    tests:
      - script:
          - python tests/check_bindings.py ${{ version }}
        files:
          recipe:
            - tests/
    about:
      license: Apache-2.0 AND LicenseRef-NVIDIA-End-User-License-Agreement
      license_file: [LICENSE, cuda_bindings/NOTICE]

  - package:
      name: cuda-core
      version: ${{ core_version }}
    build:
      string: ${{ family }}_py${{ python | version_to_buildstring }}${{ "t" if (python | default("3"))[-1] == "t" }}_${{ build_number }}
    requirements:
      build:
        - if: linux or not cross_built
          then: ${{ stdlib("c") }}
        - if: cross_built
          then: [python, pip]
          else:
            - ${{ compiler("c") }}
            - ccache
            - cmake >=3.26
            - cython 3.3.*
            - ninja
      host:
        - python
        - if: not cross_built
          then:
            - pip
            - scikit-build-core 1.1.*
            - pyyaml
            - cattrs
            - ${{ pin_subpackage("cuda-bindings", exact=True) }}
        - if: not from_wheels and not cross_built
          then:
            - cuda-version ${{ cuda }}.*
            - cuda-crt-dev_${{ target_platform }}
            - cuda-cudart-dev
            - cuda-cudart-static
            - cuda-nvml-dev
            - cuda-nvrtc-dev
            - cuda-profiler-api
            - if: linux
              then: libcufile-dev
            - libnvfatbin-dev
            - libnvjitlink-dev
      run:
        - python
        - numpy
        # Headers alone, for kernels that include cuda_fp16.h or CCCL.
        - cuda-cudart-dev_${{ target_platform }}
        - cuda-crt-dev_${{ target_platform }}
        - ${{ pin_subpackage("cuda-bindings", exact=True) }}
        - cuda-version ${{ cuda_range }}
      ignore_run_exports:
        from_package:
          - cuda-cudart-dev
          - cuda-nvml-dev
          - cuda-nvrtc-dev
          - libcufile-dev
          - libnvfatbin-dev
          - libnvjitlink-dev
    tests:
      - script:
          - python tests/check_core.py ${{ core_version }}
        files:
          recipe:
            - tests/

  - package:
      name: cuda-python
      version: ${{ version }}
    build:
      noarch: python
      skip: not (linux and x86_64)  # One platform builds it for all.
      string: ${{ family }}_${{ build_number }}
    requirements:
      host:
        - python ${{ python_min }}.*
        - pip
        - scikit-build-core 1.1.*
        - pyyaml
        - cattrs
      run:
        - python >=${{ python_min }}
        - cuda-bindings ==${{ version }} ${{ family }}_*
        - cuda-core ==${{ core_version }} ${{ family }}_*
        - cuda-cudart
        - cuda-pathfinder >=1.1,<2
        - cuda-version ${{ cuda_range }}
    tests:
      - script:
          - python tests/check_core.py ${{ core_version }}
          - python -c "import cuda.pathfinder"
          - pip check
        requirements:
          run:
            - pip
        files:
          recipe:
            - tests/

  - package:
      name: cuda-python-open
      version: ${{ version }}
    build:
      noarch: python
      skip: not (linux and x86_64)  # One platform builds it for all.
      string: ${{ family }}_${{ build_number }}
    requirements:
      host:
        - python ${{ python_min }}.*
        - pip
        - scikit-build-core 1.1.*
        - pyyaml
        - cattrs
      run:
        - python >=${{ python_min }}
        - cuda-bindings ==${{ version }} ${{ family }}_*
        - cuda-core ==${{ core_version }} ${{ family }}_*
        - cuda-python ==${{ version }} ${{ family }}_*
        - cuda-version ${{ cuda_range }}
    tests:
      - script:
          - python -W error -c "import sys, cuda.core; assert '_cuda_python_open' in sys.modules"

  - package:
      name: cuda-emulator
      version: ${{ version }}
    build:
      string: ${{ family }}_py${{ python | version_to_buildstring }}${{ "t" if (python | default("3"))[-1] == "t" }}_${{ build_number }}
    requirements:
      build:
        - if: linux or not cross_built
          then: ${{ stdlib("c") }}
        - if: cross_built
          then: [python, pip]
          else:
            - ${{ compiler("cxx") }}
            - ccache
            - cmake >=3.26
            - ninja
      host:
        - python
        - if: not cross_built
          then:
            - pip
            - scikit-build-core 1.1.*
            - pyyaml
            - cattrs
            - ${{ pin_subpackage("cuda-bindings", exact=True) }}
        - if: not from_wheels and not cross_built
          then:
            - cuda-version ${{ cuda }}.*
            - cuda-crt-dev_${{ target_platform }}
            - cuda-cudart-dev
            - cuda-cudart-static
            - cuda-nvml-dev
            - cuda-nvrtc-dev
            - cuda-profiler-api
            - if: linux
              then: libcufile-dev
            - libnvfatbin-dev
            - libnvjitlink-dev
      run:
        - python
        - ${{ pin_subpackage("cuda-bindings", exact=True) }}
        - cuda-version ${{ cuda_range }}
      ignore_run_exports:
        from_package:
          - gxx_${{ target_platform }}  # Its libraries are linked statically.
          - cuda-cudart-dev
          - cuda-nvml-dev
          - cuda-nvrtc-dev
          - libcufile-dev
          - libnvfatbin-dev
          - libnvjitlink-dev
    tests:
      - script:
          - python -m cuda.emulator tests/check_emulator.py ${{ version }}
        requirements:
          run:
            - cuda-core ==${{ core_version }} ${{ family }}_*
        files:
          recipe:
            - tests/
    about:
      license: Apache-2.0 AND GPL-3.0-or-later WITH GCC-exception-3.1

about:
  homepage: ${{ homepage }}
  license: Apache-2.0
  license_file: LICENSE
  summary: Independent, open cuda.bindings and cuda.core (not NVIDIA's packages)

extra:
  recipe-maintainers:
    - ${{ maintainer }}
