"""Helpers for the tests that run compiled code."""

import ctypes

from cuda.bindings import driver
from cuda.core import (
    Device,
    LaunchConfig,
    Program,
    ProgramOptions,
    launch,
)
from cuda.core._utils.cuda_utils import handle_return

STORE_PTX = b"""
.version 7.0
.target sm_75
.address_size 64
.visible .entry store(.param .u64 out, .param .f32 value) {
    .reg .f32 %f; .reg .b64 %rd;
    ld.param.u64 %rd, [out]; ld.param.f32 %f, [value]; st.f32 [%rd], %f; ret;
}
"""


def result_of(kernel, *arguments):
    """Launches kernel(out, *arguments) and returns the float in `out`, which starts as 10."""
    address = handle_return(driver.cuMemAllocHost(4))
    try:
        out = ctypes.c_float.from_address(address)
        out.value = 10
        stream = Device().create_stream()
        launch(stream, LaunchConfig(grid=1, block=1), kernel, address, *arguments)
        stream.sync()
        return out.value
    finally:
        handle_return(driver.cuMemFreeHost(address))


def cxx(source, target="cubin", expressions=(), cache=None, **options):
    return Program(source, "c++", ProgramOptions(**options)).compile(
        target, expressions, cache=cache
    )
