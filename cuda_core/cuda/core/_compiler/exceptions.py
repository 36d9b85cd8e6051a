"""What only compiling raises."""


class CompilerWarning(UserWarning):
    """A compiler warned about the source, and `Program.compile` was given no `logs`."""

    __module__ = "cuda.core"


class UnknownInputs(ValueError):
    """No cache key can cover all that this compile reads or does."""
