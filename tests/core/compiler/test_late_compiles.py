"""Late instances and `globals` compile the source again, and never to another meaning."""

from pathlib import Path

import pytest

from cuda.core import CUDAError, Program
from support.programs_on_gpu import result_of

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("device")]
STORE = "template <int N> __global__ void k(float* x) { *x = VALUE; }\n"


def program(source, **options):
    return Program(source, "c++", options)


def test_an_edited_header_is_refused(tmp_path):
    (header := tmp_path / "h.h").write_text("#define VALUE 1\ntypedef float T;")
    code = program("#include <h.h>\n__device__ T g;" + STORE, include_path=tmp_path).compile(
        "cubin"
    )
    header.write_text("#define VALUE 2\ntypedef int T;")
    with pytest.raises(RuntimeError, match=r"Compiling k<2> needs .*h\.h has changed"):
        code.get_kernel("k<2>")
    with pytest.raises(RuntimeError, match=r"The type of g needs .*h\.h has changed"):
        code.globals["g"]
    header.write_text("#define VALUE 1\ntypedef float T;")
    assert code.globals["g"].dtype == "f4"


@pytest.mark.parametrize(
    ("first", "options"),
    [
        ('#include "h.h"\n', {}),
        ("#include <h.h>\n", {"include_path": "."}),
        ("", {"pre_include": "h.h"}),
    ],
    ids=["quoted", "include_path", "pre_include"],
)
def test_the_working_directory_may_change(tmp_path, monkeypatch, first, options):
    codes = {}
    for value in 1, 2:
        (tmp_path / str(value)).mkdir()
        monkeypatch.chdir(tmp_path / str(value))
        Path("h.h").write_text(f"#define VALUE {value}\n")
        source = first + "__device__ const short g[VALUE] = {};" + STORE
        codes[value] = program(source, disable_warnings=True, **options).compile("cubin")
    for value, code in codes.items():
        assert result_of(code.get_kernel("k<0>")) == value
        assert code.globals["g"].shape == (value,)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        (
            "scale",
            "__constant__ float scale; __device__ int f() { const int scale = 2; return scale; }",
        ),
        ("scale", "__device__ float scale; struct P { static constexpr int scale = 2; };"),
        ("nv::scale", "namespace nv { __device__ float scale; }"),
        ("cuda::scale", "namespace cuda { __device__ float scale; }"),
        ("__scale", "__device__ float __scale;"),
        ("scale", "__device__ const float* scale;"),
        (
            "f::n",
            "__device__ int f() { static int n; return n++; } __global__ void g(int* x) { *x = f(); }",
        ),
    ],
    ids=range(7),
)
def test_no_variable_that_can_change_gets_a_second_copy(name, source):
    code = program(source + STORE, define_macro="VALUE=1").compile("cubin")
    assert name in code.globals
    with pytest.raises(ValueError, match=f"own copy of {name}: "):
        code.get_kernel("k<1>")


@pytest.mark.parametrize("target", ["cubin", "ptx"])
def test_constants_do_not_stand_in_the_way(target):
    source = """
    #include <cooperative_groups.h>
    #include <cub/block/block_reduce.cuh>
    typedef const float fixed;
    namespace { __device__ fixed table[2] = {3, 4}; }
    template <class T> class Sizes { static constexpr int hidden = sizeof(T); public: enum { n = hidden }; };
    __global__ void other(double* x) { printf("%f", sin(*x) + table[int(*x)]); assert(*x); }
    #define VALUE table[*x > 0] + Sizes<short>::n
    """
    code = program(source + STORE).compile(target, "k<0>")
    assert result_of(code.get_kernel("k<1>")) == 6
    assert set(code.globals) <= {"(anonymous namespace)::table", "Sizes<short>::hidden"}


def test_a_variable_in_an_anonymous_namespace_has_its_type():
    source = "namespace { __device__ float g[2]; } __global__ void k(int i) { g[i]++; }"
    (array,) = program(source).compile("cubin").globals.values()
    assert (array.shape, array.dtype) == ((2,), "f4")


def test_a_global_template_comes_before_its_namesake_in_a_namespace():
    source = f"namespace ref {{ {STORE.replace('VALUE', '1')} }}" + STORE.replace("VALUE", "2")
    for name, value in {"k<0>": 2, "::k<0>": 2, "ref::k<0>": 1, "::ref::k": 1}.items():
        assert result_of(program(source).compile("cubin", "ref::k<0>").get_kernel(name)) == value


@pytest.mark.parametrize(("spaces", "runs"), [("a", 0), ("ab", 1)])
def test_a_namespace_can_be_left_out_unless_the_name_starts_with_colons(compiles, spaces, runs):
    source = "".join(f"namespace {space} {{ {STORE} }}" for space in spaces)
    source += "namespace a { __global__ void plain() {} }"
    code = program(source, define_macro="VALUE=1").compile("cubin", "a::k<0>")
    compiles.clear()
    assert (code.get_kernel("k<0>").name, len(compiles)) == ("a::k<0>", runs)
    for name in "::k<0>", "::k", "::plain":
        with pytest.raises(CUDAError, match=r"no kernel|global scope has no"):
            code.get_kernel(name)


def test_relocatable_code_has_no_variables_but_the_users():
    source = "#include <cuda_fp16.h>\n#include <cuda/std/complex>\n__device__ int g;" + STORE
    options = {"relocatable_device_code": True, "define_macro": "VALUE=sin(1. * *x)"}
    assert list(program(source, **options).compile("cubin", "k<0>").globals) == ["g"]
