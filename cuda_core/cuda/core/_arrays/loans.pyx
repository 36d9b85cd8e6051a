"""Other libraries' arrays in our work: whose stream to order it with, and what keeps the memory.

A library's stream waits for our work, so the library may reuse memory that was allocated on that
stream at any time. But PyTorch and CuPy give memory back to the stream that it was allocated on,
which may be another, and neither tells which. So PyTorch is told of the use, once for each tensor
and stream, and CuPy's memory is kept after its array has gone until the stream has caught up.
"""

cimport cython
from cpython.weakref cimport PyWeakref_NewRef

from cuda.bindings cimport cydriver

from cuda.core._arrays.reader cimport (
    CUPY,
    DLPACK_ONLY,
    EXCHANGE_TABLE,
    HOST,
    INTERFACE,
    NO_STREAM,
    TORCH,
    CurrentStream,
    ask_current_stream,
    library_of,
    read_argument,
    refuse_hidden_state,
)
from cuda.core._base.errors cimport check, in_host_function, inherited_by_fork
from cuda.core._base.lifetime.atomics cimport IS_FREE_THREADED
from cuda.core._base.lifetime.captures cimport CAPTURING, FROZEN, keep_with_capture
from cuda.core._base.lifetime.counted cimport begin_destructor, end_destructor, join, leave, report
from cuda.core._base.lifetime.keep_alive cimport (
    Kept,
    keep,
    keep_until,
    relax_capture_mode,
    release_finished,
    release_soon,
    restore_capture_mode,
    try_later,
)
from cuda.core._base.vectorcall cimport Py_IsFinalizing, class_defines
from cuda.core._devices.context cimport enter_context, leave_context, primary_context
from cuda.core._devices.marks cimport Mark, is_default_handle, mark_stream, relay_stream, wait_for_mark
from cuda.core._devices.ordering cimport HIDDEN_STREAM
from cuda.core._devices.stream cimport (
    LEGACY_STREAM,
    any_builder_is_capturing,
    borrow_stream,
    make_permanent,
    state_of_stream,
    stream_of_device,
)
from cuda.core._memory.buffer cimport use_host_memory


cdef enum:
    # When dropped arrays that we still keep come to more, the next new array waits for the device.
    MOST_ABANDONED_BYTES = 64 << 20
    # Less than this is not worth a callback, and waits for our next call.
    PROMPTLY_RELEASED_BYTES = 1 << 20
    RECENT_LOANS = 251  # prime, because arrays lie at equal distances

cdef dict loans = {}  # by the array's id
cdef PyObject* recent_loans[RECENT_LOANS]  # some of those, found sooner; empty without a GIL
cdef dict torch_streams = {}  # (handle, device) -> a stream that is never destroyed
cdef list abandoned = []  # (Mark, bytes), oldest first


@cython.final
@cython.no_gc
cdef class Loan:
    """What has been done for one array, for as long as that lives."""

    def __call__(self, reference):
        if recent_slot(self.array)[0] == <PyObject*>self:
            recent_slot(self.array)[0] = NULL
        loans.pop(self.key, None)
        self.reference = None
        if Py_IsFinalizing() or inherited_by_fork():
            return
        begin_destructor()
        try:
            give_up_memory(self)
            if self.last_work is not None and self.last_work.mark is not None:
                abandon(self.last_work.mark, self.nbytes)
        except BaseException as error:
            report(error, "an array")
        end_destructor()


cdef inline PyObject** recent_slot(PyObject* array) noexcept:
    return &recent_loans[(<uintptr_t>array >> 4) % RECENT_LOANS]


cdef PyObject* recent_loan(object array) noexcept:
    cdef PyObject* loan = recent_slot(<PyObject*>array)[0]
    return loan if loan != NULL and (<Loan>loan).array == <PyObject*>array else NULL


cdef inline Loan loan_of(object array, uintptr_t address):
    cdef PyObject* recent = recent_loan(array)
    cdef Loan loan = loans.get(<uintptr_t><void*>array) if recent == NULL else <Loan>recent
    if loan is None:
        loan = Loan.__new__(Loan)
        loan.array, loan.key, loan.address = <PyObject*>array, <uintptr_t><void*>array, address
        loan.reference = PyWeakref_NewRef(array, loan)
        loan = loans.setdefault(loan.key, loan)
    elif loan.address != address:  # a tensor that was given other memory
        loan.address, loan.stream, loan.is_plain = address, 0, False
        with cython.critical_section(loan):
            loan.storage = None
    if not IS_FREE_THREADED:
        recent_slot(loan.array)[0] = <PyObject*>loan
    return loan


