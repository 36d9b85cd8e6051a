"""Green contexts on a real device: kernels must run on their own multiprocessors alone."""

import functools

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import (
    ContextOptions,
    CUDAError,
    Device,
    LaunchConfig,
    SMResourceOptions,
    WorkqueueResourceOptions,
    launch,
)
from cuda.core.graph import GraphDefinition
from support.graphs import pinned
from support.kernels import compiled, ready

pytestmark = [pytest.mark.gpu, pytest.mark.real_gpu("green contexts")]

SOURCE = """
extern "C" __global__ void mark(int* used) {
    unsigned id;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
    used[id] = 1;
    __nanosleep(20000);
}
"""


@functools.cache
def mark():
    return compiled(SOURCE).get_kernel("mark")


def context_of(*resources):
    return Device().create_context(ContextOptions(resources=resources))


def used_by(stream, submit=launch):
    buffer, used = pinned(*[0] * 1024)
    submit(stream, LaunchConfig(grid=2048, block=1024), mark(), buffer)
    stream.sync()
    return set(np.flatnonzero(used))


def multiprocessors():
    ready()
    whole = Device().resources.sm
    if whole.sm_count < 6 * whole.min_partition_size:
        pytest.skip("the device has too few multiprocessors")
    return whole, whole.min_partition_size


@pytest.mark.parametrize("shares", [(2, 2), (1, 3), (2, None)])
def test_groups_and_the_remainder_are_disjoint(shares):
    whole, unit = multiprocessors()
    counts = [share and share * unit for share in shares]
    groups, rest = whole.split(SMResourceOptions(count=counts))
    assert groups[0].sm_count == counts[0] and groups[1].sm_count >= (counts[1] or 2 * unit)
    parts = [part for part in (*groups, rest) if part.sm_count]
    streams = [context_of(part).create_stream() for part in parts]
    used = [used_by(stream) for stream in streams]
    sizes = [part.sm_count for part in parts]
    assert [len(each) for each in used] == sizes == [s.resources.sm.sm_count for s in streams]
    assert len(set().union(*used)) == whole.sm_count == Device().properties.multiprocessor_count


def test_a_group_can_be_split_again():
    whole, unit = multiprocessors()
    (outer, _), _ = whole.split(SMResourceOptions(count=[3 * unit, unit]))
    (inner,), rest = outer.split(SMResourceOptions(count=unit))
    used = used_by(context_of(inner).create_stream())
    assert (len(used), rest.sm_count) == (unit, 2 * unit)
    assert used < used_by(context_of(outer).create_stream())


def test_small_groups_and_impossible_ones():
    whole, _ = multiprocessors()
    (pair, _), _ = whole.split(SMResourceOptions(count=[2, 6], coscheduled_sm_count=2))
    assert len(used_by(context_of(pair).create_stream())) == 2
    with pytest.raises(CUDAError):
        whole.split(SMResourceOptions(count=[whole.sm_count, whole.sm_count]))


def test_a_current_green_context_confines_default_streams_and_new_ones():
    whole, unit = multiprocessors()
    device = Device()
    green = context_of(*whole.split(SMResourceOptions(count=unit))[0])
    previous = device.set_current(green)
    try:
        stream = device.create_stream()
        assert stream.context.is_green and device.context == green
        assert len(used_by(stream)) == len(used_by(device.default_stream)) == unit
    finally:
        device.set_current(previous)
    green.close()
    assert len(used_by(stream)) == unit
    assert len(used_by(device.create_stream())) == whole.sm_count


@pytest.mark.parametrize("how", ["captured", "defined"])
def test_a_graph_stays_in_the_green_context_it_was_built_in(how):
    whole, unit = multiprocessors()

    def submit(stream, *arguments):
        green = context_of(*whole.split(SMResourceOptions(count=unit))[0])
        if how == "captured":
            first, second = green.create_stream().create_graph_builder().begin_building().split(2)
            launch(second, *arguments)
            graph = first.join(first, second).end_building().complete()
        else:
            previous = Device().set_current(green)
            try:
                graph = GraphDefinition().launch(*arguments).graph.instantiate()
            finally:
                Device().set_current(previous)
        green.close()
        graph.launch(stream)

    assert len(used_by(Device().create_stream(), submit)) == unit


def test_work_queues_need_a_newer_driver_or_can_be_configured():
    whole, _ = multiprocessors()
    if min(driver.cuDriverGetVersion()[1], driver.CUDA_VERSION) < 13010:
        with pytest.raises(RuntimeError, match=r"needs CUDA 13\.1"):
            Device().resources.workqueue  # noqa: B018
        return
    queues = Device().resources.workqueue
    queues.configure(WorkqueueResourceOptions("green_ctx_balanced", 2))
    assert context_of(whole, queues).resources.workqueue.sharing_scope == "green_ctx_balanced"
