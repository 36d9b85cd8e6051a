"""A PyTorch autograd function whose forward and backward passes are custom kernels."""

import functools
import math
from typing import Any

import torch

from cuda.core import Device, Kernel, Program, ProgramOptions, Stream

SOURCE = """
template <class T> __device__ T sigmoid(T x) { return 1 / (1 + exp(-x)); }

template <class T> __global__ void silu(const T* x, T* y, size_t count) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < count) y[i] = x[i] * sigmoid(x[i]);
}

template <class T> __global__ void silu_backward(const T* x, const T* dy, T* dx, size_t count) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < count) {
        T s = sigmoid(x[i]);
        dx[i] = dy[i] * s * (1 + x[i] * (1 - s));
    }
}
"""
C_TYPES = {torch.float32: "float", torch.float64: "double"}
BLOCK = 256


@functools.cache
def get_kernel(name: str, arch: str) -> Kernel:
    program = Program(SOURCE, "c++", ProgramOptions(arch=f"sm_{arch}"))
    return program.compile("cubin", name_expressions=[name]).get_kernel(name)


def elementwise(name: str, *tensors: torch.Tensor) -> torch.Tensor:
    """Apply a kernel to CUDA tensors of one shape and dtype, and return its output."""
    inputs = [tensor.detach().contiguous() for tensor in tensors]
    output = torch.empty_like(inputs[0])
    if count := output.numel():
        with torch.cuda.device(output.device):
            device = Device(output.device.index)
            device.set_current()  # PyTorch runs backward passes on threads of its own
            kernel = get_kernel(f"{name}<{C_TYPES[output.dtype]}>", device.arch)
            # On PyTorch's stream the kernel is ordered like any other operation, with no sync.
            stream = Stream.from_handle(torch.cuda.current_stream().cuda_stream)
            kernel[math.ceil(count / BLOCK), BLOCK, stream](*inputs, output, count)
    return output


class SiLU(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor) -> torch.Tensor:
        ctx.save_for_backward(x)
        return elementwise("silu", x)

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
    def backward(ctx: Any, dy: torch.Tensor) -> torch.Tensor:
        (x,) = ctx.saved_tensors
        return elementwise("silu_backward", x, dy)


def main() -> None:
    torch.manual_seed(0)
    for dtype in C_TYPES:
        x = torch.randn(100, 300, dtype=dtype, device="cuda", requires_grad=True)
        ours, theirs = SiLU.apply(x), torch.nn.functional.silu(x)
        torch.testing.assert_close(ours, theirs)

        dy = torch.randn_like(theirs)
        (our_dx,), (their_dx,) = (torch.autograd.grad(y, x, dy) for y in (ours, theirs))
        torch.testing.assert_close(our_dx, their_dx)
        print(f"{dtype}: the values and the gradients match PyTorch's")


if __name__ == "__main__":
    main()
