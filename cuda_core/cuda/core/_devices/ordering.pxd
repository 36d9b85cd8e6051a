# Ordering one stream after another, given their handles alone.

from cuda.bindings cimport cydriver

from cuda.core._base.errors cimport initialize_driver
from cuda.core._devices.context cimport (
    Context,
    enter_context_with_gil,
    leave_context_with_gil,
    primary_context,
)
from cuda.core._devices.stream cimport borrow_stream, is_default_handle, order_after


cdef enum:
    LEGACY_STREAM = 1
    PER_THREAD_STREAM = 2


# Call this without the GIL, like anything else that may wait for a lock of the driver.
cdef inline bint is_capturing(cydriver.CUstream stream) except -1 nogil:
    cdef cydriver.CUstreamCaptureStatus status = cydriver.CU_STREAM_CAPTURE_STATUS_NONE
    if <size_t>stream <= LEGACY_STREAM:
        return False
    # A bad stream is reported by the call that goes on to use it.
    cydriver.cuStreamIsCapturing(stream, &status)
    return status != cydriver.CU_STREAM_CAPTURE_STATUS_NONE


cdef inline int order_streams(
    cydriver.CUstream consumer, cydriver.CUstream producer, int device
) except -1:
    """Make `consumer` wait for `producer`. A default `producer` is that of `device`, if known."""
    cdef cydriver.CUcontext current = NULL
    cdef cydriver.CUdevice current_device = -1
    cdef Context context
    cdef int pushed = 0
    if max(<size_t>consumer, <size_t>LEGACY_STREAM) == max(<size_t>producer, <size_t>LEGACY_STREAM):
        return 0
    initialize_driver()
    # An event from outside a capture cannot be waited for inside it, nor the reverse.
    with nogil:
        if is_capturing(consumer) != is_capturing(producer):
            return 0
    cydriver.cuCtxGetCurrent(&current)
    if current != NULL:
        cydriver.cuCtxGetDevice(&current_device)
    if is_default_handle(producer) and (current == NULL or 0 <= device != current_device):
        context = primary_context(max(device, 0))
    else:
        context = borrow_stream(producer, None).get_context()
    if current == NULL:
        pushed = enter_context_with_gil(context._pointer)
    try:
        return order_after(borrow_stream(consumer, None), producer, context)
    finally:
        leave_context_with_gil(pushed)
