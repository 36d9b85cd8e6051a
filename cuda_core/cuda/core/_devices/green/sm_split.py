"""Splitting multiprocessors into groups, with whichever function the driver has."""

from __future__ import annotations

import math
from collections.abc import Iterable

from cuda.bindings import driver
from cuda.core._base.driver_calls import call, require
from cuda.core._base.exceptions import CUDAError
from cuda.core._base.flags import as_flag
from cuda.core._base.integers import as_integer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cuda.core._devices.green.resources import SMResourceOptions

    Split = tuple[list[list[driver.CUdevResource]], driver.CUdevResource]

STRUCTURED_SPLITS = 13010
_IGNORE_COSCHEDULING = 1
_FINEST_GROUP = 2
_SINGLE = frozenset([int, bool, type(None)])


class Group:
    """What is asked of one group. A number that is 0 is left to the driver."""

    def __init__(self, count: Any, coscheduled: Any, preferred: Any, backfill: Any) -> None:
        self.count = _number(count, "count")
        self.coscheduled = _number(coscheduled, "coscheduled_sm_count")
        self.preferred = _number(preferred, "preferred_coscheduled_sm_count")
        self.backfill = as_flag(backfill, "backfill")


def _number(value: object, name: str) -> int:
    return 0 if value is None else as_integer(value, name, bits=32)


def groups_of(options: SMResourceOptions) -> list[Group]:
    fields = options.coscheduled_sm_count, options.preferred_coscheduled_sm_count, options.backfill
    if _SINGLE.issuperset(map(type, (options.count, *fields))):
        return [Group(options.count, *fields)]
    counts = list(options.count) if isinstance(options.count, Iterable) else [options.count]
    if not counts:
        raise ValueError("count must not be empty")
    columns: list[list[Any]] = [counts]
    for name in ("coscheduled_sm_count", "preferred_coscheduled_sm_count", "backfill"):
        value = getattr(options, name)
        is_sequence = isinstance(value, Iterable) and not isinstance(value, (str, bytes))
        if is_sequence and not isinstance(options.count, Iterable):
            raise ValueError(f"{name} is for several groups: give count for each of them too")
        columns.append(list(value) if is_sequence else [value] * len(counts))
        if len(columns[-1]) != len(counts):
            raise ValueError(f"{name} has length {len(columns[-1])}, expected {len(counts)}")
    return [Group(*row) for row in zip(*columns, strict=True)]


def split_structured(source: driver.CUdevResource, groups: list[Group]) -> Split:
    requests = []
    for group in groups:
        request = driver.CU_DEV_SM_RESOURCE_GROUP_PARAMS()
        request.smCount, request.coscheduledSmCount = group.count, group.coscheduled
        request.preferredCoscheduledSmCount, request.flags = group.preferred, int(group.backfill)
        requests.append(request)
    results, remainder = call(driver.cuDevSmResourceSplit, len(requests), source, 0, requests)
    return [[result] for result in results], remainder


def split_in_units(
    source: driver.CUdevResource, groups: list[Group], minimum: int, alignment: int
) -> Split:
    """Older drivers make only equal parts, so each group is put together from several."""
    schedules = {group.coscheduled or alignment for group in groups}
    if any(group.preferred for group in groups):
        require(STRUCTURED_SPLITS, "preferred_coscheduled_sm_count")
    flags = 0
    if schedules == {_FINEST_GROUP} and minimum > _FINEST_GROUP:
        require(12060, "a coscheduled_sm_count of 2")
        flags, minimum, alignment = _IGNORE_COSCHEDULING, _FINEST_GROUP, _FINEST_GROUP
    elif schedules != {alignment}:
        require(STRUCTURED_SPLITS, f"a coscheduled_sm_count other than 2 or {alignment} for all")

    total = source.sm.smCount
    sizes = [
        group.count and max(minimum, -(-group.count // alignment) * alignment) for group in groups
    ]
    if len(groups) == 1 and groups[0].count <= total:
        sizes = [min(sizes[0], total)]
    unit = math.gcd(*sizes) if all(sizes) else minimum
    if unit < minimum and unit < total:
        unit = minimum
    needs = [-(-size // unit) for size in sizes]
    wanted = sum(needs) if all(needs) else total // unit
    made = 0
    if wanted and unit <= total:
        units, made, remainder = call(
            driver.cuDevSmResourceSplitByCount, wanted, source, flags, unit
        )
    results: list[list[driver.CUdevResource]] = []
    start = 0
    for group, need in zip(groups, needs, strict=True):
        end = start + need if need else made
        if not start < end <= made:
            raise CUDAError(
                f"CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION: {total} SMs make {made} parts of "
                f"{unit}, too few for group {len(results)} with count={group.count or None}",
                status=driver.CUresult.CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION,
            )
        results.append(units[start:end])
        start = end
    return results, remainder
