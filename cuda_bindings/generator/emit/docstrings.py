"""What help() says of a function. Its first line is ours, from annotations/summaries/."""

from __future__ import annotations

import functools
import re
from pathlib import Path

import yaml

_SUMMARIES = Path(__file__).parents[2] / "annotations" / "summaries"


@functools.cache
def _summaries() -> dict[str, str]:
    return {
        name: text
        for path in sorted(_SUMMARIES.glob("*.yaml"))
        for names, text in yaml.safe_load(path.read_bytes()).items()
        for name in names.split()
    }


def summary(c_name: str) -> str:
    """A function that is newer than the summaries only names itself."""
    return _summaries().get(re.sub(r"_v\d+$", "", c_name), f"Call {c_name}.")


def literal(*paragraphs: str) -> str:
    """On one line, so that indenting the code does not change the text."""
    return repr("\n\n".join(paragraphs))
