"""The generator on a small library of our own: header -> sources -> extensions -> calls."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("clang.cindex", reason="the generator needs libclang")

from cuda_bindings.generator.annotations import read_annotations
from cuda_bindings.generator.generate import sources_of, write_if_changed
from cuda_bindings.generator.library import read_library
from cuda_bindings.generator.model import GeneratorError
from support.system import build_extension, build_library, copy_folder

PROJECT = Path(__file__).resolve().parents[2] / "cuda_bindings"
HEADER = """
#pragma once
#include <stddef.h>
#define toySum toySum_v2
#define TOY_LIMIT (1 << 4)
#define TOY_NAME "not a number"
typedef enum toyStatus_enum { TOY_OK, TOY_MISSING = 500 } toyStatus;
typedef struct toyBox_st *toyBox;
typedef struct {
    char tag;
    union { double real; struct { short from, to; } span; };
} toyValue;
toyStatus toySum(long long *sum, const int *terms, size_t count);
toyStatus toyWiden(toyValue *wider, const toyValue *value, toyBox box);
toyStatus toyAbsent(void);
"""
LIBRARY = """
#include "toy.h"
toyStatus toySum(long long *sum, const int *terms, size_t count) {
    while (count--) *sum += terms[count];
    return TOY_OK;
}
toyStatus toyWiden(toyValue *wider, const toyValue *value, toyBox box) {
    wider->span.to = value->span.to + (size_t)box;
    return TOY_OK;
}
"""
ANNOTATIONS = """
module: toy
headers: [toy.h]
status: toyStatus
missing: TOY_MISSING
functions:
  toySum: {sum: out, terms: list count}
