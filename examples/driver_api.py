"""Compile and launch a kernel with the C APIs of NVRTC and the driver, without cuda.core."""

import ctypes
import math
from contextlib import ExitStack

import numpy as np

# These raise on failure. cuda.bindings.driver and cuda.bindings.nvrtc return a status instead.
from cuda.bindings.checked import driver, nvrtc

SOURCE = """
extern "C" __global__ void scale(float* values, float factor, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) values[i] *= factor;
}
"""
COUNT = 100_000
BLOCK = 256


def compile_for(device: driver.CUdevice) -> bytearray:
    attribute = driver.CUdevice_attribute
    major, minor = (
        driver.cuDeviceGetAttribute(attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device),
        driver.cuDeviceGetAttribute(attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device),
    )
    program = nvrtc.nvrtcCreateProgram(SOURCE, "scale.cu", 0, [], [])
    try:
        nvrtc.nvrtcCompileProgram(program, 1, [f"--gpu-architecture=sm_{major}{minor}"])
        cubin = bytearray(nvrtc.nvrtcGetCUBINSize(program))
        nvrtc.nvrtcGetCUBIN(program, cubin)
        return cubin
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def main() -> None:
    values = np.arange(COUNT, dtype=np.float32)
    driver.cuInit(0)
    device = driver.cuDeviceGet(0)

    with ExitStack() as cleanup:  # handles own nothing, so release each one, the last first
        driver.cuCtxSetCurrent(driver.cuDevicePrimaryCtxRetain(device))
        cleanup.callback(driver.cuDevicePrimaryCtxRelease, device)
        library = driver.cuLibraryLoadData(compile_for(device), [], [], 0, [], [], 0)
        cleanup.callback(driver.cuLibraryUnload, library)
        on_device = driver.cuMemAlloc(values.nbytes)
        cleanup.callback(driver.cuMemFree, on_device)

        scale = int(driver.cuLibraryGetKernel(library, "scale"))  # serves as a CUfunction
        grid, block = (math.ceil(COUNT / BLOCK), 1, 1), (BLOCK, 1, 1)
        # The values, then their C types, which nothing compares with the kernel's. None is a handle.
        arguments = (on_device, 2.5, COUNT), (None, ctypes.c_float, ctypes.c_int)
        shared_bytes, default_stream = 0, driver.CUstream(0)
        driver.cuMemcpyHtoD(on_device, values, values.nbytes)
        driver.cuLaunchKernel(scale, *grid, *block, shared_bytes, default_stream, arguments, 0)
        driver.cuMemcpyDtoH(values, on_device, values.nbytes)  # waits for the kernel

    np.testing.assert_array_equal(values, 2.5 * np.arange(COUNT))
    print(f"The driver scaled {COUNT:,} values: {values[:4]} ...")


if __name__ == "__main__":
    main()
