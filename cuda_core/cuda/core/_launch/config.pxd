from cuda.bindings cimport cydriver


cdef enum:
    MAX_LAUNCH_ATTRIBUTES = 5


cdef class LaunchConfig:
    cdef unsigned int _grid[3]  # counts clusters when there is a cluster
    cdef unsigned int _block[3]
    cdef unsigned int _cluster[3]  # zeros for none
    cdef unsigned int _shmem_size
    cdef int _priority
    cdef int _cluster_policy  # -1 for none
    cdef bint _is_cooperative
    cdef bint _programmatic_stream_serialization
    cdef object __weakref__

    # Sets all of `native` but the stream. `attributes` has room for MAX_LAUNCH_ATTRIBUTES.
    cdef int fill(
        self, cydriver.CUlaunchConfig* native, cydriver.CUlaunchAttribute* attributes
    ) except -1


cdef LaunchConfig new_config(object grid, object block, object shmem_size)
