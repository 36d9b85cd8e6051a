"""Signatures as users declare them, and as notes store them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuda.core._compiler.signatures.outline import Outline
from cuda.core._formats import declarations, notes
from cuda.core._formats.dwarf import DebugInformation
from support.seeded import seeded
from support.system import SIZE_T

NOTE_VERSION_1 = (
    b'\n// cuda-python signatures 1 {"types": [{"kind": "float", "name": "float", "size": 4, '
    b'"format": "float32"}, {"kind": "struct", "name": "P", "size": 8, "const": true, "fields": '
    b'[["a", 0, 4]]}, {"kind": "pointer", "name": "const P*", "size": 8, "element": 1}], '
    b'"kernels": {"_Z1kPK1P": ["k", [["p", 2]]]}}\n'
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        ("void", ""),
        ("float*, int", "float*, int"),
        ("float const * __restrict__ x, const unsigned n", "const float* x, unsigned int n"),
        ("long unsigned int, signed short s, long long", "unsigned long, short s, long long"),
        ("float x[], char* const* names", "float* x, char* const* names"),
        (
            "size_t, std::uint8_t*, half2 h, CUtensorMap",
            f"{SIZE_T}, unsigned char*, __half2 h, CUtensorMap",
        ),
        (
            "cuda::std::complex< float > z, struct P* p, enum E",
            "cuda::std::complex<float> z, P* p, E",
        ),
        ('extern "C" __global__ void k(double x);', "double x"),
    ],
)
def test_declarations(text, expected):
    assert ", ".join(map(str, declarations.parameters_of(text, {}))) == expected


@pytest.mark.parametrize(
    "text",
    [
        "flaot",
        "int,",
        "float int",
        "void, int",
        "*",
        "int* 3",
        "int x y",
        "struct",
        "int" + "*" * 99,
    ],
)
def test_a_declaration_that_is_not_understood_is_refused(text):
    with pytest.raises(ValueError, match=r"not a type|out of place|cannot be void|at most"):
        declarations.parameters_of(text, {})


WORDS = [
    "int",
    "const",
    "*",
    "&",
    ",",
    "x",
    "[",
    "]",
    "[]",
    "(",
    ")",
    "struct",
    "::",
    "<",
    ">",
    "{",
    "}",
    ";",
]


@seeded
@given(
    st.lists(
        st.sampled_from(
            [*WORDS, "__global__", "#if", "\n", "namespace", "enum", "typedef", '"', "="]
        )
    )
)
def test_any_text_is_read_or_refused(words):
    text = " ".join(words)
    assert all(kernel.name.isidentifier() for kernel in Outline(text.encode()).kernels)
    try:
        parameters = declarations.parameters_of(text, {})
    except ValueError:
        return
    assert all(parameter.type.name for parameter in parameters)


def test_a_stored_note_opens():
    (signature,) = notes.read(b"code" + NOTE_VERSION_1).values()
    assert str(signature) == "void k(const P* p)"
    assert signature.parameters[0].type.element.dtype.fields["a"] == ("f4", 4)
    assert notes.write({"_Z1kPK1P": signature}) == NOTE_VERSION_1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"element": 1', b'"element": 2'),
        (b'"element": 1', b'"element": -1'),
        (b'"size": 4', b'"size": "4"'),
        (b'"a", 0, 4', b'"a", 0, 5'),
        (b'"kind": "float"', b'"kind": "other"'),
        (b"}}", b"}"),
        (b"{", b"[" * 100_000),
    ],
    ids=range(7),
)
def test_a_damaged_note_tells_nothing(old, new):
    assert notes.read(NOTE_VERSION_1.replace(old, new, 1)) == {}


def test_a_note_cannot_describe_more_fields_than_can_be_walked():
    def note(levels):
        types = [{"kind": "integer", "name": "int", "size": 0}]
        types += [
            {"kind": "struct", "name": "S", "size": 0, "fields": [["a", n, 0]] * 2}
            for n in range(levels)
        ]
        return (
            notes.MARKER
            + json.dumps({"types": types, "kernels": {"k": ["k", [["s", levels]]]}}).encode()
        )

    assert [list(notes.read(note(levels))) for levels in (5, 40)] == [["k"], []]


def test_notes_that_disagree_tell_nothing():
    assert notes.read(NOTE_VERSION_1 * 2)
    assert not notes.read(NOTE_VERSION_1 + NOTE_VERSION_1.replace(b'"p", 2', b'"p", 0'))


@pytest.mark.parametrize(
    "ptx", [b"", b".section .debug_abbrev {", b".section .debug_abbrev {\n.b8 1,2\n}"]
)
def test_debug_information_that_cannot_be_read_tells_nothing(ptx):
    assert DebugInformation(ptx).signatures({"k"}, {}) == ({}, set())
