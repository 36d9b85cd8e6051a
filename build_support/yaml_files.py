"""Reads a YAML file into a dataclass. The generator has a link to this module."""

from __future__ import annotations

from pathlib import Path
from typing import Any, TypeVar, get_origin

import cattrs
import cattrs.cols
import cattrs.v
import yaml

T = TypeVar("T")
_WORDS = {str: "text", int: "a number", bool: "true or false", list: "a list", dict: "a mapping"}


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"{key.value!r} is given twice", problem_mark=key.start_mark
                )
            seen.add(key.value)
        return super().construct_mapping(node, deep)


# An unquoted 3.10 is a version, not 3.1.
_Loader.add_constructor("tag:yaml.org,2002:float", lambda loader, node: node.value)


def _container(hint: object) -> Any:
    return get_origin(hint)


def _require(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise ValueError(f"must be {_WORDS[kind]}, not {'empty' if value is None else repr(value)}")
    return value


def strict_converter() -> cattrs.Converter:
    """By default cattrs would take None for "None", and a word for a list of letters."""
    converter = cattrs.Converter(forbid_extra_keys=True)
    for kind in int, bool:
        converter.register_structure_hook(kind, _require)
    converter.register_structure_hook(
        str, lambda value, _: str(value) if type(value) is int else _require(value, str)
    )

    def sequence(hint: Any) -> Any:
        hook = cattrs.cols.homogenous_tuple_structure_factory(hint, converter)
        return lambda value, _: _container(hint)(hook(_require(value, list), hint))

    def mapping(hint: Any) -> Any:
        hook = cattrs.cols.mapping_structure_factory(hint, converter)
        return lambda value, _: hook(_require(value, dict), hint)

    converter.register_structure_hook_factory(lambda t: _container(t) in (list, tuple), sequence)
    converter.register_structure_hook_factory(lambda t: _container(t) is dict, mapping)
    return converter


def _describe(error: BaseException, hint: type | None) -> str:
    return str(error) if type(error) is ValueError else cattrs.v.format_exception(error, hint)


def read_yaml(path: Path, model: type[T], converter: cattrs.Converter | None = None) -> T:
    """Any mistake in the file is a ValueError that says where it is."""
    data = path.read_bytes()  # as bytes, so that a BOM picks the encoding
    for number, line in enumerate(data.splitlines(), 1):
        if "\N{NO-BREAK SPACE}".encode() in line.partition(b"#")[0]:
            raise ValueError(f"there is a no-break space in line {number}")
    try:
        content = _require(yaml.load(data, _Loader), dict)
        return (converter or strict_converter()).structure(content, model)
    except yaml.reader.ReaderError:
        raise ValueError("it is not UTF-8 text; save it as UTF-8") from None
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None
    except cattrs.BaseValidationError as error:
        problems = cattrs.transform_error(error, format_exception=_describe)
        raise ValueError("; ".join(problems)) from None
