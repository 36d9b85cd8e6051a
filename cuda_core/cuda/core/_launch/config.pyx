"""The shape and the attributes of a launch."""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject
from libc.limits cimport INT_MAX, UINT_MAX
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from cuda.bindings cimport cydriver

from cuda.core._base.arguments cimport as_flag, as_index, out_of_range
from cuda.core._base.vectorcall cimport bind_over_defaults, call_generically, set_constructor
from cuda.core._devices.context cimport as_priority

from cuda.core._base.exceptions import also


cdef extern from "Python.h":
    PyObject* Py_False


cdef tuple FIELDS = (
    "grid",
    "cluster",
    "block",
    "shmem_size",
    "is_cooperative",
    "programmatic_stream_serialization",
    "cluster_scheduling_policy_preference",
    "priority",
)
# In the order of CUclusterSchedulingPolicy.
cdef tuple POLICIES = ("DEFAULT", "SPREAD", "LOAD_BALANCING")


@cython.no_gc
cdef class LaunchConfig:
    """LaunchConfig(grid=None, cluster=None, block=None, shmem_size=None, is_cooperative=False, \
    programmatic_stream_serialization=False, cluster_scheduling_policy_preference=None, \
    priority=None)\n--\n
    How to launch a kernel.

    `grid`, `cluster` and `block` are an int or up to three. `block` counts threads and `cluster`
    blocks; `grid` counts clusters if there is a `cluster`, and blocks otherwise. `shmem_size` is
    the dynamic shared memory of a block in bytes.
    """

    def __cinit__(self):
        self._cluster_policy = -1

    def __init__(
        self,
        grid=None,
        cluster=None,
        block=None,
        shmem_size=None,
        is_cooperative=False,
        programmatic_stream_serialization=False,
        cluster_scheduling_policy_preference=None,
        priority=None,
    ):
        try:
            set_fields(
                self, grid, cluster, block, shmem_size, is_cooperative,
                programmatic_stream_serialization, cluster_scheduling_policy_preference, priority,
            )
        finally:
            forget_tuples(self)

    @property
    def grid(self):
        """The grid's three dimensions."""
        with cython.critical_section(self):
            if self._grid_tuple is None:
                self._grid_tuple = self._grid[0], self._grid[1], self._grid[2]
            return self._grid_tuple

    @grid.setter
    def grid(self, value):
        set_shape(self._grid, value, "grid")
        forget_tuples(self)

    @property
    def block(self):
        """The block's three dimensions."""
        with cython.critical_section(self):
            if self._block_tuple is None:
                self._block_tuple = self._block[0], self._block[1], self._block[2]
            return self._block_tuple

    @block.setter
    def block(self, value):
        set_shape(self._block, value, "block")
        forget_tuples(self)

    @property
    def cluster(self):
        """The cluster's three dimensions, or None."""
        return (self._cluster[0], self._cluster[1], self._cluster[2]) if self._cluster[0] else None

    @cluster.setter
    def cluster(self, value):
        set_cluster(self, value)

    @property
    def shmem_size(self):
        """The dynamic shared memory of a block, in bytes."""
        return self._shmem_size

    @shmem_size.setter
    def shmem_size(self, value):
        set_shmem_size(self, value)

    @property
    def is_cooperative(self):
        """Whether all blocks run at once, so that they can synchronise with each other."""
        return self._is_cooperative

    @is_cooperative.setter
    def is_cooperative(self, value):
        self._is_cooperative = as_flag(value, "is_cooperative")

    @property
    def programmatic_stream_serialization(self):
        """Whether the kernel may start before the previous one in its stream has ended."""
        return self._programmatic_stream_serialization

    @programmatic_stream_serialization.setter
    def programmatic_stream_serialization(self, value):
        self._programmatic_stream_serialization = as_flag(
            value, "programmatic_stream_serialization"
        )

    @property
    def cluster_scheduling_policy_preference(self):
        """One of "DEFAULT", "SPREAD" and "LOAD_BALANCING", or None."""
        return None if self._cluster_policy < 0 else POLICIES[self._cluster_policy]

    @cluster_scheduling_policy_preference.setter
    def cluster_scheduling_policy_preference(self, value):
        set_cluster_policy(self, value)

    @property
    def priority(self):
        """The launch's priority. Lower numbers run sooner, and 0 leaves it to the stream."""
        return self._priority

    @priority.setter
    def priority(self, value):
        set_priority(self, value)

    cdef int add_attributes(self, cydriver.CUlaunchConfig* native) except -1:
        cdef cydriver.CUlaunchAttributeValue* value
        if self._cluster[0]:
            native.gridDimX = count_blocks(self, 0)
            native.gridDimY = count_blocks(self, 1)
            native.gridDimZ = count_blocks(self, 2)
            value = add(native, cydriver.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            memcpy(value, self._cluster, sizeof(self._cluster))
        if self._is_cooperative:
            add(native, cydriver.CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = 1
        if self._programmatic_stream_serialization:
            value = add(native, cydriver.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
            value.programmaticStreamSerializationAllowed = 1
        if self._cluster_policy >= 0:
            value = add(native, cydriver.CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE)
            value.clusterSchedulingPolicyPreference = (
                <cydriver.CUclusterSchedulingPolicy>self._cluster_policy
            )
        if self._priority:
            add(native, cydriver.CU_LAUNCH_ATTRIBUTE_PRIORITY).priority = self._priority
        return 0

    @property
    def _blocks(self):
        if not self._grid[0] or not self._block[0]:
            raise ValueError("the LaunchConfig has no grid or block: its __init__ has not run")
        if not self._cluster[0]:
            return self.grid
        return count_blocks(self, 0), count_blocks(self, 1), count_blocks(self, 2)

    def __eq__(self, other):
        if not isinstance(other, LaunchConfig):
            return NotImplemented
        return values(self) == values(other)

    def __hash__(self):
        return hash(values(self))

    def __repr__(self):
        fields = ", ".join([f"{name}={getattr(self, name)!r}" for name in FIELDS])
        return f"{type(self).__name__}({fields})"

    def __reduce__(self):
        from cuda.core._pickles import as_call

        return as_call(type(self), *values(self))


cdef void forget_tuples(LaunchConfig config) noexcept:
    with cython.critical_section(config):
        config._grid_tuple = config._block_tuple = None


cdef tuple values(config):
    return tuple([getattr(config, name) for name in FIELDS])


cdef inline cydriver.CUlaunchAttributeValue* add(
    cydriver.CUlaunchConfig* native, cydriver.CUlaunchAttributeID identifier
) noexcept:
    cdef cydriver.CUlaunchAttribute* attribute = &native.attrs[native.numAttrs]
    native.numAttrs += 1
    memset(attribute, 0, sizeof(cydriver.CUlaunchAttribute))
    attribute.id = identifier
    return &attribute.value


cdef unsigned int count_blocks(LaunchConfig config, int axis) except? 0:
    cdef uint64_t blocks = <uint64_t>config._grid[axis] * config._cluster[axis]
    if blocks > UINT_MAX:
        raise OverflowError(f"grid {config.grid} times cluster {config.cluster} is too large")
    return <unsigned int>blocks


cdef int refuse_shape(object value, str name) except -1:
    hint = ""
    if name == "block" and value is None:
        hint = ": pass it by keyword, as in LaunchConfig(grid=1, block=256)"
    raise also(ValueError, TypeError)(
        f"LaunchConfig.{name} takes one to three integers, such as 256 or (16, 16), not {value!r}{hint}"
    )


cdef inline unsigned int as_dimension(object item, object shape, str name) except 0:
    cdef int overflow
    cdef long long dimension = PyLong_AsLongLongAndOverflow(item, &overflow) if type(item) is int else 0
    return <unsigned int>dimension if 0 < dimension <= UINT_MAX else as_unusual_dimension(item, shape, name)


cdef unsigned int as_unusual_dimension(object item, object shape, str name) except 0:
    cdef int overflow = 0
    cdef long long dimension = 0
    try:
        dimension = PyLong_AsLongLongAndOverflow(item, &overflow)
    except TypeError:
        pass
    else:
        if overflow > 0 or dimension > UINT_MAX:
            raise OverflowError(f"each extent of LaunchConfig.{name} must fit 32 bits, unlike {shape!r}")
        if dimension < 1:
            raise ValueError(f"each extent of LaunchConfig.{name} must be 1 or more, unlike {shape!r}")
        return <unsigned int>dimension
    return refuse_shape(shape, name)


cdef int set_shape(unsigned int* target, object value, str name) except -1:
    cdef unsigned int[3] shape = [1, 1, 1]
    cdef Py_ssize_t axis
    cdef tuple items
    if isinstance(value, (tuple, list)):
        items = tuple(value)
        if len(items) > 3:
            refuse_shape(value, name)
        for axis in range(len(items)):
            shape[axis] = as_dimension(items[axis], value, name)
    else:
        shape[0] = as_dimension(value, value, name)
    memcpy(target, shape, sizeof(shape))
    return 0


cdef inline int set_cluster(LaunchConfig config, object value) except -1:
    if value is not None:
        return set_shape(config._cluster, value, "cluster")
    memset(config._cluster, 0, sizeof(config._cluster))
    return 0


cdef inline int set_shmem_size(LaunchConfig config, object value) except -1:
    cdef int overflow = 0
    cdef long long size = 0
    if value is not None:
        size = PyLong_AsLongLongAndOverflow(value if type(value) is int else as_index(value, "shmem_size"), &overflow)
        if not 0 <= size <= INT_MAX:
            raise out_of_range(f"shmem_size must be from 0 to 2**31 - 1 bytes, not {value!r}")
    config._shmem_size = <unsigned int>size
    return 0


cdef inline int set_cluster_policy(LaunchConfig config, object value) except -1:
    if value is None:
        config._cluster_policy = -1
    elif isinstance(value, str) and value in POLICIES:
        config._cluster_policy = POLICIES.index(value)
    else:
        raise ValueError(
            f"cluster_scheduling_policy_preference cannot be {value!r}: choose from {POLICIES}"
        )
    return 0


cdef inline int set_priority(LaunchConfig config, object value) except -1:
    if value is None or (type(value) is int and not value):
        config._priority = 0
    else:
        config._priority = as_priority(value)
    return 0


cdef int set_fields(
    LaunchConfig config, grid, cluster, block, shmem_size, cooperative, serialization, policy,
    priority,
) except -1:
    set_shape(config._grid, grid, "grid")
    set_shape(config._block, block, "block")
    set_cluster(config, cluster)
    set_shmem_size(config, shmem_size)
    config._is_cooperative = as_flag(cooperative, "is_cooperative")
    config._programmatic_stream_serialization = as_flag(
        serialization, "programmatic_stream_serialization"
    )
    set_cluster_policy(config, policy)
    return set_priority(config, priority)


cdef LaunchConfig new_config(object grid, object block, object shmem_size):
    cdef LaunchConfig config = LaunchConfig.__new__(LaunchConfig)
    set_shape(config._grid, grid, "grid")
    set_shape(config._block, block, "block")
    set_shmem_size(config, shmem_size)
    return config


cdef object construct(object cls, PyObject** arguments, size_t count, PyObject* keywords):
    cdef PyObject* given[8]
    cdef int field
    for field in range(8):
        given[field] = <PyObject*>None
    given[4] = given[5] = Py_False
    if not bind_over_defaults(arguments, count, keywords, FIELDS, given):
        return call_generically(cls, arguments, count, keywords)
    cdef LaunchConfig config = LaunchConfig.__new__(LaunchConfig)
    set_fields(
        config, <object>given[0], <object>given[1], <object>given[2], <object>given[3],
        <object>given[4], <object>given[5], <object>given[6], <object>given[7],
    )
    return config


set_constructor(LaunchConfig, <void*>construct)


include "cuda/core/_base/public_path.pxi"
show_as_from("cuda.core", (LaunchConfig,))
