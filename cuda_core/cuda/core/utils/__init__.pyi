from cuda.core.utils._program_cache.in_memory import InMemoryProgramCache as InMemoryProgramCache
from cuda.core.utils._program_cache.keys import make_program_cache_key as make_program_cache_key
from cuda.core.utils._program_cache.on_disk import FileStreamProgramCache as FileStreamProgramCache
from cuda.core.utils._program_cache.resource import ProgramCacheResource as ProgramCacheResource
