"""Follows the fake driver's trace with vector clocks, to tell which work CUDA would order."""

from collections import Counter, defaultdict


class Causality:
    def __init__(self, fake):
        self.fake, self.clocks, self.events = fake, defaultdict(Counter), {}
        self.work, self.frees = [], []
        fake.library.fake_trace()

    def tick(self, stream):
        """The moment of new work on a stream."""
        stream = stream or 1
        self.clocks[stream][stream] += 1
        return stream, self.clocks[stream].copy()

    def catch_up(self):
        """Adds to `work` the moment of each launch or allocation, and to `frees` each address with its moment."""
        for line in self.fake.log():
            if line.startswith("trace "):
                what, stream, other = line.split()[1], *map(int, line.split()[2:])
                if what == "record":
                    self.events[other] = self.clocks[stream or 1].copy()
                elif what == "wait":
                    self.clocks[stream or 1] |= self.events.get(other, Counter())
                elif what == "work":
                    self.work.append(self.tick(stream))
                else:
                    self.frees.append((other, self.tick(stream)))


def precedes(earlier, later):
    stream, clock = earlier
    return clock[stream] <= later[1][stream]
