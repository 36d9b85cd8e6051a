import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuda.core._compiler.headers import includes
from cuda.core._formats import mangling, notes, ptx
from support.programs import compiled
from support.seeded import seeded

DECLARATIONS = """
struct Pair { int a; double b; };
enum Colour { red };
template <class T, int N> struct Box { T items[N]; };
namespace outer { struct Tag {}; namespace inner {
    __global__ void nested(Tag*, const Tag*, Tag*, unsigned short) {}
    template <class A, class B, int N> __global__ void mixed(A*, B, A, Box<B, N>*, B) {}
    template __global__ void mixed<float, long, 3>(float*, long, float, Box<long, 3>*, long);
} }
__global__ void none() {}
__global__ void builtins(bool, char, short, unsigned, long, unsigned long long, float, double) {}
__global__ void pointers(const float* __restrict__, float*, const float*, void**, int (*)[4]) {}
__global__ void callback(float (*)(Pair, int), Box<int, 2>*, Box<float, 2>*, float) {}
template <class T> __global__ void generic(T, T) {}
template __global__ void generic<double*>(double*, double*);
template __global__ void generic<Pair>(Pair, Pair);
__global__ void by_value_after_pointer(Pair*, Pair) {}
__global__ void by_enum(Colour) {}
"""


def edits_of(original):
    """The text with a few short runs replaced."""

    def edited(edits):
        text = bytearray(original)
        for start, length, replacement in edits:
            text[start : start + length] = replacement
        return bytes(text)

    letters = st.lists(st.sampled_from(sorted({*original, 0, 255})), max_size=3).map(bytes)
    edit = st.tuples(st.integers(0, len(original)), st.integers(0, 3), letters)
    return st.lists(edit, min_size=1, max_size=4).map(edited)


def is_well_formed(parameters):
    return all(word[0] in "ifpb?" and int(word[1:]) > 0 for word in parameters.split())


def test_ptx_kinds():
    text = b"""
    // .entry k(.param .f32 old)
    .file 1 "/* .entry quoted(.param .f32 a)"
    .func helper(.param .f32 a) { ret; }
    .visible .entry k(.param .u64 .ptr.global.align 16 a, /* b, */ .param .s16 b, // (c)
        .param .f64 c, .param .align 8 .b8 d[24], .param .b32 e) { ret; }
    /* .entry k(.param .f32 old) */
    .entry empty() { ret; }
    .entry bare { ret; }
    .entry odd(.param .texref t) { ret; }
    """
    assert ptx.parameter_lists(text) == {"k": "p8 i2 f8 b24 ?4", "empty": "", "bare": ""}


def spelled(symbol):
    signature = mangling.signature_of(symbol)
    return signature and str(signature).removeprefix("void ")


def test_symbols_of_the_compiler():
    symbols = ptx.kernels(compiled(DECLARATIONS, "ptx", arch="sm_80").code)
    assert set(map(spelled, symbols)) == {
        "outer::inner::nested(outer::Tag*, const outer::Tag*, outer::Tag*, unsigned short)",
        "outer::inner::mixed<float, long, 3>(float*, long, float, Box<long, 3>*, long)",
        "none()",
        "builtins(bool, char, short, unsigned int, long, unsigned long long, float, double)",
        "pointers(const float*, float*, const float*, void**, int (*)[4])",
        "callback(float (*)(Pair, int), Box<int, 2>*, Box<float, 2>*, float)",
        "generic<double*>(double*, double*)",
        "generic<Pair>(Pair, Pair)",
        "by_value_after_pointer(Pair*, Pair)",
        "by_enum(Colour)",
    }


@pytest.mark.parametrize(
    ("symbol", "declaration"),
    [
        ("_Z1kILb1ELin3EL4Mode2EEvv", "k<true, -3, (Mode)2>()"),
        ("_Z1kIJifEEvDpPKT_", "k<int, float>(const int*, const float*)"),
        ("_Z1kIJEEvDpT_", "k<>()"),
        ("_Z1kIKiEvT_", "k<const int>(int)"),
        ("_Z1kILi4EEvPAT__f", "k<4>(float (*)[4])"),
        ("_Z1kRKiOfDn", "k(const int&, float&&, decltype(nullptr))"),
        ("_Z1kPN4cuda3std3__47complexIfEE", "k(cuda::std::complex<float>*)"),
        ("_Z1kN6thrust23THRUST_200802_SM_800_NS7complexIdEE", "k(thrust::complex<double>)"),
        ("_ZN12_GLOBAL__N_11kEi", "(anonymous namespace)::k(int)"),
        ("__nv_static_5__abcd__Z1ki", "k(int)"),
        ("_Z1kIZ4mainEUliE_EvT_", "k<main::(lambda of int)>(main::(lambda of int))"),
    ],
)
def test_symbols(symbol, declaration):
    assert spelled(symbol) == declaration


