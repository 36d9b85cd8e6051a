# Reading the dictionaries of NumPy's and CUDA's array interfaces.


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
