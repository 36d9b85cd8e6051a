from cuda.core._arrays.view import StridedMemoryView as StridedMemoryView
from cuda.core._arrays.viewable_args import (
    args_viewable_as_strided_memory as args_viewable_as_strided_memory,
)
from cuda.core._compiler.cache.in_memory import InMemoryProgramCache as InMemoryProgramCache
from cuda.core._compiler.cache.keys import make_program_cache_key as make_program_cache_key
from cuda.core._compiler.cache.on_disk import FileStreamProgramCache as FileStreamProgramCache
from cuda.core._compiler.cache.resource import ProgramCacheResource as ProgramCacheResource
from cuda.core._launch.timing import Timing as Timing
from cuda.core._launch.timing import time_gpu as time_gpu
from cuda.core._memory.batch import copy_batch as copy_batch
from cuda.core._memory.batch import discard_batch as discard_batch
from cuda.core._memory.batch import discard_prefetch_batch as discard_prefetch_batch
from cuda.core._memory.batch import prefetch_batch as prefetch_batch
from cuda.core._memory.copies import CopyOptions as CopyOptions
from cuda.core._memory.copies import MemcpyOverlapMode as MemcpyOverlapMode
from cuda.core._memory.copies import MemcpySrcAccessOrder as MemcpySrcAccessOrder
