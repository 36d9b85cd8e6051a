from libc.stdint cimport uintptr_t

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
# The id of the stream's capture, and its graph.
cdef unsigned long long current_capture(cydriver.CUstream stream, cydriver.CUgraph* graph) except? 0
# What the capture with this id keeps, or None.
cdef object payloads_of_capture(unsigned long long capture)

# Keeps `payload` until the graph, its clones and its executables have all been destroyed.
# Returns the user object, of which the graph has the only reference.
cdef uintptr_t attach_to_graph(uintptr_t graph, object payload) except 0

# The graph keeps `payload`, and its launches are ordered by `declared`, as Work describes.
cdef int keep_with_capture(object payload, object declared, cydriver.CUstream stream) except -1

# A builder calls each step with its stream just before the capture ends, or with None once it has failed.
# False if the capture is not a builder's.
cdef bint call_at_end_of_capture(cydriver.CUstream stream, object step) except -1
cdef int note_builders_capture(unsigned long long capture, object stream) except -1
# The Stream on which a builder began the capture, or None.
cdef object first_stream_of(unsigned long long capture)
cdef bint has_last_steps(unsigned long long capture) except -1
# Also forgets the capture.
cdef list take_last_steps(unsigned long long capture)

# Whether a node of the stream's capture allocates the memory at `address`.
cdef bint has_allocation_node(cydriver.CUstream stream, cydriver.CUdeviceptr address) except -1
