"""Calls the driver at C speed, without the GIL."""

from libc.stdint cimport uintptr_t

from cuda.bindings cimport cydriver


cdef int check(cydriver.CUresult status) except -1 nogil:
    cdef const char* name = NULL
    if status == cydriver.CUDA_SUCCESS:
        return 0
    cydriver.cuGetErrorName(status, &name)
    with gil:
        raise RuntimeError(name.decode() if name != NULL else f"CUDA error {<int>status}")


def run_steps(uintptr_t stream, uintptr_t kernel, cydriver.CUdeviceptr state, int steps):
    """Launch `kernel(state, step)` on one thread for each step, and wait for the last."""
    cdef int step = 0
    cdef void* arguments[2]
    arguments[0], arguments[1] = &state, &step
    with nogil:
        for step in range(steps):
            check(
                cydriver.cuLaunchKernel(
                    <cydriver.CUfunction>kernel, 1, 1, 1, 1, 1, 1, 0,
                    <cydriver.CUstream>stream, arguments, NULL,
                )
            )
        check(cydriver.cuStreamSynchronize(<cydriver.CUstream>stream))
