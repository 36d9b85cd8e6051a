"""The names of DLPack's (code, bits) pairs. Unlike their dtypes, these need no NumPy."""

NUMPY_NAMES = {
    **{(0, bits): f"int{bits}" for bits in (8, 16, 32, 64)},
    **{(1, bits): f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{(2, bits): f"float{bits}" for bits in (16, 32, 64)},
    (5, 64): "complex64",
    (5, 128): "complex128",
    (6, 8): "bool",
}
ML_DTYPES_NAMES = {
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
DLPACK_NAMES = NUMPY_NAMES | ML_DTYPES_NAMES | {(5, 32): "complex32"}
