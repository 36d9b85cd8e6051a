"""In seeded random programs, any two uses of one memory that conflict are ordered."""

import random

import pytest

from cuda.bindings.checked import driver
from cuda.core import Device, Stream, launch
from cuda.core.graph import GraphDefinition
from support.causality import Causality, precedes
from support.fake_driver import on_fake_driver
from support.kernels import compiled, ready
from support.libraries import install_torch

SOURCE = 'extern "C" __global__ void move(void* to, const void* from) {}'


class Program:
    def __init__(self, fake, seed):
        self.random, self.torch, self.config = random.Random(seed), install_torch(), ready()[1]
        self.kernel = compiled(SOURCE).get_kernel("move")
        self.streams = [Device().create_stream() for _ in range(3)]
        self.streams += [Device().default_stream, Stream.from_handle(driver.cuStreamCreate(1))]
        self.stream = self.streams[0]
        self.causality = Causality(fake)
        self.things = []  # (Buffer or tensor, its uses so far)
        self.graphs, self.exports, self.uses_by_address = [], [], {}
        self.checked_frees = 0

    def next_stream(self):
        if self.random.random() < self.restlessness:
            self.stream = self.random.choice(self.streams)
        return self.stream

    def check(self, moment, *accesses):
        for uses, writes in accesses:
            assert all(precedes(earlier, moment) for earlier, wrote in uses if wrote or writes)
        for uses, writes in accesses:
            uses[:] = [*(() if writes else uses), (moment, writes)]

    def last_work(self):
        self.causality.catch_up()
        return self.causality.work[-1]

    def make(self):
        if self.random.random() < 0.2:
            self.things.append((self.torch.Tensor(), []))
            return
        buffer = Device().allocate(8, stream=self.next_stream())
        self.check_frees()
        address = buffer._hold().handle
        # A block from a free list still has its earlier uses, and the driver hears nothing of it.
        is_reused = address in self.uses_by_address
        uses = self.uses_by_address.setdefault(address, [])
        moment = self.causality.tick(int(self.stream.handle)) if is_reused else self.last_work()
        self.check(moment, (uses, True))
        self.things.append((buffer, uses))

    def check_frees(self):
        self.causality.catch_up()
        while self.causality.frees:
            address, moment = self.causality.frees.pop(0)
            self.check(moment, (self.uses_by_address.pop(address), True))
            self.checked_frees += 1

    def drop(self):
        for owners in self.things, self.graphs, self.exports:
            if owners:
                del owners[self.random.randrange(len(owners))]
        self.make()

    def launch(self):
        (target, written), (source, read) = self.random.choices(self.things, k=2)
        launch(self.next_stream(), self.config, self.kernel, target, source)
        self.check(self.last_work(), (read, False), (written, True))

    def define(self):
        (target, written), (source, read) = self.random.choices(self.things, k=2)
        definition = GraphDefinition()
        definition.launch(self.config, self.kernel, target, source)
        self.graphs.append((definition.instantiate(), (read, False), (written, True)))

    def replay(self):
        if self.graphs:
            graph, *accesses = self.random.choice(self.graphs)
            graph.launch(self.next_stream())
            self.check(self.last_work(), *accesses)

    def export(self):
        thing, uses = self.random.choice(self.things)
        if hasattr(thing, "handle") and not self.exports:
            self.exports.append((thing.__dlpack__(stream=1), uses))

    def compute_elsewhere(self):
        tensors = [thing for thing in self.things if not hasattr(thing[0], "handle")]
        if tensors + self.exports:
            self.causality.catch_up()
            _, uses = self.random.choice(tensors + self.exports)
            self.check(self.causality.tick(1), (uses, True))

    def run(self, count, restlessness):
        self.restlessness = restlessness
        for _ in range(5):
            self.make()
        steps = [self.launch] * 12 + [self.replay, self.compute_elsewhere] * 3
        for _ in range(count):
            self.random.choice([*steps, self.drop, self.define, self.export])()
            self.check_frees()


@pytest.mark.parametrize("restlessness", [1, 0.2, 0.01])
@on_fake_driver
def test_conflicting_uses_and_frees_are_ordered(fake, restlessness):
    program = Program(fake, seed=13)
    program.run(4000, restlessness)
    assert program.checked_frees > 50 and fake.bad_handles() == 0
