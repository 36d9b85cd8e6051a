"""printf in kernels."""

import pytest

from emulator.engine.device import build, run
from support.system import c_library

pytestmark = pytest.mark.gpu

FORMATS = {
    '"%d %i %u %5d|%-5d|%05d|%+d", -1, 2, 4000000000u, 42, 42, 42, 42': "-1 2 4000000000    42|42   |00042|+42",
    '"%x %#X %o %lld %llu", 255, 255, 8, -(1ll << 40), ~0ull': f"ff 0XFF 10 {-(2**40)} {2**64 - 1}",
    '"%hd %c%c", (short)-3, 65, 0x42': "-3 AB",
    '"%f %.2f %8.3e %g", 1.5f, 2.345, 12345.678, 1e-5': "1.500000 2.35 1.235e+04 1e-05",
    '"%d %f %d %lld", 1, 2.0, 3, 4ll': "1 2.000000 3 4",
    '"%s|%5s|%-5s|%.2s", "a", "bc", "de", "fgh"': "a|   bc|de   |fg",
    '"%*d 100%% %p", 4, 7, (void*)0x1230': "   7 100% 0x1230",
    '"no arguments, größer"': "no arguments, größer",
}


def printed(capfd, body, grid=1, block=1):
    run(build(f'extern "C" __global__ void k() {{ {body} }}'), "k", grid, block)
    c_library().fflush(None)
    return capfd.readouterr().out


@pytest.mark.parametrize(("arguments", "expected"), FORMATS.items())
def test_formats(capfd, arguments, expected):
    assert printed(capfd, f"printf({arguments});") == expected


def test_each_thread_prints_whole_lines(capfd):
    lines = printed(capfd, r'printf("%d of %d\n", threadIdx.x, blockIdx.x);', 30, 40).splitlines()
    assert sorted(lines) == sorted(f"{t} of {b}" for t in range(40) for b in range(30))
