"""The exact types of every kernel that is compiled, and their way through files and links."""

import io
import pickle

import numpy as np
import pytest

from cuda.bindings import nvfatbin, nvrtc
from cuda.core import Linker, NVRTCError, ObjectCode, Signature
from cuda.core.utils import InMemoryProgramCache
from support.compilers import fetch
from support.programs import SCALE, compiled, program, without_note
from support.system import SIZE_T

RECORDS = """
struct Pair { int n; float a; };
enum class Mode : unsigned char { off, on };
extern "C" __global__ void k(Pair pair, const Pair* pairs, Mode mode) {}
"""
DECLARATION = "void k(Pair pair, const Pair* pairs, Mode mode)"
PAIR = np.dtype([("n", "i4"), ("a", "f4")])
LTO = {"link_time_optimization": True}


def declarations(code):
    return sorted(map(str, code.signatures.values()))


def parameter(declaration, preamble="", **options):
    source = f'{preamble}\nextern "C" __global__ void k({declaration}) {{}}'
    return program(source, **options).compile("ptx").signatures["k"].parameters[0]


def is_whole(code):
    signature = code.signatures["k"]
    pair, pairs, mode = signature.parameters
    facts = str(signature), pair.dtype, pairs.type.element.dtype, mode.dtype
    return facts == (DECLARATION, PAIR, PAIR, np.uint8)


@pytest.mark.parametrize(
    ("source", "names", "expected", "compiles"),
    [
        (SCALE, [], ["void scale(float* x, float by, int n)"], 1),
        (RECORDS, [], [DECLARATION], 1),
        (
            "namespace a { __global__ void k(const int* __restrict__ x) {} }",
            [],
            ["void a::k(const int* x)"],
            1,
        ),
        (
            'namespace a { extern "C" { __global__ void k(size_t n) {} } }',
            [],
            [f"void k({SIZE_T} n)"],
            1,
        ),
        (
            "__global__ void k(int a) {} __global__ void k(float b, int) {}",
            [],
            ["void k(float b, int)", "void k(int a)"],
            1,
        ),
        ("static __global__ void k(bool on) {}", ["k"], ["void k(bool on)"], 1),
        (
            "template <class T, int N> __global__ void k(T (*x)[N]) {}",
            ["k<float,3>"],
            ["void k<float, 3>(float (*x)[3])"],
            1,
        ),
        (
            '#if 0\nextern "C" __global__ void a(int) {}\n#else\nextern "C" __global__ void b(char c) {}\n#endif',
            [],
            ["void b(char c)"],
            1,
        ),
        (
            '#define int long long\nextern "C" __global__ void k(int n) {}',
            [],
            ["void k(long long n)"],
            1,
        ),
        (
            '#define K(name) extern "C" __global__ void name##_f\nK(a)(float* x) {}',
            [],
            ["void a_f(float* x)"],
            2,
        ),
        (
            '#define NAME real\nextern "C" __global__ void NAME(short s) {}',
            [],
            ["void real(short s)"],
            2,
        ),
        (
            "struct T { typedef float* type; }; template <class U> __global__ void k(typename U::type x) {}",
            ["k<T>"],
            ["void k<T>(float* x)"],
            2,
        ),
        (
            "template <class... T> __global__ void k(T... all) {}",
            ["k<int, float*>"],
            ["void k<int, float*>(int, float*)"],
            1,
        ),
    ],
    ids=range(13),
)
def test_every_kind_of_kernel(passes, source, names, expected, compiles):
    assert declarations(program(source).compile("cubin", names)) == expected
    assert len(passes) == compiles
    ltoir = program(source, **LTO).compile("ltoir", names)
    assert declarations(ltoir) == expected


def test_a_kernel_in_a_header(tmp_path, passes):
    (tmp_path / "k.h").write_text(f"#ifndef K_H\n#define K_H{RECORDS}#endif\n")
    assert is_whole(program("#include <k.h>", include_path=tmp_path).compile("cubin"))
    assert len(passes) == 1
    assert is_whole(program("#include <k.h>", include_path=tmp_path, **LTO).compile("ltoir"))


