name: Set up
description: Installs pixi and restores the compiler caches.

inputs:
  cache:
    description: Names the caches that this job keeps.
    required: true

runs:
  using: composite
  steps:
    - uses: prefix-dev/setup-pixi@v0.9.0
      with:
        pixi-version: v0.69.0
        run-install: false
    - uses: actions/cache@v4
      with:
        path: ~/.cache/cuda-python-build
        key: build-${{ inputs.cache }}-${{ github.sha }}
        restore-keys: build-${{ inputs.cache }}-
