"""Launching a kernel."""

from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_SIZE

from cuda.bindings cimport cydriver

from cuda.core._base.errors cimport check
from cuda.core._base.lifetime.keep_alive cimport keep_until, keep_with_capture, release_finished
from cuda.core._devices.event cimport Event
from cuda.core._devices.stream cimport Stream, as_stream, hold_stream, release_stream
from cuda.core._launch.arguments cimport PackedArguments, free_arguments, is_captured, pack_arguments
from cuda.core._launch.config cimport MAX_LAUNCH_ATTRIBUTES, LaunchConfig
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
    config.fill(&native, attributes)
    native.hStream = stream._pointer
    hold_stream(stream)
    try:
        pack_arguments(&packed, kernel, stream, values, count)
        with nogil:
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
        release_finished()
        if packed.kept != NULL or stream._builds_graph:
            keep_for_kernel(&packed, stream, kernel)
    finally:
        free_arguments(&packed)
        release_stream(stream)
    return 0


cdef int keep_for_kernel(PackedArguments* packed, Stream stream, Kernel kernel) except -1:
    cdef Event finished
    arrays = None if packed.kept == NULL else <object>packed.kept
    if is_captured(packed, stream):
        keep_with_capture((kernel, arrays), stream._pointer)
    elif arrays is not None:
        finished = stream.record_new(cydriver.CU_EVENT_DISABLE_TIMING)
        (<list>arrays).append(finished)
        keep_until(arrays, finished._pointer, stream._pointer)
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
`raw(array)` skips the checks. The launch waits for each array's own
stream, and the array stays alive until the kernel has finished."""

launch = PyCFunction_NewEx(&definition, NULL, __name__)
