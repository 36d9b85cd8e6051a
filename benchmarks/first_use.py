"""Times an import and first use in this new process. Usage: first_use.py CODE [KERNELS.cubin]

With a cubin, the driver, its context and its memory pool are started first: that takes far longer
than either package, and the same for both.
"""

import ctypes
import sys
import time


def start_driver(cubin: bytes) -> None:
    cuda = ctypes.CDLL("libcuda.so.1")
    context, library, memory = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    statuses = [
        cuda.cuInit(0),
        cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0),
        cuda.cuCtxSetCurrent(context),
        cuda.cuMemAllocAsync(ctypes.byref(memory), ctypes.c_size_t(256), None),
        cuda.cuLibraryLoadData(ctypes.byref(library), cubin, None, None, 0, None, None, 0),
        cuda.cuCtxSynchronize(),
    ]
    if any(statuses):
        raise RuntimeError(f"the driver did not start: {statuses}")


def resident_bytes() -> int:
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmRSS"))


def main(source: str, cubin_path: str = "") -> None:
    cubin = b""
    if cubin_path:
        with open(cubin_path, "rb") as file:
            cubin = file.read()
        start_driver(cubin)
    code = compile(source, "first use", "exec")
    memory, start = resident_bytes(), time.perf_counter()
    exec(code, {"cubin": cubin})
    print((time.perf_counter() - start) * 1e3, (resident_bytes() - memory) / 1e6)


if __name__ == "__main__":
    main(*sys.argv[1:])
