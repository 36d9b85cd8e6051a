"""Stand-ins for PyTorch and CuPy on the fake driver, with as much of each as cuda.core asks."""

import ctypes
import sys
import types

import numpy as np

from support.dlpack import Producer, Table, new_capsule


class Memory:
    def __init__(self, nbytes):
        self.size, self.ptr, self.device_id, self.mem = (
            nbytes,
            1 << 40,
            0,
            types.SimpleNamespace(size=nbytes),
        )

    def nbytes(self):
        return self.size


def install_torch():
    """Returns the module. `use(handle)` sets its current stream."""
    torch = sys.modules["torch.cuda"] = types.ModuleType("torch.cuda")
    torch.is_initialized = lambda: True
    torch.current_stream = lambda device_id: torch.stream
    compiled = sys.modules["torch._C"] = types.ModuleType("torch._C")
    compiled._cuda_getCurrentRawStream = lambda device_id: torch.stream.cuda_stream

    def use(handle, external=False):
        torch.stream = types.SimpleNamespace(
            cuda_stream=handle, stream_id=handle if external else 3
        )

    def export(tensor, out):
        out[0] = ctypes.pointer(tensor.managed)
        return 0

    def borrow(tensor, out):
        out[0] = tensor.managed.tensor
        return 0

    def name_stream(device_type, device_id, out):
        out[0] = torch.stream.cuda_stream
        return 0

    kinds = dict(Table._fields_)
    entries = {"export": export, "borrow": borrow, "stream": name_stream}

    class Tensor(Producer):
        table = Table(1, 3, **{name: kinds[name](entry) for name, entry in entries.items()})
        __dlpack_c_exchange_api__ = new_capsule(
            ctypes.addressof(table), b"dlpack_exchange_api", None
        )

        def __init__(self, nbytes=16):
            super().__init__(1 << 40, (4,), device_type=2)
            self.managed.deleter = type(self.managed.deleter)()  # which would be a cycle
            self.storage, self.recorded = Memory(nbytes), []

        def untyped_storage(self):
            return self.storage

        def record_stream(self, stream):
            self.recorded.append(stream.cuda_stream)

        def replace_storage(self):
            self.storage = Memory(16)
            self.managed.tensor.data += 256

    torch.use, torch.Tensor = use, Tensor
    use(0)
    return torch


def install_cupy():
    """Returns the module. `use(handle)` sets its current stream."""
    cupy = sys.modules["cupy"] = types.ModuleType("cupy")
    cupy.cuda = sys.modules["cupy.cuda"] = types.ModuleType("cupy.cuda")
    cupy.cuda.get_current_stream = lambda device_id: cupy.stream

    def use(handle):
        cupy.stream = types.SimpleNamespace(ptr=handle)

    class ndarray:
        _c_contiguous, base, dtype = True, None, np.dtype("f4")

        def __init__(self, nbytes=16):
            self.data = Memory(nbytes)

    cupy.use, cupy.ndarray = use, ndarray
    use(0)
    return cupy
