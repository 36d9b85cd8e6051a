"""The Python names of the exceptions convention: snake_case, without the library's prefix."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable

from .annotations import Annotations


def snake_case(name: str) -> str:
    """getNVMLVersion becomes get_nvml_version, and clockMHz clock_m_hz."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def shared_words(names: Iterable[str]) -> str:
    """The leading words that all the names have in common, with the underscore after them."""
    shared = ""
    for words in zip(*(name.split("_")[:-1] for name in names), strict=False):
        if len(set(words)) > 1:
            break
        shared += words[0] + "_"
    return shared


class Names:
    """Rules first; `python_names` has the exceptions."""

    def __init__(self, annotations: Annotations) -> None:
        self._annotations, self._given = annotations, annotations.python_names

    def bare(self, name: str) -> str:
        prefix = next((p for p in self._annotations.prefixes if name.startswith(p)), "")
        return name.removeprefix(prefix)

    def function(self, name: str) -> str:
        return self._given.get(name) or snake_case(self.bare(name))

    def parameter(self, function: str, name: str) -> str:
        given = self._given.get(f"{function}.{name}") or self._given.get(name)
        plain = given or snake_case(name)
        return plain + "_" if keyword.iskeyword(plain) else plain

    def type(self, name: str) -> str:
        return self._given.get(name) or self.bare(name).removesuffix("_t")

    def members(self, enum: str, members: Iterable[str]) -> dict[str, str]:
        """Each loses the library's prefix, then the words that all share with the enum's name."""
        bare = {member: self.bare(member) for member in members}
        shared = shared_words(bare.values())
        spelled = snake_case(enum).upper().replace("_", "")
        while shared and not spelled.startswith(shared.replace("_", "")):
            shared = shared[: shared.rfind("_", 0, -1) + 1]
        shared = self._annotations.member_prefixes.get(enum, shared)
        return {member: name.removeprefix(shared) for member, name in bare.items()}
