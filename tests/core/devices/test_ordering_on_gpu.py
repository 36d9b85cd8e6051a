"""Ordinary programs that would race, with delays that make them lose: each gets the serial result."""

import gc
import multiprocessing
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from cuda.bindings.checked import driver
from cuda.core import (
    ContextOptions,
    Device,
    DeviceMemoryResource,
    Kernel,
    LaunchConfig,
    LegacyPinnedMemoryResource,
    ManagedMemoryResource,
    ObjectCode,
    PinnedMemoryResource,
    SMResourceOptions,
    Stream,
    launch,
    raw,
)
from cuda.core.utils import StridedMemoryView
from support.arrays import pinned
from support.kernels import compiled, ready, run_python

pytestmark = pytest.mark.gpu

SOURCE = """
__device__ void nap(int microseconds) {
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now) :: "memory");
    while (now - start < microseconds * 1000ull);
}
extern "C" {
__global__ void spin(int delay) { nap(delay); }
__global__ void fill(float* x, float value, int delay) { nap(delay); x[threadIdx.x] = value; }
__global__ void add(float* to, const volatile float* from, float step, int delay) {
    nap(delay);
    to[threadIdx.x] = from[threadIdx.x] + step;
}
}"""
FOUR = LaunchConfig(grid=1, block=4)
LATE = 100_000


class Bench:
    def __init__(self, code):
        self.stream, self.device, self.out = ready()[0], Device(), pinned([0] * 4)
        self.spin, self.fill, self.add = map(code.get_kernel, ("spin", "fill", "add"))
        # Loading a kernel waits for the device.
        launch(self.stream, FOUR, self.spin, 0)
        launch(self.stream, FOUR, self.add, self.out, self.out, 0, 0)
        launch(self.stream, FOUR, self.fill, self.out, 0, 0)
        self.device.sync()

    def buffer(self, value, stream=None):
        buffer = self.device.allocate(16, stream=stream or self.stream)
        buffer.fill(np.float32(value), stream=stream or self.stream)
        return buffer

    def read_late(self, source, stream=None):
        launch(stream or self.stream, FOUR, self.add, self.out, source, 0, LATE)

    def result(self):
        self.device.sync()
        return set(self.out.tolist())


@pytest.fixture(scope="module")
def code():
    Device().set_current()
    return compiled(SOURCE)


@pytest.fixture
def bench(code):
    return Bench(code)


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    (torch.ones(4, device="cuda") + 1).double().fill_(0).sum().item()
    torch.cuda._sleep(1)
    return torch


def full(torch, value):
    return torch.full((4,), float(value), device="cuda")


def view_of(buffer):
    return StridedMemoryView.from_buffer(buffer, (4,), dtype="f4")


def zeros_of(library):
    """An array, and a function that reads it on its library's stream."""
    if library == "numba.cuda":
        vars(np).setdefault(
            "row_stack", np.vstack
        )  # numba-cuda 0.30 needs it; NumPy 2.5 removed it
    module = pytest.importorskip(library)
    if library == "numba.cuda":
        return module.to_device(np.zeros(4, "f4")), lambda array: array.copy_to_host().sum()
    array = module.zeros(4, device="cuda") if library == "torch" else module.zeros(4, "float32")
    assert float(array.sum()) == 0
    return array, lambda array: float(array.sum())


def captured(bench, kernel, *arguments):
    builder = bench.device.create_graph_builder().begin_building()
    launch(builder, FOUR, kernel, *arguments)
    return builder.end_building().complete()


@pytest.mark.parametrize("how", ["launch", "copy", "graph"])
@pytest.mark.parametrize("library", ["torch", "cupy", "jax.numpy", "numba.cuda"])
def test_the_library_reads_what_we_wrote(bench, monkeypatch, library, how):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    array, total = zeros_of(library)
    if how == "launch":
        launch(bench.stream, FOUR, bench.fill, array, 7, LATE)
    elif how == "graph":
        captured(bench, bench.fill, array, 7, LATE).launch(bench.stream)
    else:
        source, target = view_of(bench.buffer(7)), StridedMemoryView.from_any_interface(array, -1)
        launch(bench.stream, FOUR, bench.spin, LATE)
        target.copy_from(source, bench.stream)
    assert total(array) == 28


