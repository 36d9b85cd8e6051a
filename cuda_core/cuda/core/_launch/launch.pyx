"""Launching a kernel."""

from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_SIZE

from cuda.bindings cimport cydriver

from cuda.core._base.errors cimport check, launch_history_version, note_launch
from cuda.core._base.lifetime.captures cimport CAPTURING, capture_state
from cuda.core._base.lifetime.keep_alive cimport release_some
from cuda.core._devices.stream cimport (
    LEGACY_STREAM,
    Entry,
    Stream,
    as_stream,
    default_stream,
    enter_stream,
    leave_stream,
    stream_of_block,
)
from cuda.core._launch.arguments cimport PackedArguments, finish_arguments, free_arguments, pack_arguments
from cuda.core._launch.config cimport MAX_LAUNCH_ATTRIBUTES, LaunchConfig, new_config
from cuda.core._launch.kernel cimport Kernel

from cuda.core._base.exceptions import CUDAError


cdef extern from "Python.h":
    ctypedef void* PyCFunction
    ctypedef struct PyMethodDef:
        const char* ml_name
        PyCFunction ml_meth
        int ml_flags
        const char* ml_doc

    int METH_FASTCALL, METH_KEYWORDS
    object PyCFunction_NewEx(PyMethodDef* definition, PyObject* self, object module)


cdef int submit(
    Stream stream, LaunchConfig config, Kernel kernel, PyObject** values, Py_ssize_t count
) except -1:
    cdef PackedArguments packed
    cdef cydriver.CUlaunchConfig native
    cdef cydriver.CUlaunchAttribute[MAX_LAUNCH_ATTRIBUTES] attributes
    cdef cydriver.CUfunction function = <cydriver.CUfunction>kernel._pointer
    cdef cydriver.CUresult status
    cdef Entry entry
    cdef bint is_captured
    config.fill(&native, attributes)
    native.hStream = stream._pointer
    enter_stream(stream, &entry)
    try:
        pack_arguments(&packed, kernel, stream, entry.key, values, count)
        if native.sharedMemBytes:
            kernel.allow_shared_memory(stream.get_context()._device_id, native.sharedMemBytes)
        with nogil:
            if native.numAttrs:
                status = cydriver.cuLaunchKernelEx(&native, function, packed.pointers, NULL)
            else:
                status = cydriver.cuLaunchKernel(
                    function, native.gridDimX, native.gridDimY, native.gridDimZ,
                    native.blockDimX, native.blockDimY, native.blockDimZ,
                    native.sharedMemBytes, native.hStream, packed.pointers, NULL,
                )
            # Any library may be capturing the stream.
            is_captured = <size_t>native.hStream != LEGACY_STREAM and capture_state(native.hStream) == CAPTURING
        if status != cydriver.CUDA_SUCCESS:
            raise_failure(status, native.numAttrs, kernel, config)
        if not is_captured:
            add_to_history(kernel, entry.key)
        if packed.work == NULL:
            release_some()
        finish_arguments(&packed, kernel, stream, is_captured)
    finally:
        free_arguments(&packed)
        leave_stream(stream, &entry)
    return 0


def spell_symbol(symbol):
    from cuda.core._formats.mangling import cpp_name

    return cpp_name(symbol)


cdef inline int add_to_history(Kernel kernel, void* key) except -1:
    cdef long version = launch_history_version()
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
    cdef PyObject* named[3]
    cdef Py_ssize_t index
    cdef Py_ssize_t keyword_count = 0 if keywords == NULL else PyTuple_GET_SIZE(<object>keywords)
    if keyword_count or count < 3:
        given = {}
        for index in range(min(count, 3)):
            given[PARAMETER_NAMES[index]] = <object>arguments[index]
        for index in range(keyword_count):
            name = (<tuple>keywords)[index]
            if name in given or name not in PARAMETER_NAMES:
                raise TypeError(f"launch() got an unexpected or repeated argument {name!r}")
            given[name] = <object>arguments[count + index]
        for index, name in enumerate(PARAMETER_NAMES):
            if name not in given:
                raise TypeError(f"launch() is missing its argument {name!r}")
            named[index] = <PyObject*>given[name]
        arguments, count = named, 3

    cdef Stream stream = as_stream(<object>arguments[0])
    config, kernel = <object>arguments[1], <object>arguments[2]
    if not isinstance(config, LaunchConfig):
        raise TypeError(f"config must be a LaunchConfig, got {type(config).__name__}")
    if not isinstance(kernel, Kernel):
        raise TypeError(f"kernel must be a Kernel, got {type(kernel).__name__}")
    submit(stream, <LaunchConfig>config, <Kernel>kernel, arguments + 3, count - 3)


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
