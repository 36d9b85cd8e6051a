#!/usr/bin/env bash
set -euo pipefail

[[ -n ${CCACHE_DIR-} ]] || unset CCACHE_DIR
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$CPU_COUNT}
if [[ $CUDA_PYTHON_TOOLKIT_WHEELS == 1 ]]; then
    # rattler-build sets both variables, to keep pip from fetching what a recipe should list.
    PYTHONPATH=$(env -u PIP_NO_INDEX -u PIP_NO_DEPENDENCIES "$PYTHON" -m ci.toolkits "$CUDA_PYTHON_TOOLKIT")
    export PYTHONPATH
fi
if [[ -n ${CC-} ]]; then
    # conda's gcc links its own folder in as a search path, whose length stays when it is removed.
    "$CC" -dumpspecs >plain.specs
    export LDFLAGS="${LDFLAGS//-Wl,-rpath,$PREFIX\/lib/} -specs=$PWD/plain.specs"
fi
unset SOURCE_DATE_EPOCH # rattler-build makes it the present; without it, a wheel's dates are fixed.
# Cython runs on a Python of its own: conda-forge lacks it for some that we build for.
"$PYTHON" -m pip wheel --verbose --no-build-isolation --no-deps --wheel-dir "wheel/$PKG_NAME" \
    --config-settings "cmake.define.CYTHON_PYTHON=$BUILD_PREFIX/bin/python" "./${PKG_NAME//-/_}"
[[ -z $WHEEL_FOLDER ]] || cp "wheel/$PKG_NAME"/*.whl "$WHEEL_FOLDER"

# Installing by name and compiling apart keep this folder's path out of the package.
"$PYTHON" -m pip --isolated install --root-user-action=ignore --no-deps --no-compile --no-index \
    --find-links "wheel/$PKG_NAME" "$PKG_NAME"
site=$("$PYTHON" -c "import sysconfig; print(sysconfig.get_path('platlib'))")
if [[ -d $site/cuda ]]; then
    PYTHONHASHSEED=0 "$PYTHON" -m compileall -q --invalidation-mode checked-hash -s "$site" "$site/cuda"
fi
