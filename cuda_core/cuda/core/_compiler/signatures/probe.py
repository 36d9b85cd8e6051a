"""Questions that NVRTC answers in the course of a compile, without a change to its output.

Each is a name expression for an instance of a kernel template that is declared and never defined.
The instance's symbol spells out its template argument: a kernel's type, or a list of the types,
sizes and offsets that make up a struct.
"""

from __future__ import annotations

import re

from cuda.core._formats import cpp_types, mangling
from cuda.core._formats.cpp_types import CppType, Field
from cuda.core._formats.signature import Parameter, Signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from cuda.core._compiler.options.program_options import ProgramOptions
    from cuda.core._compiler.signatures.outline import KernelDefinition, Outline

NAME = "__cuda_python_probe"
ABSENT = f"{NAME}_absent"
MAX_NESTING = 16
_MACROS = f"{NAME}_macros"
_MACRO_QUESTION = f"{NAME}<void({_MACROS})>"


def stand_ins(names: Iterable[tuple[str, str]]) -> str:
    """Declares each (scope, name) where a qualified name finds it only if the real one is absent."""
    text = ""
    for scope, name in names:
        inner = f"namespace {NAME}_{name} {{ __global__ void {name}({ABSENT}*); }} "
        inner += f"using namespace {NAME}_{name}; "
        for namespace in reversed(scope.split("::")[:-1]):
            inner = f"namespace {namespace} {{ {inner}}} "
        text += inner
    return text and f"struct {ABSENT}; {text}"


def appendix(text: str) -> bytes:
    """`text` as the end of a source. It is one line, so the compiler quotes NAME with it."""
    return f"\n\n{text}\n".encode()


def _words(names: Iterable[str]) -> list[str]:
    return sorted(set(re.findall(r"\w++", " ".join(names))))


def without_macros(names: Iterable[str]) -> bytes:
    """Directives after which these names, which come from symbols, stand for themselves."""
    return "".join(f"\n\n#undef {word}" for word in _words(names)).encode()


def _macro_test(names: Iterable[str]) -> bytes:
    """The questions come last, where a macro may give a name another meaning than it had."""
    test = " || ".join(f"defined({word})" for word in _words(names))
    return f"#if {test}\ntypedef int {_MACROS};\n#else\ntypedef char {_MACROS};\n#endif\n".encode()


def _met_macros(lowered: Mapping[str, str]) -> bool:
    types = mangling.listed_types(lowered[_MACRO_QUESTION]) if lowered else None
    return types is not None and types[0].size != 1


def may_have_interfered(log: str, options: ProgramOptions) -> bool:
    """Whether a log may differ from that of the source alone."""
    return NAME in log or "__nv_name_map" in log or bool(log and options.brief_diagnostics)


def is_absent(types: list[CppType]) -> bool:
    return len(types) == 1 and ABSENT in types[0].name


def _layout_question(name: str, members: list[str] | None) -> str:
    if members is None:
        return f"{NAME}<void(::{name}*, __underlying_type(::{name}))>"
    items = [f"::{name}*, char(*)[sizeof(::{name})]"] + [
        f"decltype(::{name}::{member})*, char(*)[__INTADDR__(&((::{name}*)0)->{member}) + 1]"
        for member in members
    ]
    return f"{NAME}<void({', '.join(items)})>"


def _pointee(pointer: CppType) -> CppType:
    assert pointer.element is not None
    return pointer.element


