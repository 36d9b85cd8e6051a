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
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE
from libc.float cimport FLT_MAX
from libc.math cimport fabs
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
from cuda.core._base.lifetime.captures cimport CAPTURING, capture_state
from cuda.core._base.lifetime.counted cimport join, leave
from cuda.core._base.lifetime.keep_alive cimport release_some
from cuda.core._devices.context cimport Context, current_context, enter_context, leave_context, retained_primary
from cuda.core._devices.ordering cimport Uses, begin_work, needs_no_ordering
from cuda.core._devices.stream cimport (
    LEGACY_STREAM,
    any_builder_is_capturing,
    as_stream,
    default_stream,
    enter_stream,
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
from cuda.core._launch.config cimport MAX_LAUNCH_ATTRIBUTES, LaunchConfig, fill_launch, has_attributes, new_config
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

include "familiar.pxi"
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


cdef int submit_any(
    Stream stream, LaunchConfig config, Kernel kernel, PyObject** values, Py_ssize_t count
) except -1:
    cdef PackedArguments packed
    cdef cydriver.CUlaunchConfig native
    cdef cydriver.CUlaunchAttribute[MAX_LAUNCH_ATTRIBUTES] attributes
    cdef cydriver.CUfunction function = <cydriver.CUfunction>kernel._pointer
    cdef cydriver.CUresult status
    cdef bint is_captured
    fill_launch(config, &native, attributes)
    native.hStream = stream._pointer
    enter_stream(stream, &packed.entry)
    try:
        pack_arguments(&packed, kernel, stream, values, count)
        if native.sharedMemBytes:
            kernel.allow_shared_memory(stream.get_context()._device_id, native.sharedMemBytes)
        with nogil:
            # Any library may be capturing the stream.
            is_captured = <size_t>native.hStream != LEGACY_STREAM and capture_state(native.hStream) == CAPTURING
            if native.numAttrs:
                status = cydriver.cuLaunchKernelEx(&native, function, packed.pointers, NULL)
            else:
                status = cydriver.cuLaunchKernel(
                    function, native.gridDimX, native.gridDimY, native.gridDimZ,
                    native.blockDimX, native.blockDimY, native.blockDimZ,
                    native.sharedMemBytes, native.hStream, packed.pointers, NULL,
                )
        if status != cydriver.CUDA_SUCCESS:
            raise_failure(status, native.numAttrs, kernel, config)
        if not is_captured:
            add_to_history(kernel, packed.entry.key)
        if packed.work == NULL:
            release_some()
        finish_arguments(&packed, kernel, stream, is_captured)
    finally:
        free_arguments(&packed)
        leave_stream(stream, &packed.entry)
    return 0


def spell_symbol(symbol):
    from cuda.core._formats.mangling import cpp_name

    return cpp_name(symbol)


cdef inline int add_to_history(Kernel kernel, void* key) except -1:
    if likely(kernel._noted_version == launch_history_version() and kernel._noted_key == key):
        return 0
    return note_kernel(kernel, key)


cdef int note_kernel(Kernel kernel, void* key) except -1:
    kernel._noted_version, kernel._noted_key = launch_history_version(), key
    return note_launch(
        key, (kernel._known_symbol or f"the kernel with handle {<size_t>kernel._pointer:#x}", spell_symbol)
    )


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
    cdef PyObject* stream
    cdef PyObject* config
    cdef PyObject* kernel
    if likely((keywords == NULL) & (count >= 3)):
        stream, config, kernel = arguments[0], arguments[1], arguments[2]
        if likely(
            (type(<object>stream) is Stream) & (type(<object>config) is LaunchConfig) & (type(<object>kernel) is Kernel)
        ):
            submit(<Stream>stream, <LaunchConfig>config, <Kernel>kernel, arguments + 3, count - 3)
            return None
    call_any(arguments, count, keywords)


cdef int call_any(PyObject** arguments, Py_ssize_t count, PyObject* keywords) except -1:
    cdef Py_ssize_t index
    if keywords == NULL and count >= 3:
        stream, config, kernel = <object>arguments[0], <object>arguments[1], <object>arguments[2]
        return check_and_submit(stream, config, kernel, arguments + 3, count - 3)
    given = {}
    for index in range(min(count, 3)):
        given[PARAMETER_NAMES[index]] = <object>arguments[index]
    for index, name in enumerate(() if keywords == NULL else <tuple>keywords):
        if name in given or name not in PARAMETER_NAMES:
            raise TypeError(f"launch() got an unexpected or repeated argument {name!r}")
        given[name] = <object>arguments[count + index]
    for name in PARAMETER_NAMES:
        if name not in given:
            raise TypeError(f"launch() is missing its argument {name!r}")
    return check_and_submit(given["stream"], given["config"], given["kernel"], arguments + 3, max(count - 3, 0))


cdef int check_and_submit(stream, config, kernel, PyObject** values, Py_ssize_t count) except -1:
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
