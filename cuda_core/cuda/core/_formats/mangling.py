"""Reads a kernel's parameter list from its C++ symbol (the Itanium mangling), in linear time.

A symbol gives neither the size of a struct nor the type behind an enum, so there is an answer only
when every parameter is a builtin type or a pointer.
"""

from __future__ import annotations

MAX_SYMBOL_LENGTH = 1 << 20
MAX_NESTING = 64

_POINTER = "p8"
_VOID = "void"
_OPAQUE = "opaque"
_BUILTINS = {
    **dict.fromkeys("bcah", "i1"),
    **dict.fromkeys("st", "i2"),
    **dict.fromkeys("ijw", "i4"),
    **dict.fromkeys("lmxy", "i8"),
    **dict.fromkeys("noeg", _OPAQUE),  # 128-bit integers and floats
    "f": "f4",
    "d": "f8",
    "v": _VOID,
}
_DIGITS = frozenset("0123456789")
_BASE_36 = _DIGITS | frozenset("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
_QUALIFIERS = frozenset("rVK")


class _NotUnderstood(Exception):
    pass


class _Parser:
    def __init__(self, symbol: str) -> None:
        self._symbol = symbol
        self._position = 0
        # What S_, S0_, ... and T_, T0_, ... refer back to.
        self._substitutions: list[str] = []
        self._template_arguments: list[str] = []

    def _peek(self) -> str:
        return self._symbol[self._position : self._position + 1]

    def _take(self, text: str) -> bool:
        found = self._symbol.startswith(text, self._position)
        self._position += len(text) * found
        return found

    def _expect(self, text: str) -> None:
        if not self._take(text):
            raise _NotUnderstood

    def _run_of(self, letters: frozenset[str]) -> str:
        start = self._position
        while self._peek() in letters:
            self._position += 1
        if self._position - start > 24:
            raise _NotUnderstood
        return self._symbol[start : self._position]

    def _reference(self, table: list[str], base: int) -> str:
        digits = self._run_of(_BASE_36 if base == 36 else _DIGITS)
        self._expect("_")
        index = int(digits, base) + 1 if digits else 0
        if index >= len(table):
            raise _NotUnderstood
        return table[index]

    def _identifier(self) -> None:
        self._take("L")  # Internal linkage.
        length = int(self._run_of(_DIGITS) or 0)
        self._position += length
        if not length or self._position > len(self._symbol):
            raise _NotUnderstood

    def _arguments(self, depth: int) -> list[str]:
        arguments = []
        while not self._take("E"):
            if self._take("L"):
                self._type(depth)
                self._take("n")
                self._run_of(_DIGITS)
                self._expect("E")
                arguments.append(_OPAQUE)
            elif self._take("XT"):  # An expression that is just a template parameter.
                self._reference(self._template_arguments, 10)
                self._expect("E")
                arguments.append(_OPAQUE)
            else:
                arguments.append(self._type(depth))
        return arguments

    def _name(self, depth: int) -> list[str] | None:
        """Skips a name, and returns the template arguments that end it, if any do."""
        if not self._take("N"):
            self._take("St")
            self._identifier()
            if not self._take("I"):
                return None
            self._substitutions.append(_OPAQUE)
            return self._arguments(depth)
        if not self._take("St") and self._take("S"):
            self._reference(self._substitutions, 36)
        while True:
            arguments = self._arguments(depth) if self._take("I") else None
            if arguments is None:
                self._identifier()
            if self._take("E"):
                return arguments
            self._substitutions.append(_OPAQUE)

    def _type(self, depth: int) -> str:
        if (depth := depth + 1) > MAX_NESTING:
            raise _NotUnderstood
        if builtin := _BUILTINS.get(self._peek()):
            self._position += 1
            return builtin
        kind = _OPAQUE
        if self._run_of(_QUALIFIERS):
            kind = self._type(depth)
        elif self._take("P"):
            self._type(depth)
            kind = _POINTER
        elif self._take("A"):
            self._run_of(_DIGITS)
            self._expect("_")
            self._type(depth)
        elif self._take("F"):
            self._arguments(depth)
        elif self._take("T"):
            kind = self._reference(self._template_arguments, 10)
        elif not self._symbol.startswith("St", self._position) and self._take("S"):
            earlier = self._reference(self._substitutions, 36)
            if not self._take("I"):
                return earlier
            self._arguments(depth)
        else:
            self._name(depth)
        self._substitutions.append(kind)
        return kind

    def parameters(self) -> list[str]:
        self._expect("_Z")
        if (arguments := self._name(0)) is not None:
            self._template_arguments = arguments
            self._type(0)  # A template's symbol has its return type too.
        parameters = [self._type(0)]
        while self._peek():
            parameters.append(self._type(0))
        return parameters


def parameter_list(symbol: str) -> str | None:
    """The parameter list in the form that ptx.py describes, or None if it cannot be trusted."""
    if len(symbol) > MAX_SYMBOL_LENGTH:
        return None
    try:
        parameters = _Parser(symbol).parameters()
    except _NotUnderstood:
        return None
    if parameters == [_VOID]:
        return ""
    return None if {_VOID, _OPAQUE} & set(parameters) else " ".join(parameters)
