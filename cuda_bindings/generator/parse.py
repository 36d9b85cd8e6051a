"""Reads headers with libclang into the model. No other module sees libclang."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from clang import cindex
from clang.cindex import Cursor, CursorKind, TranslationUnit, TypeKind

from .model import Api, Constant, CType, Enum, Function, GeneratorError, Record, Typedef, Variable
from .platforms import TRIPLES

STAND_IN_HEADERS = Path(__file__).with_name("include")
_MAIN_FILE = "all_headers.c"
_PER_THREAD = "CUDA_API_PER_THREAD_DEFAULT_STREAM"
_SIGNED = {
    TypeKind.CHAR_S,
    TypeKind.SCHAR,
    TypeKind.SHORT,
    TypeKind.INT,
    TypeKind.LONG,
    TypeKind.LONGLONG,
}
_UNSIGNED = {
    TypeKind.CHAR_U,
    TypeKind.UCHAR,
    TypeKind.USHORT,
    TypeKind.UINT,
    TypeKind.ULONG,
    TypeKind.ULONGLONG,
}
_KEYWORDS = {
    CursorKind.STRUCT_DECL: "struct",
    CursorKind.UNION_DECL: "union",
    CursorKind.ENUM_DECL: "enum",
}
_RECORDS = (CursorKind.STRUCT_DECL, CursorKind.UNION_DECL)


def read_headers(
    headers: Sequence[str],
    include_dirs: Sequence[Path],
    platform: str,
    per_thread_streams: bool = False,
) -> Api:
    flags = [f"--target={TRIPLES[platform]}", *(f"-I{folder}" for folder in include_dirs)]
    source = "".join(f'#include "{header}"\n' for header in headers)
    unit = _translate(source, flags)
    errors = [str(d) for d in unit.diagnostics if d.severity >= cindex.Diagnostic.Error]
    if errors:  # libclang carries on after an error, with wrong types
        raise GeneratorError(f"cannot parse {', '.join(headers)}:\n" + "\n".join(errors[:10]))
    reader = _Reader(unit)
    if per_thread_streams:
        _add_per_thread_symbols(reader.api, source, flags)
    reader.api.constants = _evaluate(reader.macros, source, flags)
    return reader.api


def _translate(source: str, flags: Sequence[str]) -> TranslationUnit:
    arguments = ["-xc", "-std=gnu11", "-nostdinc", "-ferror-limit=0", f"-I{STAND_IN_HEADERS}"]
    return cindex.Index.create().parse(
        _MAIN_FILE,
        args=[*arguments, *flags],
        unsaved_files=[(_MAIN_FILE, source)],
        options=TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD,
    )


def _add_per_thread_symbols(api: Api, source: str, flags: Sequence[str]) -> None:
    unit = _translate(source, [*flags, f"-D{_PER_THREAD}"])
    declared = {
        c.spelling for c in unit.cursor.get_children() if c.kind == CursorKind.FUNCTION_DECL
    }
    for function in api.functions.values():
        for suffix in ("_ptds", "_ptsz"):
            if function.symbol + suffix in declared:
                function.per_thread_symbol = function.symbol + suffix


def _evaluate(macros: dict[str, str], source: str, flags: Sequence[str]) -> dict[str, Constant]:
    """Let the compiler compute each macro; those that are not integers fail on their own line."""
    first_line = source.count("\n") + 1
    probes = "".join(
        f"enum : long long {{ value_of_{name} = (long long)({name}) }};\n" for name in macros
    )
    unit = _translate(source + probes, flags)
    failed = {d.location.line for d in unit.diagnostics if d.severity >= cindex.Diagnostic.Error}
    good = {name for line, name in enumerate(macros, first_line) if line not in failed}
    constants = {}
    for cursor in unit.cursor.get_children():
        if cursor.kind == CursorKind.ENUM_DECL and cursor.location.file.name == _MAIN_FILE:
            for probe in cursor.get_children():
                if (name := probe.spelling.removeprefix("value_of_")) in good:
                    constants[name] = Constant(name, macros[name], probe.enum_value)
    return constants


def _header_of(cursor: Cursor) -> str:
    """The header's file name; stand-ins keep their folder, as in GL/gl.h, behind a slash."""
    path = Path(cursor.location.file.name)
    return (
        f"/{path.relative_to(STAND_IN_HEADERS)}"
        if path.is_relative_to(STAND_IN_HEADERS)
        else path.name
    )