def test_device_functions_for_lto_take_one_compile(passes):
    assert not program("__device__ int f() { return 1; }", **LTO).compile("ltoir").signatures
    assert len(passes) == 1


def test_the_types_of_libraries():
    source = """
    #include <cuda.h>
    #include <cuda_bf16.h>
    #include <cuda_fp8.h>
    #include <cuComplex.h>
    #include <cuda/std/complex>
    struct All { __half h; float3 v; cuda::std::complex<float> z; };
    extern "C" __global__ void k(
        half, __nv_bfloat16, __nv_fp8_e4m3, __nv_fp8_e5m2, cuda::std::complex<double>, cuComplex,
        int3, dim3, half2, __nv_bfloat162, cudaTextureObject_t, __int128, const float&,
        float (*)(int), const __grid_constant__ CUtensorMap, All) {}
    """
    *simple, everything = (
        program(source, device_int128=True).compile("ptx").signatures["k"].parameters
    )
    assert [(t.kind, t.size, t.format or (t.element and t.element.name)) for t in (p.type for p in simple)] == [
        ("float", 2, "float16"), ("float", 2, "bfloat16"), ("float", 1, "float8_e4m3fn"),
        ("float", 1, "float8_e5m2"), ("complex", 16, "double"), ("vector", 8, "float"),
        ("vector", 12, "int"), ("vector", 12, "unsigned int"), ("vector", 4, "__half"),
        ("vector", 4, "__nv_bfloat16"), ("integer", 8, None), ("integer", 16, None),
        ("pointer", 8, "float"), ("pointer", 8, "float(int)"), ("struct", 128, None),
    ]  # fmt: skip
    vector = [(name, "f4") for name in "xyz"]
    layout = {"names": [*"hvz"], "formats": ["f2", vector, "c8"], "offsets": [0, 4, 16]}
    assert everything.dtype == np.dtype(layout)


@pytest.mark.parametrize(
    ("definition", "fields", "size"),
    [
        ("struct S { char a; alignas(2) char b; char c; int d; };", {"a": 0, "b": 2, "c": 3, "d": 4}, 8),
        ("#pragma pack(1)\nstruct S { char a; double b; };", {"a": 0, "b": 1}, 9),
        ("struct __align__(16) S { int a; };", {"a": 0}, 16),
        ("typedef struct { short a, *b; } S;", {"a": 0, "b": 8}, 16),
        ("struct E {}; struct B { int a; }; class S : E, B { char b; static const int c = 1; };", {"a": 0, "b": 4}, 8),
        ("#define HIDDEN char h;\nstruct S { char a; HIDDEN int b; };", {"a": 0, "h": 1, "b": 4}, 8),
        ("struct S { int a;\n#if 0\nint b;\n#endif\nint c; };", {"a": 0, "c": 4}, 8),
        ("struct S { S* next; __device__ int f() { return 1; } };", {"next": 0}, 8),
        ("struct S {};", {}, 1),
        ("struct S { int a : 3; int b; };", None, 8),
        ("union S { int a; double b; };", None, 8),
    ],
    ids=range(11),
)  # fmt: skip
def test_offsets_are_the_compilers_or_absent(definition, fields, size):
    found = parameter("S s", definition).type
    offsets = None if found.fields is None else {field.name: field.offset for field in found.fields}
    assert (found.kind, offsets, found.size, found.dtype.itemsize) == ("struct", fields, size, size)


def test_a_class_that_is_pointed_to_and_used():
    source = """
    template <class T> class Box { T item; public: __device__ Box(const Box& b) : item(b.item) {} };
    __global__ void k(Box<double>* to, Box<double> from, long double) { to[1] = from; }
    """
    to, value, real = (
        program(source, disable_warnings=True).compile("ptx").signatures["k"].parameters
    )
    assert (to.type.element.dtype, value.dtype, real.dtype) == (
        [("item", "f8")],
        [("item", "f8")],
        "f8",
    )


