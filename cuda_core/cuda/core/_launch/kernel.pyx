"""Kernels, and the plan by which their arguments are packed."""

from cpython.number cimport PyNumber_Index
from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uintptr_t
from libc.stdlib cimport free, malloc

from cuda.bindings cimport cydriver

from cuda.core._base.errors cimport check, initialize_driver
from cuda.core._base.lifetime.gate cimport load_pointer, replace_pointer
from cuda.core._base.lifetime.keep_alive cimport recall, remember_weakly

cdef dict KINDS = {
    "?": KIND_UNKNOWN, "i": KIND_INTEGER, "f": KIND_FLOAT, "p": KIND_POINTER, "b": KIND_STRUCT
}

# Handle -> weak reference to its ObjectCode, which knows more of a kernel than the driver does.
cdef dict owners = {}


cdef class Kernel:
    """A kernel that `launch` can run. Get one from `ObjectCode.get_kernel` or `from_handle`."""

    def __init__(self, *args, **kwargs):
        raise RuntimeError("a Kernel cannot be made directly: use ObjectCode.get_kernel()")

    def __dealloc__(self):
        free(self._plan)

    @staticmethod
    def _create(uintptr_t handle, owner, name):
        cdef Kernel kernel = Kernel.__new__(Kernel)
        kernel._pointer = <cydriver.CUkernel>handle
        kernel._owner = owner
        kernel._known_name = name
        if owner is not None:
            remember_weakly(owners, handle, owner)
        return kernel

    @staticmethod
    def _recognize(handle):
        """Wrap a handle that the driver gave back, with its ObjectCode if that is one of ours."""
        return Kernel._create(handle, recall(owners, handle), None)

    @staticmethod
    def from_handle(handle, mod=None):
        """Wrap a `CUkernel`, given as an integer.

        `mod`, the ObjectCode that it came from, is kept alive and supplies the parameters' types.
        """
        from cuda.core._launch.queries import owner_of

        try:
            handle = PyNumber_Index(handle)
        except TypeError:
            raise TypeError(f"handle must be an integer, got {type(handle).__name__}") from None
        if not 0 <= handle < 1 << 64:
            raise OverflowError(f"handle is not an address: {handle}")
        return Kernel._create(handle, owner_of(handle, mod), None)

    cdef PackingPlan* get_plan(self) except NULL:
        cdef PackingPlan* plan = <PackingPlan*>load_pointer(<void**>&self._plan)
        if plan == NULL:
            plan = read_plan(self)
            if not replace_pointer(<void**>&self._plan, NULL, plan):
                free(plan)
                plan = self._plan
        return plan

    @property
    def _name(self):
        cdef const char* name = NULL
        if self._known_name is not None:
            return self._known_name
        with nogil:
            check(cydriver.cuKernelGetName(&name, self._pointer), "cuKernelGetName")
        return name.decode(errors="replace")

    @property
    def handle(self):
        """The `CUkernel`."""
        from cuda.bindings.driver import CUkernel

        return CUkernel(<uintptr_t>self._pointer)

    @property
    def attributes(self):
        """The kernel's attributes on the current device; index it for another device."""
        from cuda.core._launch.queries import KernelAttributes

        return KernelAttributes(self, None)

    @property
    def occupancy(self):
        """Calculators of how the kernel fills the current device."""
        from cuda.core._launch.queries import KernelOccupancy

        return KernelOccupancy(self)

    @property
    def num_arguments(self):
        """The number of parameters."""
        return known_plan(self).count

    @property
    def arguments_info(self):
        """A list with each parameter's `(offset, size)` in bytes."""
        from cuda.core._launch.queries import ParamInfo

        cdef PackingPlan* plan = known_plan(self)
        cdef Py_ssize_t index
        return [
            ParamInfo(plan.parameters[index].offset, plan.parameters[index].size)
            for index in range(plan.count)
        ]

    def _attribute(self, int attribute, int device_id):
        cdef int value = 0
        with nogil:
            check(
                cydriver.cuKernelGetAttribute(
                    &value, <cydriver.CUfunction_attribute>attribute, self._pointer, device_id
                ),
                "cuKernelGetAttribute",
            )
        return value

    def __eq__(self, other):
        if not isinstance(other, Kernel):
            return NotImplemented
        return self._pointer == (<Kernel>other)._pointer

    def __hash__(self):
        return hash(<uintptr_t>self._pointer)

    def __repr__(self):
        return f"<Kernel handle={<uintptr_t>self._pointer:#x}>"

    def __reduce__(self):
        raise TypeError("a Kernel cannot be pickled: pickle its ObjectCode instead")


