"""cuda.bindings.nvjitlink on the real library."""

import ctypes
import os
import pickle
import subprocess
import sys
import threading
from enum import IntEnum

import pytest

from cuda.bindings import nvjitlink
from cuda.bindings._version import CUDA_MAJOR
from cuda.bindings.nvjitlink import InputType, Result, nvJitLinkError
from support.compilers import fetch, image
from support.system import build_library


@pytest.fixture
def create():
    handles = []

    def create(*options):
        handles.append(nvjitlink.create(len(options) + 1, ["-arch=sm_80", *options]))
        return handles[-1]

    yield create
    for handle in handles:
        nvjitlink.destroy(handle)


def add(handle, kind, data=None):
    data = image(kind) if data is None else data
    nvjitlink.add_data(handle, InputType[kind], data, len(data), "input")


def linked(handle):
    nvjitlink.complete(handle)
    return fetch(handle, nvjitlink.get_linked_cubin_size, nvjitlink.get_linked_cubin)


@pytest.mark.parametrize("kind", ["PTX", "CUBIN", "LTOIR", "FATBIN"])
def test_links_each_kind_of_input(create, kind):
    handle = create(*["-lto"] * (kind == "LTOIR"))
    assert type(handle) is int
    add(handle, kind)
    cubin = linked(handle)
    assert cubin.startswith(b"\x7fELF")
    assert b".text.scale" in cubin


def test_links_a_file_to_ptx(create, tmp_path):
    path = tmp_path / "größe 1.ltoir"
    path.write_bytes(image("LTOIR"))
    handle = create("-lto", "-ptx")
    nvjitlink.add_file(handle, InputType.LTOIR, path)
    nvjitlink.complete(handle)
    assert b".entry scale" in fetch(handle, nvjitlink.get_linked_ptx_size, nvjitlink.get_linked_ptx)


def test_version_and_the_probe_of_numba():
    from cuda.bindings._internal.nvjitlink import _inspect_function_pointer

    assert nvjitlink.version()[0] == CUDA_MAJOR
    assert _inspect_function_pointer("__nvJitLinkVersion") != 0


def test_options_may_be_addresses():
    option = ctypes.create_string_buffer(b"-arch=sm_80")
    array = (ctypes.c_void_p * 1)(ctypes.addressof(option))
    for options in ([ctypes.addressof(option)], ctypes.addressof(array)):
        nvjitlink.destroy(nvjitlink.create(1, options))
    with pytest.raises(ValueError, match="does not point to a string"):
        nvjitlink.create(1, [8])


def test_a_failed_creation_names_the_option():
    with pytest.raises(nvJitLinkError, match=r"^ERROR_UNRECOGNIZED_OPTION \(1\)$") as caught:
        nvjitlink.create(2, ["-arch=sm_80", "-no-such-option"])
    error = caught.value
    assert (error.status, error.function) == (Result.ERROR_UNRECOGNIZED_OPTION, "nvJitLinkCreate")
    assert "-no-such-option" in error.log == str(error.__cause__)
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), copy.args, vars(copy)) == (nvJitLinkError, error.args, vars(error))


def test_a_failed_link_carries_the_log(create):
    handle = create()
    with pytest.raises(nvJitLinkError, match="ERROR_PTX_COMPILE") as caught:
        add(handle, "PTX", image("PTX").replace(b"ret;", b"nonsense;"))
    log = fetch(handle, nvjitlink.get_error_log_size, nvjitlink.get_error_log)
    assert "nonsense" in caught.value.log
    assert caught.value.log == log.rstrip(b"\0\n").decode()


def test_enums_and_unknown_statuses():
    assert isinstance(InputType.PTX, IntEnum)
    assert InputType(10).name == "ANY"
    assert str(nvJitLinkError(987)) == "UNKNOWN_987 (987)"


def test_an_input_may_change_or_go_once_added(create):
    handle, data = create("-lto"), bytearray(image("LTOIR"))
    add(handle, "LTOIR", data)
    data[:] = bytes(len(data) + 1)
    assert b".text.scale" in linked(handle)


def test_short_and_read_only_outputs_are_refused(create):
    handle = create()
    add(handle, "CUBIN")
    size = len(linked(handle))
    with pytest.raises(ValueError, match=f"'cubin' holds 8 bytes, but {size} bytes are needed"):
        nvjitlink.get_linked_cubin(handle, bytearray(8))
    with pytest.raises(ValueError, match="read-only"):
        nvjitlink.get_linked_cubin(handle, memoryview(bytes(size)))


