"""What a source seems to declare, read without preprocessing.

It supplies the names to ask the compiler about, and never a type: a wrong guess costs only time.
"""

from __future__ import annotations

import re

from cuda.core._formats.declarations import BUILTIN_WORDS, QUALIFIERS, TAGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuda.core._compiler.headers.inputs import Headers

# Beyond this, a second compile is cheaper than reading on.
MAX_HEADER_BYTES = 1 << 18
MAX_STATEMENT = 1 << 20
MAX_NAMESPACES = 64

_IF, _ELSE, _END_IF = "\1", "\2", "\3"
# What is not closed runs to its natural end, so that no text is scanned twice.
_NOISE = re.compile(
    r"/(?:/(?:[^\n\\]++|\\.?)*+|\*(?:[^*]++|\*(?!/))*+(?:\*/)?)"
    r"|\"(?:[^\"\\\n]++|\\.)*+\"?|'(?<!\w')(?:[^'\\\n]++|\\.)*+'?"
    r"|#[ \t]*+(\w*+)(?:[^\n\\/]++|\\.?|/(?!\*))*+",
    re.DOTALL,
)
_STATEMENT_END = re.compile(r"[;{}]")
_BRACE = re.compile(r"[{}]")
_BRACKET_OR_COMMA = re.compile(r"[(),<>\[\]]")
_WORD = re.compile(r"\w++")
_TYPE_WORD = re.compile(r"\w++(?: ?:: ?\w++)*+")
_NAMESPACE = re.compile(r"(?:inline )?namespace\b ?([\w:]*+)")
_TYPE_HEAD = re.compile(
    r"(typedef )?(struct|enum)\b(?: class\b| struct\b)?(?: ?(?:alignas|__align__) ?\(\w++\))? ?(\w*+)( ?:.*)?"
)
_TYPEDEF_NAME = re.compile(r"\s*+(\w++)\s*+;")
_MEMBER = re.compile(r"([\w:* ]*?[ *])??(\w++) ?(?:\[[^\[\]]++\] ?)*+(?:=[^()]*+)?")


class KernelDefinition:
    """`scope` ends in "::" or is empty; `names` are the parameters', where they have one."""

    def __init__(self, scope: str, name: str, head: str, parameters: str) -> None:
        self.scope, self.name = scope, name
        words = _WORD.findall(head)
        self.is_template = "template" in words
        self.is_static = "static" in words
        self.is_extern_c = '"C"' in head
        self.is_conditional = False
        self.words = set(_WORD.findall(parameters))
        self.names = _parameter_names(parameters)


def _split(text: str) -> list[str]:
    """At the commas outside brackets."""
    parts, depth, start = [], 0, 0
    for match in _BRACKET_OR_COMMA.finditer(text):
        if match[0] != ",":
            depth += 1 if match[0] in "(<[" else -1
        elif not depth:
            parts.append(text[start : match.start()])
            start = match.end()
    return [*parts, text[start:]]


def _parameter_name(parameter: str) -> str | None:
    declarator = parameter.partition("=")[0].strip()
    if "(*" in declarator and declarator.endswith((")", "]")):  # To a function or an array.
        inner = _WORD.findall(declarator.partition("(*")[2].partition(")")[0])
        return inner[-1] if inner and inner[-1] not in QUALIFIERS else None
    if declarator.endswith("]"):
        declarator = declarator.partition("[")[0].rstrip()
    words = [word for word in _WORD.findall(declarator) if word not in QUALIFIERS | TAGS]
    if len(words) < 2 or words[-1] in BUILTIN_WORDS or not declarator.endswith(words[-1]):
        return None
    return None if declarator.removesuffix(words[-1]).rstrip().endswith("::") else words[-1]


def _parameter_names(parameters: str) -> tuple[str | None, ...] | None:
    if "..." in parameters or _IF in parameters or _ELSE in parameters:
        return None
    if parameters.strip() in ("", "void"):
        return ()
    return tuple(map(_parameter_name, _split(parameters)))


def _kernel(scope: str, statement: str) -> KernelDefinition | None:
    statement = statement.removesuffix("noexcept").rstrip()
    depth = 0
    for start in range(len(statement) - 1, 0, -1):
        depth += (statement[start] == ")") - (statement[start] == "(")
        if not depth:
            head, _, name = statement[:start].rstrip().rpartition(" ")
            if not name.isidentifier() or not statement.endswith(")"):
                return None
            return KernelDefinition(scope, name, head, statement[start + 1 : -1])
    return None


def _plain_members(body: str) -> list[str] | None:
    """The members' names, if the body has nothing but public data."""
    *declarations, rest = " ".join(body.split()).split(";")
    names = []
    for declaration in declarations:
        for place, declarator in enumerate(declaration.split(",")):
            if len(declarator) > 200 or not (match := _MEMBER.fullmatch(declarator.strip())):
                return None
            words = [word for word in _TYPE_WORD.findall(match[1] or "") if word not in QUALIFIERS]
            # A further word may be a macro that hides a member.
            is_one_type = len(words) == 1 or (words and BUILTIN_WORDS.issuperset(words))
            if (words if place else not is_one_type) or ":" in declarator.replace("::", ""):
                return None
            names.append(match[2])
    return None if rest.strip() else names


