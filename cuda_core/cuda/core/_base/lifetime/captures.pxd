from cuda.bindings cimport cydriver


cdef enum CaptureState:
    FAILED = -1
    RUNNING
    CAPTURING
    FROZEN  # takes no work: its capture has failed, or it is the legacy stream beside a blocking one's


# Call this without the GIL, like anything else that may wait for a lock of the driver.
cdef inline CaptureState capture_state(cydriver.CUstream stream) except FAILED nogil:
    cdef cydriver.CUstreamCaptureStatus capture = cydriver.CU_STREAM_CAPTURE_STATUS_NONE
    # A bad stream is reported by the call that goes on to use it.
    if cydriver.cuStreamIsCapturing(stream, &capture) == cydriver.CUDA_ERROR_STREAM_CAPTURE_IMPLICIT:
        return FROZEN
    if capture == cydriver.CU_STREAM_CAPTURE_STATUS_NONE:
        return RUNNING
    return CAPTURING if capture == cydriver.CU_STREAM_CAPTURE_STATUS_ACTIVE else FROZEN


cdef object capture_id(cydriver.CUstream stream)

# The graph keeps `payload`, and its launches are ordered by `declared`, as Work describes.
cdef int keep_with_capture(object payload, object declared, cydriver.CUstream stream) except -1
