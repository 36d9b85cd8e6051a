"""Translation between NumPy's dtypes and DLPack's (code, bits) pairs."""

from functools import cache
from typing import Any

import numpy as np

from cuda.core._arrays.element_names import ML_DTYPES_NAMES, NUMPY_NAMES

_PAIRS = {name: pair for pair, name in (NUMPY_NAMES | ML_DTYPES_NAMES).items()}


@cache
def to_numpy(code: int, bits: int, lanes: int) -> np.dtype[Any]:
    if lanes != 1:
        raise NotImplementedError(f"NumPy has no dtype for vectors of {lanes} lanes")
    if name := NUMPY_NAMES.get((code, bits)):
        return np.dtype(name)
    if not (name := ML_DTYPES_NAMES.get((code, bits))):
        raise TypeError(f"NumPy has no dtype for DLPack's type code {code} with {bits} bits")
    try:
        ml_dtypes = __import__("ml_dtypes")
    except ImportError:
        raise NotImplementedError(f"the dtype {name} needs the ml_dtypes package") from None
    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
    return dtype


@cache
def from_numpy(dtype: np.dtype[Any]) -> tuple[int, int]:
    if not dtype.isnative or dtype.name not in _PAIRS:
        raise BufferError(f"DLPack cannot describe the dtype {dtype}")
    return _PAIRS[dtype.name]


def of_interface(array: object, interface: dict[str, Any]) -> np.dtype[Any]:
    """A type string says only "bytes" of records and of other packages' types, such as bfloat16."""
    plain: np.dtype[Any] = np.dtype(interface["typestr"])
    if plain.kind != "V":
        return plain
    if not isinstance(full := getattr(array, "dtype", None), np.dtype):
        described = interface.get("descr") or []
        has_fields = any(field[0] for field in described)
        full = np.lib.format.descr_to_dtype(described) if has_fields else plain
    return full if full.itemsize == plain.itemsize else plain
