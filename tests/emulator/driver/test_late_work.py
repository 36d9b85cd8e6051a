"""Work runs as late as it may, faults go to whoever waits, and Ctrl-C ends a wait.

Addresses are passed, because cuda.core orders the work on its own arrays.
"""

import signal
import threading
import time

import numpy as np
import pytest

from cuda.bindings.checked import CudaError, driver
from cuda.core import CUDAError, Device, LaunchConfig, host_launch
from cuda.core.graph import GraphDefinition
from support.arrays import pinned
from support.emulator import on_emulator, run_script
from support.kernels import compiled
from support.system import press_ctrl_c

SOURCE = """
__global__ void store(float* x, float value) { x[threadIdx.x] = value; }
__global__ void copy(float* to, const float* from) { *to = *from; }
__global__ void endless(volatile float* x) { x[0] = 1; while (x[0] == 1) {} }
"""
ONE = LaunchConfig(grid=1, block=1)


class Bench:
    def __init__(self):
        self.device = Device()
        self.device.set_current()
        self.first, self.second = self.device.create_stream(), self.device.create_stream()
        code = compiled(SOURCE)
        self.store, self.copy, self.endless = map(code.get_kernel, ("store", "copy", "endless"))
        self.values = pinned([0, 0])
        self.a, self.b = self.values.ctypes.data, self.values.ctypes.data + 4


@on_emulator
def test_a_result_is_missing_until_its_own_stream_is_waited_for():
    bench = Bench()
    bench.store[1, 1, bench.first](bench.a, 7)
    event = bench.first.record()
    bench.store[1, 1, bench.first](bench.b, 8)
    time.sleep(0.1)
    bench.second.sync()
    assert not event.is_done and bench.values.tolist() == [0, 0]
    event.sync()
    assert bench.values.tolist() == [7, 0]


@pytest.mark.parametrize(("waits", "expected"), [(False, 0), (True, 7)])
@on_emulator
def test_a_stream_overtakes_one_that_it_does_not_wait_for(waits, expected):
    bench = Bench()
    bench.store[1, 1, bench.first](bench.a, 7)
    if waits:
        bench.second.wait(bench.first)
    bench.copy[1, 1, bench.second](bench.b, bench.a)
    bench.device.sync()
    assert bench.values.tolist() == [7, expected]


@on_emulator
def test_a_node_overtakes_one_that_it_has_no_edge_from():
    bench, definition = Bench(), GraphDefinition()
    definition.launch(ONE, bench.store, bench.a, 7)
    definition.launch(ONE, bench.copy, bench.b, bench.a)
    definition.instantiate().launch(bench.first)
    bench.first.sync()
    assert bench.values.tolist() == [7, 0]


@on_emulator
def test_pinned_memory_is_read_when_the_copy_runs():
    bench = Bench()
    address = driver.cuMemAlloc(4)
    driver.cuMemcpyHtoDAsync(address, bench.a, 4, 0)
    bench.values[0] = 9
    driver.cuMemcpyDtoH(bench.b, address, 4)
    assert bench.values[1] == 9


@on_emulator
def test_polling_and_host_functions_need_no_wait():
    bench, called = Bench(), threading.Event()
    bench.store[1, 1, bench.first](bench.a, 7)
    event = bench.first.record()
    while not event.is_done:
        time.sleep(0.001)
    bench.store[1, 1, bench.first](bench.b, 8)
    host_launch(bench.first, called.set)
    assert called.wait(60) and bench.values.tolist() == [7, 8]


@on_emulator
def test_a_program_that_never_waits_has_a_bounded_queue():
    bench = Bench()
    for count in range(20_000):
        bench.store[1, 1, bench.first](bench.a, count)
    assert 10_000 < bench.values[0] < 19_999


@on_emulator
def test_a_wait_that_comes_late_is_not_counted_between_events():
    bench = Bench()
    start = bench.first.record(options={"timing_enabled": True})
    host = bench.store[1, 1, bench.first]
    before = time.monotonic()
    host(bench.a, 7)
    end = bench.first.record(options={"timing_enabled": True})
    time.sleep(0.2)
    end.sync()
    assert 0 < end - start < (time.monotonic() - before - 0.15) * 1000


