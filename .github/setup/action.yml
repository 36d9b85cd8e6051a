name: Set up
description: Installs pixi from conda-forge, with the conda that GitHub's runners have.

runs:
  using: composite
  steps:
    - shell: bash
      run: PATH=$PATH${CONDA:+:$CONDA/bin} ci/pixi --version
