"""The check of a binary's headers and tables. Each refused change can crash or hang nvJitLink."""

import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuda.bindings import nvfatbin, nvjitlink
from cuda.bindings._support import binaries
from cuda.bindings._support.marshalling import extents
from support.compilers import fetch, image
from support.programs import program
from support.seeded import seeded

FAR = 0x7FFFFF00


def fatbin_of(cubin):
    entry = struct.pack("<HHIQ", 2, 0x101, 64, len(cubin)).ljust(64, b"\0") + cubin
    return extents.FATBIN_MAGIC + struct.pack("<HHQ", 1, 16, len(entry)) + entry


def archive_of(*members):
    headed = (b"%-48s%-10d`\n" % (b"a.o/", len(member)) + member for member in members)
    return extents.ARCHIVE_MAGIC + b"".join(headed)


def fatbin_of_ptx():
    handle = nvfatbin.create(["-compress=true"], 1)
    nvfatbin.add_ptx(handle, image("PTX"), len(image("PTX")), "80", "scale", "-v")
    fatbin = fetch(handle, nvfatbin.size, nvfatbin.get)
    nvfatbin.destroy(handle)
    return fatbin


def with_number(whole, offset, number):
    return whole[:offset] + struct.pack("<I", number) + whole[offset + 4 :]


def refusal(data):
    handle = nvjitlink.create(2, ["-arch=sm_80", "-lto"])
    with pytest.raises(ValueError, match="'data' is a cut-off or damaged") as caught:
        nvjitlink.add_data(handle, nvjitlink.InputType.ANY, data, len(data), "name")
    nvjitlink.destroy(handle)
    return str(caught.value)


@pytest.mark.parametrize("wrap", [bytes, fatbin_of, archive_of])
def test_every_truncation_is_refused(wrap):
    whole = wrap(image("CUBIN"))
    assert extents.damage(whole) == extents.damage(whole + b"\0") == ""
    assert all(extents.damage(whole[:size]) for size in range(9, len(whole)))
    assert "section table ends" in refusal(wrap(image("CUBIN")[:1000]))


@pytest.mark.parametrize(
    ("kind", "field", "number", "fault"),
    [
        (0, 4, 1, "does not start empty"),
        (3, 4, 1, "leads to no names"),
        (2, 0, FAR, "refers to"),
        (2, 32, FAR, "ends at"),
        (2, 40, FAR, "refers to"),
        (2, 56, 1, "size of entries"),
        (1, 48, FAR, "alignment"),
        (0x70000000, 32, FAR, "ends at"),
        (0x70000000, 44, FAR, "refers to"),
        (0x70000064, 44, FAR, "refers to"),
    ],
)
def test_a_damaged_section_header_is_refused(kind, field, number, fault):
    cubin = image("CUBIN")
    headers = range(struct.unpack_from("<Q", cubin, 40)[0], len(cubin), 64)
    header = next(
        start for start in headers if struct.unpack_from("<I", cubin, start + 4)[0] == kind
    )
    assert fault in refusal(with_number(cubin, header + field, number))


def test_offsets_in_the_header_of_a_fatbin_entry():
    fatbin, entry = fatbin_of_ptx(), 16
    assert extents.damage(fatbin) == ""
    options = struct.unpack_from("<I", fatbin, entry + 20)[0]
    for field, part in (16, "compressed"), (20, "options"), (options, "options"), (32, "name"):
        assert part in refusal(with_number(fatbin, entry + field, FAR))


def test_offsets_in_the_header_of_lto_ir():
    assert extents.damage(image("LTOIR")) == ""
    assert "header ends" in refusal(with_number(image("LTOIR"), 16, FAR))
    assert "header ends" in refusal(image("LTOIR")[:30])


def test_more_parts_than_the_limit(monkeypatch):
    monkeypatch.setattr(binaries, "MAX_PARTS", 2)
    assert extents.damage(archive_of(b"ab", b"cd")) == ""
    entries = fatbin_of(b"")[16:] * 3
    fatbin = fatbin_of(b"")[:8] + struct.pack("<Q", len(entries)) + entries
    for beyond in archive_of(b"ab", b"cd", b"ef"), fatbin, image("CUBIN"):
        assert "limit of 2 parts" in extents.damage(beyond)


@pytest.mark.parametrize("arch", ["sm_80", "sm_90", "sm_100"])
@pytest.mark.parametrize("relocatable", [False, True])
def test_device_memory_larger_than_the_file_is_no_damage(arch, relocatable):
    source = """
    __device__ char global[1 << 24];
    __constant__ char constant[60000];
    __global__ void k(int i) {
        __shared__ char shared[40000];
        shared[i] = constant[i]; __syncthreads(); global[i] = shared[i + 1];
    }
    """
    options = {"arch": arch, "relocatable_device_code": relocatable, "lineinfo": True, "name": "k"}
    assert extents.damage(program(source, **options).compile("cubin").code) == ""


@seeded
@given(
    wrap=st.sampled_from([bytes, fatbin_of, archive_of]),
    changes=st.dictionaries(st.integers(-1000, -1) | st.integers(4, 160), st.integers(0, 255)),
    cut=st.integers(1, 64),
)
def test_a_changed_binary_gets_a_verdict_and_its_cut_off_copy_no_better(wrap, changes, cut):
    changed = bytearray(wrap(image("CUBIN")))
    for position, byte in changes.items():
        changed[position] = byte
    if verdict := extents.damage(bytes(changed)):
        assert extents.damage(bytes(changed[:-cut])) or wrap is archive_of
    assert verdict is not None
