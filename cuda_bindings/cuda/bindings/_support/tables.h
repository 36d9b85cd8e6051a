/* The tables that the generator writes for each library. The C compiler fills in sizes, offsets and values. */
#pragma once
#include <stddef.h>

typedef enum {
    KIND_CONSTANT,      /* a macro: value */
    KIND_ALIAS,         /* another name of element */
    KIND_DTYPE,         /* NumPy's description of element */
    KIND_INTEGER,
    KIND_FLAG,          /* an integer that Python sees as bool */
    KIND_FLOAT,
    KIND_ENUM,          /* items are members */
    KIND_HANDLE,        /* an opaque pointer: value is its family */
    KIND_NUMBER_HANDLE, /* a named integer type such as CUdeviceptr */
    KIND_CALLBACK,
    KIND_STRUCT,        /* items are fields */
    KIND_ADDRESS,       /* void* */
    KIND_STRING,        /* const char* */
    KIND_BYTES,         /* char[size] */
    KIND_TEXT,          /* char[size], ended by a NUL */
    KIND_ARRAY,         /* element[count]; a count of 0 means as many as fit the caller's size */
    KIND_LIST,          /* element*, with its length in a sibling field */
    KIND_KERNEL_PARAMS,
    KIND_VARIANT        /* items say which type goes with which enumerator */
} Kind;

enum {
    IS_SIGNED = 1,
    IS_STREAM = 2,
    IS_WRITTEN = 4, /* the library writes through this pointer, or supplies this list */
    IS_PUBLIC = 8,  /* an attribute of the module */
    IS_UUID = 16,
    IS_PLAIN = 32, /* of the exceptions convention: a handle is an int, a string a str, a struct a record */
    IS_ARRAY_CLASS = 64 /* one object holds any number of these structs */
};

typedef struct {
    const char *name;
    long long value; /* an enumerator's value or a field's offset */
    int type;
    int sibling;  /* the item that holds this one's length, or -1 */
    int overlaps; /* a member of a union, so its bytes may mean something else */
} ItemSpec;

typedef struct {
    const char *name;
    Kind kind;
    int flags;
    size_t size;
    size_t alignment;
    long long value; /* for a struct, the initial value of its integer fields; a record's version */
    int element;
    int count;
    const ItemSpec *items;
    const char *base; /* the driver's class that a handle class extends, or that an alias names */
} TypeSpec;
