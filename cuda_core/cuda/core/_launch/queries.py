"""What the driver can tell about a kernel: its attributes and its occupancy."""

from __future__ import annotations

from collections import namedtuple

from cuda.bindings import driver
from cuda.core._base.driver_calls import call, supports
from cuda.core._base.exceptions import CUDAError, add_explanation
from cuda.core._base.flags import as_flag
from cuda.core._base.integers import as_index
from cuda.core._devices.device import Device
from cuda.core._devices.stream import to_stream
from cuda.core._launch.config import LaunchConfig
from cuda.core._launch.kernel import code_of, has_known_code, known_code
from cuda.core._pickles import versioned

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NamedTuple

    from cuda.core import ObjectCode
    from cuda.core._devices.stream import Stream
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


def _write(kernel: Kernel, number: int, value: int, device_id: int) -> None:
    attribute, handle = driver.CUfunction_attribute(number), int(kernel.handle)
    try:
        call(driver.cuKernelSetAttribute, attribute, value, handle, device_id)
    except CUDAError as error:
        # `Kernel.from_handle` also takes a CUfunction.
        if error.status != driver.CUresult.CUDA_ERROR_INVALID_HANDLE:
            raise
        call(driver.cuFuncSetAttribute, handle, attribute, value)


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


class _Attribute:
    def __init__(self, number: int, *, writable: bool = False) -> None:
        self.number, self.writable = number, writable

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, attributes: KernelAttributes, value: int) -> None:
        if not self.writable:
            raise AttributeError(
                f"{self.name} is read-only: it is fixed when the kernel is compiled"
            )
        number = (
            as_flag(value, self.name) if isinstance(self, _Flag) else as_index(value, self.name)
        )
        kernel = attributes._kernel
        try:
            _write(kernel, self.number, int(number), Device(attributes._device).device_id)
        except CUDAError as error:
            add_explanation(error, f"Setting {self.name} to {value} failed.")
            raise
        kernel._forget_attributes()


class _Number(_Attribute):
    def __get__(self, attributes: KernelAttributes | None, owner: object = None) -> int:
        return self if attributes is None else attributes._read(self.number)  # type: ignore[return-value]


class _Flag(_Attribute):
    def __get__(self, attributes: KernelAttributes | None, owner: object = None) -> bool:
        return self if attributes is None else bool(attributes._read(self.number))  # type: ignore[return-value]


class KernelAttributes:
    """Each `CU_FUNC_ATTRIBUTE_*` under its name in lower case, read afresh every time.

    The limit on dynamic shared memory, the carveout and the settings of clusters can be assigned.
    """

    __slots__ = ("__weakref__", "_device", "_kernel")

    def __init__(self, kernel: Kernel, device: Device | None) -> None:
        self._kernel = kernel
        self._device = device

    def __getitem__(self, device: Device | int) -> KernelAttributes:
        """The attributes on `device`, whichever is current."""
        return KernelAttributes(self._kernel, Device(device))

    def _read(self, number: int) -> int:
        try:
            return self._kernel._attribute(number, Device(self._device).device_id)
        except CUDAError as error:
            if error.status != driver.CUresult.CUDA_ERROR_INVALID_HANDLE:
                raise
        attribute = driver.CUfunction_attribute(number)
        return call(driver.cuFuncGetAttribute, attribute, int(self._kernel.handle))

    max_threads_per_block = _Number(0)
    shared_size_bytes = _Number(1)
    const_size_bytes = _Number(2)
    local_size_bytes = _Number(3)
    num_regs = _Number(4)
    ptx_version = _Number(5)
    binary_version = _Number(6)
    cache_mode_ca = _Flag(7)
    max_dynamic_shared_size_bytes = _Number(8, writable=True)
    preferred_shared_memory_carveout = _Number(9, writable=True)
    cluster_size_must_be_set = _Flag(10)
    required_cluster_width = _Number(11, writable=True)
    required_cluster_height = _Number(12, writable=True)
    required_cluster_depth = _Number(13, writable=True)
    non_portable_cluster_size_allowed = _Flag(14, writable=True)
    cluster_scheduling_policy_preference = _Number(15, writable=True)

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


class KernelOccupancy:
    """How many threads, blocks and clusters of a kernel the current device can run at once."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel

    def _handle_for(self, shared_memory: Any) -> int:
        """The answer is to hold for a launch, which may have all of the device's shared memory."""
        if 0 < as_index(shared_memory, "the size of shared memory") < 1 << 31:
            self._kernel._allow_shared_memory(Device().device_id, shared_memory)
        return int(self._kernel.handle)

    def max_active_blocks_per_multiprocessor(
        self, block_size: int, dynamic_shared_memory_size: int
    ) -> int:
        """The number of such blocks that one multiprocessor holds."""
        query = driver.cuOccupancyMaxActiveBlocksPerMultiprocessor
        handle = self._handle_for(dynamic_shared_memory_size)
        return int(call(query, handle, block_size, dynamic_shared_memory_size))

    def max_potential_block_size(
        self, dynamic_shared_memory_needed: int | driver.CUoccupancyB2DSize, block_size_limit: int
    ) -> MaxPotentialBlockSizeOccupancyResult:
        """The block size with the best occupancy, and the smallest grid that reaches it.

        Shared memory is a number of bytes, or a C function from block size to bytes, made with
        the function's address as its value or as its `_ptr`. A limit of 0 means none.
        """
        needed = dynamic_shared_memory_needed
        function: driver.CUoccupancyB2DSize | int = 0
        if isinstance(needed, driver.CUoccupancyB2DSize):
            function, needed = needed._given_address or needed, 0
        elif not hasattr(needed, "__index__"):
            raise TypeError(
                "dynamic_shared_memory_needed must be an int or a CUoccupancyB2DSize, "
                f"got {type(needed).__name__}"
            )
        query = driver.cuOccupancyMaxPotentialBlockSize
        result = call(query, self._handle_for(needed), function, needed, block_size_limit)
        return MaxPotentialBlockSizeOccupancyResult(*result)

    def available_dynamic_shared_memory_per_block(
        self, num_blocks_per_multiprocessor: int, block_size: int
    ) -> int:
        """The bytes that each block may use if that many are to share a multiprocessor."""
        query = driver.cuOccupancyAvailableDynamicSMemPerBlock
        handle = int(self._kernel.handle)
        return int(call(query, handle, num_blocks_per_multiprocessor, block_size))

    def max_potential_cluster_size(self, config: LaunchConfig, *, stream: Stream) -> int:
        """The most blocks that a cluster can have with this configuration."""
        return self._ask_about_clusters(config, stream, size=True)

    def max_active_clusters(self, config: LaunchConfig, *, stream: Stream) -> int:
        """The number of such clusters that the device holds."""
        return self._ask_about_clusters(config, stream, size=False)

    def _ask_about_clusters(self, config: LaunchConfig, stream: Stream, *, size: bool) -> int:
        if not isinstance(config, LaunchConfig):
            raise TypeError(f"config must be a LaunchConfig, got {type(config).__name__}")
        stream = to_stream(stream)._share()
        return config._cluster_occupancy(
            self._handle_for(config.shmem_size), int(stream.handle), size
        )
