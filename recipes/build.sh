#!/usr/bin/env bash
set -euo pipefail

[[ -n ${CCACHE_DIR-} ]] || unset CCACHE_DIR
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$CPU_COUNT}
if [[ $CUDA_PYTHON_TOOLKIT_WHEELS == 1 ]]; then
    # rattler-build sets both variables, to keep pip from fetching what a recipe should list.
    PYTHONPATH=$(env -u PIP_NO_INDEX -u PIP_NO_DEPENDENCIES "$PYTHON" -m ci.toolkits "$CUDA_PYTHON_TOOLKIT")
    export PYTHONPATH
fi
# Cython runs on a Python of its own: conda-forge lacks it for some that we build for.
"$PYTHON" -m pip install --root-user-action=ignore --verbose --no-build-isolation --no-deps \
    --config-settings "cmake.define.CYTHON_PYTHON=$BUILD_PREFIX/bin/python" "./${PKG_NAME//-/_}"
