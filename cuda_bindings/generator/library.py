"""The annotated model of one library: all that the emitters see."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from .annotations import Annotations, matches, matching
from .classify import Argument, classify
from .model import Api, Function, GeneratorError, Variable
from .naming import Names
from .parse import read_headers
from .plain_types import PlainTypeTable
from .platforms import NATIVE, for_platform
from .type_table import TypeTable
from .versions import Versions, base_name, toolkit_version


@dataclass
class Call:
    function: Function
    arguments: list[Argument]
    source: str  # the loader's name for the library that has it
    lookup_name: str
    version: int = 0
    per_thread_version: int = 0
    renamed: str = ""

    @property
    def name(self) -> str:
        return self.function.name

    @property
    def python_name(self) -> str:
        return self.renamed or self.name

    def argument(self, name: str) -> Argument:
        for argument in self.arguments:
            if argument.name == name:
                return argument
        raise GeneratorError(
            f"the annotation of {self.name} refers to {name!r}, which is not one of its parameters"
        )


@dataclass
class Library:
    annotations: Annotations
    api: Api
    types: TypeTable
    calls: dict[str, Call] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(
        default_factory=list
    )  # what a newer toolkit has that is not annotated yet

    @property
    def name(self) -> str:
        return self.annotations.module

    @property
    def status_class(self) -> str:
        status = self.types.named(self.annotations.status)
        return self.types.class_name(self.status_fields[0].type if self.status_fields else status)

    @property
    def status_fields(self) -> list[Variable]:
        """cuFile's status is a struct: its own result, then the driver's."""
        status = self.types.named(self.annotations.status).resolved
        return self.api.members(self.api.records[status.name]) if status.kind == "record" else []

    def returns_status(self, function: Function) -> bool:
        is_status = self.annotations.status in function.result.typedef_names
        return is_status and self.annotations.roles_of(function.name).get("return") != "value"

    def tracked_by(self, call: Call, action: str) -> Argument | None:
        """The handle that this call creates or destroys, if its type is tracked."""
        for handle, functions in self.annotations.tracked.items():
            if not matches(functions[action], call.name):
                continue
            if "field" in functions:  # of the struct that the only parameter points to
                access = f"{call.arguments[0].name}.{functions['field']}"
                return Argument(access, self.types.named(handle), "field")
            return next(a for a in call.arguments if handle in _names_at_any_depth(a))
        return None


def _names_at_any_depth(argument: Argument) -> list[str]:
    return (argument.type.inner if argument.type.kind == "pointer" else argument.type).typedef_names


def _unwrap_versioned_symbols(api: Api) -> None:
    """nvJitLink's functions are inline calls of `__name_13_2`, which a 13.0 library lacks.

    Libraries also export the plain name, except the earliest of a major, which have `__name_13_0`.
    """
    for symbol in list(api.functions):
        found = re.fullmatch(r"__(\w+)_(\d+)_\d+", symbol)
        if found and (wrapper := api.functions.get(found[1])):
            wrapper.inline, wrapper.older_symbol = False, f"__{found[1]}_{found[2]}_0"
            del api.functions[symbol]


def _rename(library: Library) -> None:
    names = Names(library.annotations)
    for call in library.calls.values():
        call.renamed = names.function(call.name)
        call.arguments = [
            replace(a, renamed=names.parameter(call.name, a.name)) for a in call.arguments
        ]


def read_library(
    annotations: Annotations, include_dirs: Sequence[Path], platform: str = NATIVE
) -> Library:
    annotations = for_platform(annotations, platform)
    if annotations.by_major or annotations.name_in_cuda_12:
        annotations = annotations.for_major(toolkit_version(include_dirs)[0])
    headers = [*annotations.headers, *annotations.graphics_headers, *annotations.version_headers]
    headers += annotations.own_headers
    api = read_headers(headers, include_dirs, platform, annotations.per_thread_streams)
    _unwrap_versioned_symbols(api)
    for name, model in annotations.newer_functions.items():
        twin = replace(api.functions[model], name=name, symbol=name, older_symbol="")
        api.functions.setdefault(name, twin)
    if annotations.symbol_names:
        api.functions = {f.symbol: replace(f, name=f.symbol) for f in api.functions.values()}
    table = PlainTypeTable if annotations.raises else TypeTable
    library = Library(annotations, api, table(api, annotations))
    library.types.publish_all()
    versions = Versions(api, annotations)
    for function in api.functions.values():
        if function.header not in annotations.public_headers:
            continue
        if reason := next(matching(annotations.skip, function.name), ""):
            library.skipped[function.name] = reason
            continue
        function.parameters = [
            replace(p, type=replace(p.type, target=replace(p.type.inner, const=True)))
            if p.name == annotations.declared_const.get(function.name)
            else p
            for p in function.parameters
        ]
        try:
            arguments = classify(api, function, annotations.roles_of(function.name))
            version, per_thread_version = (
                versions.of(function),
                versions.of(function, per_thread=True),
            )
        except GeneratorError as error:
            library.skipped[function.name] = f"not annotated yet: {error}"
            library.problems.append(str(error))
            continue
        lookup_name = base_name(function) if version else function.name
        library.calls[function.name] = Call(
            function, arguments, library.name, lookup_name, version, per_thread_version
        )
    for name, origin in annotations.borrowed.items():
        call = library.calls[origin["function"]]
        library.calls[name] = replace(
            call, function=replace(call.function, name=name), source=origin["library"]
        )
    if annotations.raises:
        _rename(library)
    library.problems += [
        f"the field {name} needs an annotation" for name in library.types.unannotated_fields
    ]
    return library
