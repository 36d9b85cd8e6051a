"""Pinned memory under two names. The emulator runs work late, so a missing order shows."""

import numpy as np
import pytest

from cuda.core import Buffer, pinned_empty
from support.emulator import on_emulator
from support.memory import add, start


@on_emulator
def test_an_overlapping_copy_reads_before_it_writes():
    start()
    pinned = pinned_empty(6, "i4")
    pinned.set(range(6))
    pinned[0:5:2] = pinned[0:3]
    assert pinned.get().tolist() == [0, 1, 1, 3, 2, 5]


@pytest.mark.parametrize("way", ["asarray", "from_dlpack", "frombuffer"])
@on_emulator
def test_work_on_numpys_array_is_work_on_the_pinned_one(way):
    device, stream = start()
    pinned, on_device = pinned_empty(4, "i4"), device.zeros(2, "i4")
    exporter = pinned.exporting_obj if way == "frombuffer" else pinned
    alias = getattr(np, way)(exporter).view("i4")[2:]
    alias[:] = 1
    on_device.set(alias, stream=stream, blocking=False)
    pinned.set([2, 2, 2, 2])
    assert on_device.get().tolist() == [1, 1]
    on_device.get(alias, stream=stream, blocking=False)
    assert np.asarray(pinned).tolist() == [2, 2, 1, 1]
    add(stream, alias, 2, 5)
    assert pinned.get().tolist() == [2, 2, 6, 6]


@pytest.mark.parametrize("offset", [0, 8])
@on_emulator
def test_a_part_that_is_exported_too_does_not_hide_the_whole(offset):
    device, stream = start()
    pinned = pinned_empty(8, "i4")
    pinned.fill(0)
    alias = np.asarray(pinned)
    part = np.from_dlpack(Buffer.from_handle(pinned.ptr + offset, 8, owner=pinned))
    device.asarray([7, 7], "i4").get(alias[6:], stream=stream, blocking=False)
    assert np.asarray(pinned)[6:].tolist() == [7, 7] and not part.any()