class Outline:
    """Only what stands outside functions and classes."""

    def __init__(self, source: bytes, headers: Headers | None = None) -> None:
        self.kernels: list[KernelDefinition] = []
        # By qualified name: the members, which an enum does not have, and the words of the body.
        self.types: dict[str, tuple[list[str] | None, set[str]]] = {}
        # Whether there are no other kernels, and no instances of templates.
        self.is_complete = True
        self.macros_make_kernels = False
        self._conditions = 0
        if headers is not None and (headers.have_kernels or headers.unknown is not None):
            self.is_complete = False
        if b"__global__" not in source and self.is_complete:
            return
        self._read(source)
        own, room = len(self.kernels), MAX_HEADER_BYTES
        for text in headers.texts() if headers else ():
            if (room := room - len(text)) < 0:
                break
            self._read(text, is_header=True)
        for kernel in self.kernels[own:]:
            kernel.is_conditional = True  # Its header may not be included after all.

    def _quieten(self, match: re.Match[str]) -> str:
        if (directive := match[1]) is None:
            return match[0] if match[0] == '"C"' else " "
        if "__global__" in match[0] or "<<<" in match[0]:
            self.is_complete = False
            self.macros_make_kernels |= "__global__" in match[0]
        if directive.startswith("if"):
            return _IF
        if directive == "endif":
            return _END_IF
        # Like an #else, an include leaves unknown what the statement around it holds.
        return _ELSE if directive.startswith(("el", "include")) else " "

    def _read(self, source: bytes, *, is_header: bool = False) -> None:
        text = _NOISE.sub(self._quieten, source.decode(errors="replace"))
        has_guard = is_header and text.lstrip().startswith(_IF) and text.rstrip().endswith(_END_IF)
        self._conditions = -has_guard
        blocks: list[str] = []  # Namespaces, each with "::" unless unnamed, and extern "C".
        position = 0
        while (end := _STATEMENT_END.search(text, position)) and len(blocks) < MAX_NAMESPACES:
            statement = self._statement(text[position : end.start()])
            position = end.end()
            if end[0] == "}":
                del blocks[-1:]
            elif end[0] == ";":
                if statement.startswith("template") and "<" not in statement[:10]:
                    self.is_complete = False
            elif statement == 'extern "C"':
                blocks.append(statement)
            elif match := _NAMESPACE.fullmatch(statement):
                blocks.append(match[1] and f"{match[1]}::")
            else:
                start, position = position, self._end_of_block(text, position)
                body = text[start : position - 1]
                self._definition(blocks, statement, body, _TYPEDEF_NAME.match(text, position))
                self._conditions += body.count(_IF) - body.count(_END_IF)
        if blocks or "<<<" in text:
            self.is_complete = False

    def _statement(self, text: str) -> str:
        self._conditions += text.count(_IF) - text.count(_END_IF)
        return " ".join(text[-MAX_STATEMENT:].split()).lstrip(f"{_IF}{_ELSE}{_END_IF} ")

    @staticmethod
    def _end_of_block(text: str, position: int) -> int:
        depth = 1
        for brace in _BRACE.finditer(text, position):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                return brace.end()
        return len(text)

    def _definition(
        self, blocks: list[str], statement: str, body: str, alias: re.Match[str] | None
    ) -> None:
        scope = "".join(block for block in blocks if block.endswith("::"))
        if "__global__" in body:
            self.is_complete = False
        if "__global__" in statement:
            if (kernel := _kernel(scope, statement)) is None:
                self.is_complete = False
                return
            kernel.is_extern_c = kernel.is_extern_c or 'extern "C"' in blocks
            kernel.is_static = kernel.is_static or "" in blocks
            kernel.is_conditional = self._conditions > 0
            self.kernels.append(kernel)
        elif not self._conditions and (head := _TYPE_HEAD.fullmatch(statement)):
            name = alias[1] if head[1] and alias else head[3]
            if scope + name in self.types:
                return
            if name and head[2] == "enum":
                self.types[scope + name] = None, set()
            elif name and not head[4] and (members := _plain_members(body)) is not None:
                self.types[scope + name] = members, set(_WORD.findall(body))

    def types_used_by(self, words: set[str]) -> dict[str, list[str] | None]:
        """The types that these words, and the members of those types, may name."""
        by_word: dict[str, list[str]] = {}
        for name in self.types:
            by_word.setdefault(name.rpartition("::")[2], []).append(name)
        used, pending = {}, sorted(words)
        while pending:
            for name in by_word.pop(pending.pop(), ()):
                used[name], inner = self.types[name]
                pending += sorted(inner)
        return used
