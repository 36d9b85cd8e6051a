"""Waiting for the device in asyncio.

It polls: a host function would never run after a fault, and a waiting thread cannot be cancelled.
"""

from __future__ import annotations

import asyncio
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cuda.core._devices.event import Event

# An event loop cannot sleep for less, so a shorter wait only gives way to the other tasks.
_NAP_SECONDS = 0.001


async def until_done(event: Event) -> None:
    start = time.monotonic()
    while not event.is_done:
        await asyncio.sleep(_NAP_SECONDS if time.monotonic() - start > _NAP_SECONDS else 0)
    event.sync()  # It returns at once, and lets go of what the work was keeping.
