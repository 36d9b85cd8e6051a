"""Errors raised when a library, or a function in it, cannot be had."""


class NotSupportedError(RuntimeError):
    """This installation cannot provide what was asked for."""


class LibraryNotFoundError(NotSupportedError):
    """No usable copy of a CUDA library was found."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem, remedy)
        self.problem, self.remedy = problem, remedy

    def __str__(self) -> str:
        return f"{self.problem} {self.remedy}"


class FunctionNotFoundError(NotSupportedError):
    """The library that was found is too old to have a function."""
