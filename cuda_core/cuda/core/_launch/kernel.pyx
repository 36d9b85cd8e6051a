"""Kernels, and what is known of their parameters."""

cimport cython
from cpython.number cimport PyNumber_Index
from libc.stdint cimport int64_t, uintptr_t

from cuda.bindings cimport cydriver

from cuda.core._base.arguments cimport as_flag, as_index, out_of_range
from cuda.core._base.errors cimport check, initialize_driver
from cuda.core._base.lifetime.atomics cimport add_to_counter, read_counter
from cuda.core._base.lifetime.keep_alive cimport recall, remember_weakly
from cuda.core._devices.context cimport enter_implied_context, leave_context_with_gil
from cuda.core._devices.device cimport Attribute, AttributeSource, Device, as_device
from cuda.core._devices.stream cimport Stream, as_stream, share_stream
from cuda.core._launch.config cimport MAX_LAUNCH_ATTRIBUTES, LaunchConfig
from cuda.core._launch.parameter cimport Parameter, Plan, new_parameter, new_plan
from cuda.core._memory.buffer cimport as_size

from cuda.core._base.exceptions import CUDAError, add_explanation, also

# The handle of a kernel or a library -> a weak reference to its ObjectCode.
cdef dict owners = {}
cdef dict variables = {}  # by the id of an ObjectCode, which removes its own
cdef object configure = None  # from launch, which imports this module
cdef object query_module = None
cdef object new_tuple = tuple.__new__  # A named tuple's own constructor is Python.
cdef int64_t limits_version = 0  # Any Kernel of a handle may be the one through which its limit is lowered.

variables_of_code = variables


cdef inline object queries():
    global query_module
    if query_module is None:
        from cuda.core._launch import queries as query_module
    return query_module


cdef list variables_of(Kernel kernel):
    return variables.get(<uintptr_t><void*>kernel._owner) if variables else None


def remember_code(handle, code):
    """Let `Kernel.from_handle` find the ObjectCode of this library or kernel."""
    remember_weakly(owners, handle, code)


def code_of(handle):
    """The ObjectCode of a library's handle, or None."""
    return recall(owners, handle)


def has_known_code():
    return bool(owners)


def known_code():
    """Every ObjectCode that has been loaded and is alive."""
    return {code for reference in owners.copy().values() if (code := reference()) is not None}


