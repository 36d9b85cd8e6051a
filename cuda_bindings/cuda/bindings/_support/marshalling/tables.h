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
    IS_ARRAY_CLASS = 64, /* one object holds any number of these structs */
    IS_TRACKED = 128     /* a handle that is checked to be alive */
};

typedef struct {
    const char *name;
    long long value; /* an enumerator's value or a field's offset */
    int type;
    int sibling;  /* the item that holds this one's length, or its key; or -1 */
    int overlaps; /* a member of a union, so its bytes may mean something else */
    int key;      /* what the sibling holds while this member of a union is in use */
} ItemSpec;

/* What a copy's sizes count: so many bytes hold a square of elements with that side. */
typedef struct {
    size_t bytes, side;
} Unit;

/* A pointer in a struct whose other fields say how much memory must be behind it. */
typedef struct {
    const char *name; /* NULL ends the table */
    size_t offset;
    int is_written;
    size_t (*needed)(const void *holder, Unit unit);
    const void *(*array)(const void *holder); /* the CUDA array that sets the unit, or NULL for bytes */
} BufferSpec;

static inline size_t capped_offset(size_t count, size_t step, size_t more) {
    const size_t most = (size_t)-1;
    int is_small = !((count | step | more) >> 32); /* which spares the division */
    return is_small || !step || count <= (most - more) / step ? count * step + more : most;
}

static inline size_t rows_down(size_t elements, Unit unit) { return elements / unit.side + (elements % unit.side != 0); }

static inline size_t bytes_across(size_t elements, Unit unit) { return capped_offset(rows_down(elements, unit), unit.bytes, 0); }

/* Where a box ends in memory that has `pitches`: bytes in a row and rows in a layer, or 0 for no gaps. */
static inline size_t box_end(const size_t size[3], const size_t start[3], const size_t pitches[2]) {
    if (!size[0] || !size[1] || !size[2]) return 0;
    size_t layer = capped_offset(1, start[2], size[2] - 1);
    size_t row = capped_offset(layer, pitches[1] ? pitches[1] : size[1], capped_offset(1, start[1], size[1] - 1));
    return capped_offset(row, pitches[0] ? pitches[0] : size[0], capped_offset(1, start[0], size[0]));
}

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
    const BufferSpec *buffers;
} TypeSpec;
