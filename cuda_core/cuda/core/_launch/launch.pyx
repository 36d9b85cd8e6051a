"""Launching a kernel. The arguments are in this module because a launch pays for each one that it enters."""

cimport cython
from cpython.buffer cimport PyObject_CheckBuffer
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from cpython.number cimport PyNumber_Index
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF, Py_XDECREF
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport int64_t, intptr_t, uint64_t, uintptr_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

from cuda.bindings cimport cydriver

from cuda.core._arrays.loans cimport Loan, lend, recent_loan, use_array
from cuda.core._arrays.reader cimport (
    CUPY,
    HOST,
    NO_STREAM,
    TORCH,
    VIEW,
    ArrayArgument,
    DescribedArray,
    read_argument,
    read_cupy_again,
    read_tensor_again,
)
from cuda.core._base.errors cimport check, count_devices, launch_history_version, note_launch
from cuda.core._base.lifetime.atomics cimport load_pointer
from cuda.core._base.lifetime.counted cimport join, leave
from cuda.core._base.lifetime.keep_alive cimport release_some
from cuda.core._devices.context cimport Context, current_context, enter_context, leave_context, retained_primary
from cuda.core._devices.ordering cimport Uses, begin_work, needs_no_ordering
from cuda.core._devices.stream cimport (
    LEGACY_STREAM,
    any_builder_is_capturing,
    as_stream,
    default_stream,
    enter_stream_lazily,
    leave_stream,
    require_context,
    stream_of_block,
)
from cuda.core._launch cimport argument_types as types
from cuda.core._launch.argument_types cimport describe_type
from cuda.core._launch.argument_values cimport (
    FAILED,
    STORED,
    WRONG_TYPE,
    Outcome,
    inline_value,
    read_unsigned,
    store_bytes,
    store_complex,
    store_integer,
    store_other_number,
    store_real,
    store_record,
    store_scalar,
)
from cuda.core._launch.array_checks cimport check_array
from cuda.core._launch.config cimport MAX_LAUNCH_ATTRIBUTES, LaunchConfig, fill_launch, new_config
from cuda.core._launch.kernel cimport Kernel, variables_of
from cuda.core._launch.parameter cimport (
    KIND_COMPOUND,
    KIND_FLOAT,
    KIND_INTEGER,
    KIND_OPAQUE,
    KIND_POINTER,
    KIND_UNKNOWN,
    Parameter,
    Plan,
    new_parameter,
    new_plan,
)
from cuda.core._memory.buffer cimport Buffer

from cuda.core._base.exceptions import CUDAError, also
from cuda.core._launch.argument_values import Refusal
from cuda.core._launch.kernel import variables_of_code

include "arguments.pxi"
include "memory_arguments.pxi"


cdef extern from "Python.h":
    ctypedef void* PyCFunction
    ctypedef struct PyMethodDef:
        const char* ml_name
        PyCFunction ml_meth
        int ml_flags
        const char* ml_doc

    int METH_FASTCALL, METH_KEYWORDS
    object PyCFunction_NewEx(PyMethodDef* definition, PyObject* self, object module)


cdef enum:
    NOT_TRIED = -2


cdef int submit(
    Stream stream, LaunchConfig config, Kernel kernel, PyObject** values, Py_ssize_t count
) except -1:
    cdef PackedArguments packed
    cdef cydriver.CUlaunchConfig native
    cdef cydriver.CUlaunchAttribute[MAX_LAUNCH_ATTRIBUTES] attributes
    cdef int status
    cdef bint is_captured = False
    fill_launch(config, &native, attributes)
    native.hStream = stream._pointer
    enter_stream_lazily(stream, &packed.entry)
    try:
        pack_arguments(&packed, kernel, stream, values, count)
        if native.sharedMemBytes or stream._capture_start is not None:
            require_context(stream, &packed.entry)
        if native.sharedMemBytes:
            kernel.allow_shared_memory(stream.get_context()._device_id, native.sharedMemBytes)
        with nogil:
            status = queue_kernel(&native, kernel._pointer, &packed, &is_captured)
        # The driver seldom needs a current context, and asking for one would slow every launch.
        if status != cydriver.CUDA_SUCCESS and not packed.entry.has_context:
            require_context(stream, &packed.entry)
            if packed.entry.pushed or status == NOT_TRIED:
                with nogil:
                    status = queue_kernel(&native, kernel._pointer, &packed, &is_captured)
        if status != cydriver.CUDA_SUCCESS:
            raise_failure(<cydriver.CUresult>status, native.numAttrs, kernel, config)
        if not is_captured:
            add_to_history(kernel, packed.entry.key)
        if packed.work == NULL:
            release_some()
        finish_arguments(&packed, kernel, stream, is_captured)
    finally:
        free_arguments(&packed)
        leave_stream(stream, &packed.entry)
    return 0


