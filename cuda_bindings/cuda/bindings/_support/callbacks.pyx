"""Keeps ctypes callbacks alive, and keeps CUDA's threads out of Python once it shuts down."""

from libc.stdint cimport uintptr_t

import atexit
import itertools
import os
import time

cdef extern from *:
    """
    #include <stdatomic.h>
    /* Every CUDA callback takes a few integers or pointers, so one signature forwards them all. */
    #define WORDS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e
    typedef uintptr_t (*Callback)(WORDS);
    enum { GATES = 1000 };
    static void *targets[GATES];
    static atomic_int running, closed;

    static __attribute__((noinline)) uintptr_t pass_gate(WORDS, int gate) {
        running++;
        uintptr_t result = closed ? 0 : ((Callback)targets[gate])(a, b, c, d, e);
        running--;
        return result;
    }

    #define TEN(F, n) F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7) F(n##8) F(n##9)
    #define FIFTY(F, a, b, c, d, e) TEN(F, a) TEN(F, b) TEN(F, c) TEN(F, d) TEN(F, e)
    #define HUNDRED(F, n) FIFTY(F, n##0, n##1, n##2, n##3, n##4) FIFTY(F, n##5, n##6, n##7, n##8, n##9)
    #define HALF(F, a, b, c, d, e) HUNDRED(F, a) HUNDRED(F, b) HUNDRED(F, c) HUNDRED(F, d) HUNDRED(F, e)
    #define EACH_GATE(F) HALF(F, 10, 11, 12, 13, 14) HALF(F, 15, 16, 17, 18, 19)
    #define DEFINE_GATE(n) static uintptr_t gate_##n(WORDS) { return pass_gate(a, b, c, d, e, n - GATES); }
    #define LIST_GATE(n) gate_##n,
    EACH_GATE(DEFINE_GATE)
    static void *const gates[GATES] = {EACH_GATE(LIST_GATE)};
    """
    enum:
        GATES
    void* targets[]
    void* gates[]
    int running
    int closed

# A captured graph may run a callback at any later time, so there is no moment at which to let go.
cdef dict kept = {}
cdef object gate_numbers = itertools.count()


def lasting_address(function):
    """What to give CUDA for a ctypes function. The first thousand that are written in Python get a gate."""
    address = int.from_bytes(bytes(function), "little")
    return (kept.get(address) or kept.setdefault(address, (function, gated(function, address))))[1]


cdef uintptr_t gated(function, uintptr_t address) except? 1:
    if "CThunkObject" not in [type(part).__name__ for part in (function._objects or {}).values()]:
        return address
    gate = next(gate_numbers)
    if gate >= GATES:
        return address
    targets[<int>gate] = <void*>address
    return <uintptr_t>gates[<int>gate]


class _Closer:
    """atexit drops its handlers after the last has run, so other handlers can still wait for callbacks."""

    is_exiting = False

    def __call__(self):
        self.is_exiting = True

    def __del__(self):
        global closed
        if self.is_exiting:
            closed = True
            while running > 0:
                time.sleep(0.001)


def _forget_other_threads():
    global running
    running = 0


atexit.register(_Closer())
os.register_at_fork(after_in_child=_forget_other_threads)
