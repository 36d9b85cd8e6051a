# The converters that generated wrappers call. `where` always names the argument or field for errors.

cimport cython
from cpython.object cimport Py_TYPE, PyObject

cdef extern from "cuda/bindings/_support/marshalling/tables.h" nogil:
    ctypedef enum Kind:
        KIND_CONSTANT, KIND_ALIAS, KIND_INTEGER, KIND_FLAG, KIND_FLOAT, KIND_ENUM, KIND_HANDLE
        KIND_NUMBER_HANDLE, KIND_CALLBACK, KIND_STRUCT, KIND_ADDRESS, KIND_STRING, KIND_BYTES, KIND_TEXT
        KIND_ARRAY, KIND_LIST, KIND_KERNEL_PARAMS, KIND_VARIANT, KIND_DTYPE

    enum:
        IS_SIGNED, IS_STREAM, IS_WRITTEN, IS_PUBLIC, IS_UUID, IS_PLAIN, IS_ARRAY_CLASS, IS_TRACKED

    ctypedef struct ItemSpec:
        const char* name
        long long value
        int type
        int sibling
        int overlaps
        int key

    ctypedef struct Unit:
        size_t bytes
        size_t side

    size_t box_end(const size_t* size, const size_t* start, const size_t* pitches)

    ctypedef struct BufferSpec:
        const char* name
        size_t offset
        int is_written
        size_t (*needed)(const void* holder, Unit unit) noexcept
        const void* (*array)(const void* holder) noexcept

    ctypedef struct TypeSpec:
        const char* name
        Kind kind
        int flags
        size_t size
        size_t alignment
        long long value
        int element
        int count
        const ItemSpec* items
        const char* base
        const BufferSpec* buffers

cdef extern from "cuda/bindings/_support/loading/symbols.h" nogil:
    void* load_pointer(void** slot)

cdef extern from *:
    """
    #if PY_VERSION_HEX >= 0x030C0000
    #define is_small(value) PyUnstable_Long_IsCompact((PyLongObject *)(value))
    #define small_value(value) PyUnstable_Long_CompactValue((PyLongObject *)(value))
    #else
    #define is_small(value) 0
    #define small_value(value) 0
    #endif
    #define is_small_natural(value) (PyLong_Check(value) && is_small(value) && small_value(value) >= 0)
    """
    bint is_small(value)  # of an int: it fits 30 bits and a sign
    long long small_value(value)
    bint is_small_natural(value)  # of anything

cdef enum:
    ARENA_WORDS = 48
    UNUSUAL = 0x7EDCBA99  # as a result it may mean an exception, which then has to be asked for

cdef bint has_callbacks  # from then on, no call keeps the GIL

cdef enum ListOptions:
    MAY_BE_ABSENT = 1  # None or [] is NULL whatever the count
    MAY_BE_ADDRESS = 2  # a bare integer is the address of a C array


@cython.final
@cython.no_gc
cdef class Scope:
    cdef list held
    cdef size_t used
    cdef void* locked
    cdef unsigned int locked_family
    cdef bint is_lock_shared
    cdef long long arena[ARENA_WORDS]

    cdef int hold(self, thing) except -1
    cdef void* allocate(self, size_t size) except NULL
    cdef void unlock(self) noexcept
    cdef Scope handed_over(self)


cdef class Codec
cdef class TypeTable


cdef class Block:
    # These two are a struct's; they are declared here so that Block's constructor initialises them.
    cdef Codec codec
    cdef list views  # the nested structs and handles that were read, by field
    cdef char* data
    cdef size_t size
    cdef void* allocation
    cdef Block owner
    cdef tuple kept
    cdef bint read_only


cdef class Codec:
    cdef const TypeSpec* spec
    cdef TypeTable table
    cdef readonly object cls

    cdef load(self, char* source, Block owner)
    cdef int store(self, char* target, value, Block owner, const char* where) except -1


cdef class Struct(Block):
    pass


cdef class Handle:
    cdef unsigned long long value
    cdef char* storage
    cdef const TypeSpec* spec
    cdef PyObject* owner


cdef void* handle_destructor  # tells an instance of a generated handle class


@cython.final
cdef class TypeTable:
    cdef readonly str module
    cdef const TypeSpec* specs
    cdef int count
    cdef PyObject** ready
    cdef dict codecs
    cdef int status_type
    cdef PyObject* success
    cdef PyObject* last_pair

    cdef Codec create(self, int index)
    cdef tuple failure(self, long long status, int outputs)


cdef TypeTable new_table(str module, const TypeSpec* specs, int count, int status_type)

cdef inline Codec codec_of(TypeTable table, int index):
    cdef void* codec = load_pointer(<void**>&table.ready[index])
    return <Codec>codec if codec else table.create(index)

cdef inline tuple status_only(TypeTable table, long long status):
    cdef void* success = load_pointer(<void**>&table.success)
    return <tuple>success if status == 0 and success else table.failure(status, 0)

cdef inline object success_of(TypeTable table):
    return status_only(table, 0)[0]

cdef tuple success_with(TypeTable table, value)

cdef long long to_any_signed(value, size_t size, const char* where) except? -1
cdef unsigned long long to_any_unsigned(value, size_t size, const char* where) except? UNUSUAL

cdef inline long long to_signed(value, size_t size, const char* where) except? -1:
    return small_value(value) if size >= 4 and is_small_natural(value) else to_any_signed(value, size, where)

