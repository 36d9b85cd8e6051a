"""Counters and readings that are asked for by FieldId."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from cuda.bindings import nvml
from cuda.core._base.sequences import as_list
from cuda.core._pickles import versioned
from cuda.core.system._field_ids import FieldId, number_for_driver

FieldIds: TypeAlias = Iterable[int | tuple[int, int]]

# The member of NVML's union for each of its value types.
_UNION_MEMBERS = ("d_val", "ui_val", "ul_val", "ull_val", "sll_val", "si_val", "us_val")


@versioned
@dataclass(frozen=True)
class FieldValue:
    """One field. `timestamp` is in microseconds since 1970; `latency_usec` is how long it took."""

    field_id: int
    scope_id: int
    timestamp: int
    latency_usec: int
    _status: int
    _value: int | float | None

    @property
    def value(self) -> int | float:
        """The value. Raises the NvmlError with which this field failed, if it did."""
        nvml.check_status(self._status)
        if self._value is None:
            raise RuntimeError(f"The value of field {self.field_id!r} is of an unknown type")
        return self._value


@versioned
class FieldValues(tuple[FieldValue, ...]):
    """Fields in the order in which they were asked for."""

    __slots__ = ()

    def validate(self) -> None:
        """Raise the error of the first field that failed."""
        for field in self:
            nvml.check_status(field._status)

    def get_all_values(self) -> list[int | float]:
        """Return every value, or raise as `validate` does."""
        return [field.value for field in self]


def _request(entry: Any) -> tuple[int, int]:
    try:
        field, scope = entry if isinstance(entry, tuple) else (entry, 0)
        return (field if isinstance(field, int) else operator.index(field)), operator.index(scope)
    except (TypeError, ValueError):
        raise ValueError(f"Expected a FieldId or a (FieldId, scope) pair, not {entry!r}") from None


def _for_driver(requests: list[tuple[int, int]]) -> list[tuple[int, int]]:
    return [(number_for_driver(field), scope) for field, scope in requests]


def _reading(field: int, scope: int, found: Any) -> FieldValue:
    status, value = int(found.nvml_return), None
    if not status and found.value_type < len(_UNION_MEMBERS):
        value = getattr(found.value, _UNION_MEMBERS[found.value_type])
        value = value.item() if hasattr(value, "item") else value
    try:
        field = FieldId(field)
    except ValueError:  # A field newer than this build keeps its number.
        pass
    return FieldValue(field, scope, int(found.timestamp), int(found.latency_usec), status, value)


def read(device: int, field_ids: FieldIds) -> FieldValues:
    if not (requests := list(map(_request, as_list(field_ids, "field_ids", "FieldIds")))):
        return FieldValues()
    found = nvml.device_get_field_values(device, _for_driver(requests))
    return FieldValues(_reading(*request, found[index]) for index, request in enumerate(requests))


def clear(device: int, field_ids: FieldIds) -> None:
    if requests := list(map(_request, as_list(field_ids, "field_ids", "FieldIds"))):
        nvml.device_clear_field_values(device, _for_driver(requests))
