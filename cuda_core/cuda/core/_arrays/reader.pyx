"""Reads another library's array, through DLPack or an array interface, into a C struct."""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from cpython.number cimport PyNumber_Index as index
from cpython.object cimport PyObject, PyTypeObject, Py_TYPE
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid, PyCapsule_SetName
from libc.stdint cimport INT64_MAX, UINT64_MAX, uint32_t, uint64_t

from cuda.core._base.dlpack cimport (
    DLPACK_IS_COPIED,
    DLPACK_MAJOR,
    DLPACK_READ_ONLY,
    DLDataType,
    DLPackExchangeAPIHeader,
    DLTensor,
    kDLCPU,
    kDLCUDA,
    kDLCUDAHost,
    kDLCUDAManaged,
    kDLComplex,
)
from cuda.core._base.errors cimport count_devices

import sys

from cuda.core._base.exceptions import also
from cuda.core._base.integers import as_index


cdef extern from "Python.h":
    PyObject* _PyType_Lookup(PyTypeObject* cls, object name)
    ctypedef struct Class "PyTypeObject":
        PyObject* tp_mro
        PyObject* tp_dict
        unsigned int tp_version_tag


cdef enum:
    MOST_EXPORTERS = 256


cdef object cupy_array_type = None
cdef object cupy_current_stream = None
cdef dict elements_of_dtypes = {}


cdef class DescribedArray:
    """Base of StridedMemoryView: an array that has been read already."""


@cython.final
@cython.freelist(8)
cdef class ManagedTensor:
    """Hands a DLPack tensor back to its producer when dropped."""

    def __dealloc__(self):
        if self.versioned != NULL and self.versioned.deleter != NULL:
            self.versioned.deleter(self.versioned)
        elif self.legacy != NULL and self.legacy.deleter != NULL:
            self.legacy.deleter(self.legacy)


cdef inline bint type_has(object array, str name) noexcept:
    return _PyType_Lookup(Py_TYPE(array), name) != NULL


cdef inline intptr_t explicit_stream(intptr_t handle) noexcept:
    return handle if handle != 0 else 1


cdef bint is_empty(const ArrayInfo* info) noexcept:
    cdef int axis
    for axis in range(info.ndim):
        if info.shape[axis] == 0:
            return True
    return False


cdef bint is_c_contiguous(const ArrayInfo* info) noexcept:
    cdef int axis
    cdef int64_t block = 1
    if not info.has_strides:
        return True
    for axis in range(info.ndim - 1, -1, -1):
        if info.shape[axis] > 1 and info.strides[axis] != block:
            return is_empty(info)
        block *= info.shape[axis]
    return True


cdef int refuse_hidden_state(object array, int type_code) except -1:
    """DLPack has no word for any of these, and the producers export the memory regardless."""
    if type_has(array, "is_neg"):
        if type_code == kDLComplex and array.is_conj():
            raise BufferError("it is a lazy conjugate, which its memory does not show: call resolve_conj()")
        if array.is_neg():
            raise BufferError("it is a lazy negation, which its memory does not show: call resolve_neg()")
    elif type_has(array, "recordmask"):
        raise BufferError("it is a masked array, whose mask would be lost: call filled()")
    return 0


cdef int refuse_interface_mask(dict interface) except -1:
    if interface.get("mask") is not None:
        raise BufferError("it is a masked array, whose mask would be lost")
    return 0


cdef int check_extents(const ArrayInfo* info) except -1:
    """Refuse negative extents, and layouts whose sizes or offsets in bytes do not fit 64 bits."""
    cdef double volume = info.itemsize, reach = 0, stride
    cdef int axis
    for axis in range(info.ndim):
        if info.shape[axis] < 0:
            raise ValueError(f"shape has the negative extent {info.shape[axis]} on axis {axis}")
        volume *= max(info.shape[axis], 1)
        if info.has_strides:
            stride = info.strides[axis]
            reach += abs(stride) * max(info.shape[axis] - 1, 0) * info.itemsize
    if max(volume, reach) >= INT64_MAX / 2.0:
        raise OverflowError("shape and strides describe more memory than can be addressed")
    return 0


