"""Source and headers as editors save them: the same code, or a message that names the cause."""

import warnings

import pytest

from cuda.core import NVRTCError
from support.programs import SCALE, compiled, program

HEADER = "// caf\xe9\n#define other \\\n scale\n"
USES_HEADER = '#include "h.h"\n' + SCALE.replace("scale", "other")
HIDES_A_LINE = "// \u8868\n".encode("shift_jis")


@pytest.fixture
def header(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "h.h"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff// a\n" + SCALE,
        b"\xef\xbb\xbf// a\r\n" + SCALE.encode(),
        "// a\r" + SCALE,
        "#define A \\\r\r\n 1\r\r\n" + SCALE,
        b"// caf\xe9\n" + SCALE.encode(),
        "// caf\udce9\n" + SCALE,
        "// caf\xe9\\\n continued\n" + SCALE,
        SCALE + "\0\0",
        SCALE + "\x1a",
    ],
    ids=range(9),
)
def test_source_compiles_the_same_however_it_was_saved(saved):
    assert program(saved).compile("ptx").code == compiled(target="ptx").code


def test_a_bom_makes_no_difference_behind_the_debuggers_line_directive():
    assert b".entry scale" in program("\ufeff" + SCALE, lineinfo=True).compile("ptx").code


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("code_type", ["c++", "ptx", "nvvm"])
def test_wide_source_is_refused(encoding, code_type):
    with pytest.raises(ValueError, match="UTF-16"):
        program(SCALE.encode(encoding), code_type)


def test_source_is_never_cut_at_a_nul():
    with pytest.raises(ValueError, match="NUL at byte 4"):
        program("// a\0\n" + SCALE)


def test_a_comment_that_would_hide_the_next_line_is_refused():
    with pytest.raises(ValueError, match=r"not UTF-8.* line 1"):
        program(HIDES_A_LINE + SCALE.encode())


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (SCALE.replace(" ", "\xa0", 1), "NO-BREAK SPACE"),
        (SCALE.replace('"C"', "\u201cC\u201d"), "LEFT DOUBLE QUOTATION MARK"),
        (SCALE.replace(" ", "\xa0", 1).encode("latin-1"), "bytes that are not UTF-8"),
    ],
    ids=range(3),
)
def test_a_character_from_a_web_page_is_named(saved, cause):
    with pytest.raises(NVRTCError, match=cause):
        program(saved).compile("ptx")


@pytest.mark.parametrize(
    "saved",
    [HEADER.replace("\n", "\r\n").encode(), HEADER.encode("latin-1"), HEADER[:-1].encode()],
    ids=["CRLF", "Latin-1", "no last line end"],
)
def test_a_header_compiles_the_same_however_it_was_saved(header, saved):
    header.write_bytes(saved)
    with warnings.catch_warnings(action="error"):
        assert program(USES_HEADER).compile("ptx").code == compiled(target="ptx").code


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (HEADER.encode("utf-8-sig"), "byte order mark"),
        (HEADER.encode("utf-16"), "UTF-16"),
        (HEADER.encode("utf-16-be"), "UTF-16"),
        (HEADER.encode() + b"\x1a", "Ctrl-Z"),
        (b"#define A\r#define B\r#error", "CR alone"),
    ],
    ids=range(5),
)
def test_a_header_that_fails_is_named_with_the_cause(header, saved, cause):
    header.write_text('#include "inner.h"')
    header.with_name("inner.h").write_bytes(saved)
    with pytest.raises(NVRTCError, match=rf"The header '.*inner\.h' .*{cause}"):
        program(USES_HEADER + "B").compile("ptx")


@pytest.mark.parametrize(
    ("saved", "cause"),
    [(HEADER.replace("\n", "\r").encode(), "CR alone"), (HIDES_A_LINE + b"#define A", "not UTF-8")],
    ids=range(2),
)
def test_a_header_that_compiles_to_something_else_gives_a_warning(header, saved, cause):
    header.write_bytes(saved)
    for text, options in (USES_HEADER, {}), ("#include <h.h>", {"include_path": "."}):
        with pytest.warns(RuntimeWarning, match=cause):
            program(text, **options).compile("ptx")


def test_a_header_that_an_if_keeps_out_is_no_fault(header):
    header.write_bytes(HEADER.replace("\n", "\r\n").encode("utf-16"))
    with warnings.catch_warnings(action="error"):
        assert b"scale" in program('#if 0\n#include "h.h"\n#endif\n' + SCALE).compile("ptx").code
