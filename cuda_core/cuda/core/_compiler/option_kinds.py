"""The kinds of compiler and linker option: each checks a field's value and spells its flags."""

from __future__ import annotations

from cuda.core._compiler.text import c_path, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from collections.abc import Callable, Mapping
    from typing import Any, TypeAlias

    Path: TypeAlias = str | os.PathLike[str]
    # From a field's name and its value, which is not None, to flags.
    Speller: TypeAlias = Callable[[str, Any], list[str]]


def truth(field: str, value: Any) -> bool:
    """Strings are refused because "false" is true."""
    if hasattr(value, "__len__") or value not in (True, False):
        raise TypeError(f"{field} must be True, False or None, not {value!r}")
    return bool(value)


def natural(field: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{field} must be an integer, not {value!r}")
    number: int = value.__index__()
    if not 0 <= number < 2**31:
        raise ValueError(f"{field} must be from 0 to {2**31 - 1}, not {number}")
    return number


def text(field: str, value: object) -> str:
    return decode(c_path(value, field))


def text_or_natural(field: str, value: object) -> str | int:
    return natural(field, value) if hasattr(value, "__index__") else text(field, value)


def items(value: Any) -> list[Any]:
    """One item or any iterable of them, as a list. A string is one item."""
    single = isinstance(value, (str, bytes, bytearray)) or not hasattr(value, "__iter__")
    return [value] if single else list(value)


def settle_iterators(options: object) -> None:
    """Options are read more than once, and a generator can be read only once."""
    for field, value in vars(options).items():
        if hasattr(value, "__next__"):
            setattr(options, field, list(value))


def switch(flag: str) -> Speller:
    """A flag that is there or not."""
    return lambda field, value: [flag] if truth(field, value) else []


def choice(prefix: str, on: str = "true", off: str = "false") -> Speller:
    """A flag that spells both True and False."""
    return lambda field, value: [prefix + (on if truth(field, value) else off)]


def one(prefix: str, convert: Callable[[str, Any], object] = text) -> Speller:
    """A flag with a value."""
    return lambda field, value: [f"{prefix}{convert(field, value)}"]


def each(prefix: str, convert: Callable[[str, Any], object] = text) -> Speller:
    """A flag that is repeated for each of several values."""
    return lambda field, value: [f"{prefix}{convert(field, item)}" for item in items(value)]


def spell(options: object, spellers: Mapping[str, Speller]) -> list[bytes]:
    """The flags for the fields of `options` that are set."""
    return [
        flag.encode(errors="surrogateescape")
        for field, speller in spellers.items()
        if (value := getattr(options, field)) is not None
        for flag in speller(field, value)
    ]


def from_argument(cls: type, options: object) -> Any:
    """An `options` argument, which may also be None or a dict, as an instance of `cls`."""
    if isinstance(options, cls):
        return options
    if options is None or isinstance(options, dict):
        return cls(**(options or {}))
    raise TypeError(f"options must be {cls.__name__} or a dict, not {type(options).__name__}")


def current_arch() -> str:
    """The current device's architecture, for options that state none."""
    from cuda.core._device import Device

    try:
        return f"sm_{Device().arch}"
    except Exception as error:
        error.add_note("To compile or link without a GPU, state an architecture: arch='sm_80'.")
        raise
