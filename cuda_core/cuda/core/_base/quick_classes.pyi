from collections.abc import Callable

stored_property = property

def construct_quickly(
    cls: type,
    names: tuple[str, ...],
    defaults: dict[str, object],
    checks: dict[str, Callable[[object, str], object]],
) -> None: ...
