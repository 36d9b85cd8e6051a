"""What `Program.compile` does with a cache."""

from __future__ import annotations

import warnings
from hashlib import sha256

from cuda.core._compiler.cache.in_memory import InMemoryProgramCache
from cuda.core._compiler.cache.includes import UnknownInputs
from cuda.core._compiler.cache.keys import key_for
from cuda.core._compiler.cache.on_disk import FileStreamProgramCache
from cuda.core._compiler.cache.resource import ProgramCacheResource, join_value, split_value
from cuda.core._compiler.object_code import DescribedCode, ObjectCode
from cuda.core._compiler.text import c_string, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._compiler.options.program_options import ProgramOptions
    from cuda.core._compiler.program import Compiler

_KEEP_DESCRIPTIONS = (InMemoryProgramCache, FileStreamProgramCache)
_NO_DESCRIPTION = b'{"parameter_lists": {}, "symbols": {}}'


def _description_key(key: bytes, code: bytes) -> bytes:
    """A user's cache keeps only bytes, so there the description is a second entry."""
    return sha256(b"description 1 " + key + sha256(code).digest()).digest()


def _needs_description(target: str, expressions: list[str | bytes]) -> bool:
    return target != "ptx" or bool(expressions)


def _fetch(
    cache: ProgramCacheResource, key: bytes, target: str, name: str, expressions: list[str | bytes]
) -> ObjectCode | None:
    if (found := cache.get(key)) is None:
        return None
    try:
        code = join_value(*split_value(found)) if type(found) is not DescribedCode else found
        if not code:
            return None
        if not _needs_description(target, expressions) or (
            isinstance(cache, _KEEP_DESCRIPTIONS) and not expressions
        ):
            return ObjectCode._create(code, target, name)
        if not isinstance(code, DescribedCode):
            code = join_value(code, bytes(cache.get(_description_key(key, code)) or b""))
        if not isinstance(code, DescribedCode):
            return None  # Without its parameter kinds, the same launch could pass other values.
        symbols = {
            expression: c_string(code.symbols[decode(c_string(expression, "a name"))], "a symbol")
            for expression in expressions
        }
    except (KeyError, ValueError):
        return None
    return ObjectCode._create(code, target, name, symbols)


def compile_through(
    cache: ProgramCacheResource,
    compiler: Compiler,
    options: ProgramOptions,
    target: str,
    expressions: list[str | bytes],
) -> ObjectCode:
    if not isinstance(cache, ProgramCacheResource):
        raise TypeError(f"cache must be a ProgramCacheResource, not {type(cache).__name__}")
    try:
        key = key_for(compiler, options, target, expressions)
    except UnknownInputs as error:
        warnings.warn(f"Compiling without the cache: {error}", RuntimeWarning, stacklevel=3)
        return compiler.compile(target, expressions)
    if (code := _fetch(cache, key, target, options.name or "", expressions)) is not None:
        return code
    code = compiler.compile(target, expressions)
    try:
        # A header that was edited meanwhile would put this code under the old header's key.
        if key == key_for(compiler, options, target, expressions):
            if _needs_description(target, expressions) and not isinstance(
                cache, _KEEP_DESCRIPTIONS
            ):
                content, description = split_value(code)
                cache[_description_key(key, content)] = description or _NO_DESCRIPTION
            cache[key] = code
    except (OSError, UnknownInputs) as error:
        warnings.warn(f"The compiled code was not cached: {error}", RuntimeWarning, stacklevel=3)
    return code
