"""The kinds of compiler and linker option: each checks a field's value and spells its flags."""

from __future__ import annotations

from cuda.core._base.flags import as_flag
from cuda.core._base.integers import as_natural
from cuda.core._compiler.text import c_path, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from collections.abc import Callable
    from typing import Any, TypeAlias

    Path: TypeAlias = str | os.PathLike[str]
    # From a field's name and its value, which is not None, to flags.
    Speller: TypeAlias = Callable[[str, Any], list[str]]

# Far beyond these, the assembler overruns a buffer and NVRTC starts every thread it was asked for.
MAX_ASSEMBLER_OPTION = 4096
MAX_THREADS = 1024


def natural(field: str, value: Any) -> int:
    return as_natural(int(value) if isinstance(value, str) and value.isdecimal() else value, field)


def text(field: str, value: object) -> str:
    if type(value) is str and value.isprintable():
        return value
    return decode(c_path(value, field))


def word(field: str, value: object) -> str:
    """Text for a flag. NVRTC aborts the process on some flags that are blank."""
    if not (result := text(field, value)).strip():
        raise ValueError(f"{field} cannot be blank: leave it as None")
    return result


def assembler_option(field: str, value: object) -> str:
    if len(option := word(field, value)) > MAX_ASSEMBLER_OPTION:
        raise ValueError(f"each of {field} can have at most {MAX_ASSEMBLER_OPTION} characters")
    return option


def thread_count(field: str, value: object) -> int:
    if isinstance(value, bool):
        return 0 if value else 1
    if (count := natural(field, value)) > MAX_THREADS:
        raise ValueError(f"{field} can be at most {MAX_THREADS} threads, or 0 for one on each core")
    return count


def timing_file(field: str, value: object) -> list[str]:
    """True puts the times into the compiler's log, as it does for the linker."""
    if isinstance(value, bool):
        return ["--time=-"] if value else []
    return [f"--time={word(field, value)}"]


def word_or_natural(field: str, value: object) -> str | int:
    return natural(field, value) if hasattr(value, "__index__") else word(field, value)


def items(value: Any) -> list[Any]:
    """One item or any iterable of them, as a list. A string is one item."""
    single = isinstance(value, (str, bytes, bytearray)) or not hasattr(value, "__iter__")
    return [value] if single or getattr(value, "ndim", None) == 0 else list(value)


def switch(flag: str) -> Speller:
    """A flag that is there or not."""
    return lambda field, value: [flag] if as_flag(value, field) else []


def choice(prefix: str, on: str = "true", off: str = "false") -> Speller:
    """A flag that spells both True and False."""
    return lambda field, value: [prefix + (on if as_flag(value, field) else off)]


def one(prefix: str, convert: Callable[[str, Any], object] = word) -> Speller:
    """A flag with a value."""
    return lambda field, value: [f"{prefix}{convert(field, value)}"]


def each(prefix: str, convert: Callable[[str, Any], object] = word) -> Speller:
    """A flag that is repeated for each of several values."""
    return lambda field, value: [f"{prefix}{convert(field, item)}" for item in items(value)]


def current_arch() -> str:
    """The current device's architecture, for options that state none."""
    from cuda.core._devices.device import Device

    try:
        return f"sm_{Device().arch}"
    except Exception as error:
        error.add_note("To compile or link without a GPU, state an architecture: arch='sm_80'.")
        raise
