"""Follows the pages that tell their reader to write files and run them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cuda.core
from build_support.import_lists import exports_module
from build_support.trees import read_tree
from cuda.bindings import utils
from support.manual import ROOT, blocks_of


def files_of(page):
    blocks = [block for block in blocks_of(ROOT / page) if block.device == "file"]
    return {b.code.partition("\n")[0].removeprefix("# "): b.code.partition("\n")[2] for b in blocks}


def shell(script, folder, *first_on_path):
    """Returns what it printed. `python` and `pytest` are those of this process."""
    variables = {
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, [*first_on_path, *sys.path])),
    }
    prelude = 'python() { "$0" "$@"; }; pytest() { "$0" -m pytest "$@"; }\n'
    command = ["bash", "-ec", prelude + script, sys.executable]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.gpu
def test_the_readmes_file_passes_its_own_test(tmp_path):
    [block] = [block for block in blocks_of(ROOT / "README.md") if block.language == "python"]
    (tmp_path / "test_scale.py").write_text(block.code)
    assert "1 passed" in shell("pytest test_scale.py", tmp_path)


@pytest.mark.gpu
def test_the_cython_extension_builds_and_runs(tmp_path):
    for module in "Cython", "setuptools":
        pytest.importorskip(module)
    try:
        utils.get_cuda_include_dirs()
    except RuntimeError as error:
        pytest.skip(str(error))
    for name, text in files_of("docs/cython.md").items():
        (tmp_path / name).write_text(text)
    [commands] = [block for block in blocks_of(ROOT / "docs/cython.md") if block.language == "sh"]
    assert int(shell(commands.code, tmp_path).split()[-1]) > 1 << 20


def test_the_contributors_feature_passes_its_test(tmp_path):
    """On a copy of the built package, with the one step of the build that the feature needs."""
    package = tmp_path / "cuda_core/cuda/core"
    shutil.copytree(cuda.core.__path__[0], package)
    for name, text in files_of("CONTRIBUTING.md").items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        assert (ROOT / Path(name).parent).is_dir()
        with open(tmp_path / name, "a") as file:
            file.write(text)
    exports = exports_module(read_tree(tmp_path / "cuda_core", "cuda"), "cuda.core")
    (package / "_exports.py").write_bytes(exports)
    assert "5 passed" in shell("pytest tests", tmp_path, tmp_path / "cuda_core")
