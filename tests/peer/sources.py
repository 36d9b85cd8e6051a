"""The device code of the probes."""

SOURCE = """
extern "C" __global__ void add(int* items, int n) { items[threadIdx.x] += n; }
extern "C" __global__ void nothing() {}
extern "C" __global__ void extents(unsigned* out) {
    unsigned shared;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(shared));
    out[0] = gridDim.x, out[1] = gridDim.y, out[2] = gridDim.z;
    out[3] = blockDim.x, out[4] = blockDim.y, out[5] = blockDim.z, out[6] = shared;
}
template <class T> __global__ void scale(T* items, T factor) { items[threadIdx.x] *= factor; }
"""
SMALL = 'extern "C" __global__ void nothing() {}'
TEMPLATE = "template <class T> __global__ void scale(T* items) { *items *= 2; }"
WARNS = 'extern "C" __global__ void nothing() { int unused; }'
CALLER = 'extern __device__ int one(); extern "C" __global__ void call(int* p) { *p = one(); }'
CALLEE = "__device__ int one() { return 1; }"

IR = """target triple = "nvptx64-nvidia-cuda"
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-\
f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
!nvvmir.version = !{!0}
!0 = !{i32 2, i32 0}
"""
IR_KERNEL = (
    IR
    + """define void @nothing() { ret void }
!nvvm.annotations = !{!1}
!1 = !{void ()* @nothing, !"kernel", i32 1}
"""
)
IR_FUNCTION = IR + "define i32 @one() { ret i32 1 }\n"

# The kernel `echo_NAME` writes out the bytes of its parameter, which has this type.
ECHOED_TYPES = {
    "bool": "bool",
    "i8": "signed char",
    "u8": "unsigned char",
    "i16": "short",
    "u16": "unsigned short",
    "i32": "int",
    "u32": "unsigned",
    "i64": "long long",
    "u64": "unsigned long long",
    "f32": "float",
    "f64": "double",
    "pointer": "const void*",
    "float2": "float2",
    "double2": "double2",
}
ECHOES = "\n".join(
    f'extern "C" __global__ void echo_{name}(unsigned char* out, {kind} value) {{'
    "  for (int i = 0; i < sizeof value; i++) out[i] = ((const unsigned char*)&value)[i]; }"
    for name, kind in ECHOED_TYPES.items()
)