cdef int driver_version() except -1:
    cdef int version = 0
    check(cydriver.cuDriverGetVersion(&version), "cuDriverGetVersion")
    return version


cdef PackingPlan* known_plan(Kernel kernel) except NULL:
    cdef PackingPlan* plan = kernel.get_plan()
    if plan.count < 0:
        version = driver_version()
        raise NotImplementedError(
            "reading a kernel's parameters needs a driver for CUDA 12.4 or newer, "
            f"but this one is for {version // 1000}.{version % 1000 // 10}"
        )
    return plan


cdef tuple stated_extent(Kernel kernel):
    """The count of parameters or their end, if the code tells: debuggers report a probe past them."""
    code = kernel._owner
    if code is None:
        return None, None
    if code.code_type == "ptx":
        listed = code._known_parameter_lists().get(kernel._name)
        return None if listed is None else len(listed.split()), None

    from cuda.core._formats.cubin import parameter_bytes

    return None, parameter_bytes(code._read(), kernel._name.encode(errors="replace"))


cdef PackingPlan* read_plan(Kernel kernel) except NULL:
    cdef PackingPlan* plan
    cdef size_t index = 0, offset = 0, size = 0
    cdef cydriver.CUresult status
    if kernel._pointer == NULL:
        raise ValueError("the kernel's handle is null")
    initialize_driver()
    if driver_version() < 12040:
        plan = new_plan([])
        plan.count = -1
        return plan

    offsets, sizes = [], []
    stated_count, stated_end = stated_extent(kernel)
    while index != stated_count and offset + size != stated_end:
        with nogil:
            status = cydriver.cuKernelGetParamInfo(kernel._pointer, index, &offset, &size)
        # The driver launches a CUfunction as it does a CUkernel, so from_handle may have got one.
        if kernel._owner is None and status == cydriver.CUDA_ERROR_INVALID_HANDLE:
            with nogil:
                status = cydriver.cuFuncGetParamInfo(
                    <cydriver.CUfunction>kernel._pointer, index, &offset, &size
                )
        if status == cydriver.CUDA_ERROR_INVALID_VALUE:  # one past the last
            break
        check(status, "cuKernelGetParamInfo")
        offsets.append(offset)
        sizes.append(size)
        index += 1

    declared = None
    if sizes and kernel._owner is not None:
        declared = kernel._owner._parameters_of(kernel._name)
    # A mangled name can describe other parameters than the kernel has, as Numba's do.
    if declared is not None and [entry[1] for entry in declared] == sizes:
        kinds = [KINDS[entry[0]] for entry in declared]
    else:
        kinds = [KIND_UNKNOWN] * len(sizes)
    return new_plan(list(zip(kinds, offsets, sizes)))


cdef PackingPlan* new_plan(list parameters) except NULL:
    cdef Py_ssize_t index, count = len(parameters)
    cdef PackingPlan* plan = <PackingPlan*>malloc(sizeof(PackingPlan) + count * sizeof(Parameter))
    cdef Parameter* parameter
    if plan == NULL:
        raise MemoryError()
    plan.count = count
    plan.storage = 0
    plan.parameters = <Parameter*>(plan + 1)
    for index in range(count):
        parameter = &plan.parameters[index]
        parameter.kind, parameter.offset, parameter.size = parameters[index]
        parameter.slot = plan.storage
        plan.storage += (parameter.size + 7) // 8 * 8
        parameter.takes_address = parameter.size == 8 and parameter.kind != KIND_FLOAT
        parameter.verbatim_type = NULL
        set_integer_range(parameter)
    return plan


cdef void set_integer_range(Parameter* parameter) noexcept:
    cdef unsigned int size = parameter.size
    # A struct of two bytes is almost always __half or __nv_bfloat16, whose bits are no integer's.
    if (
        parameter.kind == KIND_FLOAT
        or size not in (1, 2, 4, 8)
        or (parameter.kind == KIND_STRUCT and size == 2)
    ):
        parameter.lowest, parameter.highest = 1, 0
    elif size == 8:
        parameter.lowest = 0 if parameter.kind == KIND_POINTER else INT64_MIN
        parameter.highest = INT64_MAX
    else:
        # Signed and unsigned parameters look alike in PTX.
        parameter.lowest = -(<int64_t>1 << (8 * size - 1))
        parameter.highest = (<int64_t>1 << (8 * size)) - 1
