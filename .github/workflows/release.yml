name: Release

on:
  push:
    tags: ["v[0-9]+"]

permissions:
  contents: read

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
          - {"cuda": "13.5", "major": 13, "newest": true, "platform": "linux-64", "runner": "ubuntu-24.04"}
          # END derived
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/setup
        with: {cache: "${{ matrix.platform }}-${{ matrix.cuda }}"}
      - run: ci/pixi run packages --cuda ${{ matrix.cuda }} --all-pythons
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ matrix.platform }}-${{ matrix.cuda }}
          path: dist/channel/*/*.conda
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    environment: release
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/setup
        with: {cache: publish}
      - uses: actions/download-artifact@v4
        with: {pattern: packages-*, path: dist/channel, merge-multiple: true}
      - run: ci/pixi run publish --tag "$GITHUB_REF_NAME" "$CHANNEL"
        env:
          CHANNEL: ${{ vars.CONDA_CHANNEL }}
          AWS_ENDPOINT_URL: ${{ vars.AWS_ENDPOINT_URL }}
          AWS_REGION: ${{ vars.AWS_REGION }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
