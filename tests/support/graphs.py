"""Helpers for the tests of graphs, on the fake driver or on a GPU."""

import functools
import gc
import time
import weakref

import numpy as np

SOURCE = r"""
extern "C" {
__device__ __cudart_builtin__ void cudaGraphSetConditional(unsigned long long, unsigned int);

__global__ void add(int* out, int amount) { atomicAdd(out, amount); }
__global__ void times(int* out, float factor) { *out = *out * factor; }
__global__ void add_late(int* out, const int* amount) {
    for (int i = 0; i < 2000; i++) __nanosleep(100000);
    *out += *amount;
}
__global__ void choose(unsigned long long condition, const int* value) {
    cudaGraphSetConditional(condition, *value);
}
__global__ void count_down(unsigned long long condition, int* value) {
    cudaGraphSetConditional(condition, --*value > 0);
}
__global__ void cluster_size(int* out) {
#if __CUDA_ARCH__ >= 900
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(*out));
#endif
}
}
"""


@functools.cache
def _compiled():
    from support.kernels import compiled

    return compiled(SOURCE)


def kernel(name):
    return _compiled().get_kernel(name)


def pinned(*values):
    """A buffer of int32 that both sides can reach, and a NumPy view of it."""
    from cuda.core import Device, LegacyPinnedMemoryResource

    buffer = LegacyPinnedMemoryResource().allocate(4 * len(values), stream=Device().default_stream)
    view = np.from_dlpack(buffer).view(np.int32)
    view[:] = values
    return buffer, view


def run(graph, stream, times=1):
    for _ in range(times):
        graph.launch(stream)
    stream.sync()


class Counter:
    """A callback that can be watched with a weak reference."""

    def __init__(self, calls=None):
        self.calls = [] if calls is None else calls

    def __call__(self):
        self.calls.append(None)


def watched_callback():
    """Returns a callback, a weak reference to it, and the list that grows with each call."""
    callback = Counter()
    return callback, weakref.ref(callback), callback.calls


def is_released(reference, stream, patience=3):
    """The driver lets go of a graph's objects on a thread of its own."""
    deadline = time.monotonic() + patience
    while True:
        stream.sync()
        if reference() is None or time.monotonic() > deadline:
            return reference() is None
        gc.collect()
        time.sleep(0.01)


def is_kept(reference, stream):
    return not is_released(reference, stream, patience=0.1)
