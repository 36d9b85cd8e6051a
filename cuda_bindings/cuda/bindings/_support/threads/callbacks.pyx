"""Keeps ctypes callbacks alive, and keeps CUDA's threads out of Python once it shuts down."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.ref cimport Py_INCREF
from libc.stdint cimport uintptr_t
from libc.stdlib cimport calloc, free

from cuda.bindings cimport cydriver
from cuda.bindings._support.loading cimport platform
from cuda.bindings._support.loading.symbols cimport is_listed_context, list_contexts

import atexit
import itertools
import sys

from cuda.bindings._support.loading.symbols import driver_is_running
from cuda.bindings._support.loading.platform import register_at_fork
from cuda.bindings._support.raising.advice import FATAL

include "exit_guard.pxi"

cdef extern from *:
    """
    #include <stdio.h>
    /* Every CUDA callback takes a few integers or pointers, so one signature forwards them all. */
    #define WORDS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e
    typedef uintptr_t (*Callback)(WORDS);
    enum { GATES = 1000 };
    static void *targets[GATES];
    static atomic_int has_reported;

    static int begin_or_report(void) {
        if (begin_callback()) return 1;
        if (!atomic_exchange(&has_reported, 1))
            fputs("CUDA: a callback was not run, because Python had shut down.\\n", stderr);
        return 0;
    }

    static NOINLINE uintptr_t pass_gate(WORDS, int gate) {
        if (!begin_or_report()) return 0;
        uintptr_t result = ((Callback)targets[gate])(a, b, c, d, e);
        end_callback();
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


include "queued_calls.pxi"