@on_emulator
def test_a_fault_is_raised_once_where_it_happened_and_stops_only_what_follows_it():
    bench = Bench()
    array = bench.device.zeros(3, "f4", stream=bench.first)
    bench.store[1, 4, bench.first](array, 1)
    bench.store[1, 1, bench.first](bench.a, 7)
    bench.store[1, 1, bench.second](bench.b, 8)
    driver.cuMemFree(driver.cuMemAlloc(4))  # It runs all the work, but is no place for a fault.
    bench.second.sync()
    with pytest.raises(CUDAError) as raised:
        bench.first.sync()
    for part in "ILLEGAL_ADDRESS", "'store", ":2", "thread (3, 0, 0)", "12 bytes", "still usable":
        assert part in str(raised.value)
    assert bench.values.tolist() == [0, 8]
    bench.store[1, 3, bench.first](array, 5)
    assert array.get().tolist() == [5, 5, 5]


@on_emulator
def test_a_query_does_not_use_up_a_fault():
    bench = Bench()
    bench.store[1, 1, bench.first](None, 1)
    event = bench.first.record()
    with pytest.raises(CUDAError, match="null pointer"):
        while not event.is_done:
            time.sleep(0.001)
    with pytest.raises(CUDAError, match="null pointer"):
        bench.device.sync()


@on_emulator
def test_a_block_that_is_used_again_has_its_new_size():
    bench = Bench()
    for size in 400, 300:
        array = bench.device.empty(size, "f4", stream=bench.first)
        bench.store[1, 400, bench.first](array, 1)
        del array
    with pytest.raises(CUDAError, match=r"thread \(300, 0, 0\)"):
        bench.first.sync()


@pytest.mark.parametrize("user", ["kernel", "fill"])
@on_emulator
def test_a_free_overtakes_a_use_in_another_stream(user):
    bench = Bench()
    address = driver.cuMemAllocAsync(16, bench.first.handle)
    if user == "kernel":
        bench.store[1, 1, bench.second](int(address), 1)
    else:
        driver.cuMemsetD8Async(address, 0, 16, bench.second.handle)
    driver.cuMemFreeAsync(address, bench.first.handle)
    with pytest.raises(CUDAError, match="free"):
        bench.second.sync()
    with pytest.raises(CudaError, match="it was freed"):
        driver.cuMemcpyDtoH(bytearray(16), address, 16)


@on_emulator
def test_the_address_of_a_closed_buffer_is_invalid():
    bench = Bench()
    with bench.device.allocate(256, stream=bench.first) as buffer:
        address = int(buffer.handle)
    bench.store[1, 1, bench.first](address, 1)
    with pytest.raises(CUDAError, match="free"):
        bench.first.sync()


@on_emulator
def test_new_memory_is_not_zero():
    assert np.isnan(Device().empty(4, "f4").get()).all()


def test_a_fault_that_nobody_waited_for_is_printed_at_exit():
    result = run_script("""
        from cuda.bindings.checked import driver
        from cuda.core import Device, Program
        Device().set_current()
        Program("__global__ void k() { __trap(); }", "c++").compile("cubin").get_kernel("k")[1, 1]()
        driver.cuMemFree(driver.cuMemAlloc(4))
    """)
    assert "no synchronisation reported this fault" in result.stderr and "'k" in result.stderr


@pytest.mark.parametrize("work", ["kernels", "graph"])
@on_emulator
def test_ctrl_c_stops_endless_work(work):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    bench = Bench()
    if work == "kernels":
        for _ in range(3):
            bench.endless[1, 1, bench.first](bench.a)
    else:
        definition = GraphDefinition()
        definition.while_loop(definition.create_condition(1)).body.launch(
            ONE, bench.store, bench.a, 1
        )
        # Dropping it would start its work, and Ctrl-C could then come before the wait.
        graph = definition.instantiate()
        graph.launch(bench.first)

    def press():
        while not bench.values[0]:
            time.sleep(0.01)
        press_ctrl_c()

    threading.Thread(target=press).start()
    with pytest.raises(KeyboardInterrupt):
        bench.first.sync()
    bench.store[1, 1, bench.first](bench.b, 8)
    bench.device.sync()
    assert bench.values[1] == 8
