# The record of which streams have used a piece of memory.
#
# While one stream does all the using, that stream is remembered, and a use costs one comparison.
# When another comes, a mark is put on the first. Memory that keeps changing streams gets a mark
# at every use instead, so that nobody waits for more than that use, and pipelines overlap.


cdef enum:
    PATIENCE = 32  # uses in a row after which a stream is trusted to go on
    MARKS_BEFORE_PRUNING = 16


@cython.final
@cython.freelist(16)
@cython.no_gc_clear
cdef class Uses:
    """The work that may still be using a piece of memory."""

    def __dealloc__(self):
        if self.pending is not None:
            leave(self.pending)

    def _used_by(self, Work work not None, bint writes):
        work.order(self, writes)

    cdef bint is_idle(self) noexcept:
        return self.pending is None and self.marks is None and self.peers is None

    cdef bint settle(self) except -1:
        """Replace the pending stream with a mark. False if a capture forbids that for now."""
        cdef Stream stream
        cdef Mark mark
        # First, so that a use which another thread is queueing either precedes the mark or is noted.
        with cython.critical_section(self):
            self.reader = self.writer = NULL
            stream, wrote = self.pending, self.pending_writes
            if stream is None:
                return True
            join(stream)
        try:
            if (mark := stream.mark_outside_capture()) is None:
                return False
            self.add_mark(stream.get_id(), wrote, mark, None)
            with cython.critical_section(self):
                is_same = self.pending is stream and self.reader == NULL and self.pending_writes == wrote
                if is_same:
                    self.pending, self.pending_key = None, NULL
            if is_same:
                leave(stream)
            return True
        finally:
            leave(stream)

    cdef int add_mark(self, unsigned long long stream_id, bint wrote, Mark mark, dict outdated) except -1:
        """Add `mark`, if given, and forget those of `outdated`."""
        while True:
            with cython.critical_section(self):
                before = self.marks
            marks = {}
            for key, each in (before or {}).items():
                if outdated is None or outdated.get(key) is not each:
                    if len(before) < MARKS_BEFORE_PRUNING or not (<Mark>each).is_done():
                        marks[key] = each
            if mark is not None:
                marks[stream_id, wrote] = mark
            with cython.critical_section(self):
                if self.marks is before:
                    self.marks = marks or None
                    return 0

    cdef int note(self, Work work, bint wrote, dict seen) except -1:
        """Record work that has been queued, after waiting for the marks in `seen`."""
        cdef void* key = work.entry.key
        cdef Stream stream = None
        cdef bint is_taken = False
        if key != self.last_key:
            self.handovers += self.last_key != NULL and self.handovers < 2
            self.last_key, self.streak = key, 0
        self.streak += self.streak < PATIENCE
        if key != <void*>NO_KEY and (self.handovers < 2 or self.streak == PATIENCE):
            stream = work.stream.lasting(False)
        with cython.critical_section(self):
            if stream is not None and self.peers is None:
                if self.pending is None and join(stream):
                    self.pending, self.pending_key, self.pending_writes = stream, key, False
                is_taken = self.pending is not None and self.pending_key == key
            if is_taken:
                self.pending_writes |= wrote
                self.reader, self.writer = key, key if wrote else self.writer
            else:
                self.reader, self.writer = NULL if wrote else self.reader, NULL
        if not is_taken:
            return self.add_mark(work.get_stream_id(), wrote, work.get_mark(), seen if wrote else None)
        return self.add_mark(0, False, None, seen) if wrote and seen else 0

    cdef int wait_on_host(self, unsigned long long but_for) except -1:
        """Wait for the uses, but for those on the stream with that id."""
        self.settle()
        with cython.critical_section(self):
            marks = self.marks
        if marks is not None:
            marks = {key: mark for key, mark in marks.items() if key[0] != but_for or not but_for}
            for mark in marks.values():
                (<Mark>mark).sync()
            self.add_mark(0, False, None, marks)
        return 0

    cdef bint keep_until_done(self, object payload) except -1:
        """False, having kept nothing, if a capture stands in the way."""
        if not self.settle():
            return False
        for (stream_id, _), mark in (self.marks or {}).items():
            if not (<Mark>mark).is_done():
                keep_until((payload, mark), (<Mark>mark).event, stream_id)
        return True


cdef Uses uses_from(Stream lasting, void* key):
    cdef Uses uses = Uses.__new__(Uses)
    join(lasting)
    uses.pending, uses.pending_key, uses.pending_writes = lasting, key, True
    uses.last_key = key
    if key != <void*>NO_KEY:
        uses.reader = uses.writer = key
    return uses