def test_a_name_is_read_even_if_the_parameters_are_not():
    assert mangling.cpp_name("_ZN8__main__4axpyB2v1B3abcEf") == "__main__::axpy"
    assert mangling.cpp_name("_Z1kIiEvDTplfp_Li1EE") == "k<int>"
    assert [mangling.cpp_name(symbol) for symbol in ("scale", "_Z9k")] == ["scale", "_Z9k"]


def test_back_references_cannot_blow_a_name_up():
    doubling = "".join(f"S_IS{number}_S{number}_E" for number in "0123456789ABCDEFGHIJKLMNOPQRSTUV")
    assert spelled("_Z1k1aIiE" + doubling[:10]) == "k(a<int>, a<a<int>, a<int>>)"
    assert spelled("_Z1k1aIiE" + doubling) is None


@pytest.mark.parametrize(
    "symbol",
    [
        "scale",
        "_Z",
        "_Z1k",
        "_Z9kf",
        "_Z1kS_",
        "_Z1kT_",
        "_Z1kvi",
        "_Z1k\u0663f",
        "_ZN8__main__4axpyB2v1B3abcEf5ArrayIfLi1E1C7mutable7alignedE",
    ],
)
def test_untrusted_symbols(symbol):
    assert spelled(symbol) is None


def test_limits(monkeypatch):
    assert spelled("_Z1k" + "P" * 60 + "f") == f"k(float{'*' * 60})"
    assert spelled("_Z1k" + "P" * 5000 + "f") is None
    assert spelled("_Z1k" + "f" * mangling.MAX_SYMBOL_LENGTH) is None
    assert spelled("_Z" + "9" * 5000) is None
    for count, understood in (ptx.MAX_PARAMETERS, True), (ptx.MAX_PARAMETERS + 1, False):
        text = b".entry k(" + b",".join([b".param .u8 a"] * count) + b")"
        assert ("k" in ptx.parameter_lists(text)) == understood
    monkeypatch.setattr(ptx, "MAX_PTX_BYTES", 10)
    with pytest.raises(ValueError, match="limit of 10"):
        ptx.parameter_lists(b" " * 11)


@pytest.mark.parametrize("unit", [b"/* ", b'"\\', b".entry k(", b".entry k( .param", b" ", b"/"])
def test_ptx_that_would_take_a_quadratic_parser_hours(unit):
    assert ptx.parameter_lists(b".entry k(.param .f32 a)" + unit * 200_000) == {"k": "f4"}


PTX_PARAMETERS = {
    b".param .u64 .ptr .global .align 8 a": "p8",
    b".param .s16 %b": "i2",
    b".param\n.f64 $c": "f8",
    b".param .align 8 .b8 d[24]": "b24",
    b".param .b32 e": "?4",
}
PTX_GAPS = st.sampled_from([b"", b"\r\n\t", b"/* ), */", b"// .entry x(\n", b'/* " */'])


@seeded
@given(st.lists(st.tuples(PTX_GAPS, st.sampled_from(list(PTX_PARAMETERS)), PTX_GAPS)), PTX_GAPS)
def test_any_parameter_list_is_read_whatever_lies_between(parameters, gap):
    text = b"%s.entry k%s(%s) {}" % (gap, gap, b",".join(map(b"".join, parameters)))
    expected = " ".join(PTX_PARAMETERS[declaration] for _, declaration, _ in parameters)
    assert ptx.parameter_lists(text) == {"k": expected}


@seeded
@given(edits_of(b'.entry k(.param .u64 .ptr .align 1 a, /* */ .param .b8 b[16]) // "\n{}'))
def test_damaged_ptx_gives_nothing_malformed(text):
    assert all(map(is_well_formed, ptx.parameter_lists(text).values()))


@seeded
@given(edits_of(b"_ZN5outer5inner5mixedIflLi3EJiEEEvPT_T0_S2_PKfPA4_iPFfiES4_DpT2_N1a1bIfEE"))
def test_a_damaged_symbol_gives_nothing_malformed(damaged):
    signature = mangling.signature_of(damaged.decode("latin-1"))
    assert signature is None or notes.read(notes.write({"k": signature})) == {"k": signature}


@seeded
@given(
    noise=st.lists(
        st.sampled_from([b"include", b"<", b'"', b"#", b"/*", b"??/", b"\\", b" ", b"("])
    ),
    gap=st.sampled_from([b"", b" \t", b"/* a */", b"/*\n*/", b"\f"]),
    name=st.sampled_from([b'"a b.h"', b"<a/b.h>", b"MACRO"]),
    splice=st.integers(0, 20),
)
def test_no_include_goes_unnoticed(noise, gap, name, splice):
    directive = b"#%sinclude %s%s" % (gap, gap, name)
    directive = directive[:splice] + b"\\\r\n" + directive[splice:]
    scan = includes.Scan(b"".join(noise) + b";\n" + directive)
    assert name in scan.includes or scan.computed
