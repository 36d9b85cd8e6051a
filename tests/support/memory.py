"""Helpers for tests of buffers and views, on the fake driver or on a GPU."""

import functools

import numpy as np

KERNELS = r"""
extern "C" __global__ void add(int* values, int count, int amount) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) values[i] += amount;
}

extern "C" __global__ void fill_late(int* values, int count, int value) {
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (value && now - start < 400000000);
    for (int i = 0; i < count; i++) values[i] = value;
}

struct alignas(64) TensorMap { char opaque[128]; };

// Loads the box of 4 rows and 8 columns whose first element is at (row, column).
extern "C" __global__ void load_box(const __grid_constant__ TensorMap map, int row, int column,
                                    int* out) {
#if __CUDA_ARCH__ >= 900
    __shared__ alignas(128) int box[32];
    __shared__ alignas(8) unsigned long long barrier;
    unsigned to = __cvta_generic_to_shared(box), signal = __cvta_generic_to_shared(&barrier), done;
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" :: "r"(signal) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 128;" :: "r"(signal));
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%3, %4}], [%2];"
                 :: "r"(to), "l"(&map), "r"(signal), "r"(column), "r"(row) : "memory");
    for (int tries = 0; tries < 1000; tries++) {
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0;"
                     " selp.u32 %0, 1, 0, p; }" : "=r"(done) : "r"(signal) : "memory");
        if (done) break;
        __nanosleep(10000);
    }
    for (int i = 0; i < 32; i++) out[i] = box[i];
#endif
}
"""


def start():
    """Makes device 0 current, and returns it with a new stream."""
    from cuda.core import Device

    device = Device(0)
    device.set_current()
    return device, device.create_stream()


def wrap(array):
    from cuda.core import Buffer

    return Buffer.from_handle(array.ctypes.data, array.nbytes, owner=array)


def upload(array, stream, resource=None):
    resource = resource or stream.device.memory_resource
    buffer = resource.allocate(array.nbytes, stream=stream)
    buffer.copy_from(wrap(array), stream=stream)
    return buffer


def download(buffer, stream, dtype=np.int32):
    array = np.empty(buffer.size // np.dtype(dtype).itemsize, dtype)
    buffer.copy_to(wrap(array), stream=stream)
    stream.sync()
    return array


@functools.cache
def compiled():
    from cuda.core import Device, Program, ProgramOptions

    options = ProgramOptions(arch=f"sm_{Device(0).arch}")
    return Program(KERNELS, "c++", options).compile("cubin")


def run(stream, name, *arguments, threads=1):
    from cuda.core import LaunchConfig, launch

    launch(stream, LaunchConfig(grid=1, block=threads), compiled().get_kernel(name), *arguments)


def add(stream, values, count, amount):
    run(stream, "add", values, count, amount, threads=count)


def fill_late(stream, values, count, value):
    """Writes `value` after 0.4 s, or at once if it is 0."""
    run(stream, "fill_late", values, count, value)


def fill_in_child(inbox, outbox):
    """The other process of the IPC tests: fills the buffer that it is sent with sevens."""
    buffer = inbox.get(timeout=10)
    _, stream = start()
    first = download(buffer, stream)[:4].tolist()
    buffer.fill(np.int32(7), stream=stream)
    report = first, buffer.is_mapped, type(buffer.memory_resource).__name__
    buffer.close(stream)
    stream.sync()
    outbox.put(report)


def send_to_child(buffer):
    import multiprocessing

    context = multiprocessing.get_context("spawn")
    inbox, outbox = context.Queue(), context.SimpleQueue()
    child = context.Process(target=fill_in_child, args=(inbox, outbox))
    child.start()
    inbox.put(buffer)
    child.join(90)
    child.kill()
    assert child.exitcode == 0
    return outbox.get()
