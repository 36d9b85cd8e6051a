import os
import subprocess
import sys

import pytest

from build_support.matrix import REPOSITORY
from build_support.trees import mirror_tree

SOURCES = {
    "cuda/core/__init__.py": b"",
    "cuda/core/inner/__init__.py": b"",
    "cuda/core/base.pxd": b"cdef inline int answer():\n    return 4711\n",
    "cuda/core/middle.pxd": b"from .base cimport answer\n",
    "cuda/core/inner/top.pyx": b"from ..middle cimport answer\nvalue = answer()\n",
}


@pytest.fixture
def translate(tmp_path):
    def translate(checkout, sources):
        tree, output = tmp_path / checkout / "tree", tmp_path / checkout / "top.c"
        mirror_tree(tree, sources)
        command = ["-X", "importtime", "-m", "build_support.translate"]
        result = subprocess.run(
            [sys.executable, *command, tree, "cuda/core/inner/top.pyx", output],
            cwd=REPOSITORY,
            env={**os.environ, "CUDA_PYTHON_BUILD_CACHE": str(tmp_path / "cache")},
            capture_output=True,
            text=True,
            check=True,
        )
        return output, "Cython.Compiler.Main" in result.stderr

    return translate


def test_the_cache_serves_other_checkouts_until_an_indirect_input_changes(translate, tmp_path):
    first, ran_cython = translate("a b", SOURCES)
    assert ran_cython
    assert "a\\ b/tree/cuda/core/base.pxd" in first.with_suffix(".c.d").read_text()

    second, ran_cython = translate("other", SOURCES)
    assert not ran_cython
    assert second.read_bytes() == first.read_bytes()

    edited = {name: data.replace(b"4711", b"4712") for name, data in SOURCES.items()}
    third, ran_cython = translate("other", edited)
    assert ran_cython
    assert "return 4712" in third.read_text()

    for entry in (tmp_path / "cache").rglob("*.zip"):
        entry.write_bytes(entry.read_bytes()[:1000])
    assert "return 4711" in translate("other", SOURCES)[0].read_text()


def test_mirroring_removes_stale_files_and_leaves_unchanged_ones_alone(tmp_path):
    mirror_tree(tmp_path, {"same": b"1", "changed": b"1", "folder/stale": b"1"})
    os.utime(tmp_path / "same", (0, 0))
    mirror_tree(tmp_path, {"same": b"1", "changed": b"2"})
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "same": b"1",
        "changed": b"2",
    }
    assert (tmp_path / "same").stat().st_mtime == 0
