"""Explains why a launch, or one of its arguments, was refused."""

from __future__ import annotations

from numbers import Number

from cuda.core._base.exceptions import CUDAError, add_explanation
from cuda.core._launch.raw import raw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._launch.config import LaunchConfig
    from cuda.core._launch.kernel import Kernel
    from cuda.core._launch.parameter import Parameter

_WRONG_SIZE, _OUT_OF_RANGE = 2, 3  # As in argument_values.pxd.
_LISTED_PARAMETERS = 16
_ARRAY_PROTOCOLS = ("__dlpack__", "__cuda_array_interface__")


def _name(kernel: Kernel) -> str:
    try:
        return f"kernel {kernel.name!r}"
    except (CUDAError, RuntimeError):
        return f"kernel {int(kernel.handle):#x}"


def _kind(parameter: Parameter) -> str:
    return "unknown" if parameter.type is None else parameter.type.kind


def _expected(parameter: Parameter) -> str:
    if parameter.is_exact:
        return str(parameter.type)
    kind, size = _kind(parameter), parameter.size
    if kind == "integer":
        return "a pointer or a 64-bit integer" if size == 8 else f"an integer of {8 * size} bits"
    if kind == "float":
        return f"a {8 * size}-bit float"
    if kind == "pointer":
        return "a pointer"
    return f"a {'struct' if kind == 'struct' else 'value'} of {size} bytes"


def _described(value: object) -> str:
    name = type(value).__name__
    if value is None or isinstance(value, raw):
        return repr(value)
    if isinstance(value, int) and value.bit_length() > 128:
        return f"an int of {value.bit_length()} bits"
    is_number = isinstance(value, (int, float, complex)) or hasattr(value, "as_integer_ratio")
    return f"{name} {value}" if is_number or hasattr(value, "denominator") else name


def _advice(parameter: Parameter, value: object) -> str:
    cpp, kind = parameter.type, _kind(parameter)
    is_number = isinstance(value, Number)  # NumPy's have DLPack.
    is_array = not is_number and any(hasattr(value, name) for name in _ARRAY_PROTOCOLS)
    if isinstance(value, raw):
        return "raw() takes an array, for a pointer or a 64-bit integer"
    if kind == "pointer":
        return "pass a device array, a Buffer, an address or None"
    if kind in ("bool", "integer", "enum", "float", "complex"):
        if is_array:
            address = ", or cuda.core.raw(array) for its address"
            is_ours = hasattr(value, "get") and not hasattr(value, "item")
            value_of = "array.get().item()" if is_ours else "array.item()"
            return f"pass {value_of} for its value{address if parameter.most and parameter.size == 8 else ''}"
        if parameter.most and (isinstance(value, float) or hasattr(value, "is_integer")):
            return "divide with //, or convert with int()"
        return f"pass a {'real ' if kind == 'float' else ''}number of Python or NumPy"
    if cpp is not None and (cpp.fields is not None or cpp.count is not None):
        count = cpp.count if cpp.fields is None else len(cpp.fields)
        return f"pass a tuple of {count} values, a NumPy record or a ctypes structure"
    if not parameter.is_exact and parameter.size == 2:
        return "pass numpy.float16 for __half, or ml_dtypes.bfloat16 for __nv_bfloat16"
    advice = f"pass a ctypes structure, a NumPy record or {parameter.size} bytes"
    return f"its fields are not known, so {advice}" if isinstance(value, tuple) else advice


def explain(parameter: Parameter, value: object, outcome: int) -> tuple[type[Exception], str]:
    """The class of the error and the end of its message, for a value that was not stored."""
    if outcome == _OUT_OF_RANGE:
        limits = f": the range is {parameter.least} to {parameter.most}" if parameter.most else ""
        return OverflowError, f"and {_described(value)} does not fit{limits}"
    if outcome == _WRONG_SIZE:
        sizes = f"it has {natural_size(value)} bytes, not {parameter.size}"
        return TypeError, f"got {_described(value)}: {sizes}"
    return TypeError, f"got {_described(value)}: {_advice(parameter, value)}"


def error_for(
    kernel: Kernel, parameters: tuple[Parameter, ...], index: int, refusal: Exception
) -> Exception:
    error: type[Exception]
    error, rest = refusal.args
    parameter = parameters[index]
    position = f"{index + 1} of {len(parameters)}{f' ({parameter.name})' if parameter.name else ''}"
    return error(f"{_name(kernel)}: argument {position} must be {_expected(parameter)}, {rest}")


def wrong_count(kernel: Kernel, parameters: tuple[Parameter, ...], given: int) -> TypeError:
    count = len(parameters)
    shown = [f"{_expected(p)} {p.name or ''}".strip() for p in parameters[:_LISTED_PARAMETERS]]
    listed = f" ({', '.join(shown)}{', ...' if count > len(shown) else ''})" if shown else ""
    plural = "" if count == 1 else "s"
    return TypeError(f"{_name(kernel)} takes {count} argument{plural}{listed}, got {given}")


def unknown_width(kernel: Kernel, index: int, count: int, value: object) -> TypeError:
    choices = "complex64 or complex128" if isinstance(value, complex) else "float32 or float64"
    return TypeError(
        f"{_name(kernel)}: argument {index + 1} of {count} is a Python {type(value).__name__}, and "
        f"a driver before CUDA 12.4 does not tell this kernel's precision: pass a NumPy {choices}, "
        "or declare the signature in get_kernel"
    )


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
            room = limits.max_shared_memory_per_block_optin
            if config.shmem_size + (static := kernel.attributes.shared_size_bytes) > room:
                declared = f", and the kernel declares {static} more" if static else ""
                causes.append(
                    f"shmem_size is {config.shmem_size}{declared}, but a block on this device "
                    f"can have at most {room} bytes of shared memory."
                )
        if config.cluster and not limits.cluster_launch:
            causes.append("Clusters need compute capability 9.0 or newer.")
        if config.is_cooperative and not limits.cooperative_launch:
            causes.append("This device does not support cooperative launches.")
    except CUDAError:
        pass  # A broken context answers no questions, and `error` already says so.
    add_explanation(error, " ".join([f"Launching {_name(kernel)} failed.", *causes]))
    return error