def test_an_empty_log_touches_nothing(create):
    handle = create()
    assert fetch(handle, nvjitlink.get_info_log_size, nvjitlink.get_info_log) == b""
    nvjitlink.get_error_log(handle, b" ")
    assert b" "[0] == 32


@pytest.mark.parametrize(
    ("count", "options", "error"),
    [
        (6, ["-arch=sm_80"], ValueError),
        (1, 0, ValueError),
        (1, None, ValueError),
        (-1, [], OverflowError),
        (1, "-arch=sm_80", TypeError),
        (1, ["-arch\0=sm_80"], ValueError),
    ],
)
def test_bad_options_are_refused(count, options, error):
    with pytest.raises(error, match="options'"):
        nvjitlink.create(count, options)


def test_bad_inputs_are_refused(create):
    handle, ptx = create(), image("PTX")
    with pytest.raises(ValueError, match="'data' is None, but 10 bytes"):
        nvjitlink.add_data(handle, InputType.PTX, None, 10, "input")
    with pytest.raises(ValueError, match=f"holds {len(ptx)} bytes"):
        nvjitlink.add_data(handle, InputType.PTX, ptx, len(ptx) + 1, "input")
    with pytest.raises(ValueError, match="has a NUL"):
        add(handle, "PTX", ptx.replace(b".visible", b"\0.visible"))
    for kind in ("CUBIN", "FATBIN"):
        with pytest.raises(ValueError, match="cut-off"):
            add(handle, kind, image(kind)[:200])


def archive_of(member):
    header = b"%-48s%-10d`\n" % (b"scale.o/", len(member))
    return b"!<arch>\n" + header + member + b"\n" * (len(member) % 2)


def test_cut_off_files_and_archives_are_refused(create, tmp_path):
    handle, path, archive = create(), tmp_path / "input", archive_of(b"odd")
    for kind, whole in [
        ("CUBIN", image("CUBIN")),
        ("FATBIN", image("FATBIN")),
        ("LIBRARY", archive),
    ]:
        for cut in (whole[:6], whole[:20], whole[: len(whole) // 2], whole[:-2]):
            path.write_bytes(cut)
            with pytest.raises(ValueError, match="'file_name' is a cut-off"):
                nvjitlink.add_file(handle, InputType[kind], path)
            with pytest.raises(ValueError, match="'data' is a cut-off"):
                add(handle, kind, cut)
    add(handle, "LIBRARY", archive)
    with pytest.raises(nvJitLinkError) as caught:
        nvjitlink.add_file(handle, InputType.PTX, tmp_path / "absent")
    assert "absent" in caught.value.log


def test_dead_and_mistaken_handles_are_refused():
    handle = nvjitlink.create(1, ["-arch=sm_80"])
    nvjitlink.destroy(handle)
    for function in (nvjitlink.destroy, nvjitlink.complete, nvjitlink.get_error_log_size):
        for dead in (handle, 1234):
            with pytest.raises(ValueError, match="not a live nvJitLinkHandle"):
                function(dead)
    with pytest.raises(TypeError, match="'handle'"):
        nvjitlink.complete((0, handle))
    with pytest.raises(nvJitLinkError):
        nvjitlink.complete(0)


@pytest.mark.threads
def test_threads_take_turns_on_one_linker(create):
    handle = create()
    inputs = [image("PTX").replace(b"scale", b"scale%d" % n) for n in range(6)]
    threads = [threading.Thread(target=add, args=(handle, "PTX", ptx)) for ptx in inputs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    cubin = linked(handle)
    assert all(b".text.scale%d" % n in cubin for n in range(6))


def test_a_library_with_only_the_first_versioned_symbols(tmp_path):
    library = tmp_path / "early.so"
    source = (
        f"int __nvJitLinkCreate_{CUDA_MAJOR}_0(long long *handle) {{ *handle = 77; return 0; }}"
    )
    source += f"int __nvJitLinkComplete_{CUDA_MAJOR}_0(long long handle) {{ return handle != 77; }}"
    build_library(library, source=source)
    script = "from cuda.bindings import nvjitlink as j; print(j.create(0, [])); j.complete(77); j.version()"
    variables = os.environ | {"CUDA_PYTHON_NVJITLINK_LIBRARY": str(library)}
    done = subprocess.run(
        [sys.executable, "-c", script], env=variables, capture_output=True, text=True
    )
    assert done.stdout == "77\n"
    assert "FunctionNotFoundError: nvJitLinkVersion is not in" in done.stderr
