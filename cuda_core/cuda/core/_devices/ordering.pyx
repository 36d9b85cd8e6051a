"""Queued work uses things.

Every operation declares what it uses to a Work. That orders the operation after the things' earlier
uses, orders what follows after the operation, and keeps the things alive for as long as needed.
"""

cimport cython
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.stdint cimport uintptr_t

from cuda.bindings cimport cydriver

from cuda.core._base.errors cimport in_host_function, inherited_by_fork
from cuda.core._base.lifetime.captures cimport (
    CAPTURING,
    FROZEN,
    RUNNING,
    CaptureState,
    capture_id,
    keep_with_capture,
)
from cuda.core._base.lifetime.counted cimport begin_destructor, end_destructor, join, leave, report
from cuda.core._base.lifetime.keep_alive cimport keep_until, release_some, try_later
from cuda.core._base.vectorcall cimport Py_IsFinalizing, class_defines
from cuda.core._devices.context cimport context_of_stream, known_context, primary_context, retained_primary
from cuda.core._devices.marks cimport is_default_handle, lasting, mark_device, mark_stream, wait_for_mark
from cuda.core._devices.stream cimport (
    LEGACY_STREAM,
    NO_KEY,
    any_builder_is_capturing,
    as_stream,
    enter_stream,
    id_of_stream,
    leave_stream,
    state_of_stream,
)

include "uses.pxi"
include "work.pxi"
include "exports.pxi"
