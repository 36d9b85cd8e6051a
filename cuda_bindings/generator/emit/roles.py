"""How an argument in each role gets from Python to C and back: a few lines that call the shared converters."""

from __future__ import annotations

import builtins
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from ..annotations import matches
from ..classify import Argument
from ..library import Call, Library
from ..model import CType, GeneratorError
from .spelling import declare, declare_parameter, is_bare_callback


@dataclass
class Passage:
    passed: str  # the C argument
    prepare: list[str] = field(default_factory=list)
    takes: str = ""  # the type hint of the Python parameter, if there is one
    default: str = ""
    result: str = ""  # the Python value handed back, if any
    gives: str = ""
    afterwards: list[str] = field(default_factory=list)
    # Plain values come first, as the others use them; then lists; then what lists select.
    stage: int = 1
    parameters: list[tuple[str, Passage]] = field(default_factory=list)  # in place of its own
    each_attempt: list[str] = field(default_factory=list)
    # The room given and the room needed: too little repeats the call.
    shortage: tuple[str, str] | None = None

    def with_default(self, parameter: str, sign: str = "=") -> str:
        return f"{parameter}{sign}{self.default}" if self.default else parameter


class Roles:
    """Each public method is the role of the same name, with `in` as `in_`."""

    BY_VALUE: tuple[str, ...] = ("value",)

    def __init__(self, library: Library, call: Call, argument: Argument, on_failure: str) -> None:
        self.library, self.call, self.argument, self.types = library, call, argument, library.types
        self.on_failure = on_failure
        self.name, self.local = argument.python_name, f"c_{argument.name}"
        self.where = f"\"{call.python_name}() argument '{self.name}'\""
        self.details = argument.details

    def passage(self) -> Passage:
        role = self.argument.role
        method: Callable[[], Passage] | None = getattr(self, "in_" if role == "in" else role, None)
        if method is None or role.startswith("_") or role == "passage" or not callable(method):
            raise GeneratorError(
                f"{self.call.name}: {self.argument.name!r} has the unknown role {role!r}"
            )
        if role not in self.BY_VALUE and self.argument.type.resolved.kind != "pointer":
            raise GeneratorError(
                f"{self.call.name}: {self.argument.name!r} is no pointer, so it cannot be {role!r}"
            )
        try:
            return method()
        except IndexError:
            raise GeneratorError(
                f"{self.call.name}: the role of {self.argument.name!r} lacks a detail"
            ) from None

    def value(self) -> Passage:
        """With `zero`, the caller may leave a number out."""
        ctype = self.argument.type
        if "once" in self.details:
            return self._callback_that_runs_once()
        if ctype.resolved.kind == "record":
            passage = self._pointer(
                f"to_struct({self.name}, {self._spec(ctype)}, False, _scope, {self.where})"
            )
            passage.passed, passage.takes = (
                f"(<{self._spell(ctype)}*>{self.local})[0]",
                self.types[ctype].takes,
            )
            if "spans" in self.details:
                passage.prepare.append(self._check_box())
                passage.stage = 2
            return passage
        if is_bare_callback(ctype):
            conversion = f"<void*>to_handle({self.name}, {self._spec(ctype)}, {self.where})"
            return self._pointer(conversion, self.types[ctype].takes)
        default = "0" if "zero" in self.details else ""
        return Passage(self.local, [self._scalar(ctype)], self.types[ctype].takes, default, stage=0)

    def _check_box(self) -> str:
        """`value spans EXTENT`: a pitched pointer, of whose memory the call writes that box."""
        extent = self.call.argument(self.details[1])
        box, own = (f"(<{self._spell(a.type)}*>c_{a.name})" for a in (extent, self.argument))
        numbers = f"{box}.width, {box}.height, {box}.depth, {own}.pitch, {own}.ysize"
        return f"check_filled_box({self.name}, &{own}.ptr, {numbers}, {self.where})"

    def _callback_that_runs_once(self) -> Passage:
        """`value once STREAM DATA`: a ctypes function is kept only until it has run."""
        ctype, name = self.argument.type, self.name
        stream, data = map(self.call.argument, (self.details[1], self.details[2]))
        parameters = len(ctype.resolved.inner.resolved.parameters)
        queued = f"<size_t>c_{stream.name}, <size_t>c_{data.name}, {data.python_name}"
        prepare = [
            f"_queued = to_queued_call({name}, {self._spec(ctype)}, {parameters}, {queued}, {self.where})",
            "if _queued is not None:",
            f"    {name}, c_{data.name} = _queued.function, <void*><size_t>_queued.data",
            self._scalar(ctype),
        ]
        afterwards = ["if _queued is not None and not _status:", "    _queued.keep()"]
        return Passage(self.local, prepare, self.types[ctype].takes, afterwards=afterwards, stage=2)

    def in_(self) -> Passage:
        """One struct, which the library may also update; or one number or handle."""
        target = self._target
        if target.resolved.kind != "record":
            return Passage(
                f"&{self.local}", [self._scalar(target)], self.types[target].takes, stage=0
            )
        conversion = f"to_struct({self.name}, {self._spec(target)}, True, _scope, {self.where})"
        return self._pointer(conversion, f"{self.types[target].takes} | None")

    def out(self) -> Passage:
        """`out TYPE` says what a void* receives."""
        return self._output(self.types.named(self.details[0]) if self.details else self._target)

    def _output(self, target: CType) -> Passage:
        gives = self.types[target].gives
        if target.resolved.kind == "record":
            prepare = [f"cdef Struct {self.local} = new_struct(TYPES, {self.types.index(target)})"]
            return Passage(
                self._cast(f"{self.local}.data"),
                prepare,
                result=f"returned({self.local})",
                gives=gives,
            )
        prepare = [f"cdef {self._spell(target, self.local)} = <{self._spell(target)}>0"]
        return Passage(
            self._cast(f"&{self.local}"), prepare, result=self._loaded(target), gives=gives, stage=0
        )

    def explains(self) -> Passage:
        """`explains STATUS`: the only output, which also comes back with that failure."""
        passage = self._output(self._target)
        passage.afterwards = [
            f"if _status == cy.{self.details[0]}:",
            f"    return TYPES.failure(_status, 0) + ({passage.result},)",
        ]
        return passage

    def inout(self) -> Passage:
        """Options: `zero` lets the caller leave it out; `optional` turns None into NULL and back."""
        passage = self.in_()
        passage.result, passage.gives = self._loaded(self._target), self.types[self._target].gives
        passage.default = "0" if "zero" in self.details else ""
        if "optional" in self.details:
            passage.prepare.append(f"cdef bint given_{self.name} = {self.name} is not None")
            passage.passed = f"{passage.passed} if given_{self.name} else NULL"
            passage.result, passage.gives = (
                f"({passage.result} if given_{self.name} else None)",
                f"{passage.gives} | None",
            )
        return passage

    def address(self) -> Passage:
        """With `kept`, a buffer lives until the call's handle is destroyed."""
        return self._pointer(f"to_address({self.name}, _scope, {self.where})", "Address")

    def reads(self) -> Passage:
        """`reads SIZE`, `reads OFFSET SIZE` or `reads PITCH WIDTH HEIGHT`."""
        return self._pointer(
            f"to_readable({self.name}, {self._extent()}, _scope, {self.where})", "Address"
        )

    def writes(self) -> Passage:
        return self._pointer(
            f"to_writable({self.name}, {self._extent()}, _scope, {self.where})", "Address"
        )

    def fills(self) -> Passage:
        """`fills FUNCTION`: the caller's buffer must hold as many bytes as that function reports."""
        passage = self._pointer(
            f"to_text_output({self.name}, {self._asked}, _scope, {self.where})", "Address"
        )
        passage.prepare[:0] = self._ask(self.details[0])
        return passage

    def string(self) -> Passage:
        """Options: `optional`, and `image` for the path of a file whose extents are checked."""
        converter = "to_image_path" if "image" in self.details else "to_string"
        conversion = f"{converter}({self.name}, _scope, {self.where})"
        if "optional" in self.details:
            return self._pointer(f"NULL if {self.name} is None else {conversion}", "Text | None")
        return self._pointer(conversion, "Text")

    def out_string(self) -> Passage:
        """`out_string LENGTH`: the whole buffer comes back, padded with spaces."""
        length = self._length()
        prepare = [
            f"cdef bytes text_{self.name} = new_padded_bytes({length}, {self.where})",
            f"cdef char* {self.local} = text_{self.name}",
        ]
        return Passage(self.local, prepare, result=f"{self.local}[:{length}]", gives="bytes")

    def image(self) -> Passage:
        """A cubin, a fatbin or PTX; `image SIZE` where the caller states its length.

        With `kept`, the library reads it until the call's handle is destroyed.
        """
        size = f"stated_size({self._number(self.details[0])})" if self.details else "-1"
        given = f"frozen({self.name})" if "kept" in self.details else self.name
        return self._pointer(f"to_image({given}, {size}, _scope, {self.where})", "Address")

    def source(self) -> Passage:
        """`source SIZE`: PTX, or LLVM IR as text or bitcode."""
        size = self._number(self.details[0])
        return self._pointer(f"to_source({self.name}, {size}, _scope, {self.where})", "Address")

    def kernel_params(self) -> Passage:
        return self._pointer(f"to_kernel_params({self.name}, _scope, {self.where})", "KernelParams")

    def list(self) -> Passage:
        """`list LENGTH`. Options: `optional`, `or_address`, `updated` if the library writes to the items,
        and `check:MODULE`, whose function `check` sees them first."""
        flags = {"optional": "MAY_BE_ABSENT", "or_address": "MAY_BE_ADDRESS"}
        options = " | ".join(flag for word, flag in flags.items() if word in self.details) or "0"
        item, length = self._codec(self._target), self._length()
        takes = f"Items[{self.types[self._target].takes}]"
        if "or_address" in self.details:
            takes += " | int"
        passage = self._pointer(
            f"to_list({self.name}, {item}, {length}, {options}, _scope, {self.where})", takes
        )
        for module in (word[6:] for word in self.details if word.startswith("check:")):
            passage.prepare += [
                f"from cuda.bindings._support.marshalling.{module} import check",
                f"check(from_list({item}, {self.local}, {length}), {self.where})",
            ]
        if "updated" in self.details:
            passage.afterwards = [f"copy_back({self.name}, {item}, {self.local}, {length})"]
        return passage

    def buffers(self) -> Passage:
        """`buffers LENGTH SIZES`: an array of void*, each as large as the list SIZES says. Option: `written`."""
        shared = f"{self._length()}, <size_t*>{self._number(self.details[1])}"
        passage = self._pointer(
            f"to_buffers({self.name}, {shared}, {'written' in self.details}, _scope, {self.where})",
            "Items[Address]",
        )
        passage.stage = 2
        return passage

    def out_list(self) -> Passage:
        """`out_list LENGTH`, where LENGTH may also be a function that reports it."""
        if self.details[0] in self.library.calls:
            counting, length = self._ask(self.details[0]), self._asked
        else:
            length = f"length_{self.name}"  # the call may overwrite the parameter
            counting = [f"cdef Py_ssize_t {length} = {self._length()}"]
        passage = self._pointer(
            f"new_list(sizeof({self._spell(self._target)}), {length}, _scope, {self.where})"
        )
        passage.prepare[:0] = counting
        passage.result = f"from_list({self._codec(self._target)}, {self.local}, {length})"
        passage.gives = f"list[{self.types[self._target].gives}]"
        return passage

    def borrowed_list(self) -> Passage:
        """`borrowed_list LENGTH`: the library points to an array of its own, which is copied."""
        item = self._target.inner
        result = f"from_list({self._codec(item)}, {self.local}, {self._length()})"
        prepare = [f"cdef void* {self.local} = NULL"]
        return Passage(
            self._cast(f"&{self.local}"),
            prepare,
            result=result,
            gives=f"list[{self.types[item].gives}]",
        )

    def in_value(self) -> Passage:
        """`in_value KEY`: a void* whose type the enumerator in KEY selects, under `values`."""
        passage = self._pointer(
            f"to_value({self.name}, codec_{self.name}, _scope, {self.where})", "Any"
        )
        passage.prepare.insert(0, self._select())
        return passage

    def out_value(self) -> Passage:
        """`out_value KEY`, or `out_value KEY SIZE` where the caller says how many bytes to fetch."""
        size = self._number(self.details[1]) if self.details[1:] else "0"
        passage = self._pointer(f"new_value(codec_{self.name}, {size}, _scope, {self.where})")
        passage.prepare.insert(0, self._select())
        passage.result, passage.gives = (
            f"from_sized_value(codec_{self.name}, {self.local}, {size})",
            "Any",
        )
        return passage

    def size_of(self) -> Passage:
        """`size_of VALUE`: points to the size of an in_value or out_value; the caller never sees it."""
        codec = f"codec_{self.call.argument(self.details[0]).python_name}"
        return Passage(
            f"&{self.local}", [f"cdef size_t {self.local} = value_size({codec})"], stage=2
        )

    def out_values(self) -> Passage:
        """`out_values KEYS COUNT`, then optionally a list of sizes."""
        sizes = f"<size_t*>{self._number(self.details[2])}" if self.details[2:] else "NULL"
        shared = f"{self._variant()}, c_{self.details[0]}, {sizes}, {self._number(self.details[1])}"
        passage = self._pointer(f"new_values({shared}, _scope, {self.where})")
        passage.result, passage.gives, passage.stage = (
            f"from_values({shared}, <void**>{self.local})",
            "list[Any]",
            2,
        )
        return passage

    def option_values(self) -> Passage:
        """`option_values KEYS COUNT`."""
        shared = f"{self._variant()}, c_{self.details[0]}, {self._number(self.details[1])}"
        passage = self._pointer(
            f"to_option_values({self.name}, {shared}, _scope, {self.where})", "Items[Any]"
        )
        passage.stage = 2
        return passage

    @property
    def _target(self) -> CType:
        return self.argument.type.resolved.inner

    @property
    def _asked(self) -> str:
        return f"asked_{self.name}"

    def _spell(self, ctype: CType, name: str = "") -> str:
        return declare(self.library.api, ctype, name, "cy.")

    def _cast(self, expression: str) -> str:
        return f"<{declare_parameter(self.library.api, self.argument.type, '', 'cy.')}>{expression}"

    def _spec(self, ctype: CType) -> str:
        return f"&SPECS[{self.types.index(ctype)}]"

    def _codec(self, ctype: CType) -> str:
        return f"codec_of(TYPES, {self.types.index(ctype)})"

    def _pointer(self, conversion: str, takes: str = "") -> Passage:
        return Passage(self._cast(self.local), [f"cdef void* {self.local} = {conversion}"], takes)

    def _loaded(self, ctype: CType) -> str:
        is_number = self.types[ctype].kind in ("INTEGER", "FLOAT")
        return (
            self.local
            if is_number
            else f"from_value(TYPES, {self.types.index(ctype)}, &{self.local})"
        )

    def _scalar(self, ctype: CType) -> str:
        entry, spelled = self.types[ctype], self._spell(ctype)
        if entry.name in self.library.annotations.tracked:
            conversion = self._live(self.name, self.types.index(ctype), self.where)
        elif entry.kind in ("ENUM", "HANDLE", "NUMBER_HANDLE", "CALLBACK"):
            converter = "enum" if entry.kind == "ENUM" else "handle"
            conversion = f"to_{converter}({self.name}, {self._spec(ctype)}, {self.where})"
        else:
            converter = (
                "float"
                if entry.kind == "FLOAT"
                else "signed"
                if "IS_SIGNED" in entry.flags
                else "unsigned"
            )
            conversion = f"to_{converter}({self.name}, sizeof({spelled}), {self.where})"
        return f"cdef {self._spell(ctype, self.local)} = <{spelled}>{conversion}"

    def _live(self, name: str, index: int, where: str) -> str:
        functions = self.library.annotations.tracked[self.types.entries[index].name]
        shared = matches(functions.get("shared", ""), self.call.name)
        return f"to_live_handle({name}, &SPECS[{index}], {shared}, _scope, {where})"

    def _number(self, word: str) -> str:
        return word if word.isdigit() else f"c_{self.call.argument(word).name}"

    def _length(self) -> str:
        """A parameter or a number, perhaps less a number; or a quotient, rounded up."""
        if found := re.fullmatch(r"(\w+)/(\w+)", self.details[0]):
            return f"<Py_ssize_t>parts_of({self._number(found[1])}, {self._number(found[2])})"
        found = re.fullmatch(r"(\w+)(-\d+)?", self.details[0])
        if not found:
            raise GeneratorError(f"{self.call.name}: {self.details[0]!r} is not a length")
        return f"<Py_ssize_t>{self._number(found[1])}{found[2] or ''}"

    def _extent(self) -> str:
        numbers = [self._number(word) for word in self.details]
        if len(numbers) == 2:
            return f"end_of({', '.join(numbers)})"
        return f"pitched_size({', '.join(numbers)})" if len(numbers) == 3 else numbers[0]

    def _ask(self, name: str) -> builtins.list[str]:
        *leading, size = self.library.calls[name].arguments
        passed = [f"c_{self.call.arguments[position].name}" for position in range(len(leading))]
        return [
            f"cdef {self._spell(size.type.inner, self._asked)} = 0",
            "with nogil:",
            f"    _status = cy.{name}({', '.join([*passed, '&' + self._asked])})",
            "if _status:",
            f"    {self.on_failure}",
        ]

    def _variant(self) -> str:
        key = self.call.argument(self.details[0]).type
        return f"codec_of(TYPES, {self.types.variant(key.inner if key.kind == 'pointer' else key)})"

    def _select(self) -> str:
        key = self.call.argument(self.details[0])
        where = f"\"{self.call.name}() argument '{key.python_name}'\""
        return f"cdef Codec codec_{self.name} = codec_for_key({self._variant()}, c_{key.name}, {where})"
