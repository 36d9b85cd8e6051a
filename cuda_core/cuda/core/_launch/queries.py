"""What the driver can tell about a kernel: its attributes and its occupancy."""

from __future__ import annotations

from collections import namedtuple

from cuda.bindings import driver
from cuda.core._base.driver_calls import call
from cuda.core._base.driver_functions import supports
from cuda.core._base.exceptions import CUDAError
from cuda.core._devices.device import Device, Flag, Number
from cuda.core._launch.kernel import KernelAttributeSource, code_of, has_known_code, known_code
from cuda.core._pickles import versioned

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NamedTuple

    from cuda.core import ObjectCode
    from cuda.core._launch.kernel import Kernel

    class ParamInfo(NamedTuple):
        offset: int
        size: int

    class MaxPotentialBlockSizeOccupancyResult(NamedTuple):
        min_grid_size: int
        max_block_size: int

else:
    ParamInfo = namedtuple("ParamInfo", ["offset", "size"])
    MaxPotentialBlockSizeOccupancyResult = namedtuple(
        "MaxPotentialBlockSizeOccupancyResult", ["min_grid_size", "max_block_size"]
    )
    ParamInfo.__doc__ = "Where a parameter lies among the kernel's parameters, in bytes."
    MaxPotentialBlockSizeOccupancyResult.__doc__ = (
        "The block size with the best occupancy, and the fewest blocks that fill the device."
    )
    versioned(ParamInfo)
    versioned(MaxPotentialBlockSizeOccupancyResult)


def _holds_function(code: ObjectCode, function: int) -> bool:
    symbol = call(driver.cuFuncGetName, function).decode(errors="replace")
    # Asked last, because the module is loaded by it.
    return code._parameter_types(symbol) is not None and code.get_module() == call(
        driver.cuFuncGetModule, function
    )


def owner_of(handle: int, named: Any) -> ObjectCode | None:
    """The ObjectCode that a kernel or a function is from. `named` is `Kernel.from_handle`'s `mod`."""
    if named is not None:
        if not hasattr(named, "_loaded"):
            raise TypeError(f"mod must be an ObjectCode, got {type(named).__name__}")
        named._loaded()
    found: ObjectCode | None = named
    if handle and (named is not None or has_known_code()) and supports(12050):
        status, library = driver.cuKernelGetLibrary(handle)
        if status == driver.CUresult.CUDA_ERROR_INVALID_HANDLE:
            found = next((code for code in known_code() if _holds_function(code, handle)), None)
        else:
            found = code_of(int(call(driver.cuKernelGetLibrary, handle) if status else library))
    if named is not None and found is not named:
        import warnings

        warnings.warn("the kernel does not belong to mod, which is ignored", stacklevel=2)
    return found


def allow_shared_memory(kernel: Kernel, device_id: int, size: int) -> int:
    """Raise the kernel's limit if `size` needs that, and return the limit.

    It goes to the most that the device has, so that threads cannot lower it for each other.
    """
    device = Device(device_id)
    attributes = KernelAttributes(kernel, device)
    try:
        if size <= (allowed := attributes.max_dynamic_shared_size_bytes):
            return allowed
        most = device.properties.max_shared_memory_per_block_optin - attributes.shared_size_bytes
        if size > most:
            return allowed
        attributes.max_dynamic_shared_size_bytes = most
    except CUDAError:
        return size  # Whatever is wrong, the launch says it better.
    return most


class KernelAttributes(KernelAttributeSource):
    """Each `CU_FUNC_ATTRIBUTE_*` under its name in lower case.

    The limit on dynamic shared memory, the carveout and the settings of clusters can be assigned.
    """

    __slots__ = ()

    max_threads_per_block = Number(0, "The most threads that a block of this kernel can have.")
    shared_size_bytes = Number(1, "The static shared memory of a block.")
    const_size_bytes = Number(2, "The constant memory that it uses.")
    local_size_bytes = Number(3, "The local memory of a thread.")
    num_regs = Number(4, "The registers of a thread.")
    ptx_version = Number(5, "The architecture of its PTX: 80 for compute_80.")
    binary_version = Number(6, "The architecture of its machine code: 80 for sm_80.")
    cache_mode_ca = Flag(7, "Whether it was compiled to cache global loads in L1.")
    max_dynamic_shared_size_bytes = Number(
        8, "The limit on a launch's `shmem_size`.", writable=True
    )
    preferred_shared_memory_carveout = Number(
        9, "The percentage of L1 to use as shared memory, or -1.", writable=True
    )
    cluster_size_must_be_set = Flag(10, "Whether a launch must state a cluster size.")
    required_cluster_width = Number(11, "The blocks of a cluster along x, or 0.", writable=True)
    required_cluster_height = Number(12, "The blocks of a cluster along y, or 0.", writable=True)
    required_cluster_depth = Number(13, "The blocks of a cluster along z, or 0.", writable=True)
    non_portable_cluster_size_allowed = Flag(
        14, "Whether clusters may be larger than all GPUs allow.", writable=True
    )
    cluster_scheduling_policy_preference = Number(
        15, "A `CUclusterSchedulingPolicy`.", writable=True
    )

    @property
    def device_node_update_supported(self) -> bool:
        """Whether a graph node of this kernel can be updated from the device."""
        attribute = getattr(
            driver.CUfunction_attribute, "CU_FUNC_ATTRIBUTE_DEVICE_NODE_UPDATE_SUPPORTED", None
        )
        if attribute is None or not supports(13030):
            raise NotImplementedError(
                "device_node_update_supported needs a build and a driver for CUDA 13.3 or newer"
            )
        return bool(self._read(int(attribute)))
