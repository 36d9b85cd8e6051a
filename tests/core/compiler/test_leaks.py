"""Many create and close cycles leave the heap, open files and live handles as they were."""

import gc
import sys

import pytest

from cuda.core import Linker, LinkerOptions, ObjectCode, Program, ProgramOptions
from cuda.core.utils import FileStreamProgramCache
from support.fake_driver import on_fake_driver
from support.programs import IR_CALLEE, SCALE, compiled
from support.system import descriptor_count, heap_bytes

pytestmark = pytest.mark.heap
CYCLES = 100_000
OPTIONS, LINKER_OPTIONS = ProgramOptions(arch="sm_80"), LinkerOptions(arch="sm_80")


def usage():
    gc.collect()
    # Python's cache of attribute lookups keeps up to 4,096 names that were made for one call.
    (sys._clear_type_cache if sys.version_info < (3, 13) else sys._clear_internal_caches)()
    return heap_bytes(), sys.getallocatedblocks(), descriptor_count()


def assert_flat(cycle, cycles):
    for _ in range(min(cycles, 300)):
        cycle()
    before = usage()
    for _ in range(cycles):
        cycle()
    heap, objects, files = (now - then for now, then in zip(usage(), before, strict=True))
    assert (heap < 50_000, objects < 200, files) == (True, True, 0), (heap, objects, files)


def opened(code_type, text, options=OPTIONS):
    source = Program(text, code_type, options)
    assert int(source.handle)
    return source


@pytest.mark.parametrize(("code_type", "text"), [("c++", SCALE), ("nvvm", IR_CALLEE)], ids=range(2))
@pytest.mark.parametrize("finish", [Program.close, id], ids=["closed", "dropped"])
def test_programs(code_type, text, finish):
    assert_flat(lambda: finish(opened(code_type, text)), CYCLES if finish is not id else 5000)


def test_linkers():
    """Fewer cycles, as nvJitLink takes 0.2 ms for each. A leak of three bytes still shows."""
    library = ObjectCode.from_library(b"!<arch>\n")
    assert_flat(lambda: Linker(library, options=LINKER_OPTIONS).close(), 20_000)


def test_links_that_are_dropped_or_fail():
    cubin, junk = compiled(relocatable_device_code=True), ObjectCode.from_ptx(b"junk")

    def cycle():
        Linker(cubin, options=LINKER_OPTIONS).link("cubin")
        with pytest.raises(Exception, match="bad input"):
            Linker(cubin, junk, options=LINKER_OPTIONS)

    assert_flat(cycle, 1000)


def test_cache_hits_and_misses(tmp_path):
    cache = FileStreamProgramCache(tmp_path)
    cache["damaged"] = b"code"
    next(tmp_path.glob("*.cuprog")).write_bytes(b"junk")

    def cycle():
        Program(SCALE, "c++", OPTIONS).compile("cubin", cache=cache)
        assert "damaged" not in cache

    assert_flat(cycle, 10_000)


@on_fake_driver
def test_object_code(fake):
    ptx = b".version 8.0\n.entry k(.param .f32 x) { ret; }"
    assert_flat(lambda: ObjectCode.from_ptx(ptx).get_kernel("k"), CYCLES)
    assert (fake.live("library"), fake.bad_handles()) == (0, 0)
