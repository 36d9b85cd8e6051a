"""The classes of cuda.core.graph. Each included file holds one topic."""

cimport cython
from cpython.pythread cimport PyThread_get_thread_ident
from cpython.sequence cimport PySequence_Fast_ITEMS
from cpython.weakref cimport PyWeakref_NewRef
from libc.stdint cimport uintptr_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcmp, memcpy, memset

from cuda.bindings cimport cydriver

from cuda.core._arrays.reader cimport DescribedArray, is_c_contiguous
from cuda.core._base.arguments cimport as_integer, as_list, as_member, as_options
from cuda.core._base.driver_functions cimport (
    MANAGED_ALLOCATION,
    driver_function,
    function_of_cuda_13,
    require,
    supports,
)
from cuda.core._base.errors cimport check, initialize_driver, launch_history_version, note_launch
from cuda.core._base.lifetime.captures cimport (
    attach_to_graph,
    current_capture,
    has_last_steps,
    note_builders_capture,
    payloads_of_capture,
    take_last_steps,
)
from cuda.core._base.lifetime.counted cimport (
    Counted,
    Destroyer,
    Handle,
    Hold,
    as_hold,
    close_counted,
    destroy_handle,
    enter,
    is_closed,
    leave,
    open_counted,
)
from cuda.core._base.lifetime.keep_alive cimport Kept, keep, keep_until, release_some, release_soon
from cuda.core._devices.context cimport (
    Context,
    current_context,
    enter_context_with_gil,
    known_context,
    leave_context,
    leave_context_with_gil,
    wrap_context,
)
from cuda.core._devices.device cimport as_device
from cuda.core._devices.event cimport Event
from cuda.core._devices.ordering cimport Work, begin_work
from cuda.core._devices.stream cimport Entry, Stream, as_stream, enter_stream, leave_stream, new_stream, share_stream
from cuda.core._launch.config cimport MAX_LAUNCH_ATTRIBUTES, LaunchConfig, fill_launch
from cuda.core._launch.kernel cimport Kernel
from cuda.core._launch.launch cimport PackedArguments, free_arguments, pack_arguments
from cuda.core._memory.buffer cimport Buffer, as_size

import os
from collections.abc import MutableSet
from itertools import count as count_from

from cuda.bindings import driver
from cuda.core._base import platform
from cuda.core._base.driver_calls import call
from cuda.core._base.enums import GraphConditionalType, GraphMemoryType
from cuda.core._base.exceptions import CUDAError, also
from cuda.core._devices.host_launch import HostCallback, host_launch, python_callable_at
from cuda.core._devices.stream import builder_of_block
from cuda.core._memory.buffer import as_pattern
from cuda.core.graph._options import GraphCompleteOptions, debug_flags

include "_driver.pxi"
include "_kernel_attributes.pxi"
include "_work.pxi"
include "_records.pxi"
include "_condition.pxi"
include "_node_source.pxi"
include "_definition.pxi"
include "_node.pxi"
include "_edges.pxi"
include "_kernel_node.pxi"
include "_memory_nodes.pxi"
include "_simple_nodes.pxi"
include "_nested_nodes.pxi"
include "_direct_hold.pxi"
include "_executable.pxi"
include "_executable_nodes.pxi"
include "_capture.pxi"
include "_builder.pxi"

include "cuda/core/_base/public_path.pxi"
show_as_from("cuda.core.graph", (
    AllocNode, ChildGraphNode, ConditionalNode, EmptyNode, EventRecordNode, EventWaitNode, ExecutableChildGraphNode,
    ExecutableEventRecordNode, ExecutableEventWaitNode, ExecutableGraphNode, ExecutableHostCallbackNode,
    ExecutableKernelNode, ExecutableMemcpyNode, ExecutableMemsetNode, FreeNode, Graph, GraphBuilder, GraphCondition,
    GraphDefinition, GraphNode, HostCallbackNode, IfElseNode, IfNode, KernelNode, MemcpyNode, MemsetNode, SwitchNode,
    WhileNode,
))