def _has_tag(cursor: Cursor) -> bool:
    """Newer libclang names an untagged type after its typedef; only the type's spelling tells them apart."""
    return re.fullmatch(r"(struct|union|enum) \w+", cursor.type.spelling) is not None


def _key_of(cursor: Cursor) -> str:
    return str(cursor.type.spelling.split()[-1] if _has_tag(cursor) else cursor.type.spelling)


class _Reader:
    def __init__(self, unit: TranslationUnit) -> None:
        self.api = Api()
        self.macros: dict[str, str] = {}
        self._keys: dict[int, str] = {}
        self._unnamed: dict[str, dict[int, int]] = {"struct": {}, "union": {}, "enum": {}}
        self._typedefs: dict[str, CType] = {}
        self._public_names: dict[str, str] = {}
        self._renames: list[tuple[str, str, str]] = []
        cursors = [c for c in unit.cursor.get_children() if c.location.file]
        for cursor in cursors:
            if cursor.kind == CursorKind.MACRO_DEFINITION:
                self._add_macro(cursor)
            self._number_unnamed(cursor)
        for cursor in cursors:
            if cursor.kind in _KEYWORDS:
                self._declare(cursor)
            elif cursor.kind == CursorKind.TYPEDEF_DECL:
                self._typedef(cursor)
            elif cursor.kind == CursorKind.FUNCTION_DECL:
                self._add_function(cursor)
        for target, name, header in self._renames:  # the runtime names some types with #define
            if target in self._typedefs and name not in self._typedefs and not name.startswith("_"):
                plain = self._typedefs[target]
                self.api.typedefs[name] = Typedef(
                    name, header, CType("typedef", target, size=plain.size, target=plain)
                )

    def _number_unnamed(self, cursor: Cursor) -> None:
        """In the order of their closing braces, which gives the names that NVIDIA's classes have."""
        if cursor.kind in _KEYWORDS:
            for child in cursor.get_children():
                self._number_unnamed(child)
            if not _key_of(cursor).isidentifier():
                numbers = self._unnamed[_KEYWORDS[cursor.kind]]
                numbers.setdefault(cursor.canonical.hash, len(numbers))

    def _add_macro(self, cursor: Cursor) -> None:
        name, *body = (token.spelling for token in cursor.get_tokens())
        if len(body) == 1 and re.fullmatch(r"[a-z]\w+", body[0]):
            self._public_names.setdefault(body[0], name)
            self._renames.append((body[0], name, _header_of(cursor)))
        elif len(body) == 4 and "_API_PT" in body[0]:
            self._public_names.setdefault(body[2], name)
        is_plain = (
            body and "{" not in body and not any(re.match(r'"|\d*\.', token) for token in body)
        )
        if is_plain and not name.startswith("_") and body.count("(") == body.count(")"):
            self.macros[name] = _header_of(cursor)

    def _add_function(self, cursor: Cursor) -> None:
        symbol = cursor.spelling
        name = self._public_names.get(symbol, symbol)
        arguments = enumerate(cursor.get_arguments())
        function = Function(
            name,
            symbol,
            _header_of(cursor),
            self._convert(cursor.result_type),
            [
                Variable(a.spelling or f"arg{i}", self._decay(self._convert(a.type)))
                for i, a in arguments
            ],
            inline=cursor.is_definition(),
            variadic=cursor.type.kind == TypeKind.FUNCTIONPROTO
            and cursor.type.is_function_variadic(),
        )
        self.api.functions[name] = function
        if name not in symbol:  # not a version of that name, but a function that has two names
            self.api.functions[symbol] = replace(function, name=symbol)

    @staticmethod
    def _decay(ctype: CType) -> CType:
        return (
            CType("pointer", size=8, target=ctype.inner, count=ctype.count)
            if ctype.kind == "array"
            else ctype
        )

    def _typedef(self, cursor: Cursor) -> CType:
        name = cursor.spelling
        if name not in self._typedefs:
            underlying = self._typedefs[name] = self._convert(cursor.underlying_typedef_type)
            if cursor.location.file:
                self.api.typedefs[name] = Typedef(name, _header_of(cursor), underlying)
        return self._typedefs[name]

    def _declare(self, cursor: Cursor) -> str:
        """Add a record or an enum to the model, once, and give its key."""
        identity = cursor.canonical.hash
        if identity in self._keys:
            return self._keys[identity]
        cursor = cursor.get_definition() or cursor
        keyword, key = _KEYWORDS[cursor.kind], _key_of(cursor)
        anonymous = not key.isidentifier()
        if anonymous:
            self._number_unnamed(cursor)  # It has no number yet if only a variable declares it.
            key = f"anon_{keyword}{self._unnamed[keyword][identity]}"
        self._keys[identity] = key
        if keyword == "enum":
            members = {
                c.spelling: c.enum_value for c in cursor.get_children() if c.kind.is_declaration()
            }
            self.api.enums[key] = Enum(key, _header_of(cursor), _has_tag(cursor), members)
            return key
        record = Record(key, _header_of(cursor), keyword == "union", _has_tag(cursor), anonymous)
        if cursor.is_definition():
            record.size = cursor.type.get_size()
            record.fields = [self._field(key, member) for member in cursor.type.get_fields()]
        self.api.records[key] = record
        return key

    def _field(self, owner: str, cursor: Cursor) -> Variable:
        if cursor.is_bitfield() or cursor.type.kind == TypeKind.INCOMPLETEARRAY:
            raise GeneratorError(
                f"{owner}.{cursor.spelling} is a bit-field or a flexible array: not supported"
            )
        name = cursor.spelling if cursor.spelling.isidentifier() else ""
        return Variable(name, self._convert(cursor.type), cursor.get_field_offsetof() // 8)

    def _convert(self, found: cindex.Type, const: bool = False) -> CType:
        kind, const = found.kind, const or found.is_const_qualified()
        if kind == TypeKind.ELABORATED:
            return self._convert(found.get_named_type(), const)
        if kind == TypeKind.TYPEDEF:
            declaration = found.get_declaration()
            underlying = self._typedef(declaration)
            return CType("typedef", declaration.spelling, const, underlying.size, target=underlying)
        if kind == TypeKind.VOID:
            return CType("void", "void", const)
        if kind in (TypeKind.FUNCTIONPROTO, TypeKind.FUNCTIONNOPROTO):
            parameters = found.argument_types() if kind == TypeKind.FUNCTIONPROTO else ()
            converted = tuple(self._decay(self._convert(p)) for p in parameters)
            return CType("function", target=self._convert(found.get_result()), parameters=converted)
        size = max(found.get_size(), 0)
        if kind in (TypeKind.RECORD, TypeKind.ENUM):
            key = self._declare(found.get_declaration())
            return CType("record" if kind == TypeKind.RECORD else "enum", key, const, size)
        if kind == TypeKind.POINTER:
            return CType(
                "pointer", const=const, size=size, target=self._convert(found.get_pointee())
            )
        if kind in (TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY):
            count = max(found.get_array_size(), 0)
            return CType(
                "array",
                size=size,
                target=self._convert(found.get_array_element_type(), const),
                count=count,
            )
        name = found.spelling.replace("const ", "").replace("volatile ", "")
        if kind == TypeKind.BOOL:
            return CType("bool", "bool", const, size)
        if kind in _SIGNED or kind in _UNSIGNED:
            return CType("int", name, const, size, signed=kind in _SIGNED)
        if kind in (TypeKind.FLOAT, TypeKind.DOUBLE):
            return CType("float", name, const, size)
        if (canonical := found.get_canonical()).kind != kind:
            return self._convert(canonical, const)
        raise GeneratorError(f"the type {found.spelling!r} is not supported")
