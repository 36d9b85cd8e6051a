"""The node that launches a kernel."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.driver_calls import call
from cuda.core._devices.context import Context
from cuda.core._launch.kernel import Kernel
from cuda.core.graph._kernel_attributes import (
    NO_CLUSTER,
    attributes_of_config,
    attributes_of_node,
    change_attributes,
    config_of_node,
)
from cuda.core.graph._node import GraphNode
from cuda.core.graph._records import clock
from cuda.core.graph._work import KernelWork, as_config, set_shape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from cuda.core._launch.config import LaunchConfig


def _reconfigure(
    node: int, parameters: driver.CUDA_KERNEL_NODE_PARAMS, attributes: dict[str, Any]
) -> None:
    """Set all but a new cluster, which has to wait for the grid that it divides."""
    old = attributes_of_node(node)
    unclustered = {**attributes, "CLUSTER_DIMENSION": NO_CLUSTER}
    between = (
        attributes if old["CLUSTER_DIMENSION"] == attributes["CLUSTER_DIMENSION"] else unclustered
    )
    try:
        change_attributes(node, old, between)
        call(driver.cuGraphKernelNodeSetParams, node, parameters)
    except BaseException:
        change_attributes(node, attributes_of_node(node), old)
        raise


class KernelNode(GraphNode, kind="KERNEL"):
    """A node that launches a kernel."""

    _SHOWN = ("grid", "block")

    def _context(self) -> Context:
        known = self._record.work is not None
        handle = 0 if known else int(self._ask(driver.cuGraphKernelNodeGetParams).ctx)
        return Context._wrap(handle, -1) if handle else super()._context()

    @property
    def grid(self) -> tuple[int, int, int]:
        """The grid's dimensions, in blocks."""
        shape = self._ask(driver.cuGraphKernelNodeGetParams)
        return shape.gridDimX, shape.gridDimY, shape.gridDimZ

    @property
    def block(self) -> tuple[int, int, int]:
        """A block's dimensions, in threads."""
        shape = self._ask(driver.cuGraphKernelNodeGetParams)
        return shape.blockDimX, shape.blockDimY, shape.blockDimZ

    @property
    def shmem_size(self) -> int:
        """The dynamic shared memory of a block, in bytes."""
        return int(self._ask(driver.cuGraphKernelNodeGetParams).sharedMemBytes)

    @property
    def config(self) -> LaunchConfig:
        """A copy of the launch's configuration."""
        with self._record as handle:
            return config_of_node(handle)

    @property
    def kernel(self) -> Kernel:
        """The kernel that is launched."""
        with self._record:
            work: KernelWork | None = self._record.work
            if work is not None:
                return work.kernel
            handle = int(self._ask(driver.cuGraphKernelNodeGetParams).kern)
        if not handle:
            raise RuntimeError("the node launches a module's function, which has no Kernel")
        return Kernel.from_handle(handle)

    def update(
        self,
        *,
        config: LaunchConfig | None = None,
        kernel: Kernel | None = None,
        args: Iterable[object] | None = None,
    ) -> None:
        """Change what is given and keep the rest. A new `kernel` needs `args`, even if empty."""
        if kernel is not None and args is None:
            raise ValueError("changing the kernel requires args")
        with self._record as handle:
            if config is not None or kernel is not None:
                self._record.changed_at = next(clock)
            config = self.config if config is None else as_config(config)
            attributes = attributes_of_config(config)
            if args is None:
                parameters = call(driver.cuGraphKernelNodeGetParams, handle)
                if config.shmem_size and int(parameters.kern):
                    self.kernel._allow_shared_memory(self._context()._device_id, config.shmem_size)
                set_shape(parameters, config)
                _reconfigure(handle, parameters, attributes)
            else:
                work = KernelWork(self.kernel if kernel is None else kernel, args, self._context())
                parameters = work.parameters(config)
                self._graph._record.replace(
                    self._record, work, lambda: _reconfigure(handle, parameters, attributes)
                )
            change_attributes(handle, attributes_of_node(handle), attributes)
