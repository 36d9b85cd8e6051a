"""The cache that `compile` uses when it is given none."""

import io
import os
import subprocess
import sys
import warnings

import pytest

from cuda.core.utils import FileStreamProgramCache
from support.programs import SCALE, program
from support.system import CACHE_HOME, WINDOWS

WARNS = "__global__ void k() { int unused; }"


def test_a_second_compile_is_a_hit_with_the_same_log(compiles, own_program_cache):
    logs = io.StringIO(), io.StringIO()
    first, second = (program(WARNS).compile("cubin", logs=log) for log in logs)
    assert (len(compiles), second.code) == (1, first.code)
    assert logs[0].getvalue() == logs[1].getvalue() != ""
    assert WINDOWS or own_program_cache.stat().st_mode & 0o777 == 0o700


def test_another_process_finds_it(compiles):
    script = f"from cuda.core import Program; Program({SCALE!r}, 'c++', dict(arch='sm_80')).compile('cubin')"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert (list(program().compile("cubin").signatures), compiles) == (["scale"], [])


@pytest.mark.parametrize(
    ("variable", "cache", "options", "expected"),
    [
        ("0", None, {}, 2),
        ("off", True, {}, 1),
        ("1", False, {}, 2),
        ("", None, {"lineinfo": True}, 2),
    ],
)
def test_when_it_is_not_used(compiles, monkeypatch, variable, cache, options, expected):
    monkeypatch.setenv("CUDA_PYTHON_CACHE", variable)
    for _ in range(2):
        program(**options).compile("ptx", cache=cache)
    assert len(compiles) == expected


@pytest.mark.parametrize(
    ("variable", "value"),
    [("CUDA_PYTHON_CACHE", "/a/folder"), ("CUDA_PYTHON_CACHE_MAX_BYTES", "1G")],
)
def test_a_setting_that_is_not_understood_is_named(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(ValueError, match=f"{variable} must be"):
        program().compile("ptx")


def test_its_place_is_the_users_cache_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("CUDA_PYTHON_CACHE_DIR")
    monkeypatch.setenv(CACHE_HOME, str(tmp_path))
    program().compile("ptx")
    assert len(FileStreamProgramCache(tmp_path / "cuda-python/compiled")) == 1


@pytest.mark.linux("permission bits")
def test_a_folder_that_others_can_write_to_is_not_trusted(compiles, own_program_cache):
    program().compile("ptx")
    own_program_cache.chmod(0o777)
    program().compile("ptx")
    assert len(compiles) == 2


@pytest.mark.parametrize("obstacle", ["", "unfinished"])
def test_a_place_that_cannot_be_written_only_makes_it_slower(own_program_cache, obstacle):
    (own_program_cache / obstacle).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    (own_program_cache / obstacle).touch()
    with warnings.catch_warnings(action="error"):
        assert program().compile("ptx").kernel_names == ["scale"]


def test_it_is_bounded(own_program_cache, monkeypatch):
    monkeypatch.setenv("CUDA_PYTHON_CACHE_MAX_BYTES", "3000")
    for number in range(5):
        program(f"{SCALE}// {number}").compile("ptx")
    assert len(FileStreamProgramCache(own_program_cache)) == 2


def test_writes_seldom_list_the_entries_and_keep_to_the_limit(tmp_path, monkeypatch):
    listed, real = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda path: listed.append(path) or real(path))
    for number in range(300):
        FileStreamProgramCache(tmp_path, max_size_bytes=2000)[str(number)] = bytes(10)
        if number == 199:
            assert listed.count(str(tmp_path)) == 1
    assert listed.count(str(tmp_path)) <= 6
    assert 180 <= len(FileStreamProgramCache(tmp_path)) <= 200


def test_a_writer_without_a_limit_is_counted_too(tmp_path):
    limited = FileStreamProgramCache(tmp_path, max_size_bytes=25)
    limited["a"] = bytes(10)
    FileStreamProgramCache(tmp_path)["b"] = bytes(10)
    limited["c"] = bytes(10)
    assert [key in limited for key in "abc"] == [False, True, True]


def test_a_tilde_in_the_folder_is_the_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    monkeypatch.setenv("CUDA_PYTHON_CACHE_DIR", "~/kernels")
    program().compile("ptx")
    assert len(FileStreamProgramCache(tmp_path / "home/kernels")) == 1
