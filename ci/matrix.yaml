# What is built and released. After a change, run `ci/pixi run sync-matrix`.
format: 1

# `gcc` must be a version that the toolkit's nvcc accepts. For a toolkit that conda-forge lacks,
# `wheels` is the version of NVIDIA's `cuda-toolkit` wheel that has its headers and static runtime,
# and `beside` is the toolkit of conda-forge that it is tested with.
toolkits:
  - {cuda: "12.9", gcc: "14"}
  - {cuda: "13.5", gcc: "14", wheels: "13.5.0", beside: "13.2"}

# Not released; `ci/pixi run test-toolkits` shows that the source still builds on them.
checked_toolkits:
  - {cuda: "12.4", gcc: "12"}
  - {cuda: "13.1", gcc: "14"}
  - {cuda: "13.2", gcc: "14"}

# A package installs beside any toolkit of its own major, from this one up.
oldest_cuda: "12.4"

# A trailing `t` is the free-threaded build.
pythons: ["3.11", "3.12", "3.13", "3.14", "3.14t", "3.15"]
development_python: "3.12"

# Each is released from a runner of its own kind. The first also builds what all of them share.
platforms:
  - {name: linux-64, glibc: "2.28", runner: ubuntu-24.04}
  - {name: linux-aarch64, glibc: "2.28", runner: ubuntu-24.04-arm}
  - {name: win-64, msvc: "2022", runner: windows-2022}
