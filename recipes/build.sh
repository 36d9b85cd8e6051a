#!/usr/bin/env bash
set -euo pipefail

[[ -n ${CCACHE_DIR-} ]] || unset CCACHE_DIR
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$CPU_COUNT}
"$PYTHON" -m pip install --root-user-action=ignore --verbose --no-build-isolation --no-deps "./${PKG_NAME//-/_}"