cdef inline unsigned long long to_unsigned(value, size_t size, const char* where) except? UNUSUAL:
    if size >= 4 and is_small_natural(value):
        return small_value(value)
    return to_any_unsigned(value, size, where)

cdef double to_float(value, size_t size, const char* where) except? -1
cdef long long to_any_enum(value, const TypeSpec* spec, const char* where) except? -1
cdef size_t to_any_handle(value, const TypeSpec* spec, const char* where) except? UNUSUAL

cdef inline long long to_enum(value, const TypeSpec* spec, const char* where) except? -1:
    return small_value(value) if is_small_natural(value) and spec.size >= 4 else to_any_enum(value, spec, where)

cdef inline size_t to_handle(value, const TypeSpec* spec, const char* where) except? UNUSUAL:
    if <void*>Py_TYPE(value).tp_dealloc == handle_destructor and (<Handle>value).spec == spec:
        if spec.size == sizeof(size_t) and spec.kind != KIND_CALLBACK:
            return (<size_t*>(<Handle>value).storage)[0]
    return to_any_handle(value, spec, where)

cdef size_t to_live_handle(value, const TypeSpec* spec, bint shared, Scope scope, const char* where) except? UNUSUAL
cdef int check_filled_box(
    holder, void** slot, size_t width, size_t height, size_t depth, size_t pitch, size_t rows, const char* where
) except -1
cdef object to_queued_call(
    function, const TypeSpec* spec, int parameters, size_t stream, size_t data, owner_of_data, const char* where
)
cdef void* to_struct(value, const TypeSpec* spec, bint optional, Scope scope, const char* where) except? NULL

cdef void* to_readable(value, size_t size, Scope scope, const char* where) except? NULL

cdef inline void* to_address(value, Scope scope, const char* where) except? NULL:
    if is_small_natural(value):  # as in the 0 that stands for NULL
        return <void*>small_value(value)
    return to_readable(value, 0, scope, where)

cdef void* to_writable(value, size_t size, Scope scope, const char* where) except? NULL
cdef void* to_text_output(value, size_t size, Scope scope, const char* where) except? NULL
cdef size_t pitched_size(size_t pitch, size_t width, size_t height) noexcept
cdef size_t parts_of(size_t size, size_t part) noexcept
cdef size_t end_of(size_t offset, size_t size) noexcept
cdef object text_at(value, const char* where)
cdef char* to_string(value, Scope scope, const char* where) except NULL
cdef void* to_image(value, Py_ssize_t size, Scope scope, const char* where) except? NULL
cdef char* to_image_path(value, Scope scope, const char* where) except NULL
cdef void* to_source(value, size_t size, Scope scope, const char* where) except? NULL
cdef object frozen(value)
cdef str decoded(const char* text)
cdef void** to_kernel_params(value, Scope scope, const char* where) except? NULL

cdef void* to_list(value, Codec item, Py_ssize_t count, int options, Scope scope, const char* where) except? NULL
cdef void** to_buffers(
    value, Py_ssize_t count, const size_t* sizes, bint written, Scope scope, const char* where
) except? NULL
cdef int copy_back(value, Codec item, void* source, Py_ssize_t count) except -1
cdef void* new_list(size_t item_size, Py_ssize_t count, Scope scope, const char* where) except? NULL
cdef list from_list(Codec item, const void* source, Py_ssize_t count)
cdef bytes new_padded_bytes(Py_ssize_t size, const char* where)

cdef object from_value(TypeTable table, int index, const void* source)
cdef Struct new_struct(TypeTable table, int index)
cdef Struct returned(Struct result)
cdef Struct holding(Struct result, Scope scope)
cdef int keep_until_destroyed(void* handle, Scope scope) except -1
cdef int forget_handle(void* handle, Scope scope) except -1

cdef void* to_records(
    value, const TypeSpec* spec, size_t count, bint written, Scope scope, const char* where
) except? NULL
cdef Struct to_queries(value, Codec codec, const char* where)
cdef Struct to_spans(value, Codec codec, bint written, const char* where)
cdef Struct new_sized_struct(Codec codec, Py_ssize_t size, const char* where)
cdef int set_field(Struct holder, int position, value, const char* where) except -1
cdef Py_ssize_t make_room(Struct holder, int position) except -1
cdef object from_items(Codec item, const void* source, Py_ssize_t count)
cdef char* new_text(Py_ssize_t size, Scope scope, const char* where) except? NULL

cdef Codec codec_for_key(Codec variant, long long key, const char* where)
cdef size_t value_size(Codec codec) noexcept
cdef void* to_value(value, Codec codec, Scope scope, const char* where) except NULL
cdef void* new_value(Codec codec, size_t size, Scope scope, const char* where) except NULL
cdef object from_sized_value(Codec codec, void* source, size_t size)
cdef void** new_values(
    Codec variant, const void* keys, const size_t* sizes, Py_ssize_t count, Scope scope, const char* where
) except? NULL
cdef list from_values(Codec variant, const void* keys, const size_t* sizes, Py_ssize_t count, void** values)
cdef void** to_option_values(
    value, Codec variant, const void* keys, Py_ssize_t count, Scope scope, const char* where
) except? NULL

cdef inline Py_ssize_t stated_size(size_t size) noexcept:
    """Keeps the largest size apart from -1, which means that none was stated."""
    return -2 if size == <size_t>-1 else <Py_ssize_t>size