cdef Loan lend(object array, ArrayArgument* info):
    cdef Loan loan
    if info.library == TORCH:
        loan = loan_of(array, info.address)
        loan.table = info.table
    else:
        base = array.base
        loan = loan_of(array if base is None else base, 0)
        loan.is_plain = True
    if loan.stream != info.stream:
        if info.library == TORCH:
            loan.must_keep = not (is_plain_tensor(loan, array, info) and tell_torch(array, info))
        else:
            loan.must_keep = not borrow_from_cupy(loan, array, info)
        loan.stream = info.stream
        if loan.must_keep or info.library == CUPY:
            loan.nbytes = array.untyped_storage().nbytes() if info.library == TORCH else array.data.mem.size
            wait_for_abandoned()
    return loan


cdef object checked_storage(object tensor, uintptr_t address, int type_code):
    cdef Loan loan = loan_of(tensor, address)
    if not loan.is_plain:
        refuse_hidden_state(tensor, type_code)
        loan.is_plain = True
    with cython.critical_section(loan):
        reference = loan.storage
    if reference is None or (storage := reference()) is None:
        storage = tensor.untyped_storage()
        reference = PyWeakref_NewRef(storage, None)
        with cython.critical_section(loan):
            loan.storage = reference
    return storage


cdef bint is_plain_tensor(Loan loan, object tensor, ArrayArgument* info) except -1:
    """`record_stream` of a lazy negation or conjugate acts on a copy, and corrupts the heap of PyTorch 2.11."""
    if not loan.is_plain:
        try:
            refuse_hidden_state(tensor, info.element & 0xFF)
        except BufferError:
            return False
        loan.is_plain = True
    return True


cdef bint tell_torch(object tensor, ArrayArgument* info) except -1:
    """PyTorch uses the stream when it frees the tensor, so it must be one that is never destroyed."""
    cdef cydriver.CUstream handle = <cydriver.CUstream>info.stream
    key = info.stream, info.device_id
    if (stream := torch_streams.get(key)) is None:
        from cuda.core._devices import libraries

        stream = libraries.torch_stream(info.device_id)
        if not (is_default_handle(handle) or libraries.keeper_of(*key, stream) or make_permanent(handle)):
            return False
        torch_streams[key] = stream
    tensor.record_stream(stream)
    return True


cdef bint borrow_from_cupy(Loan loan, object array, ArrayArgument* info) except -1:
    from cuda.core._devices import libraries

    cdef cydriver.CUstream handle = <cydriver.CUstream>info.stream
    cdef Stream stream
    give_up_memory(loan)
    if is_default_handle(handle):
        stream = stream_of_device(handle, info.device_id).lasting(False)
    else:
        stream = borrow_stream(handle, libraries.cupy_stream(info.device_id)).lasting(True)
    if stream is None or not join(stream):
        return False
    memory = array.data
    with cython.critical_section(loan):
        loan.memory, memory = memory, loan.memory
        loan.memory_stream, stream = stream, loan.memory_stream
    if stream is not None:  # Another thread lent it meanwhile.
        release_after(stream, memory, 0)
    return True


cdef int give_up_memory(Loan loan) except -1:
    with cython.critical_section(loan):
        memory, stream = loan.memory, loan.memory_stream
        loan.memory = loan.memory_stream = None
    return 0 if stream is None else release_after(stream, memory, loan.nbytes)


cdef int release_after(Stream held, object memory, size_t nbytes) except -1:
    """Keep `memory` until the work now on the stream is done, and give up the count on that."""
    cdef Stream stream = held.here()
    cdef Mark mark
    state = FROZEN if in_host_function() else state_of_stream(stream._pointer, stream._context)
    if state == FROZEN:
        return try_later(lambda: release_after(held, memory, nbytes))
    try:
        if state == CAPTURING:
            return keep_with_capture(memory, (), stream._pointer)
        if is_idle(stream):
            return 0
        mark = mark_stream(stream._pointer, stream._context)
        abandon(mark, nbytes)
        kept = [memory]
        keep_until((kept, mark), mark.event, stream.get_id())
        return 0 if nbytes < PROMPTLY_RELEASED_BYTES else empty_at(mark, kept)
    finally:
        leave(held)


cdef bint is_idle(Stream stream) except -1:
    cdef cydriver.CUresult status
    with nogil:
        pushed = enter_context(stream._context._pointer)
        mode = relax_capture_mode()
        status = cydriver.cuStreamQuery(stream._pointer)
        restore_capture_mode(mode)
        leave_context(pushed)
    return status != cydriver.CUDA_ERROR_NOT_READY


@cython.final
@cython.internal
@cython.no_gc
cdef class Emptier:
    cdef list items

    def __dealloc__(self):
        if self.items is not None:
            self.items.clear()


cdef int empty_at(Mark mark, list items) except -1:
    """Do not leave it to our next call, which may never come."""
    cdef Emptier emptier = Emptier.__new__(Emptier)
    cdef cydriver.CUstream relay = relay_stream(primary_context(mark.context._device_id))
    cdef Kept* kept
    wait_for_mark(relay, None, mark)
    kept = keep(emptier)
    emptier.items = items
    del emptier
    with nogil:
        return check(cydriver.cuLaunchHostFunc(relay, <cydriver.CUhostFn>release_soon, kept), "cuLaunchHostFunc")


