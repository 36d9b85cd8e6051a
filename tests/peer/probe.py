"""A probe is a short program. Its outcome is the value of its last expression, or its exception.

The names that it does not define come from `fixtures.py` and `tools.py`.
"""

import ast
import re
from typing import NamedTuple

# Where a probe can run.
ANYWHERE = "anywhere"
STAND_IN = "stand-in"  # It would change a real machine, or needs a second device or OpenGL.
NO_DRIVER = "no driver"
RUNS_KERNELS = "runs kernels"  # Without a GPU, on the emulator.


class Probe(NamedTuple):
    source: str
    where: str = ANYWHERE
    is_ordinary: bool = True  # Only these are timed, and count as covering a name.
    varies: str = ""  # The source of the ordinary probe that this one is an edge of.


def listed(text, where=ANYWHERE):
    """One probe for each line, or several if it has arguments in backticks.

    The first of these has the ordinary arguments. Each other one replaces one argument:

        `256`               by the edge and wrong values that suit 256
        `256 | 3 | 7`       by those, and also by 3 and 7
        `=256 | 3 | 7`      by 3 and 7 alone

    An indented line continues the one above it.
    """
    for line in re.sub(r"\n +", " ", text).strip().splitlines():
        parts = line.split("`")
        choices = [_choices(marked) for marked in parts[1::2]]
        parts[1::2] = [values[0] for values in choices]
        yield Probe(ordinary := "".join(parts), where, varies=ordinary)
        for position, values in enumerate(choices):
            before, after = parts[: 2 * position + 1], parts[2 * position + 2 :]
            for value in values[1:]:
                yield Probe("".join([*before, value, *after]), where, False, ordinary)


# 2**50 is more than can be addressed, so that no driver sets out to allocate it.
_ANY = ["None", "'x'", "1", "object()"]
_BY_TYPE = {
    int: ["0", "1", "-1", "2**50", "2**64", "True", "1.5", "'1'", "None", "{}.0", "np.int64({})"],
    bool: ["True", "False", "0", "1", "2", "None", "'false'", "[]", "np.True_"],
    float: ["0", "-1.5", "1e300", "float('nan')", "'1'", "None", "np.float32({})"],
    str: ["''", "'x'", "{}.upper()", "{}.encode()", "None", "1"],
    bytes: ["b''", "bytearray({})", "memoryview({})", "'x'", "None", "1"],
    tuple: [
        *("()", "list({})", "iter({})", "None", "'x'", "1"),
        *(f"({first}, *{{}}[1:])" for first in ("None", "1.5", "-1")),
    ],
    list: ["[]", "tuple({})", "iter({})", "[None]", "['x']", "None", "'x'", "1"],
}
_RELATIVES = {
    "stream": [
        *("closed(stream)", "LEGACY_DEFAULT_STREAM", "PER_THREAD_DEFAULT_STREAM"),
        *("Foreign(stream)", "stream.handle", "int(stream.handle)", "0"),
    ],
    "buffer": ["closed(buffer)", "pinned", "int(buffer.handle)"],
    "other": ["closed(other)", "pinned", "int(other.handle)"],
    "managed": ["closed(managed)", "buffer"],
    "event": ["closed(event)", "stream", "event.handle"],
    "device": ["0", "-1", "99", "np.int32(0)", "Host()"],
    "kernel": ["kernel.handle", "module"],
}


def _choices(marked):
    ordinary, *extra = marked.removeprefix("=").split(" | ")
    suited = [] if marked.startswith("=") else _suited_to(ordinary)
    return list(dict.fromkeys([ordinary, *extra, *suited]))


def _suited_to(ordinary):
    node = ast.parse(ordinary, mode="eval").body
    kind = {ast.Tuple: tuple, ast.List: list}.get(type(node), type(getattr(node, "value", None)))
    if kind in _BY_TYPE:
        return [value.format(ordinary) for value in _BY_TYPE[kind]]
    return _RELATIVES.get(ordinary, []) + _ANY
