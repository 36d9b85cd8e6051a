"""Starts the same work on many threads at once."""

import threading
from concurrent.futures import ThreadPoolExecutor

THREADS = 16


def together(work):
    """What `work(number)` gives in each thread."""
    barrier = threading.Barrier(THREADS)

    def start(number):
        barrier.wait()
        return work(number)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(start, range(THREADS)))