cdef int check_address(const ArrayInfo* info) except -1:
    if info.address == 0 and not is_empty(info):
        raise BufferError("the array has elements but no memory: its data pointer is null")
    return 0


cdef inline int64_t signed_stride(int64_t stride, int64_t itemsize) noexcept:
    """CuPy divides a negative stride in bytes by the item size as an unsigned number."""
    if stride < 1LL << 48 or <uint64_t>stride > UINT64_MAX // <uint64_t>itemsize:
        return stride
    return <int64_t>(<uint64_t>stride * <uint64_t>itemsize) // itemsize


cdef inline int require_device(int device_id) except -1:
    if not 0 <= device_id < count_devices():
        raise BufferError(f"the array says that it is on device {device_id}, which does not exist")
    return 0


cdef int read_tensor(const DLTensor* tensor, ArrayInfo* out) except -1:
    cdef int axis, kind = tensor.device.device_type
    cdef int bits = tensor.dtype.bits * tensor.dtype.lanes
    if kind not in (kDLCUDA, kDLCPU, kDLCUDAHost, kDLCUDAManaged):
        raise BufferError(
            f"the array is on DLPack device type {kind}, neither a CPU nor a CUDA device"
        )
    if not 0 <= tensor.ndim <= MAX_DIMENSIONS:
        raise BufferError(
            f"the array has {tensor.ndim} dimensions; at most {<int>MAX_DIMENSIONS} are supported"
        )
    if tensor.ndim and tensor.shape == NULL:
        raise BufferError("the DLPack tensor has no shape")
    if bits == 0 or bits % 8:
        raise also(BufferError, ValueError)(
            f"the array's items have {bits} bits, which is not a whole number of bytes"
        )
    out.address = <uintptr_t>tensor.data + tensor.byte_offset
    out.device = tensor.device
    out.stream = NO_STREAM
    out.readonly = False
    out.dtype = tensor.dtype
    out.itemsize = bits // 8
    out.ndim = tensor.ndim
    out.has_strides = tensor.strides != NULL
    for axis in range(tensor.ndim):
        out.shape[axis] = tensor.shape[axis]
        if out.has_strides:
            out.strides[axis] = signed_stride(tensor.strides[axis], out.itemsize)
    if kind == kDLCUDA and tensor.device.device_id != 0:
        require_device(tensor.device.device_id)
    check_extents(out)
    return check_address(out)


cdef object adopt_tensor(DLManagedTensorVersioned* tensor, ArrayInfo* out):
    """Take ownership of `tensor`, even on failure."""
    cdef ManagedTensor owner = ManagedTensor.__new__(ManagedTensor)
    owner.versioned = tensor
    if tensor.version.major != DLPACK_MAJOR:
        raise BufferError(f"the array uses DLPack {tensor.version.major}; only 1.x is supported")
    read_tensor(&tensor.dl_tensor, out)
    # What is written to a copy would be lost.
    out.readonly = tensor.flags & (DLPACK_READ_ONLY | DLPACK_IS_COPIED) != 0
    return owner


cdef object adopt_capsule(object capsule, ArrayInfo* out):
    cdef ManagedTensor owner
    cdef void* tensor
    if PyCapsule_IsValid(capsule, "dltensor_versioned"):
        tensor = PyCapsule_GetPointer(capsule, "dltensor_versioned")
        PyCapsule_SetName(capsule, "used_dltensor_versioned")
        return adopt_tensor(<DLManagedTensorVersioned*>tensor, out)
    if not PyCapsule_IsValid(capsule, "dltensor"):
        raise BufferError(f"__dlpack__ returned {capsule!r}, which is not an unused DLPack capsule")
    owner = ManagedTensor.__new__(ManagedTensor)
    owner.legacy = <DLManagedTensor*>PyCapsule_GetPointer(capsule, "dltensor")
    PyCapsule_SetName(capsule, "used_dltensor")
    read_tensor(&owner.legacy.dl_tensor, out)
    return owner


