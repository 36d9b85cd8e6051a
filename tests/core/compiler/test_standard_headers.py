"""The device's part of the standard headers needs no option."""

import os
import warnings

import pytest

from cuda.core import Program
from cuda.core._compiler import toolkit
from cuda.core._compiler.headers.toolkit_files import STANDARD_FOLDER
from support.programs import program
from support.programs_on_gpu import result_of

USES = {
    "stdio.h": 'printf("x");',
    "cstdio": 'std::printf("x");',
    "stdint.h": "static_assert(sizeof(uint32_t) == 4 && INT64_MAX > UINT32_MAX);",
    "cstdint": "static_assert(sizeof(std::int16_t) + sizeof(uintptr_t) == 10);",
    "inttypes.h": 'printf("%" PRId64, int64_t(1));',
    "stddef.h": "static_assert(offsetof(int2, y) == 4);",
    "cstdlib": "*out = std::abs(EXIT_FAILURE); std::free(std::malloc(std::size_t(1)));",
    "cstring": "std::memset(out, 0, 4);",
    "climits": "static_assert(INT_MAX == 2147483647 && CHAR_BIT == 8);",
    "cfloat": "static_assert(FLT_MAX > 3.4e38f && DBL_EPSILON < 3e-16);",
    "math.h": "static_assert(M_PI == 3.141592653589793 && M_E == 2.718281828459045 && INFINITY > 3e38f);",
    "cmath": "using namespace std; static_assert(sizeof(std::sqrt(2)) + sizeof(sqrt(2.f)) == 12); *out = pow(2, 3);",
    "cassert": "assert(out);",
    "sys/types.h": "static_assert(sizeof(uint) + sizeof(ssize_t) == 12);",
    "cuda.h": "static_assert(sizeof(CUtensorMap) == 128 && CUDA_VERSION >= 12000);",
}
EVERYTHING = """
using namespace std;
static_assert(numeric_limits<int>::max() == INT_MAX && is_same<conditional_t<true, int, char>, int>::value);
extern "C" __global__ void k(float* out, float x) {
    std::array<float, 2> a = {std::max(x, 1.f), sqrt(x)};
    std::swap(a[0], a[1]);
    std::complex<float> z(3, 4);
    thrust::complex<float> w(0, 1);
    auto [first, second] = std::make_pair(std::abs(z), thrust::abs(w * 2 * w));
    *out = a[0] + std::get<0>(std::make_tuple(a[1])) + first + second + isinf(INFINITY) + isnan(NAN);
}
"""


def everything():
    names = sorted(entry.name.decode() for entry in os.scandir(STANDARD_FOLDER) if entry.is_file())
    names += ["thrust/complex.h", "cuda.h", "cub/block/block_reduce.cuh", "cooperative_groups.h"]
    return "".join(f"#include <{name}>\n" for name in names) + EVERYTHING


@pytest.mark.parametrize(("header", "use"), USES.items(), ids=USES)
def test_one_header(header, use):
    with warnings.catch_warnings(action="error"):
        code = program(f"#include <{header}>\n__global__ void k(float* out) {{ {use} }}").compile(
            "ptx"
        )
    assert code.kernel_names == ["k"]


def test_all_at_once_and_beside_cccl():
    with warnings.catch_warnings(action="error"):
        assert "k" in program(everything(), pch=False).compile("ptx").signatures


def test_before_cpp17():
    source = "#include <cstdint>\n#include <cmath>\n__global__ void k(std::int8_t* x) { *x = std::sqrt(*x); }"
    assert program(source, std="c++14").compile("ptx").kernel_names == ["k"]


def test_the_c_headers_need_no_libcudacxx(monkeypatch):
    monkeypatch.setattr(toolkit, "header_folders", list)
    names = "stdio.h", "stdint.h", "cstdint", "climits", "cfloat", "math.h", "cmath", "cstdlib"
    source = "".join(f"#include <{name}>\n" for name in names)
    source += f"__global__ void k(float* out) {{ {' '.join(USES[name] for name in names)} }}"
    assert program(source).compile("ptx").kernel_names == ["k"]


def test_ndebug_in_the_source_switches_assertions_off():
    source = "#include <assert.h>\n__global__ void k(int n) { assert(n); }"
    assert b"__assertfail" in program(source).compile("ptx").code
    assert b"__assertfail" not in program("#define NDEBUG\n" + source).compile("ptx").code


@pytest.mark.parametrize("name", ["math.h", "cuda.h"])
def test_the_users_own_header_of_such_a_name_comes_first(tmp_path, name):
    (tmp_path / name).write_text("__global__ void mine() {}")
    assert program(f"#include <{name}>", include_path=tmp_path).compile("ptx").kernel_names == [
        "mine"
    ]
    assert program(f'#include "{name}"', name=tmp_path / "k.cu").compile("ptx").kernel_names == [
        "mine"
    ]


@pytest.mark.gpu
@pytest.mark.usefixtures("device")
def test_they_compute_the_right_values():
    assert (
        result_of(Program(everything()).compile("cubin").get_kernel("k"), 4)
        == 2 + 4 + 5 + 2 + 1 + 1
    )


def test_cuda_h_of_another_toolkit(tmp_path):
    (tmp_path / "cuda_runtime_api.h").touch()
    (tmp_path / "cuda.h").write_text("#define CUDAAPI\nint CUDAAPI cuInit(int);\nstruct Other {};")
    code = program("#include <cuda.h>\n__global__ void k(Other) {}", include_path=tmp_path)
    assert str(code.compile("ptx").signatures["k"]) == "void k(Other)"
