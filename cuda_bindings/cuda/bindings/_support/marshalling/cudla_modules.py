"""cudlaModuleGetAttributes writes a count into its union, or descriptors where the union points."""

from __future__ import annotations

import importlib

from cuda.bindings._support.marshalling import marshal

TYPE_CHECKING = False  # the typing module is slow to import
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_COUNTED_BY = {
    "INPUT_TENSOR_DESCRIPTORS": "NUM_INPUT_TENSORS",
    "OUTPUT_TENSOR_DESCRIPTORS": "NUM_OUTPUT_TENSORS",
    "OUTPUT_TASK_STATISTICS_DESCRIPTORS": "NUM_OUTPUT_TASK_STATISTICS",
}


def prepare(module: int, kind: int, attribute: Any) -> Callable[[], Any]:
    """Every count shares one place in the union, and so does every pointer."""
    cudla = importlib.import_module("cuda.bindings.cudla")  # Only a build for Arm has it.
    kinds = cudla.ModuleAttributeType
    counted_by = {kinds[items]: kinds[count] for items, count in _COUNTED_BY.items()}
    if kind in counted_by.values():
        return lambda: attribute.num_input_tensors
    if kind not in counted_by:  # It might write through the pointer.
        raise ValueError(f"module_get_attributes() does not know the attribute {kind}")
    count = cudla.module_get_attributes(module, counted_by[kind])
    descriptor = cudla.ModuleTensorDescriptor
    size = marshal.record_layout(descriptor)["itemsize"]
    room = attribute.input_tensor_desc = memoryview(bytearray(size * max(count, 1)))
    return lambda: [descriptor.from_buffer(room[i * size :][:size]) for i in range(count)]
