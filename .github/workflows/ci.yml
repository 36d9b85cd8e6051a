name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      plan: ${{ steps.plan.outputs.json }}
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0}
      - uses: ./.github/setup
        with: {cache: plan}
      - id: plan
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          json=$(ci/pixi run plan --json "${BASE:---everything}")
          echo "json=$json" >> "$GITHUB_OUTPUT"

  lint:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/setup
        with: {cache: lint}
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
          - {"cuda": "13.5", "major": 13, "newest": true, "platform": "linux-64", "runner": "ubuntu-24.04"}
          # END derived
    runs-on: ${{ matrix.runner }}
    env:
      PLANNED: ${{ contains(fromJSON(needs.plan.outputs.plan).majors, matrix.major) }}
      TESTS: ${{ join(fromJSON(needs.plan.outputs.plan).tests, ' ') }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/setup
        with: {cache: "${{ matrix.platform }}-${{ matrix.cuda }}"}
      - if: env.PLANNED == 'true' && matrix.newest
        run: xargs ci/pixi run test-cu${{ matrix.major }} <<< "$TESTS"
      - if: env.PLANNED == 'true' && matrix.newest && matrix.major == 13
        run: ci/pixi run test-peer
      - if: env.PLANNED == 'true' && fromJSON(needs.plan.outputs.plan).packages[0]
        run: ci/pixi run packages --cuda ${{ matrix.cuda }}

  test-threads:
    needs: plan
    if: fromJSON(needs.plan.outputs.plan).majors[0]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/setup
        with: {cache: free-threaded}
      - run: ci/pixi run test-threads

  test-packages:
    needs: plan
    if: contains(fromJSON(needs.plan.outputs.plan).packages, 'cuda-bindings')
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/setup
        with: {cache: packages}
      - run: ci/pixi run test-packages
