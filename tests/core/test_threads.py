"""Sixteen threads race first use, launches and close(); host functions drop and close things."""

import gc
import re
import struct
import sys
import sysconfig
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cuda.core import CUDAError, Device, host_launch, launch
from support.core_samples import OWNERS, Samples, closer
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver, run_script
from support.fake_nvml import on_fake_nvml
from support.kernels import declared, ready
from support.system import WINDOWS

pytestmark = pytest.mark.threads
THREADS = 16


class Racers:
    """Threads that have a current device, and start each task together."""

    def __init__(self, fake):
        sys.setswitchinterval(1e-6)
        fake.library.fake_shuffle_threads()
        self.pool = ThreadPoolExecutor(THREADS, initializer=lambda: Device(0).set_current())
        self.start = threading.Barrier(THREADS)

    def run(self, task):
        def racer(number):
            self.start.wait(60)
            return task(number)

        return list(self.pool.map(racer, range(THREADS)))


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python has a GIL")
def test_every_module_leaves_the_gil_off():
    result = run_script("""
        import importlib, pkgutil, sys, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        import cuda.core
        for module in pkgutil.walk_packages(cuda.core.__path__, "cuda.core."):
            importlib.import_module(module.name)
        print(sys._is_gil_enabled(), "cuda.core.graph._graphs" in sys.modules)
    """)
    assert (result.stdout.split(), result.stderr) == (["False", "True"], "")


FIRST_USE = """
import sys, threading
import cuda.core as core

PTX = b".version 8.0\\n.target sm_75\\n.visible .entry k(\\n.param .u64 p\\n)\\n{\\nret;\\n}\\n"

def launching(device, stream):
    kernel = core.ObjectCode.from_ptx(PTX).get_kernel("k")
    core.launch(stream, core.LaunchConfig(grid=1, block=1), kernel, device.allocate(8, stream=stream))

def dataclass_fields(device, stream):
    import dataclasses
    assert [field.name for field in dataclasses.fields(core.StreamOptions)] == ["nonblocking", "priority"]

USES = [
    launching,
    dataclass_fields,
    lambda device, stream: device.create_graph_builder().begin_building().end_building().complete(),
    lambda device, stream: core.graph.GraphDefinition().instantiate().launch(stream),
    lambda device, stream: device.create_opaque_array({"shape": (4,), "format": "int8", "num_channels": 1}),
    lambda device, stream: core.VirtualMemoryResource(device).allocate(1, stream=stream),
    lambda device, stream: core.DeviceMemoryResource(device, {"ipc_enabled": sys.platform != "win32"}),
    lambda device, stream: device.allocate(8, stream=stream).__dlpack__(),
    lambda device, stream: device.create_context({"resources": device.resources.sm}).create_stream(),
    lambda device, stream: core.host_launch(stream, int),
    lambda device, stream: stream.record(options={"ipc_enabled": True}).ipc_descriptor,
    lambda device, stream: (device.properties.warp_size, stream.handle, device.uuid),
    lambda device, stream: core.utils.CopyOptions(),
    lambda device, stream: core.system.Device,
]

def race(number):
    start.wait()
    device = core.Device()
    device.set_current()
    stream = device.create_stream()
    for use in USES[number:] + USES[:number]:
        use(device, stream)
    found.append([getattr(core, name) for name in core.__all__])

sys.setswitchinterval(1e-6)
found, start = [], threading.Barrier(16)
threads = [threading.Thread(target=race, args=(number,)) for number in range(16)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(len(found), len({tuple(map(id, each)) for each in found}))
"""


@pytest.mark.parametrize("attempt", range(3))
def test_first_use_of_everything(attempt):
    result = run_script(FIRST_USE)
    assert (result.stderr, result.stdout.split()) == ("", ["16", "1"])


def test_first_use_of_a_module_that_another_thread_has_just_run():
    """An import marks a module as finished a moment before it adds the module to its package."""
    result = run_script("""
        from cuda.bindings._support import marshalling, threads
        from cuda.bindings._support.marshalling import extents
        from cuda.bindings._support.threads import callbacks
        import cuda
        del marshalling.extents, threads.callbacks, cuda.bindings
        import cuda.core
        from cuda.bindings._support import for_core
        print(for_core.extents is extents, for_core.callbacks is callbacks)
    """)
    assert (result.stderr, result.stdout) == ("", "True True\n")