cdef class Kernel:
    """A kernel. Get one from `ObjectCode.get_kernel` or `from_handle`.

    Run it with `kernel[grid, block](*args)`, or with `launch`.
    """

    def __init__(self, *args, **kwargs):
        raise RuntimeError("a Kernel cannot be made directly: use ObjectCode.get_kernel()")

    @staticmethod
    def _create(uintptr_t handle, owner, symbol):
        cdef Kernel kernel = Kernel.__new__(Kernel)
        kernel._pointer = <cydriver.CUkernel>handle
        kernel._owner = owner
        kernel._known_symbol = symbol
        return kernel

    @staticmethod
    def from_handle(handle, mod=None):
        """Wrap a `CUkernel`, given as an integer.

        If it comes from an ObjectCode, that is kept alive and supplies the parameters' types.
        `mod` names that ObjectCode, which drivers before CUDA 12.5 cannot always tell.
        """
        try:
            handle = PyNumber_Index(handle)
        except TypeError:
            raise TypeError(f"handle is a CUkernel or its address, not {type(handle).__name__}") from None
        if not 0 <= handle < 1 << 64:
            raise OverflowError(f"handle is not an address: {handle}")
        owner = recall(owners, handle) if mod is None else None
        return Kernel._create(handle, owner or queries().owner_of(handle, mod), None)

    cdef Plan get_plan(self):
        if self._plan is None:
            plans = {} if self._owner is None else self._owner._plans
            if (plan := plans.get(<uintptr_t>self._pointer)) is None:
                plan = plans.setdefault(<uintptr_t>self._pointer, read_plan(self, None))
            # Written once, because other threads read it without a lock.
            with cython.critical_section(self):
                if self._plan is None:
                    self._plan = plan
        return self._plan

    def __getitem__(self, key):
        """`kernel[grid, block, stream, shmem_size]` is a function that launches with its arguments.

        The last two may be left out. A LaunchConfig may stand for all but the stream.
        """
        global configure
        if configure is None:
            from cuda.core._launch.launch import configure
        return configure(self, key)

    cdef int allow_shared_memory(self, int device_id, int64_t size) except -1:
        cdef int64_t known = read_counter(&self._shared_memory), version = read_counter(&limits_version)
        cdef int allowed = 0
        if known >> 32 == device_id and size <= known & 0x7FFFFFFF and self._limits_version == version:
            return 0
        with nogil:
            cydriver.cuKernelGetAttribute(
                &allowed, cydriver.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, self._pointer, device_id
            )
        if size > allowed:
            allowed = queries().allow_shared_memory(self, device_id, size)
        self._shared_memory, self._limits_version = <int64_t>device_id << 32 | allowed, version
        return 0

    def _declare(self, signature):
        """For a kernel that no other thread has yet."""
        cdef Plan plan = read_plan(self, signature)
        if plan.signature is not signature:
            found = ", ".join([str(each.size) for each in plan.parameters or ()]) or "none"
            raise ValueError(
                f"the signature {signature} does not fit the kernel, "
                f"whose parameters have these sizes in bytes: {found}"
            )
        self._plan = self._owner._plans[<uintptr_t>self._pointer] = plan

    @property
    def _symbol(self):
        cdef const char* name = NULL
        cdef cydriver.CUresult status
        if self._known_symbol is None:
            with nogil:
                status = cydriver.cuKernelGetName(&name, self._pointer)
                # The driver launches a CUfunction as it does a CUkernel, so from_handle takes one.
                if status == cydriver.CUDA_ERROR_INVALID_HANDLE:
                    status = cydriver.cuFuncGetName(&name, <cydriver.CUfunction>self._pointer)
            check(status, "cuKernelGetName")
            return name.decode(errors="replace")
        return self._known_symbol

    @property
    def name(self):
        """The name as it is written in C++, such as `image::blur<float>`."""
        from cuda.core._formats.mangling import cpp_name

        symbol = self._symbol
        signature = None if self._owner is None else self._owner._signature_of(symbol)
        return cpp_name(symbol) if signature is None else signature.name

    @property
    def signature(self):
        """The Signature that `launch` checks arguments against, or None if the code has none."""
        return self.get_plan().signature

    @property
    def handle(self):
        """The `CUkernel`."""
        return queries().driver.CUkernel(<uintptr_t>self._pointer)

    @property
    def attributes(self):
        """The kernel's attributes on the current device; index it for another device."""
        with cython.critical_section(self):
            if self._attributes is not None:
                return self._attributes
        made = queries().KernelAttributes(twin_of(self), None)
        with cython.critical_section(self):
            self._attributes = made
        return made

    @property
    def occupancy(self):
        """Calculators of how the kernel fills the current device."""
        with cython.critical_section(self):
            if self._occupancy is None:
                self._occupancy = KernelOccupancy.__new__(KernelOccupancy, twin_of(self))
            return self._occupancy

    @property
    def num_arguments(self):
        """The number of parameters."""
        return len(known_parameters(self))

    @property
    def arguments_info(self):
        """A list with each parameter's `(offset, size)` in bytes."""
        cls = queries().ParamInfo
        return [new_tuple(cls, (parameter.offset, parameter.size)) for parameter in known_parameters(self)]

    def __eq__(self, other):
        if not isinstance(other, Kernel):
            return NotImplemented
        return self._pointer == (<Kernel>other)._pointer

    def __hash__(self):
        return hash(<uintptr_t>self._pointer)

    def __repr__(self):
        # Only a handle that is known to be sound is shown to the driver.
        described = ""
        if self._owner is not None:
            described = f"{self._owner._signature_of(self._symbol) or self.name} "
        return f"<Kernel {described}handle={<uintptr_t>self._pointer:#x}>"

    def __reduce__(self):
        raise TypeError("a Kernel cannot be pickled: pickle its ObjectCode instead")


