/* The count of a handle, and other words that threads share.
 * A count holds twice the number of users, plus one once closed. Whoever makes it exactly 1 destroys the handle. */
#ifndef CUDA_CORE_ATOMICS_H
#define CUDA_CORE_ATOMICS_H

#include <Python.h>
#include <stdatomic.h>
#include <stdint.h>

/* Cython has no atomic types. Every compiler lays a lock-free one out as its value. */
#define AS_ATOMIC(type, place) ((_Atomic(type) *)(place))

/* Counts are used with the GIL held, which makes an atomic instruction needless where there is one. */
static inline int count_replace(size_t *count, size_t seen, size_t value) {
#ifdef Py_GIL_DISABLED
    return atomic_compare_exchange_weak(AS_ATOMIC(size_t, count), &seen, value);
#else
    *count = value;
    return 1;
#endif
}

static inline size_t count_read(size_t *count) { return atomic_load_explicit(AS_ATOMIC(size_t, count), memory_order_acquire); }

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

static inline void *swap_pointer(void **slot, void *value) { return atomic_exchange(AS_ATOMIC(void *, slot), value); }

static inline void *load_pointer(void **slot) { return atomic_load_explicit(AS_ATOMIC(void *, slot), memory_order_acquire); }

static inline int replace_pointer(void **slot, void *expected, void *value) {
    return atomic_compare_exchange_strong(AS_ATOMIC(void *, slot), &expected, value);
}

static inline int64_t read_counter(int64_t *counter) { return atomic_load(AS_ATOMIC(int64_t, counter)); }

static inline int64_t add_to_counter(int64_t *counter, int64_t change) {
    return atomic_fetch_add(AS_ATOMIC(int64_t, counter), change) + change;
}

#endif
