"""What `Program.compile` does with a cache."""

from __future__ import annotations

from hashlib import sha256

from cuda.core._compiler.cache import keys
from cuda.core._compiler.cache.resource import ProgramCacheResource, join_value, split_value
from cuda.core._compiler.diagnostics import warn
from cuda.core._compiler.exceptions import UnknownInputs
from cuda.core._compiler.object_code import DescribedCode, ObjectCode
from cuda.core._compiler.text import c_string, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._compiler.options.program_options import ProgramOptions
    from cuda.core._compiler.program import Compiler


def _description_key(key: bytes, code: bytes) -> bytes:
    """A user's cache keeps only bytes, so there the description is a second entry."""
    return sha256(b"description 1 " + key + sha256(code).digest()).digest()


def _files_are_unchanged(states: dict[str, object]) -> bool:
    from cuda.core._compiler.backends.nvcc_compiler import state_of

    return all(state_of(path) == state for path, state in states.items())


def _fetch(
    cache: ProgramCacheResource, key: bytes, target: str, name: str, expressions: list[str | bytes]
) -> ObjectCode | None:
    if (found := cache.get(key)) is None:
        return None
    try:
        code = join_value(*split_value(found)) if type(found) is not DescribedCode else found
        if code and not isinstance(code, DescribedCode) and not cache._keeps_descriptions:
            code = join_value(code, bytes(cache.get(_description_key(key, code)) or b""))
        # Code that was stored by hand may lack its signatures, and lacks its log.
        if not isinstance(code, DescribedCode) or "log" not in code.record:
            return None
        if "files" in code.record and not _files_are_unchanged(code.record["files"]):
            return None
        symbols = {
            expression: c_string(code.symbols[decode(c_string(expression, "a name"))], "a symbol")
            for expression in expressions
        }
    except (KeyError, ValueError):
        return None
    return ObjectCode._create(code, target, name, symbols)


def _store(cache: ProgramCacheResource, key: bytes, code: ObjectCode) -> None:
    if not cache._keeps_descriptions:
        content, description = split_value(code)
        cache[_description_key(key, content)] = description
    cache[key] = code


def compile_through(
    cache: ProgramCacheResource,
    compiler: Compiler,
    options: ProgramOptions,
    target: str,
    expressions: list[str | bytes],
    *,
    is_default: bool,
) -> tuple[ObjectCode, bool]:
    """The code, and whether it was a hit. Nobody asked for the default cache, so it never warns."""
    if not isinstance(cache, ProgramCacheResource):
        raise TypeError(
            f"cache must be True, False or a ProgramCacheResource, not {type(cache).__name__}"
        )
    try:
        key = keys.key_for(compiler, options, target, expressions)
    except UnknownInputs as error:
        if not is_default:
            warn(f"Compiling without the cache: {error}")
        return compiler.compile(target, expressions), False
    if (code := _fetch(cache, key, target, options.name or "", expressions)) is not None:
        compiler.log = code._record["log"]
        return code, True
    code = compiler.compile(target, expressions)
    code._record["log"] = compiler.log
    try:
        # A header that was edited meanwhile would put this code under the old header's key.
        if code._read() and not ((headers := keys.headers_of(compiler)) and headers.have_changed()):
            _store(cache, key, code)
    except OSError as error:
        if not is_default:
            warn(f"The compiled code was not cached: {error}")
    return code, False
