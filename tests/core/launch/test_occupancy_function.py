import ctypes

import pytest

from cuda.bindings import driver
from support.fake_driver import on_fake_driver
from support.kernels import declared

BYTES_FOR_BLOCK = ctypes.CFUNCTYPE(ctypes.c_size_t, ctypes.c_int)


@pytest.mark.parametrize("keyword", ["init_value", "_ptr"])
@on_fake_driver
def test_the_driver_gets_the_address_of_the_function(fake, keyword):
    function = BYTES_FOR_BLOCK(lambda threads: 512 * threads)
    address = ctypes.cast(function, ctypes.c_void_p).value
    needed = driver.CUoccupancyB2DSize(**{keyword: address})
    assert declared().occupancy.max_potential_block_size(needed, 256).max_block_size == 96
