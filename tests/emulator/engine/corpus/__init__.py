"""Kernels with known results."""

from . import (
    algorithms,
    atomics,
    floats,
    integers,
    language,
    libraries,
    math_library,
    random_kernels,
    warps,
)

GROUPS = [
    *(each.group for each in (algorithms, language, warps, atomics, random_kernels)),
    *(integers.group, floats.group, math_library.group, libraries.groups, libraries.cub),
    # Unoptimised code keeps its variables in local memory, and calls every function.
    language.group.compiled_with("debug", debug=True),
    floats.unoptimised,
]
