"""cy<library>.pxd: the C types and the functions, for Cython clients."""

from __future__ import annotations

from ..library import Call, Library
from ..model import CType, Enum, Record, Typedef
from .spelling import HEADING, STANDARD_TYPES, declare, declare_parameter, is_standard, safe

_LOADING_ERROR = -42  # what compiled clients expect where the header has no status for it


def signature(library: Library, call: Call) -> str:
    parameters = ", ".join(
        declare_parameter(library.api, p.type, safe(p.name)) for p in call.function.parameters
    )
    result = call.function.result
    if library.returns_status(call.function) and not library.status_fields:
        on_error = f"except ?{library.annotations.missing}"
    elif call.function.inline:
        on_error = "noexcept"
    elif result.resolved.kind == "int" and library.annotations.raises:
        on_error = "except ?-1"
    else:
        on_error = "except ?NULL" if result.resolved.kind == "pointer" else "except *"
    return f"cdef {declare(library.api, result)} {call.name}({parameters}) {on_error} nogil"


def emit(library: Library) -> str:
    return _Declarations(library).text()


class _Declarations:
    """Declares each type after those it needs.

    Graphics types are Cython's own, not extern, so that a client builds without GL, EGL or VDPAU headers.
    """

    def __init__(self, library: Library) -> None:
        self.library, self.api = library, library.api
        self.extern: list[str] = []
        self.own: list[str] = []
        self.done: set[tuple[str, str]] = set()

    def text(self) -> str:
        library, api, is_public = self.library, self.api, self.library.types.is_public
        for enum in api.enums.values():
            if is_public(enum.key, enum.header):
                self.need(CType("enum", enum.key))
        for record in api.records.values():
            if is_public(record.key, record.header) and not record.anonymous:
                self.need(CType("record", record.key))
        for typedef in api.typedefs.values():
            if is_public(typedef.name, typedef.header):
                self.need(library.types.named(typedef.name))
        for call in library.calls.values():
            self.need(call.function.type)
        for constant in api.constants.values():
            if is_public(constant.name, constant.header):
                self.add(constant.header, "cdef enum:", [f"{constant.name} = {constant.value}"])
        *first_headers, last_header = library.annotations.headers
        return "\n".join(
            [
                f"# {HEADING}",
                STANDARD_TYPES,
                'cdef extern from "<stdbool.h>":\n    ctypedef bint cbool "bool"\n',
                *(f'cdef extern from "{header}":\n    pass\n' for header in first_headers),
                f'cdef extern from "{last_header}":',
                *(f"    {line}" for line in self.extern),
                "",
                *self.own,
                "",
                *(signature(library, call) for call in library.calls.values()),
                "",
            ]
        )

    def add(self, header: str, heading: str, body: list[str]) -> None:
        is_own = header in self.library.annotations.graphics_headers or header.count("/") > 1
        (self.own if is_own else self.extern).extend([heading, *(f"    {line}" for line in body)])

    def need(self, ctype: CType) -> None:
        if ctype.kind in ("pointer", "array", "function"):
            for part in (ctype.inner, *ctype.parameters):
                self.need(part)
        elif (ctype.kind, ctype.name) not in self.done:
            self.done.add((ctype.kind, ctype.name))
            if ctype.kind == "enum":
                self.enum(self.api.enums[ctype.name])
            elif ctype.kind == "record":
                self.record(self.api.records[ctype.name])
            elif ctype.kind == "typedef" and not is_standard(self.api, ctype.name):
                self.typedef(self.api.typedefs[ctype.name])

    def goes_by_tag(self, declared: Enum | Record) -> bool:
        """Where a typedef has the tag's name, the two conventions' signatures choose differently."""
        is_hidden = self.library.annotations.raises and declared.key in self.api.typedefs
        return declared.tagged and not is_hidden

    def enum(self, enum: Enum) -> None:
        heading = f"{'cdef' if self.goes_by_tag(enum) else 'ctypedef'} enum {enum.key}:"
        members = [f"{name} = {value}" for name, value in enum.members.items()]
        annotations = self.library.annotations
        is_status = enum.key == self.library.types.named(annotations.status).resolved.name
        if is_status and annotations.missing not in enum.members:
            cast = f"(({annotations.status}){_LOADING_ERROR})"
            members.append(f'{annotations.missing} "{cast}" = {_LOADING_ERROR}')
        self.add(enum.header, "cdef enum:" if enum.key.startswith("anon_") else heading, members)

    def record(self, record: Record) -> None:
        keyword = "union" if record.is_union else "struct"
        heading = f"{'cdef' if self.goes_by_tag(record) or record.anonymous else 'ctypedef'} {keyword} {record.key}:"
        if record.fields is None:
            self.add("", heading, ["pass"])
            return
        members = self.api.members(record)
        for member in members:
            self.need(member.type)
        names = [
            m.name if safe(m.name) == m.name else f'{safe(m.name)} "{m.name}"' for m in members
        ]
        self.add(
            record.header,
            heading,
            [declare(self.api, m.type, n) for m, n in zip(members, names, strict=True)],
        )

    def typedef(self, typedef: Typedef) -> None:
        self.need(typedef.type)
        if typedef.type.name != typedef.name:  # Cython has one namespace for tags and typedefs
            self.add(
                typedef.header, f"ctypedef {declare(self.api, typedef.type, typedef.name)}", []
            )
