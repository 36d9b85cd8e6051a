from cuda.core._memory._copy import CopyOptions as CopyOptions
from cuda.core._memory._copy import MemcpyOverlapMode as MemcpyOverlapMode
from cuda.core._memory._copy import MemcpySrcAccessOrder as MemcpySrcAccessOrder
from cuda.core._memory._copy import copy_batch as copy_batch
from cuda.core._memory._managed_batch import discard_batch as discard_batch
from cuda.core._memory._managed_batch import discard_prefetch_batch as discard_prefetch_batch
from cuda.core._memory._managed_batch import prefetch_batch as prefetch_batch
from cuda.core._memoryview import StridedMemoryView as StridedMemoryView
from cuda.core._viewable_args import (
    args_viewable_as_strided_memory as args_viewable_as_strided_memory,
)
from cuda.core.utils._program_cache.in_memory import InMemoryProgramCache as InMemoryProgramCache
from cuda.core.utils._program_cache.keys import make_program_cache_key as make_program_cache_key
from cuda.core.utils._program_cache.on_disk import FileStreamProgramCache as FileStreamProgramCache
from cuda.core.utils._program_cache.resource import ProgramCacheResource as ProgramCacheResource
