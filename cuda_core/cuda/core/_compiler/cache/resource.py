"""What every program cache has in common."""

from __future__ import annotations

import json
import re
from abc import ABC, abstractmethod

from cuda.core._base.arguments import as_integer
from cuda.core._base.exceptions import also
from cuda.core._compiler.object_code import DescribedCode, ObjectCode
from cuda.core._compiler.text import c_string, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any, Self, TypeAlias

    Key: TypeAlias = bytes | str
    Value: TypeAlias = bytes | bytearray | memoryview | ObjectCode

_PARAMETER_LIST = re.compile(r"(?:[ifpb?][0-9]{1,12}(?: |\Z))*+")
_RECORD = {"note": str, "log": str, "files": dict, "math": dict}


def key_bytes(key: object) -> bytes:
    if isinstance(key, str):
        return key.encode(errors="surrogatepass")
    if isinstance(key, (bytes, bytearray, memoryview)):
        return bytes(key)
    raise TypeError(
        f"keys are str or bytes, as from make_program_cache_key, not {type(key).__name__}"
    )


def checked_size_limit(max_size_bytes: Any) -> int | None:
    if isinstance(max_size_bytes, bool):
        raise TypeError(f"max_size_bytes must be an integer or None, not {max_size_bytes}")
    return None if max_size_bytes is None else as_integer(max_size_bytes, "max_size_bytes", 1)


def split_value(value: object) -> tuple[bytes, bytes]:
    """A value's code, and its description as JSON, which is empty for plain bytes."""
    if isinstance(value, ObjectCode):
        code = value._read()
        if value._parameter_lists is None and not value.symbol_mapping and not value._record:
            return code, b""
        parameter_lists, record = value._parameter_lists or {}, value._record
        symbols = {
            decode(c_string(name, "a name")): decode(c_string(symbol, "a symbol"))
            for name, symbol in value.symbol_mapping.items()
        }
    elif isinstance(value, DescribedCode):
        code, parameter_lists, symbols = bytes(value), value.parameter_lists, value.symbols
        record = value.record
    elif isinstance(value, (bytes, bytearray, memoryview)):
        return bytes(value), b""
    else:
        raise TypeError(f"cache values must be bytes or ObjectCode, not {type(value).__name__}")
    return code, json.dumps(
        {"parameter_lists": parameter_lists, "symbols": symbols, **record}
    ).encode()


def join_value(code: bytes, description: bytes) -> bytes:
    """The inverse of `split_value`. Raises ValueError if the description is damaged."""
    if not description:
        return code
    value = DescribedCode(code)
    try:
        fields = json.loads(description)
        value.parameter_lists, value.symbols = fields["parameter_lists"], fields["symbols"]
        value.record = {name: fields[name] for name in _RECORD if name in fields}
        sound = all(isinstance(item, _RECORD[name]) for name, item in value.record.items())
        sound = sound and all(map(_PARAMETER_LIST.fullmatch, value.parameter_lists.values()))
        sound = sound and all(c_string(symbol, "a symbol") for symbol in value.symbols.values())
    except (AttributeError, KeyError, RecursionError, TypeError):
        sound = False
    if not sound:
        raise ValueError("the description of a cache entry is damaged")
    return value


class ProgramCacheResource(ABC):
    """A store of compiled code for `Program.compile(cache=...)`. Subclass it to make your own.

    Keys are bytes or str, and a str stands for its UTF-8 bytes. A value goes in as bytes or as an
    ObjectCode, which stands for its code, and comes out as bytes.
    """

    __module__ = "cuda.core.utils"

    _keeps_descriptions = False

    @abstractmethod
    def __getitem__(self, key: Key) -> bytes:
        """Return the code stored under `key`, or raise KeyError."""

    @abstractmethod
    def __setitem__(self, key: Key, value: Value) -> None:
        """Store `value` under `key`."""

    @abstractmethod
    def __delitem__(self, key: Key) -> None:
        """Remove the entry, or raise KeyError."""

    @abstractmethod
    def __len__(self) -> int:
        """Return the number of entries."""

    @abstractmethod
    def clear(self) -> None:
        """Remove every entry."""

    def get(self, key: Key, default: bytes | None = None) -> bytes | None:
        """Return the code stored under `key`, or `default`."""
        try:
            return self[key]
        except KeyError:
            return default

    def update(self, items: Mapping[Key, Value] | Iterable[tuple[Key, Value]], /) -> None:
        """Store each pair of a mapping or of an iterable."""
        given: Any = items.items() if hasattr(items, "items") else items
        try:
            pairs = [(key, value) for key, value in given]
        except (TypeError, ValueError) as error:
            raise also(TypeError, ValueError)(
                f"items must be a mapping, or pairs of key and value: {error}"
            ) from error
        for key, value in pairs:
            self[key] = value

    def close(self) -> None:  # noqa: B027
        """Release what the cache holds open. Its entries are kept."""

    def __contains__(self, key: Key) -> bool:
        return self.get(key) is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