def test_types_that_are_incomplete_or_refer_to_themselves():
    element = parameter("const Absent* p", "struct Absent;").type.element
    assert (element.kind, element.size, element.const) == ("struct", None, True)
    (field,) = parameter("Node* p", "struct Node { const Node* next; };").type.element.fields
    assert (str(field.type), field.type.element.size, field.type.element.fields) == (
        "const Node*",
        8,
        None,
    )


@pytest.mark.parametrize(
    ("underlying", "dtype"),
    [("unsigned", "u4"), ("signed char", "i1"), ("unsigned long long", "u8")],
)
def test_an_enum_that_the_source_does_not_show_has_its_sign(underlying, dtype):
    found = parameter(
        "a::B::E e", f"namespace a {{ struct B {{ enum E : {underlying} {{ x }}; }}; }}"
    )
    assert (found.type.kind, found.type.name, found.dtype) == ("enum", "a::B::E", dtype)


def test_a_kernel_that_compiles_only_when_optimized():
    source = """
    struct S { int a; __device__ S() {} };
    __device__ __forceinline__ void pause(int n) { asm volatile("nanosleep.u32 %0;" :: "n"(4)); }
    #ifdef __CUDACC_DEBUG__
    #error
    #endif
    __global__ void k(S s) { pause(s.a); }
    """
    assert program(source).compile("cubin").signatures["k"].parameters[0].dtype.names == ("a",)


def plain_nvrtc(source, options, target):
    """The code, which is None after a failure, and the log."""
    flags = program(source, **options)._options.as_bytes("nvrtc")
    handle = nvrtc.nvrtcCreateProgram(source.encode(), b"k.cu", 0, [], [])[1]
    (status,) = nvrtc.nvrtcCompileProgram(handle, len(flags), flags)

    def read(kind):
        output = bytearray(getattr(nvrtc, f"nvrtcGet{kind}Size")(handle)[1])
        getattr(nvrtc, f"nvrtcGet{kind}")(handle, output)
        return bytes(output)

    result = None if status else read(target.upper()), read("ProgramLog").rstrip(b"\0").decode()
    nvrtc.nvrtcDestroyProgram(handle)
    return result


@pytest.mark.parametrize(
    ("source", "options", "target"),
    [
        *((RECORDS, {"std": std}, "cubin") for std in ("c++11", "c++14", "c++20")),
        (SCALE, {"std": "c++03"}, "cubin"),
        (RECORDS, {"relocatable_device_code": True}, "cubin"),
        (RECORDS, {"lineinfo": True}, "ptx"),
        (RECORDS, {"debug": True}, "cubin"),
        (RECORDS, LTO, "ltoir"),
        (RECORDS, {"diag_error": [177, 550, 1215, 1444]}, "cubin"),
        (RECORDS + "#define decltype\n#define char\n", {}, "cubin"),
        (RECORDS + "// no line end \\", {}, "cubin"),
        (RECORDS + "__device__ int Pair;", {}, "cubin"),
        (RECORDS + "__device__ void k(int) {}", {}, "cubin"),
        (RECORDS + "__device__ void k(int) {}", {"brief_diagnostics": True}, "cubin"),
        (RECORDS.replace("void k", "void __attribute__((deprecated)) k"), {}, "cubin"),
        (RECORDS.replace("{}", "{ int unused; }"), {}, "cubin"),
    ],
    ids=range(16),
)
def test_the_probe_changes_neither_the_code_nor_the_log(source, options, target):
    logs = io.StringIO()
    code = program(source, name="k.cu", **options).compile(target, logs=logs)
    assert (without_note(code.code), logs.getvalue()) == plain_nvrtc(source, options, target)
    assert (
        is_whole(code) if "Pair" in source else code.signatures["scale"].parameters[1].dtype == "f4"
    )