@cython.final
@cython.internal
cdef class Exporter:
    """How a class exports its arrays, for as long as the class has this version."""

    cdef unsigned int version
    cdef DLPackExchangeAPI* table  # NULL if it has none, or overrides it
    cdef bint is_tensor  # one of PyTorch's that exports its own storage


cdef dict exporters = {}


cdef Exporter exporter_of(object array):
    cdef type cls = type(array)
    cdef Exporter exporter = exporters.get(cls)
    if exporter is not None and 0 != exporter.version == (<Class*>cls).tp_version_tag:
        return exporter
    exporter = Exporter.__new__(Exporter)
    is_overridden = type_has(array, "__dlpack_c_exchange_api__") and overrides_dlpack(cls)
    exporter.table = NULL if is_overridden else exchange_table(cls)
    exporter.is_tensor = not is_overridden and type_has(array, "untyped_storage")
    exporter.version = (<Class*>cls).tp_version_tag
    if len(exporters) >= MOST_EXPORTERS:
        exporters.clear()
    exporters[cls] = exporter
    return exporter


cdef bint is_tensor(object array) noexcept:
    return exporter_of(array).is_tensor


cdef DLPackExchangeAPI* exchange_table(object cls) noexcept:
    cdef PyObject* capsule = _PyType_Lookup(<PyTypeObject*>cls, "__dlpack_c_exchange_api__")
    cdef DLPackExchangeAPIHeader* header
    if capsule == NULL or not PyCapsule_IsValid(<object>capsule, "dlpack_exchange_api"):
        return NULL
    header = <DLPackExchangeAPIHeader*>PyCapsule_GetPointer(<object>capsule, "dlpack_exchange_api")
    while header != NULL and header.version.major != DLPACK_MAJOR:
        header = header.prev_api
    return <DLPackExchangeAPI*>header


cdef bint overrides_dlpack(object cls) noexcept:
    """Whether a subclass of the class with the exchange table has a `__dlpack__` of its own."""
    cdef PyObject* names
    for base in <tuple>(<Class*>cls).tp_mro:
        names = (<Class*>base).tp_dict
        if names == NULL or "__dlpack_c_exchange_api__" in <dict>names:
            break
        if "__dlpack__" in <dict>names:
            return True
    return False


cdef inline intptr_t stream_in_table(DLPackExchangeAPI* table, int device_id, CurrentStream* current) except? -2:
    cdef void* stream = NULL
    if current.library != table or current.device_id != device_id:
        table.current_work_stream(kDLCUDA, device_id, &stream)
        current[0] = CurrentStream(table, device_id, explicit_stream(<intptr_t>stream))
    return current.stream


cdef intptr_t ask_current_stream(object cls, Library library, int device_id, CurrentStream* current) except? -2:
    cdef DLPackExchangeAPI* table = NULL if library == CUPY else exchange_table(cls)
    if table != NULL:
        return stream_in_table(table, device_id, current)
    if library == TORCH:  # before version 2.10
        return explicit_stream(sys.modules["torch.cuda"].current_stream(device_id).cuda_stream)
    if current.library != <void*>cupy_array_type or current.device_id != device_id:
        stream = explicit_stream(cupy_current_stream(device_id).ptr)
        current[0] = CurrentStream(<void*>cupy_array_type, device_id, stream)
    return current.stream