cdef size_t abandoned_bytes = 0


cdef int abandon(Mark mark, size_t nbytes) except -1:
    global abandoned_bytes
    with cython.critical_section(abandoned):
        abandoned.append((mark, nbytes))
        abandoned_bytes += nbytes
    return 0


cdef int wait_for_abandoned() except -1:
    global abandoned_bytes
    cdef bint has_waited = False
    while abandoned and not in_host_function():
        with cython.critical_section(abandoned):
            oldest = abandoned[0] if abandoned else None
        if oldest is None:
            break
        if not (<Mark>oldest[0]).is_done():
            if abandoned_bytes <= MOST_ABANDONED_BYTES:
                break
            (<Mark>oldest[0]).sync()
            has_waited = True
        with cython.critical_section(abandoned):
            if abandoned and abandoned[0] is oldest:
                abandoned_bytes -= <size_t>abandoned.pop(0)[1]
    if has_waited:
        release_finished()
    return 0


@cython.final
@cython.internal
cdef class ArrayPeer:
    """Names the stream on which an array's library works now."""

    cdef object array  # None if the library has one current stream, which `cls` then names
    cdef object cls
    cdef Library library
    cdef int device_id

    def __call__(self):
        cdef CurrentStream current = CurrentStream(NULL, 0, 0)
        if self.array is None:
            return [(ask_current_stream(self.cls, self.library, self.device_id, &current), self.device_id)]
        interface = None if is_immutable(self.array) else getattr(self.array, "__cuda_array_interface__", None)
        if interface is None or (self.library == DLPACK_ONLY and "stream" not in interface):
            return [(<int>HIDDEN_STREAM, self.device_id)]
        # Numba names no stream for an array on its default one.
        return [(interface.get("stream") or <int>LEGACY_STREAM, self.device_id)]


cdef dict current_stream_peers = {}


cdef ArrayPeer peer_of(object array, Library library, int device_id):
    cdef bint is_per_array = library in (INTERFACE, DLPACK_ONLY)
    key = type(array) if library == EXCHANGE_TABLE else <int>library, device_id
    cdef ArrayPeer peer = None if is_per_array else current_stream_peers.get(key)
    if peer is None:
        peer = ArrayPeer.__new__(ArrayPeer)
        peer.cls, peer.library, peer.device_id = type(array), library, device_id
        if is_per_array:
            peer.array = array
        else:
            current_stream_peers[key] = peer
    return peer


cdef inline bint is_immutable(object array) except -1:
    return str(type(array).__module__).startswith("jax")


cdef int use_array(Work work, object array, object owner, ArrayArgument* info, Loan loan, bint writes) except -1:
    cdef bint must_keep = loan is None or loan.must_keep
    if info.library == DLPACK_ONLY:
        # Reading what cannot change needs no order beyond what `__dlpack__` has seen to.
        if writes or not is_immutable(array):
            work.order(peer_of(array, info.library, info.device_id), True)
    elif info.library == HOST:
        use_host_memory(work, info.address, writes)
    else:
        if work.stream is not None:
            work.exchange(LEGACY_STREAM if info.stream == NO_STREAM else info.stream, info.device_id, writes)
        if work.is_for_graph():
            work.declare(peer_of(array, info.library, info.device_id), writes)
            # PyTorch's own captures look after their memory, and reuse that of temporaries.
            must_keep = info.library != TORCH or work.stream is None or any_builder_is_capturing() or (
                state_of_stream(<cydriver.CUstream>info.stream, work.stream.get_context()) != CAPTURING
            )
    if must_keep:
        work.keep((array.untyped_storage(),) if class_defines(array, "untyped_storage") else (array, owner))
        if loan is not None and not work.is_for_graph():
            with cython.critical_section(loan):
                loan.last_work = work
    return 0


cdef int use_exporter(Work work, object array, object owner, uintptr_t address, int device_type, bint writes) except -1:
    cdef ArrayArgument info
    cdef CurrentStream current = CurrentStream(NULL, 0, 0)
    cdef intptr_t consumer = NO_STREAM
    cdef Loan loan = None
    info.library = library_of(array, device_type)
    if info.library == HOST:
        use_host_memory(work, address, writes)
        return work.keep((array, owner))
    if info.library != DLPACK_ONLY or is_immutable(array):
        if not work.is_for_graph():
            consumer = <intptr_t>work.stream._pointer
        read_argument(array, consumer, &current, &info)
    else:  # Some producers export only once.
        info.device_id = -1
    if info.library in (TORCH, CUPY):
        if info.address == address:
            loan = lend(array, &info)
        else:
            work.keep(owner)
    return use_array(work, array, owner, &info, loan, writes)
