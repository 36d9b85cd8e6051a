"""What is particular to Windows: where libraries are found, open files, and what it lacks."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from cuda.bindings._support.loading import loader
from cuda.bindings._support.loading.libraries import LIBRARIES
from cuda.bindings._version import CUDA_MAJOR
from cuda.core import NVRTCError, Program, ProgramOptions
from cuda.core.utils import FileStreamProgramCache
from support import emulator
from support.fake_driver import on_fake_driver
from support.system import WINDOWS, build_library, copy_folder

pytestmark = pytest.mark.skipif(not WINDOWS, reason="these are of Windows")

NVRTC = LIBRARIES["nvrtc"].file
WHEEL = "nvidia/cuda_nvrtc/bin" if CUDA_MAJOR == 12 else f"nvidia/cu{CUDA_MAJOR}/bin/x86_64"
SEARCH = """
import json, os, sys
from cuda.bindings._support.loading import loader
sys.prefix, *sys.path[:] = sys.argv[1:]
try:
    library = loader.load("nvrtc")
    print(json.dumps([library.reason, library.path]))
except loader.LibraryNotFoundError as error:
    print(json.dumps([None, str(error)]))
"""


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    library = build_library(tmp_path_factory.mktemp("plant") / NVRTC, source="int nvrtcVersion;")

    def copy(folder):
        folder.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(library, folder))

    return copy


def search(root, *path, cwd=None, **variables):
    """The reason and the path, for a Python whose every folder is below `root`."""
    variables = {"CUDA_PATH": root / "toolkit", "CUDA_HOME": "", **variables}
    start = f"import os; os.environ['PROGRAMFILES'] = {str(root / 'Program Files')!a}\n"
    done = subprocess.run(
        [sys.executable, "-P", "-c", start + SEARCH, root / "prefix", root / "site", *path],
        env=os.environ | {name: str(value) for name, value in variables.items()},
        cwd=cwd,
        capture_output=True,
        check=True,
    )
    return json.loads(done.stdout)


def test_places_are_tried_in_order(tmp_path, plant):
    root = tmp_path / "mön dossier 安装"
    usual = root / "Program Files/NVIDIA GPU Computing Toolkit/CUDA"
    places = [
        ("this Python's environment", plant(root / "prefix/Library/bin")),
        ("NVIDIA's wheels", plant(root / "site" / WHEEL)),
        ("CUDA_PATH", plant(root / "toolkit/bin/x64")),
        ("CUDA_PATH", plant(root / "toolkit/bin")),
        (str(usual / f"v{CUDA_MAJOR}.2"), plant(usual / f"v{CUDA_MAJOR}.2/bin")),
        (str(usual / f"v{CUDA_MAJOR}.1"), plant(usual / f"v{CUDA_MAJOR}.1/bin")),
    ]
    for reason, path in places:
        assert search(root) == [reason, str(path)]
        path.unlink()
    reason, message = search(root)
    assert reason is None and message.startswith(f"No usable {NVRTC} was found")


def test_the_system_folder_is_searched(monkeypatch):
    from cuda.bindings._support.loading.libraries import Description

    monkeypatch.setitem(LIBRARIES, "other", Description("winmm.dll"))
    found = loader._search("other")
    assert found.reason == "the system's library path"
    assert os.path.samefile(found.path, Path(os.environ["SYSTEMROOT"], "System32/winmm.dll"))


def test_neither_the_working_directory_nor_path_is_searched(tmp_path, plant):
    here = tmp_path / "here"
    for folder in ".", "bin", "Library/bin", WHEEL:
        plant(here / folder)
    path = os.pathsep.join([".", str(here), os.environ["PATH"]])
    assert search(tmp_path, "", ".", here, cwd=here, CUDA_PATH=".", PATH=path)[0] is None


def test_what_a_library_needs_is_not_taken_from_the_working_directory(tmp_path):
    here, home = tmp_path / "here", tmp_path / "toolkit/bin"
    here.mkdir(), home.mkdir(parents=True)
    needed = build_library(here / "needed.dll", source="int f(void) { return 0; }")
    build_library(home / NVRTC, needed, source="int f(void); int g(void) { return f(); }")
    assert "or a library that it needs" in search(tmp_path, cwd=here)[1]
    shutil.copy(needed, home)
    assert search(tmp_path, cwd=here) == ["CUDA_PATH", str(home / NVRTC)]


def test_a_damaged_library_is_passed_over_and_named(tmp_path, plant):
    damaged = plant(tmp_path / "prefix/Library/bin")
    damaged.write_bytes(damaged.read_bytes()[:200])
    assert f"Passed over {damaged}" in search(tmp_path)[1]
    good = plant(tmp_path / "toolkit/bin")
    assert search(tmp_path) == ["CUDA_PATH", str(good)]


def test_the_other_major_is_refused(tmp_path, plant):
    other = plant(tmp_path).rename(tmp_path / f"nvrtc64_{25 - CUDA_MAJOR}0_0.dll")
    message = search(tmp_path, CUDA_PYTHON_NVRTC_LIBRARY=other.as_posix())[1]
    assert f"it is from CUDA {25 - CUDA_MAJOR}" in message


def test_the_real_compiler_and_its_headers_work_from_an_unusual_folder(tmp_path):
    from cuda.core._compiler.toolkit import header_folders

    root = tmp_path / "mön dossier 安装"
    (root / "bin").mkdir(parents=True)
    real = Path(loader.load("nvrtc").path)
    for file in real, *real.parent.glob("nvrtc-builtins*"):
        shutil.copy(file, root / "bin")
    copy_folder(header_folders()[0], root / "include", "cccl")
    (root / "né.h").write_text("#define FACTOR 1234\n")
    source = (
        '#include <vector_types.h>\n#include "né.h"\n__global__ void k(int* x) { *x = FACTOR; }'
    )
    (root / "noyau é.cu").write_text(source, "utf-8")
    code = f"""
        from pathlib import Path
        from cuda.core import Program
        from cuda.core._compiler.toolkit import header_folders
        options = {{"arch": "sm_80", "lineinfo": True}}
        code = Program(Path({str(root / "noyau é.cu")!a}), options=options).compile("ptx").code
        print(b"1234" in code, header_folders()[0] == {str(root / "include")!a})
    """
    done = emulator.run_script(code, CUDA_PYTHON_NVRTC_LIBRARY=str(root / "bin" / NVRTC))
    assert done.stdout == "True True\n", done.stderr


@pytest.mark.parametrize("name", ["mön dossier", "安装"])
def test_files_with_any_names_are_included_and_named_in_errors(tmp_path, monkeypatch, name):
    folder = tmp_path / name
    (folder / "more").mkdir(parents=True)
    (folder / f"{name}.h").write_text("constexpr int a = 1;")
    (folder / "more/b.h").write_text("constexpr int b = 2;\n#ifdef BAD\noops;\n#endif\n")
    (folder / "first.h").write_text("constexpr int c = 3;")
    source = f'#include <cuda/std/array>\n#include "{name}.h"\n#include <b.h>\n'
    (folder / f"{name}.cu").write_text(source + 'static_assert(a + b == c, "");', "utf-8")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))  # for the precompiled header
    options = {"arch": "sm_80", "include_path": folder / "more", "pre_include": folder / "first.h"}
    assert Program(folder / f"{name}.cu", options=options).compile("cubin").code
    with pytest.raises(NVRTCError) as caught:
        Program(folder / f"{name}.cu", options=options | {"define_macro": "BAD"}).compile("ptx")
    assert f"{folder / 'more/b.h'}(3)" in str(caught.value)


def test_an_entry_that_is_being_read_is_replaced_once_it_is_closed(tmp_path):
    cache = FileStreamProgramCache(tmp_path)
    cache["key"] = b"old"
    with open(next(tmp_path.glob("*.cuprog")), "rb") as reader:
        threading.Timer(0.03, reader.close).start()
        cache["key"] = b"new\r\n\x1a."
    assert cache["key"] == b"new\r\n\x1a."


@pytest.mark.parametrize(
    ("entries", "is_private"),
    [
        ("(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;FA;;;S-1-5-21-1-2-3-1001)", True),
        ("(A;;FA;;;OW)(A;OICIID;0x1200a9;;;BU)(A;;GRGX;;;WD)(D;;FA;;;BG)", True),
        ("(A;;FA;;;OW)(A;ID;0x1301bf;;;AU)", False),
        ("(A;;FA;;;OW)(A;CI;DCLC;;;BU)", False),
        ("(A;;FA;;;WD)", False),
        ("NO_ACCESS_CONTROL", False),
    ],
)
def test_a_folder_that_others_can_write_to_is_no_default_cache(monkeypatch, entries, is_private):
    from cuda.core._base import platform
    from cuda.core._compiler.cache.default import default_cache

    assert default_cache() is not None
    monkeypatch.setattr(platform, "_access_list", lambda path: f"D:{entries}")
    assert (default_cache() is not None) == is_private


def test_kept_files_of_dead_processes_are_deleted(tmp_path):
    from cuda.core._base.platform import keep_file

    def keep():
        (tmp_path / "new").touch()
        return keep_file(bytes(tmp_path / "new"), bytes(tmp_path))

    dead, let_go = keep()
    let_go()
    assert not os.path.exists(dead)
    open(dead, "w").close()
    kept = [keep(), keep()]
    assert sorted(map(bytes, tmp_path.iterdir())) == sorted(path for path, _ in kept)
    for _, let_go in kept:
        let_go()


@on_fake_driver
def test_what_windows_lacks_is_refused_by_name(fake):
    from cuda import core

    device = core.Device()
    device.set_current()
    attempts = [
        lambda: core.DeviceMemoryResource(device, {"ipc_enabled": True}),
        lambda: core.PinnedMemoryResource({"ipc_enabled": True}),
        lambda: core.DeviceMemoryResource.from_allocation_handle(device, 1),
        lambda: core.VirtualMemoryResource(device, {"handle_type": "posix_fd"}),
        lambda: core.checkpoint.Process(1),
        lambda: Program("", "c++", ProgramOptions(arch="sm_80", compiler="nvcc")),
    ]
    for attempt in attempts:
        with pytest.raises(NotImplementedError, match="is not available on Windows"):
            attempt()
    assert core.VirtualMemoryResource(device).allocate(16).size >= 16


def test_cufile_says_that_windows_lacks_it():
    with pytest.raises(ModuleNotFoundError, match="cufile is not available on Windows"):
        from cuda.bindings import cufile  # noqa: F401


@emulator.on_emulator
def test_a_kernels_long_has_four_bytes():
    import numpy as np

    from cuda.core import Device

    Device().set_current()
    source = """
        #include <limits.h>
        #include <sys/types.h>
        __global__ void k(long* out, long a, size_t b) { out[0] = a, out[1] = b >> 40, out[2] = sizeof(ssize_t); }
    """
    kernel, out = Program(source, "c++").compile("cubin").get_kernel("k"), Device().zeros(3, "i4")
    kernel[1, 1](out, -5, 3 << 40)
    assert list(out.get()) == [-5, 3, 8]
    with pytest.raises(OverflowError):
        kernel[1, 1](out, 2**31, 0)
    with pytest.raises(TypeError):
        kernel[1, 1](Device().zeros(3, np.int64), 0, 0)
