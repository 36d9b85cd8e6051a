import io

import numpy as np
import pytest

from cuda.bindings import driver, nvjitlink
from cuda.core import (
    CUDAError,
    Linker,
    LinkerOptions,
    ObjectCode,
    Program,
    ProgramOptions,
)
from support.programs import CALLEE, CALLER, IR_CALLEE, ir_calling
from support.programs_on_gpu import STORE_PTX, cxx, result_of

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("device")]


def test_ptx_program():
    assert (
        result_of(Program(STORE_PTX.decode(), "ptx").compile("cubin").get_kernel("store"), 5) == 5
    )


@pytest.mark.parametrize("target", ["ptx", "cubin"])
def test_separate_compilation(target):
    parts = [cxx(source, target, relocatable_device_code=True) for source in (CALLER, CALLEE)]
    assert result_of(Linker(*parts).link("cubin").get_kernel("caller"), 4) == 8


def test_link_time_optimization():
    parts = [cxx(source, "ltoir", link_time_optimization=True) for source in (CALLER, CALLEE)]
    cubin = Linker(*parts, options=LinkerOptions(link_time_optimization=True)).link("cubin")
    assert result_of(cubin.get_kernel("caller"), 4.0) == 8
    assert result_of(cubin.get_kernel("caller"), np.float32(5)) == 10


@pytest.mark.parametrize(("function", "expected"), [("square", 81), ("__nv_sqrtf", 3)])
def test_nvvm(function, expected):
    options = ProgramOptions(extra_sources=[("callee", IR_CALLEE)], use_libdevice=True)
    ptx = Program(ir_calling(function), "nvvm", options).compile("ptx")
    assert result_of(Linker(ptx).link("cubin").get_kernel("apply"), 9) == expected


@pytest.mark.real_gpu("the driver's linker")
@pytest.mark.filterwarnings("ignore:Using the driver's linker")
class TestDriverLinker:
    @pytest.fixture(autouse=True)
    def old_nvjitlink(self, monkeypatch):
        monkeypatch.setattr(nvjitlink, "version", lambda: (12, 2))

    def test_ptx_with_options(self, device):
        options = LinkerOptions(
            arch=f"sm_{device.arch}",
            verbose=True,
            lineinfo=True,
            max_register_count=32,
            optimization_level=2,
            no_cache=True,
        )
        linker = Linker(ObjectCode.from_ptx(STORE_PTX), options=options)
        assert isinstance(linker.handle, driver.CUlinkState)
        cubin = linker.link("cubin")
        linker.close()
        assert result_of(cubin.get_kernel("store"), 4) == 4
        assert "registers" in linker.get_info_log()

    def test_cubins(self):
        parts = [cxx(source, relocatable_device_code=True) for source in (CALLER, CALLEE)]
        assert result_of(Linker(*parts).link("cubin").get_kernel("caller"), 4) == 8

    def test_ptx_program(self):
        program = Program(STORE_PTX, "ptx")
        assert program.backend == "driver"
        assert result_of(program.compile("cubin", logs=io.StringIO()).get_kernel("store"), 6) == 6

    def test_errors_carry_the_log(self):
        with pytest.raises(CUDAError, match="oops"):
            Linker(ObjectCode.from_ptx(STORE_PTX.replace(b"[value]", b"[oops]"))).link("cubin")
        with pytest.raises(CUDAError, match=r"PTX 99\.0"):
            Linker(ObjectCode.from_ptx(STORE_PTX.replace(b"7.0", b"99.0"))).link("cubin")
