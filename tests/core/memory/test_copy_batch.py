"""Batched copies, on the fake driver."""

import numpy as np
import pytest

from cuda.bindings import driver
from cuda.core import LEGACY_DEFAULT_STREAM, Host
from cuda.core.utils import CopyOptions, copy_batch, prefetch_batch
from support.fake_driver import on_fake_driver
from support.memory import download, start, upload


def copy_three(stream, options):
    sources = [upload(np.full(n, n, np.int32), stream) for n in (1, 2, 3)]
    targets = [stream.device.allocate(source.size, stream=stream) for source in sources]
    copy_batch(stream, iter(sources), targets, options=options)
    return targets


@pytest.mark.skipif(driver.CUDA_VERSION < 13000, reason="batches came with CUDA 13")
@on_fake_driver
def test_equal_options_are_passed_once(fake):
    _, stream = start()
    special = CopyOptions("any", None, Host(), "prefer_overlap_with_compute")
    targets = copy_three(stream, [CopyOptions(), CopyOptions(), special])
    assert fake.log()[:2] == [
        "copies from 0: order 1, flags 0, to location 0",
        "copies from 2: order 3, flags 1, to location 2",
    ]
    assert [download(t, stream).tolist() for t in targets] == [[1], [2, 2], [3, 3, 3]]


@on_fake_driver
def test_single_copies_stand_in_and_keep_the_source_promise(fake):
    start()
    targets = copy_three(LEGACY_DEFAULT_STREAM, CopyOptions("during_api_call"))
    assert fake.log()[0] == "sync stream 1"
    assert download(targets[2], LEGACY_DEFAULT_STREAM).tolist() == [3, 3, 3]


@on_fake_driver
def test_a_bad_batch_copies_nothing(fake):
    device, stream = start()
    a, b, c = (device.allocate(size, stream=stream) for size in (8, 8, 4))
    for mistake, error, message in [
        (lambda: copy_batch(stream, [a, a], [b, c]), ValueError, r"srcs\[1\]"),
        (lambda: copy_batch(stream, [a], [b, b]), ValueError, "dsts has 2"),
        (lambda: copy_batch(stream, [], []), ValueError, "empty"),
        (lambda: copy_batch(stream, a, b), TypeError, "list of Buffers"),
        (lambda: copy_batch(stream, [a], [3]), TypeError, r"dsts\[0\]"),
        (lambda: a.copy_to(b, stream=stream, options="any"), TypeError, "CopyOptions"),
        (lambda: a.copy_to(b, stream=stream, options=CopyOptions("any", 0)), TypeError, "hint"),
        (lambda: CopyOptions("soon"), ValueError, "src_access_order"),
        (lambda: prefetch_batch(stream, [a, b], [Host()]), ValueError, "locations"),
        (lambda: prefetch_batch(stream, [a], 0), TypeError, "Device or a Host"),
    ]:
        with pytest.raises(error, match=message):
            mistake()
    assert fake.calls("cuMemcpyAsync") == 0
    assert not fake.log()
