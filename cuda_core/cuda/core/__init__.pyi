from cuda.core._compiler.linker import Linker as Linker
from cuda.core._compiler.linker_options import LinkerOptions as LinkerOptions
from cuda.core._compiler.object_code import ObjectCode as ObjectCode
from cuda.core._compiler.program import Program as Program
from cuda.core._compiler.program_options import ProgramOptions as ProgramOptions
from cuda.core._context import Context as Context
from cuda.core._device import Device as Device
from cuda.core._device_resources import DeviceResources as DeviceResources
from cuda.core._device_resources import SMResource as SMResource
from cuda.core._device_resources import SMResourceOptions as SMResourceOptions
from cuda.core._device_resources import WorkqueueResource as WorkqueueResource
from cuda.core._device_resources import WorkqueueResourceOptions as WorkqueueResourceOptions
from cuda.core._event import Event as Event
from cuda.core._exceptions import CUDAError as CUDAError
from cuda.core._exceptions import CUDAOutOfMemoryError as CUDAOutOfMemoryError
from cuda.core._exceptions import CUDAWarning as CUDAWarning
from cuda.core._exceptions import NVRTCError as NVRTCError
from cuda.core._graphics import GraphicsResource as GraphicsResource
from cuda.core._host import Host as Host
from cuda.core._host_copy import HOST_COPY_FN as HOST_COPY_FN
from cuda.core._host_copy import pack_host_copy_args as pack_host_copy_args
from cuda.core._host_launch import host_launch as host_launch
from cuda.core._kernel import Kernel as Kernel
from cuda.core._launch import launch as launch
from cuda.core._launch_config import LaunchConfig as LaunchConfig
from cuda.core._memory._buffer import Buffer as Buffer
from cuda.core._memory._buffer import MemoryResource as MemoryResource
from cuda.core._memory._device_resource import DeviceMemoryResource as DeviceMemoryResource
from cuda.core._memory._device_resource import (
    DeviceMemoryResourceOptions as DeviceMemoryResourceOptions,
)
from cuda.core._memory._graph_resource import GraphMemoryResource as GraphMemoryResource
from cuda.core._memory._managed_buffer import ManagedBuffer as ManagedBuffer
from cuda.core._memory._managed_resource import ManagedMemoryResource as ManagedMemoryResource
from cuda.core._memory._managed_resource import (
    ManagedMemoryResourceOptions as ManagedMemoryResourceOptions,
)
from cuda.core._memory._pinned_resource import PinnedMemoryResource as PinnedMemoryResource
from cuda.core._memory._pinned_resource import (
    PinnedMemoryResourceOptions as PinnedMemoryResourceOptions,
)
from cuda.core._memory._synchronous_resources import (
    LegacyPinnedMemoryResource as LegacyPinnedMemoryResource,
)
from cuda.core._memory._virtual_options import (
    VirtualMemoryResourceOptions as VirtualMemoryResourceOptions,
)
from cuda.core._memory._virtual_resource import VirtualMemoryBuffer as VirtualMemoryBuffer
from cuda.core._memory._virtual_resource import VirtualMemoryResource as VirtualMemoryResource
from cuda.core._options import ContextOptions as ContextOptions
from cuda.core._options import EventOptions as EventOptions
from cuda.core._options import StreamOptions as StreamOptions
from cuda.core._stream import LEGACY_DEFAULT_STREAM as LEGACY_DEFAULT_STREAM
from cuda.core._stream import PER_THREAD_DEFAULT_STREAM as PER_THREAD_DEFAULT_STREAM
from cuda.core._stream import Stream as Stream
from cuda.core._tensor_map import TensorMapDescriptor as TensorMapDescriptor
from cuda.core._tensor_map import TensorMapDescriptorOptions as TensorMapDescriptorOptions

__version__: str