@pytest.mark.parametrize("end", ["oops", "namespace a {", "/* open", 'extern "C"', "#if 1"])
def test_the_probe_does_not_show_in_an_error(end):
    with pytest.raises(NVRTCError) as caught:
        program(RECORDS + end, name="k.cu").compile("ptx")
    assert plain_nvrtc(RECORDS + end, {}, "ptx")[1].strip() in str(caught.value)


def test_types_survive_files_pickles_and_caches(tmp_path):
    cache = InMemoryProgramCache()
    for target, options in ("cubin", {}), ("ptx", {}), ("ltoir", LTO):
        first, hit = (program(RECORDS, **options).compile(target, cache=cache) for _ in range(2))
        assert is_whole(hit) and is_whole(pickle.loads(pickle.dumps(first)))
    (tmp_path / "k.cubin").write_bytes(compiled(RECORDS).code)
    assert is_whole(ObjectCode.from_cubin(tmp_path / "k.cubin"))
    text = compiled(RECORDS, "ptx").code.rstrip(b"\0").replace(b"\n", b"\r\n")
    assert is_whole(ObjectCode.from_ptx(text))
    assert is_whole(program(text, "ptx").compile("cubin"))


def test_types_survive_a_fatbin():
    handle, cubin = nvfatbin.create([], 0), compiled(RECORDS).code
    nvfatbin.add_cubin(handle, cubin, len(cubin), "80", "k")
    assert is_whole(ObjectCode.from_fatbin(fetch(handle, nvfatbin.size, nvfatbin.get)))
    nvfatbin.destroy(handle)


@pytest.mark.parametrize(
    ("target", "options"),
    [("cubin", {"relocatable_device_code": True}), ("ptx", {}), ("ltoir", LTO)],
)
def test_types_survive_a_link_of_two_units(target, options):
    parts = [compiled(source, target, **options) for source in (RECORDS, SCALE)]
    linked = Linker(*parts, options={"arch": "sm_80", **(LTO if target == "ltoir" else {})}).link(
        "cubin"
    )
    saved = ObjectCode.from_cubin(linked.code)
    assert is_whole(saved)
    assert declarations(saved) == [DECLARATION, "void scale(float* x, float by, int n)"]


def test_a_note_that_edited_ptx_contradicts_is_dropped():
    edited = compiled(target="ptx").code.replace(b".param .f32", b".param .u32")
    assert ObjectCode.from_ptx(edited).signatures == {}


def test_a_signature_is_a_value():
    signature = compiled(RECORDS).signatures["k"]
    copy = pickle.loads(pickle.dumps(signature))
    assert isinstance(copy, Signature) and copy == signature and len({copy, signature}) == 1
    assert copy != compiled().signatures["scale"]
    assert repr(copy) == f"<Signature {DECLARATION}>"


def test_members_that_an_include_supplies(tmp_path):
    (tmp_path / "members.def").write_text("MEMBER(b)")
    record = 'struct P { float a;\n#define MEMBER(n) float n;\n#include "members.def"\nfloat c; };'
    found = parameter("P p", record, include_path=tmp_path)
    assert found.dtype == np.dtype([(name, "f4") for name in "abc"])


@pytest.mark.parametrize("target", ["ptx", "ltoir"])
def test_a_macro_below_a_declaration_does_not_change_it(target):
    source = RECORDS + '#define n a\n#define k other\nextern "C" __global__ void k(int x) {}'
    code = program(source).compile(target)
    assert is_whole(code) and declarations(code) == [DECLARATION, "void other(int x)"]


def test_parameters_are_not_named_by_code_that_is_left_out():
    source = """
    #if 0
    extern "C" __global__ void k(int rows, int columns) {}
    #endif
    #define KERNEL(name) extern "C" __global__ void name(int columns, int rows) {}
    KERNEL(k)
    """
    assert declarations(program(source).compile("ptx")) == ["void k(int columns, int rows)"]
