"""Each convention by which the bindings take arguments and give results."""

from peer.probe import NO_DRIVER, listed

_COMPILERS = """
nvrtc.nvrtcVersion(), nvrtc.nvrtcGetSupportedArchs(), nvvm.version(), nvvm.ir_version(), nvjitlink.version()
nvrtc.nvrtcGetErrorString(`nvrtc.nvrtcResult(1)`)
nvrtc.nvrtcCreateProgram(`b'int x;' | b'int\\0x;' | Path('a')`, `b'a.cu'`, `0`, `[]`, `[]`)[0]
nvrtc.nvrtcCreateProgram(b'', b'a.cu', `=1 | 2`, `[b'int y;']`, [b'y.h'])[0]
p = check(nvrtc.nvrtcCreateProgram(SMALL.encode(), b'a.cu', 0, [], []));
  nvrtc.nvrtcCompileProgram(`=p | int(p) | None | 'x'`, `=1 | 0 | 2`, `[b'--bad']`)
p = check(nvrtc.nvrtcCreateProgram(b'bad', b'a.cu', 0, [], [])); nvrtc.nvrtcCompileProgram(p, 0, []);
  n = check(nvrtc.nvrtcGetProgramLogSize(p)); log = `=b' ' * n | bytearray(n) | ' ' * n`;
  nvrtc.nvrtcGetProgramLog(p, log), log
p = check(nvrtc.nvrtcCreateProgram(b'', b'a.cu', 0, [], [])); nvrtc.nvrtcDestroyProgram(p), int(p)
p = nvvm.create_program(); nvvm.add_module_to_program(p, `IR_KERNEL.encode() | IR_KERNEL`, len(IR_KERNEL), `'a'`)
nvvm.add_module_to_program(nvvm.create_program(), None, 0, 'a')
p = nvvm.create_program(); nvvm.add_module_to_program(p, IR_KERNEL.encode(), len(IR_KERNEL), 'a');
  nvvm.compile_program(p, `=1 | 0`, `['-arch=compute_80'] | [b'-arch=compute_80'] | ['-bad']`);
  nvvm.get_compiled_result_size(p) > 0
nvvm.verify_program(nvvm.create_program(), 0, [])
nvvm.get_error_string(`1`)
nvjitlink.destroy(nvjitlink.create(`=1 | 0 | -1 | None`, `['-arch=sm_80'] | [b'-arch=sm_80']`))
h = nvjitlink.create(1, ['-arch=sm_80']); code = bytes(ptx.code);
  nvjitlink.add_data(h, `nvjitlink.InputType.PTX`, `=code | bytearray(code) | 'x'`, len(code), `'a'`);
  nvjitlink.complete(h); n = nvjitlink.get_linked_cubin_size(h); nvjitlink.destroy(h); n > 0
binding_utils.get_ptx_ver(`'.version 8.8\\n'`)
binding_utils.get_minimal_required_cuda_ver_from_ptx_ver(`'8.8' | '9.0' | '9.3' | '1.0' | '7.9'`)
binding_utils.get_cuda_native_handle(`driver.CUstream(7) | runtime.cudaEvent_t(7) | driver.CUdeviceptr(7)`)
"""

_DRIVER = """
driver.cuInit(`=0 | None | 'x' | -1`), driver.cuDriverGetVersion(), driver.cuDeviceGetCount()
driver.cuGetErrorName(`driver.CUresult(1)`)
device and driver.cuDeviceGet(`0`)
device and driver.cuDeviceGetName(`=64 | 0 | -1 | 3`, `0 | driver.CUdevice(0)`)
device and driver.cuDeviceGetAttribute(`driver.CUdevice_attribute(1) | driver.CUresult(1)`, 0)
device and driver.cuDeviceGetUuid(0)
device and driver.cuDeviceGetPCIBusId(13, 0)
device and driver.cuDeviceTotalMem(dev=0)
device and kinds(driver.cuCtxGetCurrent()[1], 0)
device and driver.cuMemAlloc(`=0 | -1 | 2**60 | 2**64 | None | 'x' | 0.5`)
device and driver.cuMemFree(driver.cuMemAlloc(`=16 | 16.0 | np.int8(16) | True`)[1])
driver.cuMemcpyHtoD(`=buffer.handle | driver.CUdeviceptr(int(buffer.handle)) | np.uint64(int(buffer.handle)) | 'x'`,
  `=host | host.ctypes.data | bytes(96) | bytearray(96) | host[:, ::2] | host.T | memoryview(host) | 'x' | [1]
  | ctypes.c_void_p(host.ctypes.data)`, 16), read(buffer)
driver.cuMemcpyDtoH(`=host | host.ctypes.data | host[::2] | 1.5`, buffer.handle, 16), host
small = bytearray(4); driver.cuMemcpyDtoH(small, buffer.handle, 8)
driver.cuMemsetD8(buffer.handle, `7 | 256`, 8), read(buffer)
driver.cuStreamSynchronize(`=stream.handle | int(stream.handle) | 0 | None | 'x' | 1.5 | event.handle
  | runtime.cudaStream_t(int(stream.handle)) | np.uint64(0) | stream`)
driver.cuStreamGetFlags(stream.handle), driver.cuStreamGetPriority(stream.handle)
driver.cuStreamIsCapturing(stream.handle)
device and driver.cuStreamDestroy(driver.cuStreamCreate(`=0 | driver.CUstream_flags(1) | True`)[1])
driver.cuPointerGetAttribute(driver.CUpointer_attribute(`=2 | 8 | 9 | 12`), buffer.handle)
driver.cuPointerGetAttributes(`=2 | 1`, `[driver.CUpointer_attribute(2), driver.CUpointer_attribute(9)]`, buffer.handle)
driver.cuMemPoolGetAttribute(pool.handle, driver.CUmemPool_attribute(`=1 | 4 | 7`))
driver.cuMemPoolSetAttribute(pool.handle, driver.CUmemPool_attribute(4), `driver.cuuint64_t(7)`)
status, nodes, n = driver.cuGraphGetNodes(node.graph.handle, `=1 | 0 | 3`); status, kinds(nodes), len(nodes), n
driver.cuGraphAddEmptyNode(definition.handle, `[node.handle] | [int(node.handle)]`, `=1 | 0 | 2`)[0]
driver.cuGraphNodeGetType(node.handle)
sorted({'cudaLaunchKernel', 'cudaMalloc'} & set(dir(runtime)))
driver.CUDA_MEMCPY3D is driver.CUDA_MEMCPY3D_v2, issubclass(driver.CUDA_MEMCPY3D, driver.CUDA_MEMCPY3D_st)
s = driver.CUlaunchConfig(); s.attrs = [driver.CUlaunchAttribute()]; s.attrs[0].value.priority = 3;
  s.attrs[0].value.priority
s = runtime.cudaEglFrame(); s.frame.pPitch[0].pitch = 3; s.frame.pPitch[0].pitch
"""

_WITHOUT_A_DRIVER = """
driver.cuInit(0)
nvml.init_v2()
Device()
ProgramOptions()
system.get_num_devices()
Program(SMALL, 'c++', ProgramOptions(arch='sm_80')).compile(`='cubin' | 'ptx'`).code_type
LaunchConfig(grid=1, block=1)
StridedMemoryView.from_dlpack(host, -1).shape
repr(LEGACY_DEFAULT_STREAM)[:7]
"""


def probes(ask):
    yield from listed(_COMPILERS)
    yield from listed(_DRIVER)
    yield from listed(_WITHOUT_A_DRIVER, NO_DRIVER)