@on_fake_driver
def test_launches_of_one_new_kernel_each_get_their_own_arguments(fake):
    import numpy as np

    stream, config = ready()
    racers = Racers(fake)
    for _ in range(30):
        kernel = declared("u32", "f32", "u64", "f64")

        def launches(number, kernel=kernel):
            # A class of its own, so that the threads also race to sort new types.
            count = type("Count", (int,), {})
            for step in range(5):
                launch(stream, config, kernel, count(number), step, np.int8(number), 0.5)
                packed = b"".join(fake.last_launch().arguments)
                assert packed == struct.pack("ifqd", number, step, number, 0.5)

        racers.run(launches)
    assert fake.calls("cuLaunchKernel") == 30 * THREADS * 5


@on_fake_nvml
def test_what_is_made_on_first_use_is_made_once(fake):
    racers = Racers(fake)
    for _ in range(20):
        samples = Samples()
        samples["fresh"] = Device.__new__(Device)
        lazy = "fresh.memory_resource, fresh.properties, fresh.resources, pool.attributes, view._layout"
        if not WINDOWS:
            samples["sent"] = samples["ipc_pool"].allocate(8, stream=samples["stream"])
            lazy += ", sent.ipc_descriptor"
        read = samples.prepare(f"{lazy}, ipc_event.ipc_descriptor")
        found = racers.run(lambda _, read=read: read())
        assert len({tuple(map(id, each)) for each in found}) == 1


BUFFER_USES = [
    "launch(other_stream, config, kernel, x)",
    "x.copy_to(other_buffer, stream=other_stream)",
    "copy_batch(other_stream, [x], [other_buffer])",
    "x.fill(1, stream=other_stream)",
    "x.set_deallocation_stream(other_stream)",
    "x.close(other_stream)",
    "x.__dlpack__(stream=other_stream)",
    "GraphDefinition().memset(x, 0, 64)",
    "array.copy_from(x, stream=other_stream)",
    "x.memory_resource, x.owner, x.device_id",
]
USES = {
    "stream": [
        "x.sync()",
        "x.record()",
        "other_stream.wait(x)",
        "x.context",
        "launch(x, config, kernel, buffer)",
        "device.allocate(8, stream=x)",
        "legacy_resource.allocate(8, stream=x)",
        "host_launch(x, nothing)",
        "executable.launch(x)",
        "view.copy_to(other_view, x)",
    ],
    "event": ["x.sync()", "x.is_done", "stream.wait(x)", "stream.record(x)", "x.context"],
    "green": ["x.create_stream()", "x.resources.sm"],
    "buffer": BUFFER_USES,
    "pinned": [*BUFFER_USES, "bytes(x)", "pack_host_copy_args(x, host, 64)"],
    "managed": ["x.prefetch(device, stream=stream)", "x.read_mostly"],
    "virtual": [
        "virtual_resource.modify_allocation(x, 1 << 17)",
        "x.size" if WINDOWS else "x.ipc_descriptor",
    ],
    "pool": ["x.allocate(8, stream=stream)", "x.trim()", "len(x.peer_accessible_by)"],
    "array": [
        "x.copy_from(buffer, stream=stream)",
        "device.create_surface_object(resource=ResourceDescriptor.from_opaque_array(x))",
    ],
    "mipmap": ["x.get_level(0)"],
    "kernel_node": ["x.update(config=config)", "x.grid", "x.join().destroy()"],
    "executable": ["x.launch(stream)", "x.upload(stream)", "x.update(definition)"],
}


