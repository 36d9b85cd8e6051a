# A LaunchConfig as a kernel node stores it: partly in its parameters, and partly as attributes.
#
# Programmatic stream serialization is absent: in a graph it is a property of edges, and a plain
# edge gives the same results.


ctypedef cydriver.CUDA_KERNEL_NODE_PARAMS KernelParameters

cdef struct Attributes:
    unsigned int cluster[3]  # zeros for none
    int cooperative
    int policy
    int priority


cdef inline LaunchConfig as_config(object config):
    if not isinstance(config, LaunchConfig):
        raise TypeError(f"config must be a LaunchConfig, got {type(config).__name__}")
    if (<LaunchConfig>config)._block[0] == 0:
        raise ValueError("config has no grid or block: make it with LaunchConfig(grid=..., block=...)")
    return <LaunchConfig>config


cdef int apply_config(LaunchConfig config, KernelParameters* shape, Attributes* attributes) except -1:
    cdef cydriver.CUlaunchConfig native
    cdef cydriver.CUlaunchAttribute[MAX_LAUNCH_ATTRIBUTES] unused
    fill_launch(config, &native, unused)
    shape.gridDimX, shape.gridDimY, shape.gridDimZ = native.gridDimX, native.gridDimY, native.gridDimZ
    shape.blockDimX, shape.blockDimY, shape.blockDimZ = native.blockDimX, native.blockDimY, native.blockDimZ
    shape.sharedMemBytes = native.sharedMemBytes
    memcpy(attributes.cluster, config._cluster, sizeof(attributes.cluster))
    attributes.cooperative, attributes.priority = config._is_cooperative, config._priority
    attributes.policy = max(config._cluster_policy, 0)
    return 0


cdef LaunchConfig config_of(const KernelParameters* shape, const Attributes* attributes):
    cdef LaunchConfig config = LaunchConfig.__new__(LaunchConfig)
    cdef int axis
    config._grid[0], config._grid[1], config._grid[2] = shape.gridDimX, shape.gridDimY, shape.gridDimZ
    config._block[0], config._block[1], config._block[2] = shape.blockDimX, shape.blockDimY, shape.blockDimZ
    for axis in range(3):
        config._cluster[axis] = attributes.cluster[axis]
        config._grid[axis] //= attributes.cluster[axis] or 1
    config._shmem_size = shape.sharedMemBytes
    config._is_cooperative, config._priority = attributes.cooperative != 0, attributes.priority
    # A capture stores the default as SPREAD.
    cdef bint is_default = attributes.policy == cydriver.CU_CLUSTER_SCHEDULING_POLICY_SPREAD
    if attributes.policy and (attributes.cluster[0] or not is_default):
        config._cluster_policy = attributes.policy
    return config


cdef int get_attribute(uintptr_t node, cydriver.CUlaunchAttributeID name, void* target, size_t size) except -1 nogil:
    cdef cydriver.CUlaunchAttributeValue value
    memset(&value, 0, sizeof(value))
    status = cydriver.cuGraphKernelNodeGetAttribute(<cydriver.CUgraphNode>node, name, &value)
    check(status, "cuGraphKernelNodeGetAttribute")
    memcpy(target, &value, size)
    return 0


cdef int change_attribute(
    uintptr_t node, cydriver.CUlaunchAttributeID name, const void* old, const void* new, size_t size
) except -1 nogil:
    cdef cydriver.CUlaunchAttributeValue value
    if memcmp(old, new, size) == 0:
        return 0
    memset(&value, 0, sizeof(value))
    memcpy(&value, new, size)
    status = cydriver.cuGraphKernelNodeSetAttribute(<cydriver.CUgraphNode>node, name, &value)
    return check(status, "cuGraphKernelNodeSetAttribute")


cdef int read_fixed_attributes(uintptr_t node, Attributes* found) except -1 nogil:
    """Those that an executable's node cannot change."""
    get_attribute(node, cydriver.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, found.cluster, sizeof(found.cluster))
    return get_attribute(node, cydriver.CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &found.cooperative, sizeof(int))


cdef int read_attributes(uintptr_t node, Attributes* found) except -1 nogil:
    read_fixed_attributes(node, found)
    get_attribute(node, cydriver.CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, &found.policy, sizeof(int))
    return get_attribute(node, cydriver.CU_LAUNCH_ATTRIBUTE_PRIORITY, &found.priority, sizeof(int))


cdef int change_attributes(uintptr_t node, const Attributes* old, const Attributes* new) except -1 nogil:
    change_attribute(
        node, cydriver.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, old.cluster, new.cluster, sizeof(new.cluster)
    )
    change_attribute(node, cydriver.CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &old.cooperative, &new.cooperative, sizeof(int))
    change_attribute(
        node, cydriver.CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, &old.policy, &new.policy, sizeof(int)
    )
    return change_attribute(node, cydriver.CU_LAUNCH_ATTRIBUTE_PRIORITY, &old.priority, &new.priority, sizeof(int))


cdef int set_attributes(uintptr_t node, const Attributes* wanted) except -1 nogil:
    cdef Attributes present
    read_attributes(node, &present)
    return change_attributes(node, &present, wanted)


cdef int reconfigure(uintptr_t node, const KernelParameters* parameters, const Attributes* wanted) except -1:
    """Set all but a new cluster, which has to wait for the grid that it divides."""
    cdef Attributes old, between = wanted[0]
    with nogil:
        read_attributes(node, &old)
    if memcmp(old.cluster, wanted.cluster, sizeof(old.cluster)):
        memset(between.cluster, 0, sizeof(between.cluster))
    try:
        with nogil:
            change_attributes(node, &old, &between)
            status = cydriver.cuGraphKernelNodeSetParams(<cydriver.CUgraphNode>node, parameters)
            check(status, "cuGraphKernelNodeSetParams")
    except BaseException:
        with nogil:
            set_attributes(node, &old)
        raise
    return 0
