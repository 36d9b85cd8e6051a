import functools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuda.core import Program, ProgramOptions, launch
from cuda.core._formats.cubin import parameter_bytes, parameter_places
from support.fake_driver import on_fake_driver
from support.kernels import ready

SOURCE = """
struct Empty {}; struct Large { char bytes[5000]; };
extern "C" {
__global__ void k() {}
__global__ void k1(char) {}
__global__ void k2(char, double, short) {}
__global__ void k3(float*, Empty) {}
__global__ void k4(Large, int) {}
}
"""
ENDS = {b"k": 0, b"k1": 1, b"k2": 18, b"k3": 9, b"k4": 5004, b"absent": None, b"": None}
PLACES = {
    b"k": [],
    b"k2": [(0, 1), (8, 8), (16, 2)],
    b"k3": [(0, 8), (8, 1)],
    b"k4": [(0, 5000), (5000, 4)],
    b"absent": None,
}


@functools.cache
def compiled(arch, target="cubin", **options):
    return Program(SOURCE, "c++", ProgramOptions(arch=arch, **options)).compile(target)


@pytest.mark.parametrize("options", [{}, {"debug": True}, {"relocatable_device_code": True}])
@pytest.mark.parametrize("arch", ["sm_75", "sm_90", "sm_100", "sm_120"])
def test_the_end_of_the_parameters(arch, options):
    image = compiled(arch, **options).code
    assert {symbol: parameter_bytes(image, symbol) for symbol in ENDS} == ENDS
    assert {symbol: parameter_places(image, symbol) for symbol in PLACES} == PLACES


def test_an_unknown_format_tells_nothing():
    image = compiled("sm_90").code
    for other in (b"", image[:40], image[:8] + b"\x09" + image[9:], compiled("sm_90", "ptx").code):
        assert parameter_bytes(other, b"k") is None


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.data())
def test_damage_never_raises(data):
    image = bytearray(compiled("sm_90").code)
    places = st.integers(0, 63) | st.integers(0, len(image) - 1)
    for place, byte in data.draw(st.lists(st.tuples(places, st.integers(0, 255)), max_size=40)):
        image[place] = byte
    damaged = bytes(image[: data.draw(st.none() | places)])
    end = parameter_bytes(damaged, b"k2")
    assert all(offset + size <= end for offset, size in parameter_places(damaged, b"k2") or ())
    assert end is None or 0 <= end < 2**16


@pytest.mark.parametrize("target", ["cubin", "ptx"])
@on_fake_driver
def test_a_launch_makes_no_call_that_fails(fake, target):
    """compute-sanitizer would report it."""
    stream, config = ready()
    code = compiled("sm_80", target)
    launch(stream, config, code.get_kernel("k"))
    assert fake.calls("cuKernelGetParamInfo") == 0
    launch(stream, config, code.get_kernel("k2"), 1, 2.0, 3)
    assert fake.calls("cuKernelGetParamInfo") == 3


@on_fake_driver
def test_the_default_device_is_found_without_a_call_that_fails(fake):
    from cuda.core import Device

    assert Device().device_id == fake.calls("cuCtxGetDevice") == 0
