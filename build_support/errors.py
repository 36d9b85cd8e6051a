"""The one error that the build and its tools report without a traceback."""


class BuildError(SystemExit):
    """A problem that the user can fix, stated in one sentence."""

    def __init__(self, message: str) -> None:
        super().__init__(f"error: {message}")
