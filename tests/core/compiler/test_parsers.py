import random

import pytest

from cuda.core._compiler import mangling, ptx
from support.programs import compiled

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


def mutations(original, count, alphabet):
    generator = random.Random(1)
    for _ in range(count):
        mutant = bytearray(original)
        for _ in range(generator.randint(1, 4)):
            start = generator.randrange(len(mutant) + 1)
            inserted = generator.choices(alphabet, k=generator.randint(0, 3))
            mutant[start : start + generator.randint(0, 3)] = inserted
        yield bytes(mutant)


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


def test_a_symbol_agrees_with_the_ptx_or_is_not_trusted():
    from_ptx = ptx.parameter_lists(compiled(DECLARATIONS, "ptx", arch="sm_80").code)
    from_symbol = {symbol: mangling.parameter_list(symbol) for symbol in from_ptx}
    untrusted = {symbol for symbol, parameters in from_symbol.items() if parameters is None}
    assert untrusted == {
        "_Z7genericI4PairEvT_S1_",
        "_Z22by_value_after_pointerP4PairS_",
        "_Z7by_enum6Colour",
    }
    assert len(from_ptx) == 10
    for symbol in from_ptx.keys() - untrusted:
        assert from_symbol[symbol].replace("p", "i") == from_ptx[symbol], symbol
    assert from_symbol["_Z7genericIPdEvT_S1_"] == "p8 p8"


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
    assert mangling.parameter_list(symbol) is None


def test_limits(monkeypatch):
    assert mangling.parameter_list("_Z1k" + "P" * 60 + "f") == "p8"
    assert mangling.parameter_list("_Z1k" + "P" * 5000 + "f") is None
    assert mangling.parameter_list("_Z1k" + "f" * mangling.MAX_SYMBOL_LENGTH) is None
    assert mangling.parameter_list("_Z" + "9" * 5000) is None
    for count, understood in (ptx.MAX_PARAMETERS, True), (ptx.MAX_PARAMETERS + 1, False):
        text = b".entry k(" + b",".join([b".param .u8 a"] * count) + b")"
        assert ("k" in ptx.parameter_lists(text)) == understood
    monkeypatch.setattr(ptx, "MAX_PTX_BYTES", 10)
    with pytest.raises(ValueError, match="limit of 10"):
        ptx.parameter_lists(b" " * 11)


@pytest.mark.parametrize("unit", [b"/* ", b'"\\', b".entry k(", b".entry k( .param", b" ", b"/"])
def test_ptx_that_would_take_a_quadratic_parser_hours(unit):
    assert ptx.parameter_lists(b".entry k(.param .f32 a)" + unit * 200_000) == {"k": "f4"}


def test_fuzzed_ptx():
    text = b'.entry k(.param .u64 .ptr .align 1 a, /* */ .param .align 8 .b8 b[16]) // "\n{}'
    results = [ptx.parameter_lists(mutant) for mutant in mutations(text, 3000, text + b"\xff\0")]
    assert all(is_well_formed(p) for result in results for p in result.values())
    assert {} in results and {"k": "p8 b16"} in results


def test_fuzzed_symbols():
    symbol = b"_ZN5outer5inner5mixedIflLi3EEEvPT_T0_S2_PKfPA4_iPFfiES4_"
    results = {mangling.parameter_list(m.decode()) for m in mutations(symbol, 3000, symbol)}
    assert None in results and len(results) > 20
    assert all(map(is_well_formed, results - {None}))
