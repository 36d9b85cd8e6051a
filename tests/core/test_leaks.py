"""Making and releasing each owning class leaves memory, handles and file descriptors flat.

The classes that are made in inner loops get 100,000 cycles of each kind, and the others 1,000, in
which one object or 16 bytes a cycle still shows. `ci/pixi run test-leaks` gives all 100,000.
"""

import gc
import os
import re
import sys
from pathlib import Path

import pytest

import cuda.core
from support.core_samples import MAJOR, OWNERS, Samples, closer, public_classes
from support.fake_nvml import controls, on_fake_nvml
from support.system import descriptor_count, heap_bytes

FULL = 100_000
IS_FULL = bool(os.environ.get("FULL_LEAK_TEST"))
ALWAYS_FULL = ("stream", "event", "buffer")


def held(fake, samples):
    samples["stream"].sync()  # which drops what graphs have let go of
    gc.collect()
    # The interpreter's cache of attributes keeps the names that were looked up.
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
    return {
        "handles": fake.live(),
        "address space": fake.library.fake_reserved_bytes(),
        "event sets": controls().fake_event_sets(),
        "descriptors": descriptor_count(),
    }


def measure(fake, samples):
    return held(fake, samples), sys.getallocatedblocks(), heap_bytes()


def is_flat(before, after):
    return after[0] == before[0] and after[1] < before[1] + 200 and after[2] < before[2] + 12_000


def cycle(make, times, close):
    for _ in range(times):
        made = make()
        if close:
            closer(made)()
        del made


# One process for each class when they take long, so that none runs into the time limit.
GROUPS = [[name] for name in OWNERS] if IS_FULL else [list(OWNERS)]


@pytest.mark.heap
@pytest.mark.parametrize("names", GROUPS, ids=lambda names: names[0] if IS_FULL else "all")
@on_fake_nvml
def test_cycles_leave_nothing_behind(fake, names):
    leaks = []
    gc.freeze()  # which makes the collections quick
    for name in names:
        samples = Samples()
        make = samples.prepare(OWNERS[name])
        times = FULL if IS_FULL or name in ALWAYS_FULL else 1000
        ways = [True] if (first := closer(make())) else []
        if first:
            first()
        if name != "kernel_node":  # which belongs to its graph, so dropping it releases nothing
            ways.append(False)
        for close in ways:
            cycle(make, 100, close)
            before = measure(fake, samples)
            cycle(make, times, close)
            after = measure(fake, samples)
            if not is_flat(before, after):
                leaks.append(f"{name}, {'closed' if close else 'dropped'}: {before} -> {after}")
    assert not leaks, "\n".join(leaks)
    assert fake.bad_handles() == 0


@pytest.mark.heap
@on_fake_nvml
def test_work_and_refusals_leave_nothing_behind(fake):
    gc.freeze()
    for source in (
        "launch(stream, config, kernel, buffer)",
        "launch(stream, config, kernel, foreign)",
        "host_launch(stream, lambda: None)",
        "executable.launch(stream)",
        "running_kernel.update(config=config, kernel=kernel, args=[other_buffer])",
        "executable.update(definition)",
        "array.copy_from(host.view('f4'), stream=stream)",
        "raises(TypeError, launch, stream, config, kernel, 1.5)",
        "raises(MemoryError, device.allocate, 1 << 40, stream=stream)",
    ):
        samples = Samples(raises=pytest.raises)
        work = samples.prepare(source)
        cycle(work, 100, False)
        before = measure(fake, samples)
        cycle(work, FULL if IS_FULL else 1000, False)
        assert is_flat(before, measure(fake, samples)), source


@on_fake_nvml
def test_a_failure_at_any_step_of_making_one_leaks_nothing(fake):
    failures = 0
    gc.freeze()
    for name in sorted(OWNERS.keys() - {"kernel_node"}):  # whose handle its graph owns
        samples = Samples()
        make = samples.prepare(OWNERS[name])
        make()
        for step in range(1, 100):
            before = held(fake, samples)
            fake.library.fake_fail_later(step, 2)
            try:
                made = [make()]
            except cuda.core.CUDAOutOfMemoryError as error:
                assert "still usable" in str(error)
                made, failures = [], failures + 1
            unreached = fake.library.fake_fail_later(0, 0)
            made.clear()
            assert held(fake, samples) == before, (name, step)
            if unreached:
                break
    assert failures > len(OWNERS)
    assert fake.bad_handles() == 0


@pytest.mark.linux("sharing by file descriptor")
@on_fake_nvml
def test_each_owning_class_has_a_case(fake):
    """An owning class is one that can be closed, or whose module names a way to free a handle."""
    samples, covered = Samples(), set()
    for name in OWNERS:
        sample = samples.new(name)
        covered.update(type(sample).__mro__)
        if closer(sample):
            closer(sample)()
    del sample, samples
    gc.collect()

    closable = {entry.value for entry in public_classes() if closer(entry.value)}
    nodes = {cls for cls in closable if issubclass(cls, cuda.core.graph.GraphNode)}
    closable -= {cuda.core.GraphMemoryResource}  # whose close() is empty
    closable -= {cuda.core.ManagedMemoryResource} if MAJOR < 13 else set()
    assert closable - covered - nodes == set()

    source = Path(__file__).parents[2] / "cuda_core/cuda/core"
    text = "".join(path.read_text() for path in source.rglob("*.p[xy]*") if path.suffix != ".pyc")
    freeing = set(re.findall(r"\bcu[A-Z]\w*(?:Destroy|Free|Release|Unmap|Unregister)\w*", text))
    freeing -= {"cuLinkDestroy"}  # the compiler's
    freeing -= {"cuUserObjectRelease"}  # only after a failure
    freeing = {name for name in freeing if "FreeNode" not in name}
    assert len(freeing) > 15
    assert [name for name in sorted(freeing) if not fake.calls(name)] == []


def drop_during_a_global_capture(samples, name):
    made = samples.new(name)
    builder = samples["device"].create_graph_builder().begin_building("global")
    try:
        del made
        assert builder.is_building, name
    finally:
        builder.close()


@on_fake_nvml
def test_dropping_one_spoils_no_capture(fake):
    for name in sorted(OWNERS.keys() - {"kernel_node"}):
        samples = Samples()
        samples.new(name)
        before = held(fake, samples)
        drop_during_a_global_capture(samples, name)
        assert held(fake, samples) == before, name


@pytest.mark.gpu
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "name",
    [
        *("stream", "timed_event", "buffer", "pinned", "synchronous", "virtual", "pool"),
        *("definition", "executable"),
        *(
            pytest.param(name, marks=pytest.mark.real_gpu("textures"))
            for name in ("array", "mipmap", "texture", "surface")
        ),
        pytest.param("kernel", marks=pytest.mark.beyond_sanitizer),
    ],
)
def test_dropping_one_spoils_no_real_capture(name):
    drop_during_a_global_capture(Samples(), name)
