"""Exports to libraries that do not ask for DLPack."""

from __future__ import annotations

import sys

from cuda.core._devices import libraries
from cuda.core._devices.ordering import wait_until_unused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cuda.core._arrays.view import StridedMemoryView
    from cuda.core._memory.buffer import Buffer

_LEGACY_STREAM = 1
_DLPACK_CUDA, _DLPACK_MANAGED = 2, 13


def interface_of(view: StridedMemoryView, exports: dict[int, object]) -> dict[str, Any]:
    """The interface has no deleter, but its consumers keep the exporter, and that keeps `exports`.

    Until then, each library that could be the consumer counts as one.
    """
    # Offered pinned memory, `cupy.asarray` would leave it on the host.
    if view.__dlpack_device__()[0] not in (_DLPACK_CUDA, _DLPACK_MANAGED):
        raise AttributeError("__cuda_array_interface__ is only for device and managed memory")
    if (dtype := view.dtype) is None:
        raise AttributeError("a view without a dtype has no __cuda_array_interface__")
    # PyTorch and JAX ignore the stream that the interface can name.
    wait_until_unused(view)
    peers = libraries.peers(view.device_id) if view.device_id >= 0 else []
    for handle in {_LEGACY_STREAM, *(handle for peer in peers for handle, _ in peer())}:
        if handle not in exports:
            exports[handle] = view._lend(handle)
    layout = view._layout
    return {
        "version": 3,
        "data": (view.ptr if view.size else 0, view.readonly),
        "shape": view.shape,
        "strides": None if layout.is_contiguous_c else layout.strides_in_bytes,
        "typestr": dtype.str,
        "descr": dtype.descr,
        "stream": None,
    }


def jax_array(exporter: StridedMemoryView | Buffer) -> Any:
    """JAX would else take the CUDA array interface, and not keep the exporter alive."""
    jax = sys.modules["jax.numpy"]
    if exporter.__dlpack_device__()[0] == _DLPACK_CUDA:
        return jax.from_dlpack(exporter)
    return jax.array(sys.modules["numpy"].asarray(exporter))