cdef object read_exchanged(
    DLPackExchangeAPI* table, object array, bint may_borrow, CurrentStream* current, ArrayInfo* out
):
    """`current` is NULL if the array's stream is not wanted."""
    cdef DLManagedTensorVersioned* tensor = NULL
    cdef DLTensor borrowed
    # Borrowing is cheaper but drops the read-only flag, which PyTorch never sets.
    if may_borrow and table.dltensor_from_py_object_no_sync != NULL:
        table.dltensor_from_py_object_no_sync(<void*>array, &borrowed)
        read_tensor(&borrowed, out)
        owner = array
    else:
        table.managed_tensor_from_py_object_no_sync(<void*>array, &tensor)
        owner = adopt_tensor(tensor, out)
    if current != NULL and out.device.device_type in (kDLCUDA, kDLCUDAManaged):
        out.stream = stream_in_table(table, out.device.device_id, current)
    return owner


cdef object stream_argument(object array, intptr_t consumer):
    """The `stream` for `__dlpack__`: host arrays take none, even over pinned or managed memory."""
    if type_has(array, "__array_interface__") and not type_has(array, "__cuda_array_interface__"):
        return None
    if array.__dlpack_device__()[0] not in (<int>kDLCUDA, <int>kDLCUDAManaged):
        return None
    # JAX takes -1 for a stream's handle.
    if consumer == NO_STREAM and type(array).__module__.startswith("jax"):
        return None
    return explicit_stream(consumer)


cdef object read_dlpack(object array, intptr_t consumer, ArrayInfo* out):
    cdef Exporter exporter = exporter_of(array)
    cdef DLPackExchangeAPI* table = exporter.table
    cdef CurrentStream current = CurrentStream(NULL, 0, 0)
    if table != NULL and not isinstance(array, DescribedArray):
        return read_exchanged(table, array, exporter.is_tensor, NULL if consumer == NO_STREAM else &current, out)
    stream = stream_argument(array, consumer)
    try:
        capsule = array.__dlpack__(stream=stream, max_version=(1, 3), copy=False)
    except TypeError:
        capsule = export_as_before(array, stream)
    return adopt_capsule(capsule, out)


cdef object export_as_before(object array, object stream):
    """For a producer that lacks some of DLPack 1.0's keywords."""
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 3))
    except TypeError:
        return array.__dlpack__(stream=stream)


cdef int64_t item_size(object typestr) except -1:
    if isinstance(typestr, str) and len(typestr) > 2:
        digits = (<str>typestr)[2:].partition("[")[0]
        if digits.isdecimal() and int(digits):
            return int(digits) * (4 if (<str>typestr)[1] == "U" else 1)
    raise also(BufferError, TypeError)(
        f"the array interface's typestr {typestr!r} does not describe items of plain data"
    )


cdef inline tuple as_tuple(object values, str name):
    if type(values) is tuple:
        return <tuple>values
    if type(values) is list:
        return tuple(values)
    from cuda.core._base.sequences import as_list
    return tuple(as_list(values, name, "integers"))


cdef inline int64_t as_int64(object value, str name) except? -1:
    cdef int overflow = 0
    if type(value) is not int:
        value = as_index(value, f"each of {name}")
    cdef int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow)
    if overflow:
        raise OverflowError(f"{name} holds {value}, which does not fit 64 bits")
    return number


cdef int read_layout(object shape, object strides, int64_t stride_unit, ArrayInfo* out) except -1:
    """Fill in the shape and strides, given `out.itemsize` and the stride units in one item."""
    cdef tuple extents = as_tuple(shape, "shape"), steps
    cdef int64_t step
    cdef int axis
    if len(extents) > MAX_DIMENSIONS:
        raise ValueError(
            f"shape has {len(extents)} dimensions; at most {<int>MAX_DIMENSIONS} are supported"
        )
    out.ndim = len(extents)
    for axis in range(out.ndim):
        out.shape[axis] = as_int64(extents[axis], "shape")
    out.has_strides = strides is not None
    if out.has_strides:
        steps = as_tuple(strides, "strides")
        if len(steps) != len(extents):
            raise ValueError(f"strides {steps} and shape {extents} differ in length")
        for axis in range(out.ndim):
            step = as_int64(steps[axis], "strides")
            if step % stride_unit and out.shape[axis] > 1:
                raise ValueError(
                    f"strides {steps} are not divisible by the item size, {stride_unit} bytes"
                )
            out.strides[axis] = step // stride_unit
    return check_extents(out)


