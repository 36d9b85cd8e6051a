"""Launch configurations, kernels, their queries, and every kind of argument."""

from peer.probe import Probe, listed

_LAUNCHES = """
LaunchConfig(grid=`2 | (2, 3) | (2, 3, 4) | (1, 1, 1, 1) | () | [2, 3] | (0, 1) | (1.0,) | (np.int32(2),) | (True,)`, block=`4`,
  shmem_size=`16`)
device and LaunchConfig(`=grid=2, block=4 | 2, None, 4 | 2, 4 | grid=2 | block=4`)
device and LaunchConfig(grid=2, block=4, cluster=`2 | (2, 1) | ()`, is_cooperative=`False`)
device and LaunchConfig(grid=2, block=4, programmatic_stream_serialization=`True`, priority=`0 | -99`)
device and LaunchConfig(grid=2, block=4, cluster=2, cluster_scheduling_policy_preference=`'spread' | 'load_balancing' | 'default'
  | driver.CUclusterSchedulingPolicy(1)`)
config == LaunchConfig(grid=(1,), block=(4, 1)), config == single, config == 1, hash(config) == hash(config), repr(config)
put(config, `='grid' | 'block' | 'cluster'`, `=(2, 1, 1) | 2 | (2,) | None | 'x'`)
put(config, 'shmem_size', `16`)
copy.copy(config)
launch(`stream`, `config`, `kernel`, `other | np.uint64(int(other.handle)) | ctypes.c_void_p(int(other.handle))
  | driver.CUdeviceptr(int(other.handle))`, np.int32(5)), read(other)
launch(stream, config, kernel, `=other, np.int32(5), 1 | other | other, 5 | view, np.int32(5)`), read(other)
launch(stream, LaunchConfig(`=grid=(2, 3, 4), block=(5, 2, 1) | grid=1, block=1, shmem_size=64 | grid=1, block=2048 | grid=(1, 2**16), block=1
  | grid=1, block=1, shmem_size=2**16 | grid=1, block=1, shmem_size=2**24 | grid=2, block=1, is_cooperative=True
  | grid=2**20, block=1024, is_cooperative=True | grid=2, cluster=2, block=1 | grid=1, block=1, priority=0`), module.get_kernel('extents'), other),
  np.frombuffer(read(other, 28), 'u4')
launch(stream, single, nothing), stream.sync()
kernel, kernel == module.get_kernel('add'), kernel == nothing, hash(kernel) == hash(kernel)
kernel.arguments_info[1].offset, kernel.arguments_info[1].size, nothing.arguments_info
kernel.attributes, kernel.attributes is kernel.attributes
kernel.attributes[`device`].num_regs
Kernel.from_handle(`=int(kernel.handle) | kernel.handle | 0 | None | 'x' | 1.5`, `=None | module | 'x'`).num_arguments
kernel.occupancy.max_active_blocks_per_multiprocessor(`128`, `0`)
kernel.occupancy.max_potential_block_size(`0`, `256`)
r = kernel.occupancy.max_potential_block_size(0, 0); r.min_grid_size, r.max_block_size
f = ctypes.CFUNCTYPE(ctypes.c_size_t, ctypes.c_int)(lambda n: 0);
  kernel.occupancy.max_potential_block_size(driver.CUoccupancyB2DSize(_ptr=ctypes.cast(f, ctypes.c_void_p).value), 256)
kernel.occupancy.available_dynamic_shared_memory_per_block(`1`, `128`)
kernel.occupancy.max_potential_cluster_size(`config`, stream=`stream`)
kernel.occupancy.max_active_clusters(`LaunchConfig(grid=2, cluster=2, block=4) | config`, stream=`stream`)
"""

# The values that NVIDIA's packages pass as each type. They check none, so others reach the kernel as garbage.
_ARGUMENTS = {
    ("bool", 1): "True False np.True_ ctypes.c_bool(True) np.uint8(1) 1 2",
    ("i8", 1): "np.int8(-7) np.uint8(200) ctypes.c_int8(-7) ctypes.c_char(b'a') -7 200 True",
    ("u8", 1): "np.uint8(200) np.int8(-7) ctypes.c_uint8(200) 200 -1 256",
    ("i16", 2): "np.int16(-7) ctypes.c_int16(-7) -7 np.float16(1.5)",
    ("u16", 2): "np.uint16(7) ctypes.c_uint16(7) 7 np.float16(1.5)",
    (
        "i32",
        4,
    ): "np.int32(-7) np.uint32(7) ctypes.c_int(-7) -7 2**31 Number.THREE driver.CUresult(1) np.int64(7) Index()",
    (
        "u32",
        4,
    ): "np.uint32(7) ctypes.c_uint(7) 7 -1 2**32 np.float32(1.5) driver.cuuint32_t(7) ctypes.c_size_t(7)",
    (
        "i64",
        8,
    ): "np.int64(-7) np.longlong(7) ctypes.c_long(-7) ctypes.c_ssize_t(7) -7 2**63 2**64 1.5 'x' None",
    (
        "u64",
        8,
    ): "np.uint64(7) ctypes.c_ulonglong(7) 7 -1 2**63 driver.CUgraphConditionalHandle(7) driver.CUdeviceptr(7)",
    ("f32", 4): "np.float32(1.5) ctypes.c_float(1.5) 1.5 np.float64(1.5) 0 1",
    (
        "f64",
        8,
    ): "np.float64(1.5) ctypes.c_double(1.5) 1.5 float('inf') 0 Fraction(1,2) np.longdouble(1)",
    (
        "pointer",
        8,
    ): "0 None 7 2**47 np.uint64(0) np.intp(0) ctypes.c_void_p(7) ctypes.c_void_p() b'x' [1] object()",
    ("float2", 8): "np.complex64(1+2j) 1+2j (1.0,2.0) np.float64(1)",
    ("double2", 16): "np.complex128(1+2j) 1+2j",
}


def probes(ask):
    yield from listed(_LAUNCHES)
    for (kind, size), values in _ARGUMENTS.items():
        for position, value in enumerate(values.split()):
            call = f"launch(stream, single, echoes.get_kernel('echo_{kind}'), other, {value})"
            yield Probe(f"{call}; read(other, {size})", is_ordinary=position == 0)
