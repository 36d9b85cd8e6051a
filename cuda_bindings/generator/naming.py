"""The Python names of the exceptions convention: snake_case, without the library's prefix."""

from __future__ import annotations

import builtins
import keyword
import re

from .annotations import Annotations


def snake_case(name: str) -> str:
    """getNVMLVersion becomes get_nvml_version, and clockMHz clock_m_hz."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def shortened(members: dict[str, int]) -> dict[str, int]:
    """Without the leading words that all share, unless a name would then start with a digit."""
    words = [(snake_case(n).upper() if n.isalpha() else n).split("_") for n in members]
    shared = 0
    while all(len(name) > shared + 1 and name[shared] == words[0][shared] for name in words):
        shared += 1
    short = ["_".join(name[shared:]) for name in words]
    if not all(name.isidentifier() for name in short):
        return members
    return dict(zip(short, members.values(), strict=True))


def _respelled(name: str, respellings: dict[str, str]) -> str:
    for words, replacement in respellings.items():
        name = re.sub(rf"(?<![a-z]){words}(?![a-z])", replacement, name)
    return name


class Names:
    """Rules first; `python_names` has the exceptions."""

    def __init__(self, annotations: Annotations) -> None:
        self._annotations, self._given = annotations, annotations.python_names

    def bare(self, name: str) -> str:
        prefix = next((p for p in self._annotations.prefixes if name.startswith(p)), "")
        return name.removeprefix(prefix)

    def function(self, name: str) -> str:
        return self._given.get(name) or self._snake(self.bare(name))

    def parameter(self, function: str, name: str) -> str:
        given = self._given.get(f"{function}.{name}") or self._given.get(name)
        plain = given or self._snake(name)
        return plain + "_" if keyword.iskeyword(plain) else plain

    def field(self, owner: str, name: str) -> str:
        plain = self.parameter(owner, name)
        return plain + "_" if plain in self._annotations.reserved_fields else plain

    def type(self, name: str) -> str:
        return self._given.get(name) or self.bare(name).removesuffix("_t")

    def dtype(self, struct: str) -> str:
        return self._given.get(f"{struct}.dtype") or f"{snake_case(struct)}_dtype"

    def enumerator(self, enum: str, name: str) -> str:
        """Loses the library's prefix and the enum's own name, or what `member_prefixes` gives."""
        words = self._annotations.member_prefixes.get(enum, f"{snake_case(enum).upper()}_")
        return self._given.get(name) or self.bare(name).replace(words, "", 1)

    def macro_member(self, macro: str, tail: str) -> str:
        return self._given.get(macro) or (tail if tail.isupper() else snake_case(tail).upper())

    def error_classes(self, status: str) -> list[str]:
        """The class of one status, then its alias if the plain name is also a builtin's."""
        plain = "".join(word.title() for word in status.split("_")[1:]) + "Error"
        stem = self._annotations.error["name"].removesuffix("Error")
        return [stem + plain, plain] if hasattr(builtins, plain) else [plain]

    def _snake(self, name: str) -> str:
        return _respelled(snake_case(name), self._annotations.respellings)