cdef object read_host_data(object array, dict interface, ArrayInfo* out):
    """NumPy's interface may give its data as a buffer and an offset."""
    data = interface.get("data")
    memory = memoryview(array if data is None else data).cast("B")
    cdef int64_t offset = index(interface.get("offset", 0)), low = 0, high = 0, step = 1, reach
    cdef int axis
    for axis in range(out.ndim - 1, -1, -1):
        reach = out.strides[axis] if out.has_strides else step
        reach *= (out.shape[axis] - 1) * out.itemsize
        low, high, step = low + min(reach, 0), high + max(reach, 0), step * out.shape[axis]
    out.address, out.readonly = 0, memory.readonly
    if step:
        if offset < -low or offset > len(memory) - high - out.itemsize:
            raise BufferError(
                f"the array interface describes elements outside its {len(memory)} bytes of data"
            )
        out.address = <uintptr_t>PyMemoryView_GET_BUFFER(memory).buf + offset
    return memory


cdef object read_interface(object array, dict interface, bint on_device, ArrayInfo* out):
    if interface is None or "shape" not in interface or "typestr" not in interface:
        raise BufferError("the array interface lacks a shape or a typestr")
    out.itemsize = item_size(interface["typestr"])
    read_layout(interface["shape"], interface.get("strides"), out.itemsize, out)
    out.dtype.lanes = 0
    out.device.device_type = kDLCUDA if on_device else kDLCPU
    out.device.device_id = -1
    out.stream = NO_STREAM
    data = interface.get("data")
    if not isinstance(data, (tuple, list)):
        if on_device:
            raise BufferError(f"the CUDA array interface's data must be a pair, not {data!r}")
        return array, interface, read_host_data(array, interface, out)
    address, out.readonly = data
    out.address = 0 if address is None else index(address)
    check_address(out)
    if on_device and (stream := interface.get("stream")) is not None:
        out.stream = explicit_stream(<intptr_t><uintptr_t>index(stream))
    # The dictionary of a NumPy scalar owns the memory that it describes.
    return array, interface


cdef object read_any(object array, intptr_t consumer, ArrayInfo* out):
    refusal = None
    if hasattr(array, "__dlpack__"):
        try:
            return read_dlpack(array, consumer, out)
        except BufferError as error:  # DLPack has no records, dates or strings
            refusal = error
    if (interface := getattr(array, "__cuda_array_interface__", None)) is not None:
        return read_interface(array, interface, True, out)
    if (interface := getattr(array, "__array_interface__", None)) is not None:
        return read_interface(array, interface, False, out)
    if refusal is not None:
        raise refusal
    return None


cdef inline bint is_cupy(object array) except -1:
    global cupy_array_type, cupy_current_stream
    if type(array) is cupy_array_type:
        return True
    if not type_has(array, "_c_contiguous"):
        return False
    cupy = sys.modules.get("cupy")
    if not isinstance(array, getattr(cupy, "ndarray", ())):
        return False
    cupy_current_stream = cupy.cuda.get_current_stream
    cupy_array_type = cupy.ndarray
    return True


cdef uint32_t element_of(object dtype) except? 0:
    """DLPack's type as one word, or 0 if it has none for this dtype."""
    if (element := elements_of_dtypes.get(dtype)) is None:
        if not dtype.isbuiltin:  # There is no end to records and strings.
            return 0
        from cuda.core._arrays.dlpack_dtypes import from_numpy

        try:
            code, bits = from_numpy(dtype)
            element = as_word(DLDataType(code, bits, 1))
        except BufferError:
            element = 0
        elements_of_dtypes[dtype] = element
    return element


