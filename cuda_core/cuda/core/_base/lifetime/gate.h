/* A gate lets close() race with calls that use a handle without the GIL.
 * The word holds twice the number of users, plus one once closed. Whoever makes it exactly 1 destroys the handle. */
#ifndef CUDA_CORE_GATE_H
#define CUDA_CORE_GATE_H

#include <Python.h>

/* Gates are used with the GIL held, which makes an atomic instruction needless where there is one. */
static inline int gate_replace(size_t *gate, size_t seen, size_t value) {
#ifdef Py_GIL_DISABLED
    return __atomic_compare_exchange_n(gate, &seen, value, 1, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
#else
    *gate = value;
    return 1;
#endif
}

static inline size_t gate_read(size_t *gate) { return __atomic_load_n(gate, __ATOMIC_ACQUIRE); }

static inline int gate_is_closed(size_t *gate) { return gate_read(gate) & 1; }

/* False if closed. */
static inline int gate_enter(size_t *gate) {
    size_t seen;
    do {
        if ((seen = gate_read(gate)) & 1) return 0;
    } while (!gate_replace(gate, seen, seen + 2));
    return 1;
}

/* Enters even a closed gate, while another user keeps the handle alive. False if it is gone. */
static inline int gate_join(size_t *gate) {
    size_t seen;
    do {
        if ((seen = gate_read(gate)) == 1) return 0;
    } while (!gate_replace(gate, seen, seen + 2));
    return 1;
}

/* True if the caller must now destroy the handle. */
static inline int gate_leave(size_t *gate) {
    size_t seen;
    do seen = gate_read(gate);
    while (!gate_replace(gate, seen, seen - 2));
    return seen == 3;
}

/* True if the caller must now destroy the handle. */
static inline int gate_close(size_t *gate) {
    size_t seen;
    do seen = gate_read(gate);
    while (!gate_replace(gate, seen, seen | 1));
    return seen == 0;
}

static inline void *swap_pointer(void **slot, void *value) { return __atomic_exchange_n(slot, value, __ATOMIC_ACQ_REL); }

static inline void *load_pointer(void **slot) { return __atomic_load_n(slot, __ATOMIC_ACQUIRE); }

static inline int replace_pointer(void **slot, void *expected, void *value) {
    return __atomic_compare_exchange_n(slot, &expected, value, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

static inline long read_counter(long *counter) { return __atomic_load_n(counter, __ATOMIC_SEQ_CST); }

static inline long add_to_counter(long *counter, long change) {
    return __atomic_add_fetch(counter, change, __ATOMIC_SEQ_CST);
}

#endif
