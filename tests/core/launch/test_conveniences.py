import asyncio
import gc

import pytest

from cuda.bindings import driver
from cuda.core import CUDAError, LaunchConfig, ObjectCode, Program, is_available, launch
from cuda.core.graph import GraphDefinition
from cuda.core.utils import time_gpu
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver, run_script
from support.kernels import compiled
from support.memory import start

SOURCE = """
__constant__ float w[2][4];
namespace stats { __device__ unsigned long long calls; }
__global__ void first(int n) { stats::calls += w[1][n]; }
template <class T> __global__ void second(T n) {}
template __global__ void second(int);
"""


def kernels():
    code = compiled(SOURCE)
    return code.get_kernel("first"), code.get_kernel("second")


@on_fake_driver
def test_a_subscript_configures_a_launch(fake):
    _, stream = start()
    kernel, handle = kernels()[0], int(stream.handle)
    config = LaunchConfig(grid=(2, 3), block=4)
    for key, expected in [
        (((2, 3), 4), (1, 0)),
        (((2, 3), 4, 0, 8), (1, 8)),
        (((2, 3), 4, stream), (handle, 0)),
        (config, (1, 0)),
        ((config, stream), (handle, 0)),
    ]:
        kernel[key](7)
        found = fake.last_launch()
        assert (found.grid, found.block, found.arguments) == ([2, 3, 1], [4, 1, 1], [b"\7\0\0\0"])
        assert (found.stream, found.shmem_size) == expected
    with pytest.raises(TypeError, match=r"kernel\[grid, block, stream\]"):
        kernel[1, 1](7, stream=stream)
    for key, message in (
        (4, r"kernel\[grid, block\]"),
        ((1, 1, 512), "None, 512"),
        ((1, 1, "s"), "stream"),
    ):
        with pytest.raises(TypeError, match=message):
            kernel[key]
    with pytest.raises(TypeError, match="must be int"):
        kernel[1, 1](0.5)


@on_fake_driver
def test_the_limit_on_shared_memory_is_raised_once(fake):
    fake.set_attribute(
        driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 100_001
    )
    start()
    kernel = kernels()[0]
    for size in 60_000, 90_000:
        kernel[1, 1, None, size](0)
    assert fake.calls("cuKernelSetAttribute") == 1
    assert kernel.attributes.max_dynamic_shared_size_bytes == 100_000
    kernel.attributes.max_dynamic_shared_size_bytes = 10
    kernel[1, 1, None, 60_000](0)
    assert kernel.attributes.max_dynamic_shared_size_bytes == 100_000
    with pytest.raises(AttributeError, match="num_regs is read-only"):
        kernel.attributes.num_regs = 1


@on_fake_driver
def test_a_fault_names_what_no_wait_has_covered(fake):
    device, stream = start()
    first, second = kernels()

    def suspects():
        fake.fail_next("cuStreamSynchronize", 700)
        with pytest.raises(CUDAError) as raised:
            stream.sync()
        return str(raised.value).partition("successful wait: ")[2].partition(". To get the line")[0]

    first[1, 1, stream](0)
    second[1, 1](0)
    assert suspects() == "first, second<int>"
    stream.sync()
    assert suspects() == "second<int>"
    first[1, 1, stream](0)
    assert suspects() == "second<int>, first"
    device.sync()
    assert suspects() == ""


@pytest.mark.parametrize("target", ["cubin", "ptx"])
@on_fake_driver
def test_variables_have_their_types_and_are_ordered_with_launches(fake, target):
    device, stream = start()
    other, code = device.create_stream(), Program(SOURCE, "c++").compile(target)
    kernel, w = code.get_kernel("first"), code.globals["w"]
    assert (w.shape, w.dtype, sorted(code.globals)) == ((2, 4), "f4", ["stats::calls", "w"])
    assert ObjectCode._create(code.code, target).globals["w"].shape == (32,)

    def overlaps(kernel):
        kernel[1, 1, stream](0)
        fake.log()
        kernel[1, 1, other](0)
        return f"stream {int(other.handle)} waits for stream {int(stream.handle)}" not in fake.log()

    assert overlaps(kernel)
    w.fill(0)
    assert f"stream 1 waits for stream {int(other.handle)}" in fake.log()
    assert code.globals["stats::calls"].dtype == "u8" and not overlaps(kernel)
    with pytest.raises(KeyError, match="no variable 'v'"):
        code.globals["v"]
    del code, kernel
    gc.collect()
    assert fake.live("library") == 1
    del w
    device.sync()
    assert fake.live("library") == 0


