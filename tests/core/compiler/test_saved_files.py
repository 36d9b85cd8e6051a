"""Source and headers as editors save them: the same code as from a clean file."""

import warnings

import pytest

from cuda.core import CUDAError, Linker, NVRTCError, ObjectCode
from support.programs import IR_CALLEE, SCALE, compiled, program, without_note
from support.system import COMPILERS

HEADER = "// caf\xe9\n#define other \\\n scale\n"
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
        HIDES_A_LINE + SCALE.encode(),
    ],
    ids=range(10),
)
def test_source_compiles_the_same_however_it_was_saved(saved):
    assert program(saved).compile("ptx").code == compiled(target="ptx").code


def test_a_bom_makes_no_difference_behind_the_debuggers_line_directive():
    assert b".entry scale" in program("\ufeff" + SCALE, lineinfo=True).compile("ptx").code


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("code_type", ["c++", "ptx", "nvvm"])
def test_wide_source(encoding, code_type):
    ptx = compiled(target="ptx").code.decode().rstrip("\0")
    text = {"c++": f"// caf\xe9\n{SCALE}", "ptx": f"// caf\xe9\n{ptx}", "nvvm": IR_CALLEE}[
        code_type
    ]
    target = "cubin" if code_type == "ptx" else "ptx"
    saved = text.replace("\n", "\r\n").encode(encoding)
    assert (
        program(saved, code_type).compile(target, cache=False).code
        == program(text, code_type).compile(target).code
    )


def test_wide_source_that_is_cut_off_is_refused():
    with pytest.raises(ValueError, match="code is not text"):
        program(SCALE.encode("utf-16")[:-1])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1", "utf-16"])
def test_ptx_with_accents_links(encoding):
    saved = ("// Gr\xf6\xdfe\n" + compiled(target="ptx").code.decode()).encode(encoding)
    cubin = Linker(ObjectCode.from_ptx(saved), options={"arch": "sm_80"}).link("cubin")
    assert str(cubin.signatures["scale"]) == "void scale(float* x, float by, int n)"


@pytest.mark.parametrize("line_end", [b"\n", b"\r", b"\r\n"])
def test_ptx_keeps_its_signatures_without_its_last_line_end(line_end):
    saved = compiled(target="ptx").code.rstrip(b"\n\0").replace(b"\n", line_end)
    assert list(ObjectCode.from_ptx(saved).signatures) == ["scale"]


def test_source_is_never_cut_at_a_nul():
    with pytest.raises(ValueError, match="NUL at byte 4"):
        program("// a\0\n" + SCALE)


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (SCALE.replace(" ", "\xa0", 1), "NO-BREAK SPACE"),
        (SCALE.replace('"C"', "\u201cC\u201d"), "LEFT DOUBLE QUOTATION MARK"),
        (SCALE.replace(" ", "\xa0", 1).encode("latin-1"), "bytes that are not UTF-8"),
        ("\x1b[32m// caf\xe9\n" + SCALE, r"U\+001B \(a control character"),
    ],
    ids=range(4),
)
def test_a_character_from_a_web_page_is_named(saved, cause):
    with pytest.raises(NVRTCError, match=cause):
        program(saved).compile("ptx")


SAVED_HEADERS = {
    "CRLF": HEADER.replace("\n", "\r\n").encode(),
    "CR": HEADER.replace("\n", "\r").encode(),
    "CR CR LF": HEADER.replace("\n", "\r\r\n").encode(),
    "Latin-1": HEADER.encode("latin-1"),
    "Shift JIS": HIDES_A_LINE + b"#define other scale",
    "BOM": HEADER.encode("utf-8-sig"),
    "UTF-16": HEADER.encode("utf-16"),
    "UTF-16 without a BOM": HEADER.encode("utf-16-be"),
    "Ctrl-Z": HEADER.encode() + b"\x1a",
    "no last line end": HEADER[:-1].encode(),
}


