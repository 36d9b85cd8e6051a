"""Finds where our outcome of a probe is not NVIDIA's.

Ours may be of a subclass of their type, and may have more attributes.
"""

import re
from typing import NamedTuple

# The kinds of difference.
ACCEPTS = "we accept"
REFUSES = "we refuse"
OTHER_ERROR = "other error"
OTHER_VALUE = "other value"
THEY_CRASH = "they crash"
WE_CRASH = "we crash"
SAME_WORDS = "same words"
UNPREPARED = "no fixture"

# A shorter run of words, such as "must be an integer, got", is how anyone would say it.
MOST_SHARED_WORDS = 5


class Difference(NamedTuple):
    kind: str
    path: str
    theirs: str
    ours: str


def differences(theirs, ours):
    if "crash" in ours:
        return [Difference(WE_CRASH, "", summary(theirs.get("value", theirs)), ours["crash"])]
    if "crash" in theirs:
        return [Difference(THEY_CRASH, "", theirs["crash"], summary(ours.get("value", ours)))]
    if "unprepared" in theirs or "unprepared" in ours:
        both = (summary(side.get("unprepared", "fine")) for side in (theirs, ours))
        return [Difference(UNPREPARED, "", *both)]
    return list(_between(theirs["value"], ours["value"], ""))


def raises(described):
    return isinstance(described, dict) and "raises" in described


def _between(theirs, ours, path):
    def found(kind):
        return Difference(kind, path, summary(theirs), summary(ours))

    if raises(theirs) and raises(ours):
        if theirs["raises"][0] not in ours["raises"]:
            yield found(OTHER_ERROR)
        if is_repeated(theirs["message"], ours["message"]):
            yield found(SAME_WORDS)
    elif raises(theirs) or raises(ours):
        yield found(ACCEPTS if raises(theirs) else REFUSES)
    elif not (isinstance(theirs, dict) and isinstance(ours, dict)):
        if isinstance(ours, dict) and type(theirs).__name__ in ours["type"][1:]:
            ours = ours["is"][1]  # an enum's value
        if type(theirs) is not type(ours) or theirs != ours:
            yield found(OTHER_VALUE)
    elif (
        theirs["type"][0] not in ours["type"]
        or theirs.get("is") != ours.get("is")
        or ("items" in theirs and len(theirs["items"]) != len(ours.get("items", ())))
        or theirs.get("fields", {}).keys() != ours.get("fields", {}).keys()
    ):
        yield found(OTHER_VALUE)
    else:
        for index, pair in enumerate(zip(theirs.get("items", ()), ours.get("items", ()))):  # noqa: B905
            yield from _between(*pair, f"{path}[{index}]")
        for part in "fields", "attributes":
            for name, value in theirs.get(part, {}).items():
                absent = {"raises": ["AttributeError"], "message": ""}
                yield from _between(value, ours.get(part, {}).get(name, absent), f"{path}.{name}")


# What both sides pass on from Python, Cython, NumPy or a CUDA library.
_NOT_THEIR_WORDS = re.compile(
    r"positional argument|keyword(-only)? argument|object (is not|has no|cannot be|does not)"
    r"|has incorrect type|is not a valid \w+$|not supported between|unhashable type|\[Errno"
    r"|to unpack|is not writable$|unsupported operand|cannot assign to field|not understood"
    r"|ERROR_[A-Z_]+|Cannot interpret|cannot pickle|invalid literal|convert|has no attribute"
    r"|abstract class|an integer is required|indices must be|argument must be|\bcodec\b|^DLPack only"
    r"|^slice step|bytes-like object|^fake failure|index out of range|^Not (Supported|Found)$"
    r"|^could not broadcast|^Invalid Argument$|^Insufficient Permissions$"
)


def _words(message):
    """Quoted text and numbers come from the probe."""
    return re.findall(r"[a-z_]{2,}|\ba\b", re.sub(r"'[^']*'|<[^>]*>", "", message.lower()))


def is_repeated(theirs, ours):
    if _NOT_THEIR_WORDS.search(theirs):
        return False
    their_words, our_words = _words(theirs), _words(ours)
    if their_words == our_words:
        return len(our_words) > 1
    size, text = MOST_SHARED_WORDS + 1, f" {' '.join(our_words)} "
    runs = (their_words[start : start + size] for start in range(len(their_words) - size + 1))
    return any(f" {' '.join(run)} " in text for run in runs)


def summary(described):
    if raises(described):
        kinds = [
            kind
            for kind in described["raises"]
            if kind not in ("Exception", "BaseException", "object")
        ]
        return f"{'/'.join(kinds) or 'Exception'}: {described['message'].strip()[:160]!r}"
    if not isinstance(described, dict) or "type" not in described:
        return repr(described)[:160]
    content = described.get("is", "")
    if "items" in described:
        content = f"[{', '.join(map(summary, described['items']))}]"
    elif "fields" in described:
        content = {name: summary(value) for name, value in described["fields"].items()}
    return f"{described['type'][0]} {content}".strip()[:300]
