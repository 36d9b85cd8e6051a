from cuda.core._compiler.linker import Linker as Linker
from cuda.core._compiler.linker_options import LinkerOptions as LinkerOptions
from cuda.core._compiler.object_code import ObjectCode as ObjectCode
from cuda.core._compiler.program import Program as Program
from cuda.core._compiler.program_options import ProgramOptions as ProgramOptions
from cuda.core._context import Context as Context
from cuda.core._device import Device as Device
from cuda.core._event import Event as Event
from cuda.core._exceptions import CUDAError as CUDAError
from cuda.core._exceptions import CUDAOutOfMemoryError as CUDAOutOfMemoryError
from cuda.core._exceptions import CUDAWarning as CUDAWarning
from cuda.core._exceptions import NVRTCError as NVRTCError
from cuda.core._host_copy import HOST_COPY_FN as HOST_COPY_FN
from cuda.core._host_copy import pack_host_copy_args as pack_host_copy_args
from cuda.core._host_launch import host_launch as host_launch
from cuda.core._kernel import Kernel as Kernel
from cuda.core._launch import launch as launch
from cuda.core._launch_config import LaunchConfig as LaunchConfig
from cuda.core._options import ContextOptions as ContextOptions
from cuda.core._options import EventOptions as EventOptions
from cuda.core._options import StreamOptions as StreamOptions
from cuda.core._stream import LEGACY_DEFAULT_STREAM as LEGACY_DEFAULT_STREAM
from cuda.core._stream import PER_THREAD_DEFAULT_STREAM as PER_THREAD_DEFAULT_STREAM
from cuda.core._stream import Stream as Stream

__version__: str
