"""Options for instantiating and printing graphs."""

from __future__ import annotations

from cuda.core._base.arguments import options_or_default
from cuda.core._base.light_dataclass import dataclass_with_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._devices.stream import Stream


@dataclass_with_flags
class GraphCompleteOptions:
    """How to make a graph executable.

    `auto_free_on_launch` frees what the previous launch left allocated. With `upload_stream`, the
    graph is uploaded there at once. `device_launch` lets kernels launch it. `use_node_priority`
    runs each kernel at its own priority instead of the stream's.
    """

    __module__ = "cuda.core.graph"

    auto_free_on_launch: bool = False
    upload_stream: Stream | None = None
    device_launch: bool = False
    use_node_priority: bool = False


@dataclass_with_flags
class GraphDebugPrintOptions:
    """What a DOT file shows besides nodes and edges.

    `verbose`: Everything.
    `runtime_types`: Use the runtime API's names for types.
    `kernel_node_params`, `memcpy_node_params`, `memset_node_params`, `host_node_params`,
        `event_node_params`, `mem_alloc_node_params`, `mem_free_node_params`,
        `conditional_node_params`, `batch_mem_op_node_params`, `ext_semas_signal_node_params`,
        `ext_semas_wait_node_params`, `memcpy_batch_node_params`, `fabric_cpy_batch_node_params`:
        The parameters of the nodes of that type.
    `kernel_node_attributes`: The attributes of kernel nodes, such as their priority.
    `handles`: The handles of nodes and kernels.
    `extra_topo_info`: The numbers of edges.
    """

    __module__ = "cuda.core.graph"

    # In the order of the bits of CUgraphDebugDot_flags.
    verbose: bool = False
    runtime_types: bool = False
    kernel_node_params: bool = False
    memcpy_node_params: bool = False
    memset_node_params: bool = False
    host_node_params: bool = False
    event_node_params: bool = False
    ext_semas_signal_node_params: bool = False
    ext_semas_wait_node_params: bool = False
    kernel_node_attributes: bool = False
    handles: bool = False
    mem_alloc_node_params: bool = False
    mem_free_node_params: bool = False
    batch_mem_op_node_params: bool = False
    extra_topo_info: bool = False
    conditional_node_params: bool = False
    memcpy_batch_node_params: bool = False
    fabric_cpy_batch_node_params: bool = False


def debug_flags(options: object) -> int:
    chosen = options_or_default(GraphDebugPrintOptions, options)
    names = GraphDebugPrintOptions.__match_args__
    return sum(1 << bit for bit, name in enumerate(names) if getattr(chosen, name))
