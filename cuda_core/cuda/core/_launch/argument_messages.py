"""Explains why a launch, or one of its arguments, was refused."""

from __future__ import annotations

from cuda.core._base.exceptions import CUDAError, add_explanation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._launch.config import LaunchConfig
    from cuda.core._launch.kernel import Kernel

# As in _kernel.pxd and _argument_values.pxd.
_UNKNOWN, _INTEGER, _FLOAT, _POINTER, _STRUCT = range(5)
_WRONG_TYPE, _WRONG_SIZE, _OUT_OF_RANGE = 1, 2, 3


def _name(kernel: Kernel) -> str:
    try:
        return f"kernel {kernel._name!r}"
    except (CUDAError, RuntimeError):
        return repr(kernel)


def _expected(kind: int, size: int) -> str:
    if kind == _INTEGER:
        return "a pointer or a 64-bit integer" if size == 8 else f"an integer of {8 * size} bits"
    if kind == _FLOAT:
        return f"a {8 * size}-bit float"
    if kind == _POINTER:
        return "a pointer"
    return f"a {'struct' if kind == _STRUCT else 'value'} of {size} bytes"


def _described(value: object) -> str:
    name = type(value).__name__
    if value is None:
        return "None"
    if isinstance(value, int) and value.bit_length() > 128:
        return f"an int of {value.bit_length()} bits"
    if isinstance(value, (int, float, complex)):
        return f"{name} {value}"
    return name


def _hint(kind: int, size: int, value: object) -> str:
    if value is None and size == 8 and kind != _FLOAT:
        return " (a null pointer is 0)"
    if kind == _STRUCT and size == 2 and isinstance(value, (int, float)):
        return " (pass numpy.float16 for __half, or ml_dtypes.bfloat16 for __nv_bfloat16)"
    if kind == _STRUCT:
        return " (pass a ctypes.Structure, a NumPy structured scalar or bytes)"
    if kind == _INTEGER and isinstance(value, float):
        return " (divide with //, or convert with int())"
    return ""


def subject(kernel: Kernel, index: int, count: int, kind: int, size: int) -> str:
    """The start of every refusal."""
    return f"{_name(kernel)}: argument {index + 1} of {count} must be {_expected(kind, size)}"


def refusal(start: str, kind: int, size: int, value: object, outcome: int) -> Exception:
    if outcome == _OUT_OF_RANGE:
        return OverflowError(f"{start}, and {_described(value)} does not fit")
    if outcome == _WRONG_SIZE:
        return TypeError(f"{start}, got {_described(value)} of {natural_size(value)} bytes")
    return TypeError(f"{start}, got {_described(value)}{_hint(kind, size, value)}")


def wrong_count(kernel: Kernel, expected: list[tuple[int, int]], given: int) -> TypeError:
    count = len(expected)
    listed = ", ".join(_expected(kind, size) for kind, size in expected[:16])
    listed = f" ({listed}{', ...' if count > 16 else ''})" if expected else ""
    plural = "" if count == 1 else "s"
    return TypeError(f"{_name(kernel)} takes {count} argument{plural}{listed}, got {given}")


def struct_bytes(value: object) -> bytes:
    """The contents of a struct of cuda.bindings."""
    import ctypes
    import sys

    size = sys.modules[type(value).__module__].sizeof(type(value))
    return ctypes.string_at(value.getPtr(), size)  # type: ignore[attr-defined]


def natural_size(value: object) -> int:
    """The size of a value that is passed as it is."""
    value = getattr(value, "_kernel_argument", value)
    if isinstance(value, complex):
        return 16
    if hasattr(value, "getPtr") and not hasattr(value, "__int__"):
        return len(struct_bytes(value))
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    try:
        return memoryview(value).nbytes  # type: ignore[arg-type]
    except TypeError:
        return 8


def explain_failure(
    error: CUDAError, status: int, kernel: Kernel, config: LaunchConfig
) -> Exception:
    """Add the limit that a launch broke to the driver's error, where one can be found."""
    from cuda.core._devices.device import Device

    invalid_value, out_of_resources, cooperative_too_large, invalid_cluster = 1, 701, 720, 912
    causes = []
    try:
        limits = Device().properties
        x, y, z = config._blocks
        threads = config.block[0] * config.block[1] * config.block[2]
        if status == cooperative_too_large:
            each = kernel.occupancy.max_active_blocks_per_multiprocessor(threads, config.shmem_size)
            return ValueError(
                f"{_name(kernel)}: the grid size ({x} * {y} * {z}) exceeds the limit "
                f"({each * limits.multiprocessor_count}) of a cooperative launch"
            )
        if status in (invalid_value, out_of_resources, invalid_cluster):
            grid = (limits.max_grid_dim_x, limits.max_grid_dim_y, limits.max_grid_dim_z)
            block = (limits.max_block_dim_x, limits.max_block_dim_y, limits.max_block_dim_z)
            for name, shape, most in ("grid", (x, y, z), grid), ("block", config.block, block):
                if any(have > limit for have, limit in zip(shape, most, strict=True)):
                    causes.append(f"The {name} {shape} exceeds the device's limit of {most}.")
            if threads > (allowed := kernel.attributes.max_threads_per_block):
                causes.append(f"The block has {threads} threads, but this kernel allows {allowed}.")
            if config.shmem_size > (allowed := kernel.attributes.max_dynamic_shared_size_bytes):
                causes.append(
                    f"shmem_size is {config.shmem_size}, but this kernel allows {allowed}: raise "
                    "its CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES with cuKernelSetAttribute."
                )
        if config.cluster and not limits.cluster_launch:
            causes.append("Clusters need compute capability 9.0 or newer.")
        if config.is_cooperative and not limits.cooperative_launch:
            causes.append("This device does not support cooperative launches.")
    except CUDAError:
        pass  # A broken context answers no questions, and `error` already says so.
    add_explanation(error, " ".join([f"Launching {_name(kernel)} failed.", *causes]))
    return error
