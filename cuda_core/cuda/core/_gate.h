/* A gate lets close() race with calls that use a handle without the GIL.
 * The word holds twice the number of users, plus one once closed. Whoever makes it exactly 1 destroys the handle. */
#ifndef CUDA_CORE_GATE_H
#define CUDA_CORE_GATE_H

#include <stddef.h>

static inline int gate_is_closed(size_t *gate) { return __atomic_load_n(gate, __ATOMIC_ACQUIRE) & 1; }

/* False if closed. */
static inline int gate_enter(size_t *gate) {
    size_t seen = __atomic_load_n(gate, __ATOMIC_RELAXED);
    do {
        if (seen & 1) return 0;
    } while (!__atomic_compare_exchange_n(gate, &seen, seen + 2, 1, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED));
    return 1;
}

/* True if the caller must now destroy the handle. */
static inline int gate_leave(size_t *gate) { return __atomic_sub_fetch(gate, 2, __ATOMIC_ACQ_REL) == 1; }

/* True if the caller must now destroy the handle. */
static inline int gate_close(size_t *gate) { return __atomic_fetch_or(gate, 1, __ATOMIC_ACQ_REL) == 0; }

static inline void *swap_pointer(void **slot, void *value) { return __atomic_exchange_n(slot, value, __ATOMIC_ACQ_REL); }

static inline void *load_pointer(void **slot) { return __atomic_load_n(slot, __ATOMIC_ACQUIRE); }

static inline int replace_pointer(void **slot, void *expected, void *value) {
    return __atomic_compare_exchange_n(slot, &expected, value, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

static inline long add_to_counter(long *counter, long change) {
    return __atomic_add_fetch(counter, change, __ATOMIC_SEQ_CST);
}

#endif
