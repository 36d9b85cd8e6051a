"""One stream capture, from its beginning to its end."""

from __future__ import annotations

import weakref

from cuda.bindings import driver
from cuda.core._base.driver_calls import call
from cuda.core._base.exceptions import CUDAError
from cuda.core._base.lifetime.captures import payloads_of_capture
from cuda.core.graph._definition import GraphDefinition

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._devices.stream import Stream

_MODES = ("global", "thread_local", "relaxed")
_Status = driver.CUstreamCaptureStatus
_never_ended: list[Stream] = []  # Destroying one would end its capture.


class Capture:
    """Captures `stream` into a new graph, or into `body`, which belongs to the `outer` capture."""

    def __init__(
        self, stream: Stream, mode: object, body: GraphDefinition | None, outer: Capture | None
    ) -> None:
        if mode not in _MODES:
            raise ValueError(f"Unsupported build mode: {mode!r} is not one of {_MODES}")
        native_mode = driver.CUstreamCaptureMode[f"CU_STREAM_CAPTURE_MODE_{str(mode).upper()}"]
        # A share of the stream, so that the capture can be ended even if the stream is closed.
        self._share = stream._share()
        self._stream = int(self._share.handle)
        self._outer = outer
        self._inner: weakref.WeakSet[Capture] = weakref.WeakSet()
        self._users: list[Stream] = []
        self.is_open = True
        self.has_failed = False
        self.unjoined = 0
        context = stream.context
        self.include(stream)
        try:
            self._begin(native_mode, body)
        except BaseException:
            self._release_streams()
            raise
        record = self.definition._record
        record.is_captured = True
        if outer is not None:
            outer._inner.add(self)
        if context.is_green:
            record.attach(context)

    def _begin(self, native_mode: driver.CUstreamCaptureMode, body: GraphDefinition | None) -> None:
        if body is None:
            call(driver.cuStreamBeginCapture, self._stream, native_mode)
        else:
            with body._record as graph:
                call(
                    driver.cuStreamBeginCaptureToGraph,
                    self._stream,
                    graph,
                    None,
                    None,
                    0,
                    native_mode,
                )
        try:
            self._id, captured = call(driver.cuStreamGetCaptureInfo, self._stream)[1:3]
            self.definition = GraphDefinition._adopt(int(captured)) if body is None else body
        except BaseException:
            captured = call(driver.cuStreamEndCapture, self._stream)
            if body is None:
                call(driver.cuGraphDestroy, captured)
            raise

    def include(self, stream: Stream) -> None:
        """Call this before `stream` is captured, so that its earlier work can still be waited for."""
        self._users += stream._expect_capture()

    def _status(self) -> driver.CUstreamCaptureStatus:
        error, status = driver.cuStreamIsCapturing(self._stream)
        # A context that is lost has no captures.
        return _Status.CU_STREAM_CAPTURE_STATUS_NONE if error else status

    def end(self) -> None:
        record = self.definition._record
        with record.lock:
            if not self.is_open:
                return
            is_invalidated = self._status() == _Status.CU_STREAM_CAPTURE_STATUS_INVALIDATED
            if is_invalidated:
                self._abandon_inner()
            # Failing would destroy the graph that such a branch is being captured into.
            if self.unjoined and any(capture.is_open for capture in self._inner):
                raise RuntimeError("join the split builders, or end the open branches, first")
            if self.has_failed and (is_invalidated or self.unjoined):
                self._leave_capturing()
                raise RuntimeError(
                    "the captures of a graph and of one of its branches have both failed, and CUDA "
                    "cannot end the outer one: its stream and Device.sync() stay unusable until "
                    "the process is restarted"
                )
            try:
                call(driver.cuStreamEndCapture, self._stream)
            except CUDAError:
                # From the wrong thread, the capture goes on.
                if self._status() == _Status.CU_STREAM_CAPTURE_STATUS_NONE:
                    self._finish()
                    self._fail()
                raise
            if (payloads := payloads_of_capture(int(self._id))) is not None:
                record.payloads[payloads.user_object] = payloads
            self._finish()

    def _leave_capturing(self) -> None:
        _never_ended.append(self._share._share())
        self._finish()

    def _fail(self) -> None:
        """The driver has destroyed the graph. If that was a branch, it crashes when it destroys the
        graph around it, so that one is given up without being destroyed."""
        self.has_failed = True
        self.definition._record.invalidate()
        if self._outer is not None:
            self._outer._fail()

    def _finish(self) -> None:
        self.is_open = self.definition._record.is_captured = False
        self._release_streams()
        del self._share

    def _release_streams(self) -> None:
        while self._users:
            self._users.pop()._end_capture()

    def _abandon_inner(self) -> None:
        for capture in list(self._inner):
            capture.abandon()

    def abandon(self) -> None:
        """End this capture and those inside it. A graph that nobody wants need not be whole."""
        self._abandon_inner()
        try:
            self.end()
        except (CUDAError, RuntimeError):
            if self.is_open:
                raise
