# The public names. The build derives the table that loads them from these imports.

from cuda.core._arrays.array import Array as Array
from cuda.core._arrays.array import pinned_empty as pinned_empty
from cuda.core._arrays.tensor_map import TensorMapDescriptor as TensorMapDescriptor
from cuda.core._arrays.tensor_map_options import (
    TensorMapDescriptorOptions as TensorMapDescriptorOptions,
)
from cuda.core._base.exceptions import CUDAError as CUDAError
from cuda.core._base.exceptions import CUDAOutOfMemoryError as CUDAOutOfMemoryError
from cuda.core._base.exceptions import CUDAWarning as CUDAWarning
from cuda.core._base.exceptions import NVRTCError as NVRTCError
from cuda.core._compiler.exceptions import CompilerWarning as CompilerWarning
from cuda.core._compiler.linker import Linker as Linker
from cuda.core._compiler.object_code import ObjectCode as ObjectCode
from cuda.core._compiler.options.linker_options import LinkerOptions as LinkerOptions
from cuda.core._compiler.options.program_options import ProgramOptions as ProgramOptions
from cuda.core._compiler.program import Program as Program
from cuda.core._devices.context import Context as Context
from cuda.core._devices.device import Device as Device
from cuda.core._devices.device import is_available as is_available
from cuda.core._devices.event import Event as Event
from cuda.core._devices.green.options import SMResourceOptions as SMResourceOptions
from cuda.core._devices.green.options import WorkqueueResourceOptions as WorkqueueResourceOptions
from cuda.core._devices.green.resources import DeviceResources as DeviceResources
from cuda.core._devices.green.resources import SMResource as SMResource
from cuda.core._devices.green.resources import WorkqueueResource as WorkqueueResource
from cuda.core._devices.host import Host as Host
from cuda.core._devices.host_launch import host_launch as host_launch
from cuda.core._devices.options import ContextOptions as ContextOptions
from cuda.core._devices.options import EventOptions as EventOptions
from cuda.core._devices.options import StreamOptions as StreamOptions
from cuda.core._devices.stream import LEGACY_DEFAULT_STREAM as LEGACY_DEFAULT_STREAM
from cuda.core._devices.stream import PER_THREAD_DEFAULT_STREAM as PER_THREAD_DEFAULT_STREAM
from cuda.core._devices.stream import Stream as Stream
from cuda.core._formats.signature import Signature as Signature
from cuda.core._launch.config import LaunchConfig as LaunchConfig
from cuda.core._launch.kernel import Kernel as Kernel
from cuda.core._launch.launch import launch as launch
from cuda.core._launch.raw import raw as raw
from cuda.core._memory.buffer import Buffer as Buffer
from cuda.core._memory.buffer import MemoryResource as MemoryResource
from cuda.core._memory.graphics import GraphicsResource as GraphicsResource
from cuda.core._memory.host_copy import HOST_COPY_FN as HOST_COPY_FN
from cuda.core._memory.host_copy import pack_host_copy_args as pack_host_copy_args
from cuda.core._memory.managed.buffer import ManagedBuffer as ManagedBuffer
from cuda.core._memory.managed.resource import ManagedMemoryResource as ManagedMemoryResource
from cuda.core._memory.pools.graph_resource import GraphMemoryResource as GraphMemoryResource
from cuda.core._memory.pools.options import (
    DeviceMemoryResourceOptions as DeviceMemoryResourceOptions,
)
from cuda.core._memory.pools.options import (
    ManagedMemoryResourceOptions as ManagedMemoryResourceOptions,
)
from cuda.core._memory.pools.options import (
    PinnedMemoryResourceOptions as PinnedMemoryResourceOptions,
)
from cuda.core._memory.pools.pool import DeviceMemoryResource as DeviceMemoryResource
from cuda.core._memory.pools.pool import PinnedMemoryResource as PinnedMemoryResource
from cuda.core._memory.synchronous_resources import (
    LegacyPinnedMemoryResource as LegacyPinnedMemoryResource,
)
from cuda.core._memory.virtual.buffer import VirtualMemoryBuffer as VirtualMemoryBuffer
from cuda.core._memory.virtual.options import (
    VirtualMemoryResourceOptions as VirtualMemoryResourceOptions,
)
from cuda.core._memory.virtual.resource import VirtualMemoryResource as VirtualMemoryResource

__version__: str
