name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

defaults:
  run:
    shell: bash

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      plan: ${{ steps.plan.outputs.json }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: {persist-credentials: false, fetch-depth: 0}
      - uses: ./.github/setup
      - id: plan
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          json=$(ci/pixi run plan --json "${BASE:---everything}")
          echo "json=$json" >> "$GITHUB_OUTPUT"

  lint:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: {persist-credentials: false}
      - uses: ./.github/setup
      - run: ci/pixi run lint
      - run: ci/pixi run docs

  test:
    needs: plan
    if: fromJSON(needs.plan.outputs.plan).majors[0]
    strategy:
      fail-fast: false
      matrix:
        include:
          # BEGIN derived from ci/matrix.yaml by `ci/pixi run sync-matrix`
          - {"cuda": "12.9", "major": 12, "newest": true, "platform": "linux-64", "runner": "ubuntu-24.04"}
          - {"cuda": "12.9", "major": 12, "newest": true, "platform": "linux-aarch64", "runner": "ubuntu-24.04-arm"}
          - {"cuda": "12.9", "major": 12, "newest": true, "platform": "win-64", "runner": "windows-2022"}
          - {"cuda": "13.5", "major": 13, "newest": true, "platform": "linux-64", "runner": "ubuntu-24.04"}
          - {"cuda": "13.5", "major": 13, "newest": true, "platform": "linux-aarch64", "runner": "ubuntu-24.04-arm"}
          - {"cuda": "13.5", "major": 13, "newest": true, "platform": "win-64", "runner": "windows-2022"}
          # END derived
    runs-on: ${{ matrix.runner }}
    env:
      CUDA: ${{ matrix.cuda }}
      MAJOR: ${{ matrix.major }}
      PLANNED: ${{ contains(fromJSON(needs.plan.outputs.plan).majors, matrix.major) }}
      TESTS: ${{ join(fromJSON(needs.plan.outputs.plan).tests, ' ') }}
    steps:
      - run: git config --global core.symlinks true # Windows would write links as files.
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: {persist-credentials: false}
      - uses: ./.github/setup
      # The suite's fake libraries need GCC, so for Windows it runs under wine, below.
      - if: env.PLANNED == 'true' && matrix.newest && runner.os == 'Linux'
        run: xargs ci/pixi run "test-cu$MAJOR" <<< "$TESTS"
      - if: env.PLANNED == 'true' && matrix.newest && matrix.major == 13 && matrix.platform == 'linux-64'
        run: ci/pixi run test-peer
      - if: env.PLANNED == 'true' && fromJSON(needs.plan.outputs.plan).packages[0]
        run: ci/pixi run packages --cuda "$CUDA"

  test-windows:
    needs: plan
    if: fromJSON(needs.plan.outputs.plan).packages[0]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: {persist-credentials: false}
      - uses: ./.github/setup
      - run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends wine wine64
      - run: ci/pixi run test-windows

  test-threads:
    needs: plan
    if: fromJSON(needs.plan.outputs.plan).majors[0]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: {persist-credentials: false}
      - uses: ./.github/setup
      - run: ci/pixi run test-threads

  test-pythons:
    needs: plan
    if: fromJSON(needs.plan.outputs.plan).majors[0]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: {persist-credentials: false}
      - uses: ./.github/setup
      - run: ci/pixi run test-pythons

  test-packages:
    needs: plan
    if: contains(fromJSON(needs.plan.outputs.plan).packages, 'cuda-bindings')
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: {persist-credentials: false}
      - uses: ./.github/setup
      - run: ci/pixi run test-packages

  # Never for a pull request, whose code would run on the owner's machine.
  test-gpu:
    if: vars.GPU_RUNNER && github.event_name == 'push'
    runs-on: ${{ vars.GPU_RUNNER }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: {persist-credentials: false}
      - uses: ./.github/setup
      - run: ci/pixi run test -m gpu --require-gpu
