/* What the generated cy* modules know of their library and of each function in it. */
#pragma once

#include <stdatomic.h>

typedef struct {
    const char *name; /* the loader's name for it */
    void *handle;
    void *lookup; /* cuGetProcAddress_v2 for the driver; the symbol table of the static runtime */
    int version;
} Library;

typedef struct Symbol {
    Library *library;
    const char *name; /* what the driver is asked for, and what errors say */
    const char *symbol;
    const char *per_thread_symbol;
    int version; /* the first driver that has this signature */
    int per_thread_version;
    const char *older_symbol; /* for a library that lacks `symbol` */
    int refused_after_fork;
    void *address;
    struct Symbol *next; /* in the list of those that a fork must refuse */
} Symbol;

/* Threads may race to resolve one symbol; they all store the same address. */
#define load_pointer(slot) atomic_load_explicit((_Atomic(void *) *)(slot), memory_order_acquire)
#define store_pointer(slot, value) atomic_store_explicit((_Atomic(void *) *)(slot), value, memory_order_release)
