"""Translation between NumPy's dtypes and DLPack's (code, bits) pairs."""

from functools import cache
from typing import Any

import numpy as np

_NUMPY_NAMES = {
    **{(0, bits): f"int{bits}" for bits in (8, 16, 32, 64)},
    **{(1, bits): f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{(2, bits): f"float{bits}" for bits in (16, 32, 64)},
    (5, 64): "complex64",
    (5, 128): "complex128",
    (6, 8): "bool",
}
_ML_DTYPES_NAMES = {
    (4, 16): "bfloat16",
    (7, 8): "float8_e3m4",
    (8, 8): "float8_e4m3",
    (9, 8): "float8_e4m3b11fnuz",
    (10, 8): "float8_e4m3fn",
    (11, 8): "float8_e4m3fnuz",
    (12, 8): "float8_e5m2",
    (13, 8): "float8_e5m2fnuz",
    (14, 8): "float8_e8m0fnu",
}
_PAIRS = {name: pair for pair, name in (_NUMPY_NAMES | _ML_DTYPES_NAMES).items()}


@cache
def to_numpy(code: int, bits: int, lanes: int) -> np.dtype[Any]:
    if lanes != 1:
        raise NotImplementedError(f"NumPy has no dtype for vectors of {lanes} lanes")
    if name := _NUMPY_NAMES.get((code, bits)):
        return np.dtype(name)
    if not (name := _ML_DTYPES_NAMES.get((code, bits))):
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