@pytest.mark.parametrize("saved", SAVED_HEADERS.values(), ids=SAVED_HEADERS)
@pytest.mark.parametrize(
    ("source", "options"),
    [
        ('#include "h.h"\n', {}),
        ("#include <outer.h>\n", {"include_path": "sub"}),
        ("", {"pre_include": "sub/outer.h"}),
        ('#define NAME "h.h"\n#include NAME\n', {}),
    ],
    ids=["quoted", "nested", "pre_include", "by a macro"],
)
def test_a_header_compiles_the_same_however_it_was_saved(header, saved, source, options):
    header.write_bytes(saved)
    header.with_name("sub").mkdir()
    (header.parent / "sub/outer.h").write_text('#include "../h.h"')
    with warnings.catch_warnings(action="error"):
        code = program(source + SCALE.replace("scale", "other"), **options).compile("ptx")
    assert list(code.signatures) == ["scale"]
    assert without_note(code.code) == without_note(compiled(target="ptx").code)


@pytest.mark.usefixtures("no_preload")
@pytest.mark.parametrize("compiler", COMPILERS)
def test_cleaned_headers_keep_their_identity_and_their_lines(header, compiler):
    for folder, value in ("a", 1), ("b", 2):
        header.with_name(folder).mkdir()
        (header.parent / folder / "outer.h").write_text('#include "config.h"')
        config = f"#pragma once\nconstexpr int {folder} = {value};\n"
        (header.parent / folder / "config.h").write_bytes(config.encode("utf-16"))
    header.write_bytes("\n\noops".encode("utf-16"))
    source = '#include "a/outer.h"\n#include "b/outer.h"\n#include "a/config.h"\n'
    source += 'static_assert(a + b == 3, "");\n#include "h.h"\n'
    with pytest.raises(CUDAError, match=r"h\.h\(3\): error") as caught:
        program(source + ";", compiler=compiler).compile("ptx")
    assert "config.h" not in str(caught.value) and "static_assert" not in str(caught.value)


def test_a_file_that_an_if_keeps_out_need_not_be_text(header):
    header.write_bytes(b"\xff\xfe\0\0\1")
    header.with_name("marked.h").write_text("\ufeff", "utf-8")
    source = '#if 0\n#include "h.h"\n#endif\n#include "marked.h"\n' + SCALE
    assert list(program(source).compile("ptx").signatures) == ["scale"]


PROBE = "#if %s\n#define NAME found\n#else\n#define NAME absent\n#endif\n"
FOUND, WRONG = "#define NAME found\n", "#define NAME wrong\n"
SEARCHES = {
    "no_source_include": ({"c.h": WRONG, "b/c.h": FOUND}, {"no_source_include": True}),
    "__has_include": (
        {"c.h": '#include "sub/d.h"', "sub/d.h": PROBE % '__has_include("e.h")', "sub/e.h": ""},
        {},
    ),
    "include_next": ({"a/c.h": "#pragma once\n#include_next <c.h>\n", "b/c.h": FOUND}, {}),
}


@pytest.mark.usefixtures("no_preload")
@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(("files", "options"), SEARCHES.values(), ids=SEARCHES)
def test_a_bom_does_not_change_which_header_is_found(header, compiler, files, options):
    for encoding in "utf-8", "utf-8-sig":
        for name, text in files.items():
            (path := header.parent / name).parent.mkdir(exist_ok=True)
            path.write_text(text, encoding)
        source = '#include "c.h"\n__global__ void NAME() {}'
        code = program(source, compiler=compiler, include_path=["a", "b"], **options).compile("ptx")
        assert code.kernel_names == ["found"]


def test_an_include_next_that_cannot_be_followed_names_the_bom(header):
    header.write_text("#pragma once\n#include_next <h.h>\n", "utf-8-sig")
    with pytest.raises(NVRTCError, match=r"without a byte order mark\. It asked for <h\.h>"):
        program("#include <h.h>", include_path=".").compile("ptx")
