"""Sets the time of each public call against NVIDIA's, in the same probe and the same moment.

The sides take turns on one CPU core. A call that comes near the limit is timed again, in new
processes, and its figure is then the median of those turns alone.
"""

import collections
import contextlib
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from typing import NamedTuple

LIMIT = 1.05
SUSPECT = 0.9
BEYOND_DOUBT = 1.5  # after one recheck
RECHECKS, TURNS_IN_A_RECHECK = 3, 3
PROBES_OF_A_CALL = 3


class Turn(NamedTuple):
    ratio: float
    ours: float
    theirs: float
    probe: tuple


class Timer:
    """One side's process. If a probe ends it, the next gets a new one."""

    def __init__(self, side, variables):
        self.side, self.variables, self.process = side, variables, None

    def _start(self):
        self.scratch = tempfile.TemporaryDirectory(prefix="peer-")
        reading, writing = os.pipe()
        self.process = subprocess.Popen(
            **self.side.process("stopwatch", [str(writing)], self.variables, self.scratch.name),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[writing],
            text=True,
        )
        os.close(writing)
        self.answers = open(reading)  # noqa: SIM115

    def time(self, probe):
        if self.process is None:
            self._start()
        print(json.dumps(probe.source), file=self.process.stdin, flush=True)
        if answer := self.answers.readline():
            return json.loads(answer)
        self.close()
        print(f"not timed, as {self.side.name} ended: {probe.source[:80]}", file=sys.stderr)
        return {}

    def close(self):
        if self.process is not None:
            self.process.communicate()
            self.answers.close()
            self.scratch.cleanup()
            self.process = None


def take_turns(sides, probes, environments, count):
    """For each call and probe, the turns in which both sides made that call."""
    turns = collections.defaultdict(list)
    for where, variables in environments.items():
        with contextlib.ExitStack() as stack:
            theirs, ours = (
                stack.enter_context(contextlib.closing(Timer(side, variables))) for side in sides
            )
            for probe in [probe for probe in probes if probe.where == where] * count:
                their_times, our_times = theirs.time(probe), ours.time(probe)
                for label in their_times.keys() & our_times.keys():
                    times = our_times[label], their_times[label]
                    turns[label, probe].append(Turn(times[0] / times[1], *times, probe))
    return turns


def middles(turns):
    """For each call, the median turn of each of its probes, in the order of their ratios."""
    found = collections.defaultdict(list)
    for (label, _), each in turns.items():
        found[label].append(statistics.median_high(each))
    return {label: sorted(each) for label, each in found.items()}


def measure(sides, probes, environments):
    """For each call, the median turn of its median probe."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    first = middles(take_turns(sides, probes, environments, 1))
    suspects = {
        (label, turn.probe)
        for label, each in first.items()
        if statistics.median_high(each).ratio > SUSPECT
        for turn in each[max(0, (len(each) - PROBES_OF_A_CALL + 1) // 2) :][:PROBES_OF_A_CALL]
    }
    again = collections.defaultdict(list)
    for _ in range(RECHECKS):
        chosen = sorted({probe for _, probe in suspects})
        print(f"timing {len(chosen)} probes again", file=sys.stderr)
        turns = take_turns(sides, chosen, environments, TURNS_IN_A_RECHECK)
        for key in suspects & turns.keys():
            again[key] += turns[key]
            if not SUSPECT < statistics.median_high(again[key]).ratio < BEYOND_DOUBT:
                suspects.remove(key)
    return {label: statistics.median_high(each) for label, each in (first | middles(again)).items()}


def show(times, with_all):
    if not times:
        raise SystemExit("error: no public call worked on both sides")
    print(f"\n{'ratio':>7} {'ours, ns':>11} {'theirs, ns':>11}  call, and a probe that makes it")
    for label, turn in sorted(times.items(), key=lambda item: item[1], reverse=True):
        if with_all or turn.ratio > LIMIT:
            figures = f"{turn.ratio:7.2f} {turn.ours:11,.0f} {turn.theirs:11,.0f}"
            print(f"{figures}  {label:44} {turn.probe.source[:60]}")
    mean = math.exp(statistics.fmean(math.log(turn.ratio) for turn in times.values()))
    losses = [turn.ours - turn.theirs for turn in times.values() if turn.ratio > LIMIT]
    print(
        f"{len(times)} calls, of which {len(losses)} are above {LIMIT}; geometric mean {mean:.2f}"
    )
    for least, text in (10, "10 ns"), (100, "100 ns"), (1000, "1 µs"):
        print(f"{sum(loss > least for loss in losses)} of those by more than {text}")
