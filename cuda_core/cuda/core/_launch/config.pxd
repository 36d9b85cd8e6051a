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
    cdef tuple _grid_tuple, _block_tuple  # None until asked for
    cdef object __weakref__

    cdef int add_attributes(self, cydriver.CUlaunchConfig* native) except -1


cdef inline bint has_attributes(LaunchConfig config) noexcept:
    return 0 != (
        config._cluster[0] | config._priority | config._cluster_policy + 1
        | config._is_cooperative | config._programmatic_stream_serialization
    )


cdef inline int fill_launch(
    LaunchConfig config, cydriver.CUlaunchConfig* native, cydriver.CUlaunchAttribute* attributes
) except -1:
    """Sets all of `native` but the stream. `attributes` has room for MAX_LAUNCH_ATTRIBUTES."""
    native.gridDimX, native.gridDimY, native.gridDimZ = config._grid[0], config._grid[1], config._grid[2]
    native.blockDimX, native.blockDimY, native.blockDimZ = config._block[0], config._block[1], config._block[2]
    native.sharedMemBytes, native.attrs, native.numAttrs = config._shmem_size, attributes, 0
    return config.add_attributes(native) if has_attributes(config) else 0


cdef LaunchConfig new_config(object grid, object block, object shmem_size)
