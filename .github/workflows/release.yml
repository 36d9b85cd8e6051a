name: Release

on:
  push:
    tags: ["v[0-9]+"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

concurrency:
  group: release

env:
  CUDA_PYTHON_HOMEPAGE: ${{ github.server_url }}/${{ github.repository }}
  CUDA_PYTHON_MAINTAINER: ${{ github.repository_owner }}

jobs:
  build:
    strategy:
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
    steps:
      - run: git config --global core.symlinks true # Windows would write links as files.
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: {persist-credentials: false}
      - uses: ./.github/setup
      - run: ci/pixi run packages --cuda "$CUDA" --all-pythons
        env:
          CUDA: ${{ matrix.cuda }}
      # The suite's fake libraries need GCC. On Windows, `packages` has run the recipe's own tests.
      - if: runner.os == 'Linux'
        run: ci/pixi run test-release
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: packages-${{ matrix.platform }}-${{ matrix.cuda }}
          path: |
            dist/channel/*/*.conda
            dist/channel/pip/*
          if-no-files-found: error

  test-packaging:
    strategy:
      matrix:
        task: [test-packages, test-hosts, test-upgrades, test-pip, test-reproducible]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: {persist-credentials: false}
      - uses: ./.github/setup
      - run: ci/pixi run "$TASK"
        env:
          TASK: ${{ matrix.task }}

  publish:
    needs: [build, test-packaging]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: read
      actions: read # to fetch the packages that were built
      id-token: write # to get short-lived tokens
    env:
      AWS_ENDPOINT_URL: ${{ vars.AWS_ENDPOINT_URL }}
      AWS_REGION: ${{ vars.AWS_REGION }}
      AWS_ROLE_ARN: ${{ vars.AWS_ROLE_ARN }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with: {persist-credentials: false}
      - uses: ./.github/setup
      - run: |
          gh run download "$GITHUB_RUN_ID" --pattern 'packages-*' --dir dist/parts
          mkdir dist/channel
          cp -r dist/parts/*/. dist/channel
        env:
          GH_TOKEN: ${{ github.token }}
      - run: ci/pixi run check-release --tag "$GITHUB_REF_NAME"
      - run: ci/pixi run publish --tag "$GITHUB_REF_NAME" "$CHANNEL"
        env:
          CHANNEL: ${{ vars.CONDA_CHANNEL }}
          ARTIFACTORY_OIDC_PROVIDER: ${{ vars.ARTIFACTORY_OIDC_PROVIDER }}
          ANACONDA_API_KEY: ${{ secrets.ANACONDA_API_KEY }}
          ARTIFACTORY_TOKEN: ${{ secrets.ARTIFACTORY_TOKEN }}
          PREFIX_API_KEY: ${{ secrets.PREFIX_API_KEY }}
          QUETZ_API_KEY: ${{ secrets.QUETZ_API_KEY }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
      - if: vars.WHEEL_INDEX
        run: ci/pixi run publish-index --tag "$GITHUB_REF_NAME" "$INDEX"
        env:
          INDEX: ${{ vars.WHEEL_INDEX }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