def test_a_graph_launch_waits_for_torch(bench, torch):
    tensor = full(torch, 0)
    graph = captured(bench, bench.add, bench.out, tensor, 0, 0)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        tensor.fill_(3)
        graph.launch(bench.stream)
    assert bench.result() == {3}


def test_a_parameter_that_is_given_other_storage(bench, torch):
    parameter = torch.nn.Parameter(full(torch, 1))
    bench.read_late(parameter)
    parameter.data = parameter.data.double()
    junk = [full(torch, 7) for _ in range(4)]
    assert bench.result() == {1} and junk


def test_a_view_keeps_the_storage_that_it_was_made_from(bench, torch):
    parameter = torch.nn.Parameter(full(torch, 1))
    view = StridedMemoryView.from_dlpack(parameter, -1)
    parameter.data = parameter.data.double()
    junk = [full(torch, 7) for _ in range(4)]
    bench.read_late(view)
    assert bench.result() == {1} and junk


def test_a_launch_leaves_autograd_and_inference_tensors_alone(bench, torch):
    with torch.inference_mode():
        frozen = full(torch, 1)
    leaf = full(torch, 3).requires_grad_()
    loss = (leaf * leaf).sum()
    for tensor in frozen, leaf:
        launch(bench.stream, FOUR, bench.add, bench.out, tensor, 0, 0)
    loss.backward()
    assert leaf.grad.tolist() == [6] * 4


@pytest.mark.parametrize("current", ["default", "ours", "bare"])
def test_a_tensor_from_another_stream_than_the_current_one(bench, torch, current):
    side, bare = torch.cuda.Stream(), driver.cuStreamCreate(1)
    with torch.cuda.stream(side):
        box = [full(torch, 1)]
    bench.device.sync()
    handle = {"default": 0, "ours": int(bench.stream.handle), "bare": int(bare)}[current]
    with torch.cuda.stream(torch.cuda.ExternalStream(handle) if handle else None):
        bench.read_late(box.pop(), Stream.from_handle(handle))
    driver.cuStreamDestroy(bare)
    bench.stream.close()
    with torch.cuda.stream(side):
        junk = [full(torch, 7) for _ in range(4)]
    assert bench.result() == {1} and junk


def test_a_cupy_array_from_another_stream_than_the_current_one(bench):
    cupy = pytest.importorskip("cupy")
    with (side := cupy.cuda.Stream(non_blocking=True)):
        box = [cupy.full(4, 1, "f4")]
    bench.device.sync()
    bench.read_late(box.pop())
    with side:
        junk = [cupy.full(4, 7, "f4") for _ in range(4)]
    assert bench.result() == {1} and junk


def test_temporary_tensors_do_not_pile_up(bench, torch):
    before = torch.cuda.memory_reserved()
    for _ in range(60):
        launch(
            bench.stream, FOUR, bench.add, bench.out, torch.empty(4 << 20, device="cuda"), 0, 3000
        )
    assert torch.cuda.memory_reserved() - before < 64 << 20


def test_temporary_cupy_arrays_do_not_pile_up_or_linger(bench):
    cupy = pytest.importorskip("cupy")
    pool = cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        for _ in range(60):
            launch(bench.stream, FOUR, bench.add, bench.out, cupy.empty(4 << 20, "f4"), 0, 3000)
    assert pool.total_bytes() <= 128 << 20
    cupy.cuda.runtime.deviceSynchronize()
    for _ in range(200):
        time.sleep(0.01 * bool(pool.used_bytes()))
    assert pool.used_bytes() == 0


def test_a_copy_from_a_temporary(bench, torch):
    buffer = bench.buffer(0)
    launch(bench.stream, FOUR, bench.spin, LATE)
    view_of(buffer).copy_from(
        StridedMemoryView.from_dlpack(full(torch, 1), bench.stream), bench.stream
    )
    junk = [full(torch, 9) for _ in range(8)]
    bench.read_late(buffer)
    assert bench.result() == {1} and junk


