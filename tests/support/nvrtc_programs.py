"""Compiles with the raw NVRTC bindings."""

from cuda.bindings.checked import nvrtc

SCALE = b'extern "C" __global__ void scale(float* x, float by) { x[threadIdx.x] *= by; }'


def compiled(source=SCALE, architecture="sm_80"):
    program = nvrtc.nvrtcCreateProgram(source, b"kernel.cu", 0, [], [])
    nvrtc.nvrtcCompileProgram(program, 1, [f"-arch={architecture}"])
    return program


def compile_to(kind, source=SCALE, architecture="sm_80"):
    program = compiled(source, architecture)
    output = bytearray(getattr(nvrtc, f"nvrtcGet{kind}Size")(program))
    getattr(nvrtc, f"nvrtcGet{kind}")(program, output)
    nvrtc.nvrtcDestroyProgram(program)
    return bytes(output)
