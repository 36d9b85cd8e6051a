"""The checked arguments of each kind of node. An instance keeps alive what the node uses."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.integers import as_integer
from cuda.core._devices.event import Event
from cuda.core._devices.host_launch import HostCallback
from cuda.core._devices.ordering import Work
from cuda.core._launch.arguments import KernelArguments
from cuda.core._launch.config import LaunchConfig
from cuda.core._launch.kernel import Kernel
from cuda.core._memory.buffer import Buffer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from cuda.core._devices.context import Context
    from cuda.core._devices.ordering import Declared
    from cuda.core.graph._definition import GraphDefinition


def _collect(*uses: tuple[object, bool]) -> tuple[Work, Declared]:
    """What keeps the things, each given with whether it is written, and what orders them."""
    work = Work()
    for thing, writes in uses:
        work.use(thing, writes)
    return work, work.declared or []


def as_config(config: object) -> LaunchConfig:
    if not isinstance(config, LaunchConfig):
        raise TypeError(f"config must be a LaunchConfig, got {type(config).__name__}")
    return config


def set_shape(parameters: driver.CUDA_KERNEL_NODE_PARAMS, config: LaunchConfig) -> None:
    parameters.gridDimX, parameters.gridDimY, parameters.gridDimZ = config._blocks
    parameters.blockDimX, parameters.blockDimY, parameters.blockDimZ = config.block
    parameters.sharedMemBytes = config.shmem_size


class KernelWork:
    config: LaunchConfig  # only in an executable graph

    def __init__(self, kernel: Kernel, args: Iterable[object], context: Context) -> None:
        if not isinstance(kernel, Kernel):
            raise TypeError(f"kernel must be a Kernel, got {type(kernel).__name__}")
        # An array is iterable too, but its elements are not what the caller meant.
        if hasattr(args, "__dlpack__") or isinstance(args, str) or not hasattr(args, "__iter__"):
            raise TypeError(f"args must be a sequence of arguments, got {type(args).__name__}")
        self.kernel, self.context = kernel, context
        with context._activate():
            self.arguments = KernelArguments(kernel, args)
        self.declared = self.arguments.declared

    def parameters(self, config: LaunchConfig) -> driver.CUDA_KERNEL_NODE_PARAMS:
        self.kernel._allow_shared_memory(self.context._device_id, config.shmem_size)
        parameters = driver.CUDA_KERNEL_NODE_PARAMS()
        parameters.kern = self.kernel.handle
        parameters.ctx = self.context.handle
        parameters.kernelParams = self.arguments.address
        set_shape(parameters, config)
        return parameters


def as_address(value: Any, name: str) -> int:
    return as_integer(int(value) if isinstance(value, driver.CUdeviceptr) else value, name)


class Operand:
    """Memory that a node reads or writes: a Buffer, or an address with an optional owner."""

    def __init__(self, memory: Buffer | int, name: str, owner: object = None) -> None:
        self.name = name
        self.size: int | None = None
        self.thing = memory if owner is None else owner
        if isinstance(memory, Buffer):
            if owner is not None:
                raise ValueError(f"{name}_owner is only for an address, but {name} is a Buffer")
            self.owner: object = (hold := memory._hold())
            self.address, self.size = hold.handle, hold.size
            return
        try:
            self.address = as_address(memory, name)
        except TypeError:
            got = type(memory).__name__
            raise TypeError(f"{name} must be a Buffer or an address, got {got}") from None
        self.owner = owner._hold() if isinstance(owner, Buffer) else owner

    def updated(self, memory: Buffer | int | None, owner: object) -> Operand:
        if memory is not None:
            return Operand(memory, self.name, owner)
        if owner is not None:
            raise ValueError(f"{self.name}_owner requires {self.name}")
        return self

    def require(self, size: int) -> None:
        if self.size is not None and size > self.size:
            raise ValueError(f"the node needs {size} bytes, but {self.name} has {self.size}")


class MemsetWork:
    def __init__(
        self,
        dst: Operand,
        pattern: tuple[int, int],
        width: int,
        height: int,
        pitch: int,
        context: Context,
    ) -> None:
        self.dst, self.context = dst, context
        self.kept, self.declared = _collect((dst.thing, True))
        value, element_size = pattern
        width, height = as_integer(width, "width", 1), as_integer(height, "height", 1)
        pitch = as_integer(pitch, "pitch")
        row = width * element_size
        if height > 1 and pitch < row:
            raise ValueError(f"pitch must be at least the {row} bytes of a row, got {pitch}")
        if dst.address % element_size or (height > 1 and pitch % element_size):
            raise ValueError(f"dst and pitch must be divisible by the value's {element_size} bytes")
        dst.require((height - 1) * pitch + row)
        self.parameters = parameters = driver.CUDA_MEMSET_NODE_PARAMS()
        parameters.dst, parameters.value, parameters.elementSize = dst.address, value, element_size
        parameters.width, parameters.height, parameters.pitch = width, height, pitch


class MemcpyWork:
    def __init__(self, dst: Operand, src: Operand, size: int, context: Context) -> None:
        self.dst, self.src, self.context = dst, src, context
        self.kept, self.declared = _collect((dst.thing, True), (src.thing, False))
        size = as_integer(size, "size", 1)
        dst.require(size)
        src.require(size)
        self.parameters = parameters = driver.CUDA_MEMCPY3D()
        unified = driver.CUmemorytype.CU_MEMORYTYPE_UNIFIED
        parameters.dstMemoryType, parameters.dstDevice = unified, dst.address
        parameters.srcMemoryType, parameters.srcDevice = unified, src.address
        parameters.WidthInBytes, parameters.Height, parameters.Depth = size, 1, 1


class HostWork:
    def __init__(self, fn: Callable[..., object], user_data: object) -> None:
        self.callback = HostCallback(fn, user_data)
        self.kept, self.declared = _collect((self.callback, True))
        self.parameters = parameters = driver.CUDA_HOST_NODE_PARAMS()
        parameters.fn, parameters.userData = self.callback.function, self.callback.data


class EventWork:
    def __init__(self, event: Event) -> None:
        if not isinstance(event, Event):
            raise TypeError(f"event must be an Event, got {type(event).__name__}")
        self.event, self.hold = event, event._hold()
        self.handle = self.hold.handle


class ChildWork:
    """For an executable's child node, which the driver does not make keep what the child uses."""

    def __init__(self, child: GraphDefinition) -> None:
        self.kept, self.declared = child._record.ties(), child._record.declared()