@pytest.mark.parametrize("moves", [False, True])
def test_an_exported_buffer_is_freed_after_torchs_work(bench, torch, moves):
    tensor = torch.from_dlpack(view_of(bench.buffer(1)))
    bench.device.sync()
    with torch.cuda.stream(torch.cuda.Stream() if moves else None):
        torch.cuda._sleep(200_000_000)
        result = tensor + 1
        del tensor
        junk = bench.buffer(9)
        assert result.tolist() == [2] * 4 and junk


def test_an_exported_buffer_is_freed_after_jaxs_work(bench, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    slow = jax.jit(lambda x: jax.lax.fori_loop(0, 3000, lambda i, total: total + x, x * 0))
    slow(jax.numpy.zeros(4)).block_until_ready()
    result = slow(jax.numpy.from_dlpack(view_of(bench.buffer(1))))
    gc.collect()
    junk = bench.buffer(9)
    assert result.tolist() == [3000] * 4 and junk


def test_an_export_after_a_graph_launch(bench, torch):
    buffer = bench.buffer(0)
    (graph := captured(bench, bench.fill, buffer, 7, LATE)).launch(bench.device.create_stream())
    assert torch.from_dlpack(view_of(buffer)).tolist() == [7] * 4 and graph


@pytest.mark.parametrize("borrowed", [False, True])
def test_a_free_waits_for_every_reader(bench, borrowed):
    buffer, quick = bench.buffer(1), bench.device.create_stream()
    bare = driver.cuStreamCreate(1)
    bench.read_late(buffer, Stream.from_handle(bare) if borrowed else bench.device.create_stream())
    driver.cuStreamDestroy(bare)
    launch(quick, FOUR, bench.add, pinned([0] * 4), buffer, 0, 0)
    buffer.close()
    junk = bench.buffer(9)
    assert bench.result() == {1} and junk


def test_work_by_address_on_a_bare_stream_precedes_the_free(bench):
    bare = Stream.from_handle(driver.cuStreamCreate(1))
    buffer = bench.buffer(1, bare)
    bench.read_late(buffer.handle, bare)
    buffer.close()
    junk = [bench.buffer(9), bench.buffer(9, bare)]
    assert bench.result() == {1} and junk


def test_a_pipeline_of_two_buffers_overlaps(bench):
    """A buffer's next use waits for its last one, and not for all that its stream was given since."""
    producer, buffers = bench.device.create_stream(), [bench.buffer(0), bench.buffer(0)]
    for buffer in buffers * 3:
        launch(producer, FOUR, bench.fill, buffer, 1, 0)
        launch(bench.stream, FOUR, bench.fill, buffer, 2, 0)
    launch(bench.stream, FOUR, bench.fill, buffers[1], 2, 10 * LATE)
    slow = bench.stream.record()
    launch(producer, FOUR, bench.fill, buffers[0], 1, 0)
    producer.sync()
    assert not slow.is_done


@pytest.mark.parametrize("export", [np.from_dlpack, np.asarray])
def test_an_export_to_the_host_waits(bench, export):
    buffer = LegacyPinnedMemoryResource().allocate(16)
    launch(bench.stream, FOUR, bench.fill, buffer, 7, LATE)
    assert export(buffer).view("f4").tolist() == [7] * 4


@pytest.mark.parametrize("kind", [PinnedMemoryResource, ManagedMemoryResource])
def test_batches_through_a_pool_that_the_host_fills(bench, kind):
    if kind is ManagedMemoryResource and driver.CUDA_VERSION < 13000:
        pytest.skip("needs CUDA 13")
    pool, targets = kind(), [LegacyPinnedMemoryResource().allocate(16) for _ in range(4)]
    launch(bench.stream, FOUR, bench.spin, LATE)
    for batch, target in enumerate(targets, 1):
        with pool.allocate(16, stream=bench.stream) as staging:
            np.from_dlpack(staging).view("f4")[:] = batch
            launch(bench.stream, FOUR, bench.spin, LATE // 10)
            staging.copy_to(target, stream=bench.stream)
    assert [np.from_dlpack(target).view("f4")[0] for target in targets] == [1, 2, 3, 4]


def test_a_side_stream_and_a_copy_inside_torchs_capture(bench, torch):
    tensor, other, graph = full(torch, 0), full(torch, 0), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        tensor += 1
        launch(bench.stream, FOUR, bench.add, tensor, tensor, 4, 0)
        views = [StridedMemoryView.from_dlpack(each, -1) for each in (tensor, other)]
        views[0].copy_to(views[1])
        other += 1
    assert other.tolist() == [0] * 4
    graph.replay()
    assert other.tolist() == [6] * 4


@pytest.mark.beyond_sanitizer
def test_torchs_graph_keeps_our_kernel_and_buffer(bench, torch, code):
    tensor, graph, buffer = full(torch, 0), torch.cuda.CUDAGraph(), bench.buffer(5)
    kernel = ObjectCode.from_cubin(code.code).get_kernel("add")
    with torch.cuda.graph(graph):
        current = Stream.from_handle(torch.cuda.current_stream().cuda_stream)
        launch(current, FOUR, kernel, tensor.data_ptr(), buffer, 1, 0)
        del kernel, buffer
    bench.device.sync()
    junk = [bench.buffer(9), *(Bench(ObjectCode.from_cubin(code.code)) for _ in range(3))]
    graph.replay()
    assert tensor.tolist() == [6] * 4 and junk


def test_a_drop_during_the_capture_of_a_blocking_stream(bench):
    buffers = [
        bench.buffer(0, bench.device.default_stream),
        LegacyPinnedMemoryResource().allocate(16),
    ]
    blocking = bench.device.create_stream(options={"nonblocking": False})
    builder = blocking.create_graph_builder().begin_building()
    launch(builder, FOUR, bench.fill, bench.out, 3, 0)
    buffers.clear()
    builder.end_building().complete().launch(bench.stream)
    assert bench.result() == {3}


@pytest.mark.parametrize("written", ["before", "inside"])
def test_a_tensor_with_a_green_context_current(bench, torch, written):
    (part,), _ = bench.device.resources.sm.split(SMResourceOptions(count=8))
    green = bench.device.create_context(ContextOptions(resources=[part]))
    tensor, stream = full(torch, 0), green.create_stream()
    launch(stream, FOUR, bench.add, bench.out, tensor, 0, 0)
    bench.device.sync()
    try:
        for step in ("write", "enter") if written == "before" else ("enter", "write"):
            if step == "enter":
                bench.device.set_current(green)
            else:
                torch.cuda._sleep(200_000_000)
                tensor.fill_(3)
        launch(stream, FOUR, bench.add, bench.out, tensor, 0, 0)
        stream.sync()
    finally:
        bench.device.set_current()
    assert bench.result() == {3}


FOREIGN_CONTEXT = """
from cuda.bindings.checked import driver
from cuda.core import Device, Stream
device = Device()
device.set_current()
ours = device.create_stream()
context = driver.cuCtxCreate(*[None][: driver.CUDA_VERSION >= 13000], 0, 0)
streams = [ours, device.default_stream, Stream.from_handle(driver.cuStreamCreate(1))]
buffers = [device.allocate(64, stream=stream) for stream in streams for _ in range(2)]
for buffer in buffers:
    for stream in streams:
        buffer.fill(1, stream=stream)
addresses = [buffer.handle for buffer in buffers[::2]]
driver.cuCtxSynchronize()
driver.cuCtxDestroy(context)
device.set_current()
junk = [bytearray(b"x" * size) for size in range(16, 20000, 16)]
for buffer in buffers:
    buffer.fill(2, stream=ours)
    buffer.close()
device.sync()
device.sync()
print(device.memory_resource.attributes.used_mem_current)
"""


def test_buffers_outlive_another_librarys_context():
    result = run_python(FOREIGN_CONTEXT)
    assert (result.returncode, result.stderr, result.stdout) == (0, "", "0\n")


def without_a_context(function, *arguments, **keywords):
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(function, *arguments, **keywords).result()
        assert int(pool.submit(driver.cuCtxGetCurrent).result()) == 0
    return result


@pytest.mark.parametrize("before", ["nothing", "a refused launch", "a launch"])
def test_a_launch_on_a_thread_without_a_context(bench, code, before):
    kernel = ObjectCode.from_cubin(code.code).get_kernel("add")
    target, source = bench.buffer(0), bench.buffer(3)
    if before == "a refused launch":
        with pytest.raises(TypeError):
            launch(bench.stream, FOUR, kernel)
    elif before == "a launch":
        launch(bench.stream, FOUR, kernel, target, source, 0.0, 0)
    without_a_context(launch, bench.stream, FOUR, kernel, target, source, 1.0, 0)
    bench.read_late(target)
    assert bench.result() == {4}


def test_a_capture_keeps_what_a_thread_without_a_context_launches(bench, code):
    kernel = ObjectCode.from_cubin(code.code).get_kernel("add")
    target, source = bench.buffer(0), bench.buffer(3)
    launch(bench.stream, FOUR, kernel, target, source, 0.0, 0)
    driver.cuStreamBeginCapture(bench.stream.handle, driver.CUstreamCaptureMode(2))
    without_a_context(launch, bench.stream, FOUR, kernel, target, source, 1.0, 0)
    graph = driver.cuStreamEndCapture(bench.stream.handle)
    del kernel, source
    _would_reuse_the_source = bench.buffer(9)
    executable = driver.cuGraphInstantiate(graph, 0)
    driver.cuGraphLaunch(executable, bench.stream.handle)
    bench.read_late(target)
    assert bench.result() == {4}
    driver.cuGraphExecDestroy(executable)
    driver.cuGraphDestroy(graph)


@pytest.mark.parametrize("size", [16, 48], ids=["reused", "new"])
def test_an_allocation_on_a_thread_without_a_context(bench, size):
    bench.buffer(0).close()
    buffer = without_a_context(bench.device.allocate, size, stream=bench.stream)
    buffer.fill(np.float32(5), stream=bench.stream)
    bench.read_late(buffer)
    without_a_context(buffer.close)
    assert bench.result() == {5}


def test_a_launch_in_torchs_backward_pass(bench, torch):
    class Seven(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return x.clone()

        @staticmethod
        def backward(context, gradient):
            out = torch.empty_like(gradient)
            launch(
                Stream.from_handle(torch.cuda.current_stream().cuda_stream),
                FOUR,
                bench.fill,
                out,
                7,
                0,
            )
            return out

    x = full(torch, 1).requires_grad_()
    Seven.apply(x).backward(full(torch, 1))
    assert x.grad.tolist() == [7] * 4


def test_a_kernel_from_a_handle_keeps_its_code(bench, code):
    first = ObjectCode.from_cubin(code.code).get_kernel("fill")
    kernel = Kernel.from_handle(int(first.handle))
    del first
    launch(bench.stream, FOUR, kernel, bench.out, 3, 0)
    assert bench.result() == {3}


RECEIVER = """
import numpy as np
from cuda.core import Device, LegacyPinnedMemoryResource

def receive(inbox, outbox):
    Device().set_current()
    stream, host = Device().create_stream(), LegacyPinnedMemoryResource().allocate(16)
    while (item := inbox.get()) is not None:
        event, buffer = item
        if event is not None:
            stream.wait(event)
        buffer.copy_to(host, stream=stream)
        buffer.close()
        Device().sync()
        outbox.put(float(np.from_dlpack(host).view("f4")[0]))
"""


@pytest.mark.real_gpu("sharing between processes")
@pytest.mark.parametrize("with_event", [True, False])
def test_buffers_go_through_a_queue_though_closed_at_once(bench, tmp_path, monkeypatch, with_event):
    (tmp_path / "queue_receiver.py").write_text(RECEIVER)
    monkeypatch.syspath_prepend(tmp_path)
    spawn = multiprocessing.get_context("spawn")
    queues = spawn.Queue(), spawn.Queue()
    child = spawn.Process(target=__import__("queue_receiver").receive, args=queues, daemon=True)
    child.start()
    pool, events = (
        DeviceMemoryResource(bench.device, {"ipc_enabled": True, "max_size": 1 << 21}),
        [],
    )
    for value in range(5):
        with pool.allocate(16, stream=bench.stream) as buffer:
            launch(bench.stream, FOUR, bench.fill, buffer, value, LATE)
            events.append(
                bench.stream.record(options={"ipc_enabled": True}) if with_event else None
            )
            queues[0].put((events[-1], buffer))
    assert [queues[1].get(timeout=40) for _ in range(5)] == list(range(5))
    queues[0].put(None)
    child.join(20)
    pool.trim()
    bench.device.sync()
    assert (child.exitcode, pool.attributes.used_mem_current) == (0, 0)


@pytest.mark.linux("setitimer")
def test_ctrl_c_while_a_dropped_kernel_is_waited_for(bench, code):
    box = [
        ObjectCode.from_cubin(code.code).get_kernel("spin"),
        LegacyPinnedMemoryResource().allocate(8),
    ]
    launch(bench.stream, FOUR, box[0], 5 * LATE)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            box.clear()
            bench.stream.sync()
    finally:
        signal.signal(signal.SIGALRM, previous)


class Program:
    """Random work on buffers and on arrays of PyTorch and CuPy, beside its serial result."""

    def __init__(self, bench, seed):
        self.torch, self.cupy = pytest.importorskip("torch"), pytest.importorskip("cupy")
        self.bench, self.random = bench, random.Random(seed)
        self.streams = [bench.device.create_stream() for _ in range(3)]
        self.streams += [bench.device.default_stream, Stream.from_handle(driver.cuStreamCreate(1))]
        self.things = []  # (memory, a list of its serial value, shared by aliases)
        self.graphs, self.checks = [], []

    def stream(self):
        return self.random.choice(self.streams)

    def delay(self):
        return self.random.choice([0, 0, 300, 1500])

    def pick(self):
        return self.random.choice(self.things)

    def make(self):
        value = self.random.randrange(1000)
        makers = (
            lambda: self.bench.buffer(value, self.stream()),
            lambda: full(self.torch, value),
            lambda: self.cupy.full(4, value, "f4"),
        )
        self.things.append((self.random.choice([makers[0], *makers])(), [value]))

    def drop(self):
        del self.things[self.random.randrange(len(self.things))]
        self.make()

    def launch(self):
        (target, to), (source, origin) = self.pick(), self.pick()
        launch(self.stream(), FOUR, self.bench.add, raw(target), source, 1, self.delay())
        to[0] = origin[0] + 1

    def copy(self):
        (target, to), (source, origin), stream = self.pick(), self.pick(), self.stream()
        if to is not origin:
            target, source = (
                view_of(each)
                if hasattr(each, "handle")
                else StridedMemoryView.from_dlpack(each, -1)
                for each in (target, source)
            )
            launch(stream, FOUR, self.bench.spin, self.delay())
            target.copy_from(source, stream)
            to[0] = origin[0]

    def capture(self):
        (target, to), (source, origin) = self.pick(), self.pick()
        graph = captured(self.bench, self.bench.add, target, source, 2, self.delay())
        self.graphs = [*self.graphs[-2:], (graph, to, origin)]

    def replay(self):
        if self.graphs:
            graph, to, origin = self.random.choice(self.graphs)
            graph.launch(self.stream())
            to[0] = origin[0] + 2

    def export(self):
        memory, value = self.pick()
        if hasattr(memory, "handle"):
            library = self.random.choice([self.torch, self.cupy])
            self.things.append((library.from_dlpack(view_of(memory)), value))

    def compute_elsewhere(self):
        memory, value = self.pick()
        if not hasattr(memory, "handle"):
            self.torch.cuda._sleep(self.delay() * 1000)
            memory += 3
            value[0] += 3
            self.checks.append((memory + 0, value[0]))

    def observe(self):
        memory, value = self.pick()
        copy = self.bench.buffer(0, stream := self.stream())
        launch(stream, FOUR, self.bench.add, copy, memory, 0, self.delay())
        self.checks.append((copy, value[0]))

    def run(self, count):
        for _ in range(6):
            self.make()
        steps = [self.launch, self.copy, self.replay, self.compute_elsewhere, self.observe] * 2
        for _ in range(count):
            self.random.choice([*steps, self.drop, self.drop, self.capture, self.export])()
        final = self.checks + [(memory, value[0]) for memory, value in self.things]
        arrays = [
            self.torch.from_dlpack(view_of(m)) if hasattr(m, "handle") else m for m, _ in final
        ]
        return [array.tolist() for array in arrays], [[value] * 4 for _, value in final]


@pytest.mark.parametrize("seed", range(12))
def test_random_programs_get_the_serial_result(bench, seed):
    found, serial = Program(bench, seed).run(300)
    assert found == serial