cdef uintptr_t read_cupy_again(object array, uint32_t element, CurrentStream* current) except? 0:
    cdef ArrayArgument found
    if type(array) is not cupy_array_type:
        return 0
    read_cupy(array, current, &found)
    return found.address if found.contiguous and element in (0, found.element) else 0


cdef int read_cupy(object array, CurrentStream* current, ArrayArgument* out) except -1:
    """CuPy's attributes are cheaper than either protocol."""
    data = array.data
    out.library = CUPY
    out.address = data.ptr
    out.on_host = out.readonly = False
    out.contiguous = array._c_contiguous
    out.element = element_of(array.dtype)
    out.device_id = data.device_id
    out.stream = ask_current_stream(None, CUPY, out.device_id, current)
    return 0


cdef Library library_of(object array, int device_type) except *:
    if is_cupy(array):
        return CUPY
    if device_type not in (kDLCUDA, kDLCUDAManaged):
        return HOST
    if is_tensor(array):
        return TORCH
    if exporter_of(array).table != NULL:
        return EXCHANGE_TABLE
    if not type_has(array, "__dlpack__"):
        return INTERFACE if hasattr(array, "__cuda_array_interface__") else HOST
    is_numpy = type_has(array, "__array_interface__") and not type_has(array, "__cuda_array_interface__")
    return HOST if is_numpy else DLPACK_ONLY


cdef inline uint32_t as_word(DLDataType dtype) noexcept:
    return dtype.code | dtype.bits << 8 | <uint32_t>dtype.lanes << 16 if dtype.lanes else 0


cdef uintptr_t read_tensor_again(
    DLPackExchangeAPI* table, object tensor, uint32_t element, CurrentStream* current
) except? 0:
    cdef DLTensor found
    cdef int64_t block = 1
    cdef int axis
    table.dltensor_from_py_object_no_sync(<void*>tensor, &found)
    if found.device.device_type != kDLCUDA or (element and as_word(found.dtype) != element):
        return 0
    for axis in range(found.ndim - 1, -1, -1):
        if found.strides != NULL and found.shape[axis] > 1 and found.strides[axis] != block:
            return 0
        block *= found.shape[axis]
    stream_in_table(table, found.device.device_id, current)
    return <uintptr_t>found.data + found.byte_offset


cdef inline void summarize(const ArrayInfo* info, ArrayArgument* out) noexcept:
    out.address = info.address
    out.on_host = info.device.device_type == kDLCPU
    out.contiguous = is_c_contiguous(info)
    out.readonly = info.readonly
    out.element = as_word(info.dtype)
    out.device_id = info.device.device_id if info.device.device_type == kDLCUDA else -1
    out.stream = info.stream
    if out.on_host and is_empty(info):
        out.address = 0


cdef object read_argument(
    object array, intptr_t consumer, CurrentStream* current, ArrayArgument* out
):
    cdef ArrayInfo info
    out.table = NULL
    if is_cupy(array):
        read_cupy(array, current, out)
        return array
    cdef Exporter exporter = exporter_of(array)
    cdef bint from_torch = exporter.is_tensor
    if not from_torch and isinstance(array, DescribedArray):
        if (<DescribedArray>array).info.itemsize == 0:
            raise ValueError("it views nothing")
        summarize(&(<DescribedArray>array).info, out)
        out.library = VIEW
        return array
    cdef DLPackExchangeAPI* table = exporter.table
    if table != NULL:
        owner = read_exchanged(table, array, from_torch, current, &info)
    elif (owner := read_any(array, NO_STREAM if from_torch else consumer, &info)) is None:
        return None
    summarize(&info, out)
    if from_torch and info.device.device_type == kDLCUDA:
        out.library = TORCH
        if table == NULL:
            out.stream = ask_current_stream(type(array), TORCH, out.device_id, current)
        elif table.dltensor_from_py_object_no_sync != NULL:
            out.table = table
    elif type(owner) is tuple and not out.on_host:
        out.library = INTERFACE
    else:
        out.library = library_of(array, info.device.device_type)
    return owner