class Answers:
    """What is known so far: the types of extern "C" kernels, and the layouts of named types."""

    def __init__(self) -> None:
        self.kernels: dict[str, Signature] = {}
        self.signs: dict[str, bool | None] = {}
        self._layouts: dict[str, CppType] = {}
        self._completed: dict[str, CppType | None] = {}

    def add_kernel(self, symbol: str, types: list[CppType] | None) -> None:
        if types is not None and not is_absent(types):
            self.kernels[symbol] = Signature(symbol, [Parameter(None, type) for type in types])

    def add_layout(self, members: list[str] | None, types: list[CppType]) -> None:
        name = _pointee(types[0]).name
        if members is None:
            self.signs[name] = types[1].signed if types[1].kind == "integer" else False
            self._layouts[name] = CppType("enum", name, types[1].size, signed=self.signs[name])
            return
        fields = tuple(
            Field(member, _pointee(type), (_pointee(offset).count or 0) - 1)
            for member, type, offset in zip(members, types[2::2], types[3::2], strict=True)
        )
        self._layouts[name] = CppType("struct", name, _pointee(types[1]).count, fields=fields)

    def completed(self, type: CppType, depth: int = 0) -> CppType | None:
        """`type` with the layout of the struct or enum in it, or None if that is not known."""
        inner = cpp_types.innermost(type)
        if inner.kind != "unknown" or inner.suffix:  # With a suffix, it is a function.
            return type
        name = inner.name.removeprefix("volatile ")
        if (layout := self._layouts.get(name)) is None or depth > MAX_NESTING:
            return None
        if depth and "*" in type.name.removeprefix(str(inner)):
            return cpp_types.with_innermost(type, layout.replace(fields=None))
        if name not in self._completed:
            self._completed[name] = self._with_completed_fields(layout, depth + 1)
        whole = self._completed[name]
        return whole and cpp_types.with_innermost(type, whole)

    def _with_completed_fields(self, layout: CppType, depth: int) -> CppType | None:
        fields = []
        for field in layout.fields or ():
            if (type := self.completed(field.type, depth)) is None or not type.size:
                return None
            fields.append(Field(field.name, type, field.offset))
        return layout if layout.fields is None else layout.replace(fields=tuple(fields))


class Probe:
    """The `text` to append to a source, and the name `expressions` to add.

    With `lists_kernels` it also asks for the kernels' symbols, which LTO IR does not show.
    """

    def __init__(self, outline: Outline, given: list[str], *, lists_kernels: bool) -> None:
        words = set(re.findall(r"\w++", " ".join(given)))
        plain = [kernel for kernel in outline.kernels if not kernel.is_template]
        self._kernels = {
            f"{NAME}<decltype(::{kernel.scope}{kernel.name})>": kernel
            for kernel in plain
            # A stand-in would make the user's own expression ambiguous.
            if kernel.is_extern_c and not (kernel.is_conditional and kernel.name in words)
        }
        used = outline.types_used_by(words.union(*(kernel.words for kernel in outline.kernels)))
        self._layouts = {_layout_question(*item): item[1] for item in used.items()}
        self._listed = self._listing(outline, plain) if lists_kernels else None
        self.expressions = [*self._kernels, *self._layouts, *(self._listed or ())]
        doubtful = {(k.scope, k.name): None for k in self._kernels.values() if k.is_conditional}
        text = f"template <class> __global__ void {NAME}(); {stand_ins(doubtful)}"
        self.text = b""
        if self.expressions:
            asked = plain if self._listed else self._kernels.values()
            names = [f"{kernel.scope}{kernel.name}" for kernel in asked]
            names += [" ".join([name, *(members or ())]) for name, members in used.items()]
            self.text = appendix(text) + _macro_test(names)
            self.expressions.append(_MACRO_QUESTION)

    @staticmethod
    def _listing(outline: Outline, plain: list[KernelDefinition]) -> list[str] | None:
        names = [f"::{kernel.scope}{kernel.name}" for kernel in plain]
        everyone = {kernel.name for kernel in outline.kernels}
        if any(kernel.is_conditional or kernel.is_static for kernel in plain):
            return None
        return names if outline.is_complete and len(everyone) == len(outline.kernels) else None

    def symbols(self, lowered: Mapping[str, str]) -> list[str] | None:
        """Those of all kernels but templates, if the source shows them all."""
        if self._listed is None or _met_macros(lowered):
            return None
        return [lowered[name] for name in self._listed]

    def answers(self, lowered: Mapping[str, str]) -> Answers:
        answers = Answers()
        if _met_macros(lowered):
            return answers
        for question, kernel in self._kernels.items():
            answers.add_kernel(kernel.name, mangling.listed_types(lowered[question]))
        for question, members in self._layouts.items():
            if types := mangling.listed_types(lowered[question]):
                answers.add_layout(members, types)
        return answers