cdef inline int queue_kernel(
    cydriver.CUlaunchConfig* native, cydriver.CUkernel kernel, PackedArguments* packed, bint* is_captured
) except -1 nogil:
    """Returns the driver's status, or NOT_TRIED where a failure for lack of a context could spoil a capture."""
    cdef cydriver.CUstreamCaptureStatus capture = cydriver.CU_STREAM_CAPTURE_STATUS_NONE
    cdef cydriver.CUresult status = cydriver.CUDA_SUCCESS
    # Any library may be capturing the stream.
    if <size_t>native.hStream != LEGACY_STREAM:
        status = cydriver.cuStreamIsCapturing(native.hStream, &capture)
    is_captured[0] = capture == cydriver.CU_STREAM_CAPTURE_STATUS_ACTIVE
    if (status != cydriver.CUDA_SUCCESS or is_captured[0]) and not packed.entry.has_context:
        return NOT_TRIED
    if native.numAttrs:
        return cydriver.cuLaunchKernelEx(native, <cydriver.CUfunction>kernel, packed.pointers, NULL)
    return cydriver.cuLaunchKernel(
        <cydriver.CUfunction>kernel, native.gridDimX, native.gridDimY, native.gridDimZ,
        native.blockDimX, native.blockDimY, native.blockDimZ,
        native.sharedMemBytes, native.hStream, packed.pointers, NULL,
    )


def spell_symbol(symbol):
    from cuda.core._formats.mangling import cpp_name

    return cpp_name(symbol)


cdef inline int add_to_history(Kernel kernel, void* key) except -1:
    cdef int64_t version = launch_history_version()
    if kernel._noted_version != version or kernel._noted_key != key:
        kernel._noted_version, kernel._noted_key = version, key
        note_launch(key, (kernel._known_symbol or f"the kernel with handle {<size_t>kernel._pointer:#x}", spell_symbol))
    return 0


cdef int raise_failure(
    cydriver.CUresult status, bint extended, Kernel kernel, LaunchConfig config
) except -1:
    from cuda.core._launch.argument_messages import explain_failure

    try:
        if extended:
            return check(status, "cuLaunchKernelEx")
        return check(status, "cuLaunchKernel")
    except CUDAError as error:
        raise explain_failure(error, <int>status, kernel, config) from None


cdef tuple PARAMETER_NAMES = ("stream", "config", "kernel")


# Written against the C API, because Cython would copy *kernel_args into two tuples.
cdef object call(PyObject* module, PyObject** arguments, Py_ssize_t count, PyObject* keywords):
    if keywords != NULL or count < 3:
        return call_with_keywords(arguments, count, () if keywords == NULL else <tuple>keywords)
    cdef PyObject* stream = arguments[0]
    cdef PyObject* config = arguments[1]
    cdef PyObject* kernel = arguments[2]
    check_and_submit(<object>stream, <object>config, <object>kernel, arguments + 3, count - 3)


cdef object call_with_keywords(PyObject** arguments, Py_ssize_t count, tuple keywords):
    cdef Py_ssize_t index
    given = {}
    for index in range(min(count, 3)):
        given[PARAMETER_NAMES[index]] = <object>arguments[index]
    for index, name in enumerate(keywords):
        if name in given or name not in PARAMETER_NAMES:
            raise TypeError(f"launch() got an unexpected or repeated argument {name!r}")
        given[name] = <object>arguments[count + index]
    for name in PARAMETER_NAMES:
        if name not in given:
            raise TypeError(f"launch() is missing its argument {name!r}")
    check_and_submit(given["stream"], given["config"], given["kernel"], arguments + 3, max(count - 3, 0))


cdef inline int check_and_submit(stream, config, kernel, PyObject** values, Py_ssize_t count) except -1:
    cdef Stream queue = as_stream(stream)
    if not isinstance(config, LaunchConfig):
        raise TypeError(f"config must be a LaunchConfig, got {type(config).__name__}")
    if not isinstance(kernel, Kernel):
        raise TypeError(f"kernel must be a Kernel, got {type(kernel).__name__}")
    return submit(queue, <LaunchConfig>config, <Kernel>kernel, values, count)


cdef PyMethodDef definition
definition.ml_name = "launch"
definition.ml_meth = <PyCFunction><void*>call
definition.ml_flags = METH_FASTCALL | METH_KEYWORDS
definition.ml_doc = """launch(stream, config, kernel, *kernel_args)
--

Queue `kernel` on `stream`, which may be a Stream, a GraphBuilder or have `__cuda_stream__`.

Each argument is converted to the C++ type of its parameter, or refused. A pointer takes a
C-contiguous device array of its element type from any library, a Buffer, an address or None;
`raw(array)` skips the checks. The launch is ordered with the other work on its
buffers and arrays, and their memory is not reused before the kernel has finished."""

launch = PyCFunction_NewEx(&definition, NULL, __name__)

include "subscript.pxi"
