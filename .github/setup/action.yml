name: Set up
description: Installs pixi from conda-forge.

runs:
  using: composite
  steps:
    - shell: bash
      run: pipx run .github/setup/install_pixi.py && ci/pixi --version
