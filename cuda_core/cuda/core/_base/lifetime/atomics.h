/* The count of a handle, and other words that threads share.
 * A count holds twice the number of users, plus one once closed. Whoever makes it exactly 1 destroys the handle. */
#ifndef CUDA_CORE_ATOMICS_H
#define CUDA_CORE_ATOMICS_H

#include <Python.h>

/* Counts are used with the GIL held, which makes an atomic instruction needless where there is one. */
static inline int count_replace(size_t *count, size_t seen, size_t value) {
#ifdef Py_GIL_DISABLED
    return __atomic_compare_exchange_n(count, &seen, value, 1, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
#else
    *count = value;
    return 1;
#endif
}

static inline size_t count_read(size_t *count) { return __atomic_load_n(count, __ATOMIC_ACQUIRE); }

static inline int count_is_closed(size_t *count) { return count_read(count) & 1; }

/* False if closed. */
static inline int count_enter(size_t *count) {
    size_t seen;
    do {
        if ((seen = count_read(count)) & 1) return 0;
    } while (!count_replace(count, seen, seen + 2));
    return 1;
}

/* Enters even a closed count, while another user keeps the handle alive. False if it is gone. */
static inline int count_join(size_t *count) {
    size_t seen;
    do {
        if ((seen = count_read(count)) == 1) return 0;
    } while (!count_replace(count, seen, seen + 2));
    return 1;
}

/* True if the caller must now destroy the handle. */
static inline int count_leave(size_t *count) {
    size_t seen;
    do seen = count_read(count);
    while (!count_replace(count, seen, seen - 2));
    return seen == 3;
}

/* True if the caller must now destroy the handle. */
static inline int count_close(size_t *count) {
    size_t seen;
    do seen = count_read(count);
    while (!count_replace(count, seen, seen | 1));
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
