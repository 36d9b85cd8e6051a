"""cuda.bindings.nvfatbin on the real library."""

import pytest

from cuda.bindings import nvfatbin
from cuda.bindings._version import CUDA_MAJOR
from support.compilers import fetch, image


@pytest.fixture
def handle():
    created = nvfatbin.create(["-compress=false"], 1)
    yield created
    nvfatbin.destroy(created)


def test_version_and_error_string():
    assert nvfatbin.version()[0] == CUDA_MAJOR
    assert "ptx version" in nvfatbin.get_error_string(nvfatbin.Result.ERROR_MISSING_PTX_VERSION)


def test_holds_what_was_added(handle):
    ptx, cubin, ltoir = image("PTX"), image("CUBIN"), image("LTOIR")
    nvfatbin.add_ptx(handle, ptx, len(ptx), "80", "first", "")
    nvfatbin.add_cubin(handle, cubin, len(cubin), "80", "second")
    nvfatbin.add_ltoir(handle, ltoir, len(ltoir), "80", "third", "")
    fatbin = fetch(handle, nvfatbin.size, nvfatbin.get)
    assert fatbin.startswith(b"\x50\xed\x55\xba")
    assert all(part in fatbin for part in (b".entry scale", cubin, b"first", b"second", b"third"))


def test_failures_raise(handle):
    with pytest.raises(nvfatbin.nvFatbinError, match=r"^ERROR_UNRECOGNIZED_OPTION \(8\)$"):
        nvfatbin.create(["-no-such-option"], 1)
    with pytest.raises(nvfatbin.nvFatbinError, match="ERROR_ELF_ARCH_MISMATCH"):
        nvfatbin.add_cubin(handle, image("CUBIN"), len(image("CUBIN")), "90", "scale")


def test_bad_input_is_refused(handle):
    with pytest.raises(ValueError, match="'options' has 0 items, but 3"):
        nvfatbin.create([], 3)
    with pytest.raises(ValueError, match="cut-off or damaged cubin of 200 bytes"):
        nvfatbin.add_cubin(handle, image("CUBIN"), 200, "80", "scale")
    with pytest.raises(ValueError, match="has a NUL"):
        nvfatbin.add_ptx(handle, b".version 8.0\0.target sm_80", 26, "80", "scale", "")
    with pytest.raises(ValueError, match="'buffer' holds 8 bytes, but 16"):
        nvfatbin.get(handle, bytearray(8))


def test_a_dead_handle_is_refused():
    handle = nvfatbin.create([], 0)
    nvfatbin.destroy(handle)
    for function in (nvfatbin.destroy, nvfatbin.size):
        with pytest.raises(ValueError, match="not a live nvFatbinHandle"):
            function(handle)