@on_fake_nvml
def test_close_against_close_and_against_use(fake):
    racers, unraisable = Racers(fake), []
    sys.unraisablehook = unraisable.append
    fake.library.fake_check_pointers()
    gc.freeze()
    Samples().new("buffer")
    before = fake.live()
    for name in OWNERS:
        samples = Samples()
        if not closer(samples[name]):
            continue
        uses = [samples.prepare(use) for use in USES.get(name, ())]
        for round_ in range(40 if uses else 5):
            samples["x"] = samples.new(name)
            close = closer(samples["x"])

            def task(number, uses=uses, close=close, round_=round_):
                if not uses or (number + round_) % 4 == 0:
                    time.sleep(round_ * 2e-5)
                    return close()
                try:
                    for _ in range(3):
                        # A mixture in even rounds, and one use alone in odd ones.
                        uses[(round_ // 2 if round_ % 2 else number + round_) % len(uses)]()
                except (RuntimeError, ValueError) as error:
                    assert re.search("has been (closed|destroyed)", str(error))

            fake.log()
            racers.run(task)
            assert fake.bad_handles() == 0, name
            # A closed stream's handle reads as 0, which is the default stream.
            assert not [line for line in fake.log() if line.endswith("stream 0")], name
    del samples, uses, close, task
    racers.pool.shutdown()
    for _ in range(3):
        gc.collect()
        Device().sync()
    assert unraisable == []
    assert fake.live() == before


@on_fake_driver
def test_no_hold_is_lost_when_many_are_taken_at_once(fake):
    stream, _ = ready()
    buffer = Device().allocate(8, stream=stream)

    def hold_often(_):
        for _ in range(10_000):
            buffer._hold(), stream._share()

    Racers(fake).run(hold_often)
    assert fake.live("pool memory") == fake.live("stream") == 1
    buffer.close(), stream.close()
    assert fake.live("pool memory") == fake.live("stream") == fake.bad_handles() == 0


def test_a_module_that_another_thread_is_still_importing_is_not_relied_on():
    result = run_script("""
        import sys, types
        from cuda.core import Device, host_launch, launch
        from cuda.core.texture import OpaqueArrayOptions
        from support.kernels import declared, ready
        (stream, config), kernel = ready(), declared("u32")
        for name in "ctypes", "numpy":
            sys.modules[name] = types.ModuleType(name)
        host_launch(stream, int)
        launch(stream, config, kernel, type("Count", (), {"__index__": lambda self: 1})())
        OpaqueArrayOptions((4,), "int8", 1)
    """)
    assert (result.returncode, result.stderr) == (0, "")


@on_fake_nvml
def test_a_green_context_outlives_close_while_it_is_current_elsewhere(fake):
    samples = Samples()
    green = samples.new("green")
    with ThreadPoolExecutor(1) as other:
        other.submit(lambda: Device(0).set_current(green)).result()
        green.close()
        other.submit(lambda: Device(0).default_stream.sync()).result()
        assert fake.live("green context") == 1
        other.submit(lambda: Device(0).set_current()).result()
        gc.collect()
        assert fake.live("green context") == 0


@pytest.mark.parametrize("in_graph", [False, True])
@on_fake_nvml
def test_a_host_function_can_drop_or_close_anything(fake, in_graph):
    """The driver refuses calls from a host function, or deadlocks, so they are made later."""
    unraisable = []
    sys.unraisablehook = unraisable.append
    gc.freeze()  # which makes the collections quick
    for name in sorted(OWNERS.keys() - {"kernel_node"}):
        samples = Samples()
        stream, definition = samples["other_stream"], samples["child"]
        releases = [lambda made: None]
        if name not in ("builder", "mapped_graphics"):  # whose close() belongs to one thread
            releases.append(lambda made: closer(made) and closer(made)())
        for release in releases:
            samples.new(name)
            gc.collect()
            stream.sync()
            before, box = fake.live(), [samples.new(name)]

            def callback(box=box, release=release):
                release(box.pop())
                gc.collect()

            if in_graph:
                node = definition.callback(callback)
                definition.instantiate().launch(stream)
                node.destroy()
            else:
                host_launch(stream, callback)
            for _ in range(3):
                gc.collect()
                stream.sync()
            assert (box, unraisable) == ([], []), (name, unraisable and unraisable[0].exc_value)
            assert fake.live() <= before, name
    assert fake.bad_handles() == 0


@on_emulator
def test_a_host_function_that_calls_cuda_is_told_not_to():
    stream, _ = ready()
    device, event, errors = Device(), stream.record(), []
    sys.unraisablehook = lambda failure: errors.append(failure.exc_value)
    for call in stream.sync, event.sync, device.sync, stream.record:
        host_launch(stream, call)
    stream.sync()
    assert [type(error) for error in errors] == [RuntimeError] * 3 + [CUDAError]
    assert all("host function" in str(error) for error in errors)
