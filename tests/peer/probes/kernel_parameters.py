"""Every kind of value with every kind of type, in the `(values, types)` of a launch."""

from peer.probe import Probe, listed

_SIZES = {
    **dict.fromkeys(["c_bool", "c_char", "c_byte", "c_ubyte"], 1),
    **dict.fromkeys(["c_short", "c_ushort"], 2),
    **dict.fromkeys(["c_int", "c_uint", "c_float", "c_wchar"], 4),
    **dict.fromkeys(["c_long", "c_ulong", "c_double", "c_void_p", "c_char_p", "c_longdouble"], 8),
}
_VALUES = [
    *("0", "7", "-1", "200", "2**31", "2**32", "2**63", "2**64", "True", "None", "7.0", "1.5"),
    *("1e300", "1j", "'a'", "b'a'", "Number.THREE", "Index()", "object()", "[7]"),
    *("np.int8(7)", "np.uint32(7)", "np.int64(-7)", "np.float16(1.5)", "np.float32(1.5)"),
    *("np.float64(1.5)", "np.True_", "ctypes.c_int(7)", "ctypes.c_float(1.5)"),
    *("ctypes.c_void_p(7)", "ctypes.c_void_p()", "ctypes.c_bool(True)", "ctypes.c_ulong(7)"),
    *("driver.CUresult(1)", "runtime.cudaRoundMode(1)", "driver.CUdeviceptr(7)"),
    *("driver.CUstream(7)", "driver.cuuint32_t(7)", "runtime.cudaSurfaceObject_t(7)"),
]
_AT_AN_ADDRESS = [
    "driver.CUdeviceptr",
    "driver.CUstream",
    "runtime.cudaSurfaceObject_t",
    "runtime.dim3",
]

_OTHERS = """
packed(`=((7,), (ctypes.c_int,)) | ([7], [ctypes.c_int]) | [(7,), (ctypes.c_int,)] | ((7, 8), (ctypes.c_int,))
  | ((7,), (ctypes.c_int, ctypes.c_int)) | ((7,),) | ((7,), (int,)) | ((7,), (np.int32,)) | 'x' | 1.5 | (7, 8)`, 4)
s = runtime.dim3(); s.x, s.y, s.z = 1, 2, 3; packed(((s,), (None,)), 12)
packed((((ctypes.c_int * 2)(1, 2),), (None,)), 8)
P = type('P', (ctypes.Structure,), {'_fields_': [('a', ctypes.c_int), ('b', ctypes.c_float)]});
  packed(((P(1, 2),), (None,)), 8)
value = ctypes.c_int(7); pointers = (ctypes.c_void_p * 1)(ctypes.addressof(value));
  packed(`=pointers | ctypes.addressof(pointers) | np.array([ctypes.addressof(value)], 'u8')`, 4)
put(driver.CUDA_KERNEL_NODE_PARAMS(), 'kernelParams', `=None | 0`)
f = check(driver.cuKernelGetFunction(kernel.handle));
  driver.cuLaunchKernel(f, `=1 | 1.0 | np.int64(1) | -1 | None`, 1, 1, 4, 1, 1, 0, stream.handle,
  ((int(other.handle), 5), (ctypes.c_void_p, ctypes.c_int)), 0), read(other)
"""


def probes(ask):
    for name, size in _SIZES.items():
        for value in _VALUES:
            yield Probe(f"packed((({value},), (ctypes.{name},)), {size})", is_ordinary=False)
    for value in _VALUES:
        size = 1 if "bool" in value else 4
        yield Probe(f"packed((({value},), (None,)), {size})", is_ordinary=False)
    for kind in _AT_AN_ADDRESS:
        start = f"scratch[0] = 7; value = {kind}(_ptr=at); packed(((value,), "
        yield Probe(
            start + "(ctypes.c_void_p,)), 8) == at.to_bytes(8, 'little')", is_ordinary=False
        )
        yield Probe(start + "(None,)), 8)", is_ordinary=False)
    yield from listed(_OTHERS)
