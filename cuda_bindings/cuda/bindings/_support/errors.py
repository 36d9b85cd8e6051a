"""Errors for a library or function that cannot be had, and errors of several types at once."""

_unions: dict[tuple[type[Exception], ...], type[Exception]] = {}


def also(kind: type[Exception], *others: type[Exception]) -> type[Exception]:
    """`kind`, which handlers for `others` catch too: those that NVIDIA's packages raise there."""
    if (union := _unions.get(kinds := (kind, *others))) is None:
        members = {
            "__module__": kind.__module__,
            "__reduce__": lambda error: (_rebuild, (kinds, error.args), vars(error)),
        }
        union = _unions.setdefault(kinds, type(kind.__name__, kinds, members))
    return union


def _rebuild(kinds: tuple[type[Exception], ...], args: tuple[object, ...]) -> Exception:
    return also(*kinds)(*args)


class NotSupportedError(RuntimeError):
    """This installation cannot provide what was asked for."""


class LibraryNotFoundError(NotSupportedError):
    """No usable copy of a CUDA library was found."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem, remedy)
        self.problem, self.remedy = problem, remedy

    def __str__(self) -> str:
        return f"{self.problem} {self.remedy}"

    def __reduce__(self) -> tuple[object, ...]:
        return library_not_found, (self.problem, self.remedy), vars(self)


_with_pathfinder: dict[type, type[LibraryNotFoundError]] = {}


def library_not_found(problem: str, remedy: str) -> LibraryNotFoundError:
    """Programs that have cuda-pathfinder catch its error, so there it is one of those too."""
    try:
        from cuda.pathfinder import DynamicLibNotFoundError  # type: ignore[import-untyped]
    except ImportError:
        return LibraryNotFoundError(problem, remedy)
    if DynamicLibNotFoundError not in _with_pathfinder:
        bases = LibraryNotFoundError, DynamicLibNotFoundError
        both = type(LibraryNotFoundError.__name__, bases, {"__module__": __name__})
        _with_pathfinder[DynamicLibNotFoundError] = both
    return _with_pathfinder[DynamicLibNotFoundError](problem, remedy)


class FunctionNotFoundError(NotSupportedError):
    """The library that was found is too old to have a function."""