cdef inline Kernel twin_of(Kernel kernel):
    """For what the kernel keeps, so that there is no cycle."""
    return Kernel._create(<uintptr_t>kernel._pointer, kernel._owner, kernel._known_symbol)


include "kernel_attributes.pxi"
include "occupancy.pxi"


cdef int driver_version() except -1:
    cdef int version = 0
    check(cydriver.cuDriverGetVersion(&version), "cuDriverGetVersion")
    return version


cdef tuple known_parameters(Kernel kernel):
    cdef Plan plan = kernel.get_plan()
    if not plan.has_offsets:
        version = driver_version()
        raise NotImplementedError(
            "reading a kernel's parameters needs a driver for CUDA 12.4 or newer, "
            f"but this one is for {version // 1000}.{version % 1000 // 10}"
        )
    return plan.parameters


cdef object places_in_cubin(Kernel kernel):
    from cuda.core._formats.cubin import parameter_places

    if kernel._owner is None:
        return None
    return parameter_places(kernel._owner._read(), kernel._symbol.encode(errors="replace"))


cdef list read_places(Kernel kernel, object stated_count):
    """Each parameter's offset and size. Debuggers report a probe past the last as an error."""
    cdef size_t index = 0, offset = 0, size = 0
    cdef cydriver.CUresult status
    stated_end = None
    if kernel._owner is not None and kernel._owner.code_type != "ptx":
        from cuda.core._formats.cubin import parameter_bytes

        stated_count = None
        stated_end = parameter_bytes(kernel._owner._read(), kernel._symbol.encode(errors="replace"))
    places = []
    while index != stated_count and offset + size != stated_end:
        with nogil:
            status = cydriver.cuKernelGetParamInfo(kernel._pointer, index, &offset, &size)
            if status == cydriver.CUDA_ERROR_INVALID_HANDLE:
                status = cydriver.cuFuncGetParamInfo(
                    <cydriver.CUfunction>kernel._pointer, index, &offset, &size
                )
        if status == cydriver.CUDA_ERROR_INVALID_VALUE:  # one past the last
            break
        check(status, "cuKernelGetParamInfo")
        places.append((offset, size))
        index += 1
    return places


cdef tuple known_types(Kernel kernel):
    """The signature or None, and the parameters' types or None."""
    if kernel._owner is not None:
        symbol = kernel._symbol
        return kernel._owner._signature_of(symbol), kernel._owner._parameter_types(symbol)
    if driver_version() < 12030 or not (symbol := kernel._symbol).startswith("_Z"):
        return None, None

    from cuda.core._formats.mangling import signature_of

    return signature_of(symbol), None


cdef Plan read_plan(Kernel kernel, object declared):
    cdef Parameter parameter
    if kernel._pointer == NULL:
        raise also(ValueError, CUDAError)("the kernel's handle is null")
    initialize_driver()
    signature, types = known_types(kernel) if declared is None else (declared, None)
    stated_count = None if types is None else len(types)
    if signature is not None:
        types = [each.type for each in signature.parameters]

    cdef bint has_offsets = driver_version() >= 12040
    if has_offsets:
        pushed = enter_implied_context()
        try:
            places = read_places(kernel, stated_count)
        finally:
            leave_context_with_gil(pushed)
    elif types is not None and None not in [each.size for each in types]:
        places = [(0, each.size) for each in types]
    elif (places := places_in_cubin(kernel)) is None:
        return new_plan(None)
    # A name can be mangled from other parameters than the kernel has.
    if types is None or len(types) != len(places) or any(
        [each.size not in (None, place[1]) for each, place in zip(types, places)]
    ):
        signature, types = None, [None] * len(places)

    parameters = []
    for index, (offset, size) in enumerate(places):
        name = None if signature is None else signature.parameters[index].name
        parameter = new_parameter(types[index], name, size, signature is not None)
        parameter.offset = offset
        parameters.append(parameter)
    cdef Plan plan = new_plan(parameters)
    plan.signature, plan.has_offsets = signature, has_offsets
    return plan


include "cuda/core/_base/public_path.pxi"
show_as_from("cuda.core", (Kernel,))
