"""Device resources and green contexts on the fake driver, which has 132 multiprocessors for them."""

import pytest

from cuda.bindings import driver
from cuda.core import (
    ContextOptions,
    CUDAError,
    Device,
    SMResourceOptions,
    WorkqueueResourceOptions,
    launch,
)
from support.fake_driver import on_fake_driver
from support.kernels import declared, ready

needs_13_1 = pytest.mark.skipif(driver.CUDA_VERSION < 13010, reason="needs a build for CUDA 13.1")


def sizes(resource=None, **options):
    groups, rest = (resource or Device().resources.sm).split(SMResourceOptions(**options))
    return [part.sm_count for part in (*groups, rest)]


def context_of(*resources):
    return Device().create_context(ContextOptions(resources))


def check_splits():
    assert sizes(count=16) == [16, 116]
    assert sizes(count=[8, 24, 16]) == [8, 24, 16, 84]
    assert sizes() == [120, 12]
    assert sizes(count=[16, None]) == [16, 104, 12]
    assert sizes(count=[2, 6], coscheduled_sm_count=2) == [2, 6, 124]
    (_, group), _ = Device().resources.sm.split(SMResourceOptions(count=[8, 24]))
    assert context_of(group).resources.sm.sm_count == 24
    assert driver.CUdevResource(group.handle).sm.smCount == 24
    assert sizes(group, count=8) == [8, 16]
    for count in (200, [120, 120], [2**31, 8]):
        with pytest.raises(CUDAError):
            sizes(count=count)


@on_fake_driver(version=13000)
def test_splitting_with_an_older_driver(fake):
    ready()
    check_splits()
    assert sizes(count=10) == [16, 116]
    assert sizes(count=10, backfill=True) == [16, 116]
    for options in ({"preferred_coscheduled_sm_count": 8}, {"coscheduled_sm_count": 4}):
        with pytest.raises(RuntimeError, match=r"needs CUDA 13\.1"):
            sizes(count=8, **options)
    with pytest.raises(RuntimeError, match=r"needs CUDA 13\.1"):
        Device().resources.workqueue  # noqa: B018
    assert fake.live("green context") == 0


@needs_13_1
@on_fake_driver
def test_splitting_with_a_newer_driver(fake):
    ready()
    check_splits()
    fake.log()
    options = SMResourceOptions([10, 8], 4, [None, 8], [True, False])
    groups, _ = Device().resources.sm.split(options)
    assert [(group.flags, group.coscheduled_alignment) for group in groups] == [(1, 4), (0, 4)]
    assert fake.log() == [
        "group of 10, 4 together, 0 preferred",
        "group of 8, 4 together, 8 preferred",
    ]


@needs_13_1
@on_fake_driver
def test_work_queues_are_configured_for_new_contexts(fake):
    ready()
    resources = Device().resources
    queues = resources.workqueue
    queues.configure(WorkqueueResourceOptions(sharing_scope="green_ctx_balanced"))
    queues.configure(WorkqueueResourceOptions(concurrency_limit=3))
    given = context_of(resources.sm, queues).create_stream().resources.workqueue
    assert (given.sharing_scope, given.concurrency_limit) == ("green_ctx_balanced", 3)
    assert (resources.workqueue.sharing_scope, queues.device) == ("device_ctx", Device())
    half_right = WorkqueueResourceOptions("device_ctx")
    half_right.concurrency_limit = 0
    with pytest.raises(ValueError, match="concurrency_limit"):
        queues.configure(half_right)
    assert (queues.sharing_scope, queues.concurrency_limit) == ("green_ctx_balanced", 3)


@on_fake_driver
def test_misuse_is_refused(fake):
    ready()
    whole = Device().resources.sm
    (trial,), _ = whole.split(SMResourceOptions(count=8), dry_run=True)
    _, nothing = whole.split(SMResourceOptions(count=132, coscheduled_sm_count=2))
    for error, text, attempt in [
        (ValueError, "count", lambda: sizes(count=-8)),
        (TypeError, "count", lambda: sizes(count=8.5)),
        (TypeError, "count", lambda: sizes(count={16: 1})),
        (ValueError, "empty", lambda: sizes(count=[])),
        (ValueError, "several groups", lambda: sizes(count=8, backfill=[True])),
        (ValueError, "length", lambda: sizes(count=[8, 8], coscheduled_sm_count=[2])),
        (ValueError, "sharing_scope", lambda: WorkqueueResourceOptions("mine")),
        (ValueError, "concurrency_limit", lambda: WorkqueueResourceOptions(None, 0)),
        (ValueError, "needs a resource", context_of),
        (ValueError, "empty", lambda: context_of(nothing)),
        (ValueError, "dry-run", lambda: context_of(trial)),
        (ValueError, "device 1", lambda: context_of(Device(1).resources.sm)),
        (TypeError, "SMResource", lambda: context_of(8)),
    ]:
        with pytest.raises(error, match=text):
            attempt()
    assert fake.calls("cuGreenCtxCreate") == 0


@pytest.mark.parametrize("user", ["stream", "event", "resources", "graph", "buffer"])
@on_fake_driver(version=12040)
def test_a_closed_context_lives_as_long_as_its_users(fake, user):
    plain, one = ready()
    context = context_of(Device().resources.sm)
    kept = context.create_stream()
    assert kept.context == context and kept.context.is_green
    if user == "event":
        kept = kept.record()
    elif user == "resources":
        kept = kept.resources
    elif user == "buffer":
        previous = Device().set_current(context)
        kept = Device().allocate(8, stream=Device().default_stream)
        Device().set_current(previous)
    elif user == "graph":
        builder = kept.create_graph_builder().begin_building()
        launch(builder, one, declared())
        kept = builder.end_building().complete()
        builder.close()
    context.close()
    plain.sync()
    assert fake.live("green context") == 1
    del kept
    plain.sync()
    assert fake.live("green context") == fake.bad_handles() == 0
