"""Times the public calls of probes on whichever packages import: stopwatch.py ANSWERS.

Each line of its input is a probe. It answers with a line on the file descriptor ANSWERS.
"""

import collections
import functools
import gc
import json
import os
import signal
import sys
from itertools import repeat
from time import perf_counter_ns as now

from peer.compare import raises
from peer.tracing import Tracer, label_of
from peer.worker import compile_probe, prepare, run

SECONDS_FOR_A_PROBE = 15
NANOSECONDS_OF_A_TURN = 8e6
FEWEST_RUNS, MOST_RUNS = 4, 40
READS = 50  # One is too short for the clock.


class Stopwatch(Tracer):
    def __init__(self):
        self.nanoseconds = collections.defaultdict(list)

    def _use(self, label, function, arguments, keywords):
        start = now()
        result = function(*arguments, **keywords)
        end = now()
        if label:
            self.nanoseconds[label].append(end - start)
        return result

    def read(self, owner, name):
        value = getattr(owner, name)
        if label := label_of(owner, name):
            start = now()
            getattr(owner, name)
            reads = READS if now() - start < 20_000 else 1
            turns, get = repeat(None, reads), getattr
            start = now()
            for _ in turns:
                get(owner, name)
            self.nanoseconds[label].append((now() - start) / reads)
        return value


def times_of(code, names):
    """The lower quartile of each call's time, since noise only adds. Empty if the probe fails."""
    if raises(run(code, names, Stopwatch()).get("value")):
        return {}
    samples, runs, deadline = collections.defaultdict(list), 0, now() + NANOSECONDS_OF_A_TURN
    while runs < FEWEST_RUNS or (runs < MOST_RUNS and now() < deadline):
        run(code, names, stopwatch := Stopwatch())
        for label, times in stopwatch.nanoseconds.items():
            samples[label].append(sum(times) / len(times))
        runs += 1
    return {label: sorted(times)[len(times) // 4] for label, times in samples.items()}


def main(descriptor):
    fixtures = prepare()
    compiled = functools.cache(compile_probe)
    gc.disable()  # A collection would count against whichever call it interrupted.
    with open(int(descriptor), "w") as answers:
        for line in sys.stdin:
            signal.alarm(SECONDS_FOR_A_PROBE)
            times = times_of(*compiled(json.loads(line), True))
            gc.collect(1)
            signal.alarm(0)
            if fixtures.is_spoiled():
                break
            print(json.dumps(times), file=answers, flush=True)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