@on_fake_driver
def test_a_node_takes_new_arguments_alone(fake):
    device, stream = start()
    first, second = kernels()

    def launched():
        fake.log()
        graph.launch(stream)
        return fake.log()

    with device.create_graph_builder() as builder:
        first[3, 5](1)
        node = builder.last_node
    graph = builder.complete()
    graph[node].update(args=(2,))
    assert launched() == ["node _Z5firsti(2)"]
    graph[node].update(args=(2,), kernel=second)
    graph[node].update(args=(3,))
    assert launched() == ["node _Z6secondIiEvT_(3)"]
    stale = builder.complete()
    node.update(config=LaunchConfig(grid=1, block=1))
    with pytest.raises(ValueError, match="give config and kernel too"):
        stale[node].update(args=(2,))


@on_emulator
def test_an_error_ends_the_block_and_its_capture():
    _, stream = start()
    with pytest.raises(ZeroDivisionError), stream.create_graph_builder() as builder:
        kernels()[0][1, 1](1 // 0)
    assert builder.is_closed and not stream._is_captured()


@on_fake_driver
def test_awaiting_lets_other_tasks_run_and_can_be_cancelled(fake):
    _, stream = start()

    async def main():
        fake.pause()
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(stream, 0.01)
        event = stream.record()
        asyncio.get_running_loop().call_later(0.01, fake.finish)
        await event
        assert event.is_done
        fake.fail_next("cuEventQuery", 700)
        with pytest.raises(CUDAError, match="kernel failed"):
            await stream

    asyncio.run(main())


@on_fake_driver
def test_the_timer_warms_up_and_reports_seconds(fake):
    _, stream = start()
    calls = []
    timing = time_gpu(calls.append, 7, stream=stream, repeat=3, warm_cache=True)
    assert (calls, timing.runs, timing.median) == ([7] * 4, 3, 0.001)


@on_fake_driver
def test_a_gpu_is_available_once_the_driver_starts(fake):
    fake.fail_next("cuInit", 100)
    assert (is_available(), is_available()) == (False, True)


def test_no_gpu_is_available_without_a_driver():
    code = "import cuda.core; print(cuda.core.is_available())"
    assert run_script(code, CUDA_PYTHON_DRIVER_LIBRARY="/no/such/file").stdout == "False\n"


@pytest.mark.parametrize("is_captured", [False, True])
@on_emulator
def test_a_graph_is_ordered_with_variables_that_are_taken_later(is_captured):
    device, stream = start()
    code, config = Program(SOURCE, "c++").compile("ptx"), LaunchConfig(grid=1, block=1)
    if is_captured:
        builder = device.create_graph_builder().begin_building()
        launch(builder, config, code.get_kernel("first"), 0)
        graph = builder.end_building().complete()
    else:
        definition = GraphDefinition()
        definition.launch(config, code.get_kernel("first"), 0)
        graph = definition.instantiate()
    graph.launch(stream)
    calls = code.globals["stats::calls"]
    code.globals["w"].fill(3)
    graph.launch(stream)
    assert calls.get() == 3


@on_emulator
def test_timing_inside_a_builders_block_leaves_the_capture_whole():
    device, _ = start()
    with device.create_graph_builder() as builder, pytest.raises(RuntimeError, match="captured"):
        time_gpu(print)
    assert not builder.graph_definition.nodes()
