"""A million calls through each kind of converter leave the heap as it was."""

import ctypes
import gc
import re
import sys

import pytest

from cuda.bindings import nvfatbin, nvjitlink, nvrtc, nvvm
from cuda.bindings._version import CUDA_MAJOR
from support.child import in_a_child
from support.raising_fakes import on_each_fake
from support.recorder import model, recorded
from support.system import heap_bytes

pytestmark = pytest.mark.heap
CALLS = 1_000_000
SETUP = """
from cuda.bindings import driver as d
data, node, text = bytearray(64), d.CUgraphNode(1), "name"
config, attribute, copy = d.CUlaunchConfig(), d.CUlaunchAttribute(), d.CUDA_MEMCPY3D()
config.attrs, config.numAttrs = [attribute], 1
copy.srcHost, copy.srcMemoryType = data, 1
parameters = ((data, 2.0, node, attribute), (ctypes.c_void_p, ctypes.c_double, None, None))
callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(print)
def refused(function, *arguments):
    try:
        function(*arguments)
    except TypeError:
        pass
"""
# `m` is the library's module.
STATEMENTS = {
    "driver": {
        "numbers and handles": "m.cuMemAllocAsync(2**40, None)",
        "enums": "m.cuThreadExchangeStreamCaptureMode(1); copy.srcMemoryType",
        "buffers": "m.cuMemcpyDtoH(data, 0, 64); m.cuMemcpyHtoD(0, data, 64); m.cuMemcpy3D(copy)",
        "strings": "m.cuModuleGetFunction(1, text); m.cuDeviceGetName(16, 0)",
        "images and options": "m.cuModuleLoadDataEx(b'ptx', 2, [5, 6], [data, 64])",
        "lists": "m.cuGraphAddEmptyNode(1, [node], 1); m.cuGraphGetEdges(1, 1); m.cuStreamGetCaptureInfo(0)",
        "structs": "m.cuGraphKernelNodeGetParams(node)[1].func; m.cuGraphExecUpdate(1, 1)",
        "fields": "copy.srcHost = data; config.attrs = [attribute]; config.attrs[0].value",
        "kernel parameters": "m.cuLaunchKernelEx(config, 1, parameters, 0)",
        "attributes": "m.cuPointerGetAttributes(1, [1], 0); m.cuMemPoolSetAttribute(1, 4, 5);"
        " m.cuCoredumpGetAttribute(1)",
        "callbacks": "m.cuUserObjectCreate(data, callback, 1, 1)",
        "refusals": "refused(m.cuMemcpyDtoH, data, 0, None)",
    },
    "runtime": {
        "lists of buffers": "m.cudaMemcpyBatchAsync([data], [data], [64], 1, [], [], 0, 1)",
        "made structs": "m.make_cudaPitchedPtr(data, 1, 1, 1)",
    },
    "nvvm": {"sources": "m.add_module_to_program(0, data, 64, text); m.get_program_log(0, data)"},
    "cufile": {
        "statistics": "m.get_stats_l2(m.StatsLevel2())",
        "spans": "m.readv(0, [(bytearray(8), 8)], 0)",
    },
    "nvml": {
        "texts and requests": "m.device_get_name(0); m.device_get_temperature_v(0, 0)",
        "records": "m.device_get_field_values(0, [1]); m.device_get_vgpu_metadata(0)",
        "items": "m.device_get_supported_memory_clocks(0); m.device_set_clock_offsets(0, 0)",
    },
}


def assert_flat(module, statement, calls=CALLS, **names):
    names |= {"m": module, "ctypes": ctypes}
    exec(f"{SETUP}\ndef repeat(times):\n    for _ in range(times): {statement}", names)
    watched = [names[name] for name in ("data", "node", "attribute", "parameters", "callback")]

    def measure(calls):
        names["repeat"](calls)
        gc.collect()
        return sys.getallocatedblocks(), heap_bytes(), [sys.getrefcount(w) for w in watched]

    before, after = measure(100), measure(calls)
    assert after[0] - before[0] < 50, statement
    assert after[1] - before[1] < 100_000, statement
    assert after[2] == before[2], statement


@pytest.mark.parametrize("kind", STATEMENTS["driver"])
@recorded("driver")
def test_the_drivers_converters(module, fake, kind):
    fake.ignore_calls()
    assert_flat(module, STATEMENTS["driver"][kind])


@recorded("runtime")
def test_the_runtimes_converters(module, fake):
    fake.ignore_calls()
    for statement in STATEMENTS["runtime"].values():
        assert_flat(module, statement)


@on_each_fake(["nvvm", "nvml"] + ["cufile"] * (CUDA_MAJOR >= 13))
def test_the_raising_modules_converters(module, fake):
    fake.ignore_calls()
    for statement in STATEMENTS[fake.model.name].values():
        assert_flat(module, statement)


@pytest.mark.linux("cuFile, which has roles of its own")
def test_every_role_is_measured():
    measured, used = set(), set()
    for name in ("driver", "runtime", "nvrtc", "nvjitlink", "nvvm", "nvfatbin", "nvml", "cufile"):
        called = re.findall(r"m\.(\w+)", " ".join(STATEMENTS.get(name, {}).values()))
        for call in model(name).calls.values():
            used |= {argument.role for argument in call.arguments}
            measured |= {argument.role for argument in call.arguments if call.python_name in called}
    assert used - measured == set()


@in_a_child
def test_handles_of_the_real_compilers():
    cycles = "m.nvrtcDestroyProgram(m.nvrtcCreateProgram(text, None, 0, [], [])[1])"
    assert_flat(nvrtc, cycles, 100_000)
    assert_flat(nvvm, "m.destroy_program(m.create_program())", 100_000)
    assert_flat(nvfatbin, "m.destroy(m.create([], 0))", 100_000)
    assert_flat(nvjitlink, "m.destroy(m.create(1, ['-arch=sm_80']))", 20_000)
