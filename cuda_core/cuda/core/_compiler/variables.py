"""`ObjectCode.globals`: Arrays over the variables of loaded code."""

from __future__ import annotations

import io
import weakref
from collections.abc import Iterator, Mapping
from math import prod
from typing import TYPE_CHECKING, Any

from cuda.bindings import driver
from cuda.core._arrays.array import Array, array_over
from cuda.core._base.driver_calls import call
from cuda.core._base.errors import unfinished_kernels
from cuda.core._base.exceptions import CUDAError
from cuda.core._compiler.origin import compile_again
from cuda.core._compiler.text import c_string
from cuda.core._devices.context import Context
from cuda.core._devices.device import Device
from cuda.core._formats import mangling
from cuda.core._launch.kernel import variables_of_code
from cuda.core._memory.buffer import Buffer

if TYPE_CHECKING:
    from cuda.core._compiler.object_code import ObjectCode

_PROBE = "cuda_core_type_of_variable"
_ABSENT = driver.CUresult.CUDA_ERROR_NOT_FOUND, driver.CUresult.CUDA_ERROR_NOT_SUPPORTED

# By symbol and by the id of the context, in each of which a variable has its own memory.
_arrays: weakref.WeakKeyDictionary[ObjectCode, dict[tuple[str, int], Array]]
_arrays = weakref.WeakKeyDictionary()


def _declared_form(code: ObjectCode, name: str) -> tuple[tuple[int, ...], Any] | None:
    """The shape and the dtype, which the compiler states for a kernel that takes the variable's address."""
    if code._origin is None:
        return None
    probe = (
        f'\n\nextern "C" __global__ void {_PROBE}(decltype(&::{mangling.as_written(name)})) {{}}\n'
    )
    try:
        probed = compile_again(code, f"The type of {name}", appendix=probe, logs=io.StringIO())
    except CUDAError:  # A function's static variable has no name outside it.
        return None
    signature = probed.signatures.get(_PROBE)
    element = None if signature is None else signature.parameters[0].type.element
    if element is None or (dtype := element.dtype) is None:
        return None
    shape: tuple[int, ...] = ()
    while dtype.subdtype is not None:
        dtype, shape = dtype.subdtype[0], shape + dtype.subdtype[1]
    return shape, dtype


def _may_be_running(code: ObjectCode) -> bool:
    symbols = code._table().symbols
    return any(
        not symbols or symbol in symbols or " " in symbol for symbol, _ in unfinished_kernels()
    )


class Variables(Mapping[str, Array]):
    """The variables of one ObjectCode, on the current device."""

    def __init__(self, code: ObjectCode) -> None:
        self._code = code
        self._symbols = code._table().variables_by_name

    def __iter__(self) -> Iterator[str]:
        return iter(self._symbols)

    def __len__(self) -> int:
        return len(self._symbols)

    def __contains__(self, name: object) -> bool:
        return name in self._symbols or super().__contains__(name)

    def __repr__(self) -> str:
        return f"<variables of {self._code._description()}: {', '.join(self) or 'none'}>"

    def __getitem__(self, name: str) -> Array:
        if not isinstance(name, str):
            raise TypeError(f"a variable's name is a str, not {type(name).__name__}")
        code, symbol = self._code, self._symbols.get(name, name)
        code._loaded()
        if not int(call(driver.cuCtxGetCurrent)):
            Device().set_current()
        key = symbol, call(driver.cuCtxGetId, Context._current().handle)
        with code._lock:
            arrays = _arrays.setdefault(code, {})
            if key not in arrays:
                arrays[key] = self._find(name, symbol)
            return arrays[key]

    def _find(self, name: str, symbol: str) -> Array:
        code, library = self._code, self._code._loaded()
        for function in driver.cuLibraryGetManaged, driver.cuLibraryGetGlobal:
            try:
                address, size = call(function, library.handle, c_string(symbol, "name"))
                break
            except CUDAError as error:
                if error.status not in _ABSENT:
                    raise
        else:
            known = ", ".join(self) or "none that can be listed"
            raise KeyError(f"{code._description()} has no variable {name!r}. It has: {known}")
        form = _declared_form(code, mangling.cpp_name(symbol))
        if form is None or prod(form[0]) * form[1].itemsize != size:
            form = (size,), "u1"
        buffer = Buffer.from_handle(address, size, owner=library)
        if id(code) not in variables_of_code:
            weakref.finalize(code, variables_of_code.pop, id(code), None)
        used = variables_of_code.get(id(code), [])
        variables_of_code[id(code)] = [
            *used,
            (buffer, not code._table().is_in_constant_memory(symbol)),
        ]
        # From now on launches declare the variable. Earlier ones did not.
        if _may_be_running(code):
            call(driver.cuCtxSynchronize)
        return array_over(buffer, *form)
