import pickle

import pytest

from cuda.bindings import driver
from cuda.core import (
    CUDAError,
    ObjectCode,
    ProgramOptions,
)
from cuda.core._utils.cuda_utils import handle_return
from cuda.core.utils import FileStreamProgramCache
from support.programs import FILL, SCALE
from support.programs_on_gpu import STORE_PTX, cxx, result_of

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("device")]


def test_the_default_arch_is_the_devices(device):
    assert ProgramOptions().arch == f"sm_{device.arch}"
    assert result_of(cxx(SCALE).get_kernel("scale"), 3, 0) == 30


def test_kinds_survive_a_pickle_and_a_cache(tmp_path):
    cxx(FILL, expressions=["fill<float>"], cache=FileStreamProgramCache(tmp_path))
    cached = cxx(FILL, expressions=["fill<float>"], cache=FileStreamProgramCache(tmp_path))
    assert result_of(pickle.loads(pickle.dumps(cached)).get_kernel("fill<float>"), 7) == 7


def test_a_foreign_cubin_is_checked_by_its_symbol(tmp_path):
    (tmp_path / "k.cubin").write_bytes(cxx(FILL, expressions=["fill<float>"]).code)
    code = ObjectCode.from_cubin(tmp_path / "k.cubin", symbol_mapping={"f": "_Z4fillIfEvPT_S0_"})
    assert result_of(code.get_kernel("f"), 7) == 7


def test_the_toolkits_headers():
    source = """
    #include <cuda_fp16.h>
    #include <cuda/std/limits>
    extern "C" __global__ void k(float* out, float x) {
        *out = __half2float(__float2half(x)) + cuda::std::numeric_limits<signed char>::max();
    }
    """
    assert result_of(cxx(source).get_kernel("k"), 2049.0) == 2048 + 127


def test_ptx_loads_directly():
    assert result_of(ObjectCode.from_ptx(STORE_PTX).get_kernel("store"), 4) == 4


def test_bad_ptx_is_explained():
    with pytest.raises(CUDAError, match=r"PTX 99\.0 .* cubin"):
        ObjectCode.from_ptx(STORE_PTX.replace(b"7.0", b"99.0")).get_kernel("store")
    with pytest.raises(CUDAError, match=r"(?s)CUDA_ERROR_INVALID_PTX.*oops"):
        ObjectCode.from_ptx(STORE_PTX.replace(b"[value]", b"[oops]")).get_kernel("store")


def test_a_missing_kernel_lists_those_that_are_there():
    with pytest.raises(CUDAError, match=r"no kernel 'scales' \(found: scale\)"):
        cxx(SCALE).get_kernel("scales")


def test_handles_serve_the_driver_api():
    code = cxx('extern "C" { __device__ double table[3]; }' + SCALE)
    assert handle_return(driver.cuLibraryGetGlobal(code.handle, b"table"))[1] == 24
    assert int(handle_return(driver.cuModuleGetFunction(code.get_module(), b"scale")))
    handle_return(driver.cuLibraryUnload(code.handle))
    del code
