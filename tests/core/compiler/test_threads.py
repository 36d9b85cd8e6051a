"""Sixteen threads that compile, link, load and close at once."""

import functools
import itertools
import operator
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cuda.bindings import driver, nvjitlink
from cuda.core import Linker, Program, ProgramOptions
from cuda.core.utils import FileStreamProgramCache, InMemoryProgramCache
from support.emulator import on_emulator
from support.fake_driver import on_fake_driver
from support.programs import CALLEE, CALLER, FILL, IR_CALLEE, SCALE, compiled, program, types_of
from support.threads import THREADS, together

pytestmark = pytest.mark.threads


def slowed(function):
    """Gives the other threads time to get in the way."""
    return functools.wraps(function)(lambda *arguments: time.sleep(0.005) or function(*arguments))


@on_emulator
def test_first_use_of_every_compiler():
    """In a new process, so that the threads race to import and to load the libraries too."""
    options = ProgramOptions(arch="sm_80", relocatable_device_code=True)

    def work(index):
        if index % 4 == 3:
            text = IR_CALLEE.replace("square", f"k{index}_")
            return f"k{index}_".encode() in program(text, "nvvm").compile("ptx").code
        ptx = Program(SCALE.replace("scale", f"k{index}"), "c++", options).compile("ptx")
        cubin = Linker(ptx, options={"arch": "sm_80"}).link("cubin")
        return list(cubin._table().symbols) == [f"k{index}"]

    assert all(together(work))


def test_one_program_gives_each_thread_its_own_names():
    source = program("template <int N> __global__ void k() {}")
    codes = together(lambda index: source.compile("ptx", [f"k<{index}>"]))
    for index, code in enumerate(codes):
        assert list(code._table().symbols) == [f"_Z1kILi{index}EEvv"]


def parts():
    return [compiled(source, "ptx", relocatable_device_code=True) for source in (CALLER, CALLEE)]


@pytest.mark.parametrize(
    ("make", "use"),
    [
        (program, lambda source: source.compile("ptx")),
        (lambda: program(IR_CALLEE, "nvvm"), lambda source: source.compile("ptx")),
        (lambda: program(compiled(target="ptx").code, "ptx"), lambda p: p.compile("cubin")),
        (lambda: Linker(*parts(), options={"arch": "sm_80"}), lambda link: link.link("cubin")),
    ],
    ids=["c++", "nvvm", "ptx", "linker"],
)
def test_a_use_that_races_close_gives_the_code_or_says_closed(make, use, monkeypatch):
    monkeypatch.setattr(nvjitlink, "complete", slowed(nvjitlink.complete))
    expected = use(make()).code

    def work(shared, used, index):
        if index % 4 == 3:  # These close it once the first use is over, amid the others.
            return used.wait() and shared.close()
        try:
            return use(shared).code
        except RuntimeError as error:
            assert "has been closed" in str(error)
        finally:
            used.set()

    for _ in range(3):
        shared = make()
        results = together(functools.partial(work, shared, threading.Event()))
        assert set(results) == {expected, None}
        assert (shared.is_closed, int(shared.handle)) == (True, 0)


def in_a_new_thread(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def test_each_step_of_a_link_may_run_on_any_thread():
    """nvJitLink itself crashes in a later link once a handle has been used on two threads."""

    def make():
        return Linker(*parts(), options={"arch": "sm_80"})

    expected = make().link("cubin").code
    for first, second, third in itertools.product([operator.call, in_a_new_thread], repeat=3):
        link = first(make)
        assert second(link.link, "cubin").code == expected
        third(link.close)
        assert make().link("cubin").code == expected


@pytest.mark.parametrize("on_disk", [False, True])
def test_a_cache_too_small_for_all_never_mixes_them_up(on_disk, tmp_path):
    limit = {"max_size_bytes": 3 * len(compiled().code)}
    cache = FileStreamProgramCache(tmp_path, **limit) if on_disk else InMemoryProgramCache(**limit)

    def work(index):
        name = f"fill<{('int', 'float', 'long', 'double')[index % 4]}>"
        code = program(FILL).compile("cubin", [name], cache=cache)
        for turn in range(50):
            cache[f"{turn % 5}"] = bytes([turn % 5]) * 1000
            assert cache.get(f"{index % 5}") in (None, bytes([index % 5]) * 1000)
        return types_of(code, code.symbol_mapping[name].decode()).split(", ")[1]

    assert together(work) == ["int", "float", "long", "double"] * 4


@on_fake_driver
def test_code_is_loaded_once(fake):
    driver.cuLibraryLoadData = slowed(driver.cuLibraryLoadData)
    code = program().compile("cubin")
    assert together(lambda _: code.get_kernel("scale").num_arguments) == [3] * THREADS
    assert fake.calls("cuLibraryLoadData") == 1
