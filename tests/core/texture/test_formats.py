"""The table of texture formats."""

import numpy as np

from cuda.bindings import driver
from cuda.core.texture._elements import FORMATS


def test_formats_have_the_drivers_numbers():
    for format, (number, size) in FORMATS.items():
        name = (
            format.name.replace("UINT", "UNSIGNED_").replace("INT", "SIGNED_").replace("_", "_INT")
        )
        name = {"FLOAT16": "HALF", "FLOAT32": "FLOAT"}.get(name, name)
        assert number == driver.CUarray_format[f"CU_AD_FORMAT_{name}"]
        assert size == np.dtype(str(format)).itemsize
