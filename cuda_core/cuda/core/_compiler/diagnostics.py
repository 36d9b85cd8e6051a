"""Passes on what compilers say: warnings as from the user's own line, and symbols as C++."""

from __future__ import annotations

import re
import sys
import warnings

from cuda.core._compiler.exceptions import CompilerWarning
from cuda.core._formats import mangling

# One message is a line, and the indented lines after it.
_MESSAGE = re.compile(r"^\S[^\n]*+(?:\n[ \t][^\n]*+)*+", re.MULTILINE)
_WARNING = re.compile(r"\b[Ww]arning\b")
_QUOTED_SYMBOL = re.compile(r"(?<=')_Z\w++(?=')")


def with_cpp_names(message: str) -> str:
    """The assembler and the linkers quote symbols."""
    return _QUOTED_SYMBOL.sub(lambda match: mangling.lasting_name(match[0]), message)


def warn(message: str, category: type[Warning] = RuntimeWarning) -> None:
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("cuda.core."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def messages_in(log: str) -> list[str]:
    return _MESSAGE.findall(log)


def warn_of(log: str, hidden_folders: tuple[str, ...]) -> None:
    """Leaves out what is said of files in `hidden_folders`, which the user cannot mend."""
    messages = [
        message
        for message in messages_in(log)
        if _WARNING.search(message.partition("\n")[0])
        and not message.startswith(("Remark:", *hidden_folders))
    ]
    if messages:
        warn(with_cpp_names("\n".join(messages)), CompilerWarning)
