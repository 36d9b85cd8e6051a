"""A million calls through each kind of converter leave the heap as it was."""

import ctypes
import gc
import sys

import pytest

from support.recorder import recorded

pytestmark = pytest.mark.heap
CALLS = 1_000_000
SETUP = """
data, node, text = bytearray(64), d.CUgraphNode(1), "name"
config, attribute, copy = d.CUlaunchConfig(), d.CUlaunchAttribute(), d.CUDA_MEMCPY3D()
config.attrs, config.numAttrs = [attribute], 1
parameters = ((data, 2.0, node, attribute), (ctypes.c_void_p, ctypes.c_double, None, None))
callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(print)
def refused(function, *arguments):
    try:
        function(*arguments)
    except TypeError:
        pass
"""
STATEMENTS = {
    "numbers and handles": "d.cuMemAllocAsync(2**40, None)",
    "enums": "d.cuGraphNodeGetType(node); copy.srcMemoryType",
    "buffers": "d.cuMemcpyDtoH(data, 0, 64)",
    "strings": "d.cuModuleGetFunction(1, text); d.cuDeviceGetName(16, 0)",
    "images and options": "d.cuModuleLoadDataEx(b'ptx', 2, [5, 6], [data, 64])",
    "lists": "d.cuGraphAddEmptyNode(1, [node], 1); d.cuGraphGetEdges(1, 1)",
    "structs": "d.cuGraphKernelNodeGetParams(node)[1].func",
    "fields": "copy.srcHost = data; config.attrs = [attribute]; config.attrs[0].value",
    "kernel parameters": "d.cuLaunchKernelEx(config, 1, parameters, 0)",
    "attributes": "d.cuPointerGetAttributes(1, [1], 0); d.cuMemPoolSetAttribute(1, 4, 5)",
    "callbacks": "d.cuLaunchHostFunc(0, callback, 0)",
    "refusals": "refused(d.cuMemcpyDtoH, data, 0, None)",
}


@pytest.mark.parametrize("kind", STATEMENTS)
@recorded("driver")
def test_memory_stays_flat(module, fake, kind):
    fake.ignore_calls()
    names = {"d": module, "ctypes": ctypes}
    exec(f"{SETUP}\ndef repeat(times):\n    for _ in range(times): {STATEMENTS[kind]}", names)
    watched = [names[name] for name in ("data", "node", "attribute", "parameters")]

    def measure(calls):
        names["repeat"](calls)
        gc.collect()
        return sys.getallocatedblocks(), [sys.getrefcount(thing) for thing in watched]

    (blocks, references), (blocks_after, references_after) = measure(100), measure(CALLS)
    assert blocks_after - blocks < 50
    assert references_after == references