"""
USE = """
import os, sys, cuda.bindings
from cuda.bindings._support.loading import libraries
cuda.bindings.__path__.append(os.path.abspath("cuda/bindings"))
libraries.LIBRARIES["toy"] = libraries.Description("libtoy.so.1")
os.environ["CUDA_PYTHON_TOY_LIBRARY"] = os.path.abspath("libtoy.so.1")
from cuda.bindings import toy
assert toy.toySum([1, -2, 2**31 - 1], 3) == (toy.toyStatus.TOY_OK, 2**31 - 2)
value = toy.toyValue()
value.span.to = 5
assert toy.toyWiden(value, toy.toyBox(2))[1].span.to == 7
assert (toy.sizeof(toy.toyValue), toy.TOY_LIMIT, hasattr(toy, "TOY_NAME")) == (16, 16, False)
toy.toyAbsent()
"""


def read(folder, header=HEADER, annotations=ANNOTATIONS):
    (folder / "toy.h").write_text(header)
    content = annotations if isinstance(annotations, bytes) else annotations.encode()
    (folder / "toy.yaml").write_bytes(content)
    return read_library(read_annotations(folder / "toy.yaml"), [folder])


def test_generated_code_builds_and_runs(tmp_path):
    for name, text in sources_of(read(tmp_path)).items():
        write_if_changed(tmp_path / name, text)
    support = tmp_path / "cuda/bindings/_support"
    copy_folder(PROJECT / "cuda/bindings/_support", support)
    (tmp_path / "cuda/bindings/__init__.pxd").touch()
    (tmp_path / "toy.c").write_text(LIBRARY)
    build_library("libtoy.so.1", "toy.c", "-I.", cwd=tmp_path)
    for module in "cytoy", "toy":
        stem, name = f"cuda/bindings/{module}", f"--module-name=cuda.bindings.{module}"
        cython = [sys.executable, "-m", "cython", "-3", "-I.", name, f"{stem}.pyx"]
        subprocess.run(cython, cwd=tmp_path, check=True)
        build_extension(f"{stem}.c", "-I.", cwd=tmp_path)
    paths = os.pathsep.join(os.path.abspath(path) for path in sys.path if path)
    done = subprocess.run(
        [sys.executable, "-P", "-c", USE],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )
    assert "FunctionNotFoundError: toyAbsent is not in" in done.stderr


@pytest.mark.parametrize(
    ("declaration", "complaint"),
    [
        ("toyStatus toyList(toyBox *boxes, unsigned numBoxes);", "'numBoxes' may be its length"),
        ("toyStatus toyRead(void *data, size_t size);", "'size' may give its size"),
        (
            "toyStatus toyGet(void *value, toyStatus which);",
            "'which' may give its size or its type",
        ),
        ("toyStatus toyName(char *name);", "its length is not known"),
        ("toyStatus toySet(const float *colour);", "one value or several"),
        ("toyStatus toyPair(int pair[2]);", "declared as an array"),
        ("toyStatus toyPrint(const char *format, ...);", "variable number"),
        ("struct toyRow { int *cells; };", "toyRow.cells needs an annotation"),
    ],
)
def test_an_unclear_pointer_is_never_guessed(tmp_path, declaration, complaint):
    library = read(tmp_path, HEADER + declaration)
    assert len(library.problems) == 1
    assert complaint in library.problems[0]
    assert list(library.calls) == ["toySum", "toyWiden", "toyAbsent"]


@pytest.mark.parametrize(
    ("declaration", "complaint"),
    [
        ("struct toyBits { int low : 3; };", "bit-field"),
        ("struct toyTail { int n; char rest[]; };", "flexible array"),
        ("#include <absent.h>", "absent.h"),
        ("toyStatus toyOdd(unknown_t x);", "unknown_t"),
    ],
)
def test_what_cannot_be_parsed_is_fatal(tmp_path, declaration, complaint):
    with pytest.raises(GeneratorError, match=complaint):
        read(tmp_path, HEADER + declaration)


@pytest.mark.parametrize(
    ("annotations", "complaint"),
    [
        (ANNOTATIONS.replace("list count", "list cuont"), "'cuont', which is not one of its"),
        (ANNOTATIONS.replace("list count", "lsit count"), "unknown role 'lsit'"),
        (ANNOTATIONS.replace("list count", "list"), "lacks a detail"),
        (ANNOTATIONS + "funtcions: {}", "extra fields found .funtcions"),
        (ANNOTATIONS + "  toySum: {}", "given twice"),
        (ANNOTATIONS.encode() + b"# caf\xe9\n", "not UTF-8"),
        (ANNOTATIONS.encode("utf-16-le"), "not UTF-8"),
        (ANNOTATIONS.replace("sum: out", "sum:\xa0out"), "no-break space in line 7"),
        (ANNOTATIONS.replace("sum: out", "sum:out"), "must be text, not empty .*sum:out"),
        (ANNOTATIONS.replace("[toy.h]", "toy.h"), "must be a list, .*headers"),
        (ANNOTATIONS.replace("module: toy", "module: Toy"), "module must be a lower-case"),
        (ANNOTATIONS.replace("module: toy", ""), "field missing .*module"),
        (ANNOTATIONS + "struct_buffers: {toyValue: {tag: {read: x}}}", "takes `reads` or `writes`"),
    ],
)
def test_a_mistake_in_the_annotations_is_named(tmp_path, annotations, complaint):
    with pytest.raises(GeneratorError, match=complaint):
        sources_of(read(tmp_path, annotations=annotations))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_annotations_as_windows_saves_them(tmp_path, encoding):
    saved = ANNOTATIONS.replace("\n", "\r\n").encode(encoding)
    assert sources_of(read(tmp_path, annotations=saved)) == sources_of(read(tmp_path))


def test_only_a_toolkit_newer_than_the_matrix_may_lack_annotations(tmp_path):
    read(tmp_path, HEADER + "toyStatus toyName(char *name);")
    (tmp_path / "cuda.h").write_text("#define CUDA_VERSION 13030")

    def generate(newest):
        command = [sys.executable, "-m", "generator", "--newest-supported", newest]
        command += ["--include", tmp_path, "--annotations", tmp_path, "--report", tmp_path]
        return subprocess.run(command, cwd=PROJECT, capture_output=True, text=True)

    failed, warned = generate("13.3"), generate("13.2")
    assert (failed.returncode, warned.returncode) == (1, 0)
    assert failed.stderr.startswith("error: toyName")
    assert warned.stderr.startswith("warning: toyName")
    assert "not annotated yet: toyName" in (tmp_path / "cuda-13.md").read_text()
