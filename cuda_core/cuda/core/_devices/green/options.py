"""How to split multiprocessors, and how to set up work queues."""

from __future__ import annotations

from collections.abc import Sequence

from cuda.core._base.arguments import as_integer, as_member
from cuda.core._base.enums import WorkqueueSharingScopeType
from cuda.core._base.light_dataclass import dataclass


@dataclass(slots=True)
class SMResourceOptions:
    """How to split multiprocessors (SMs). A sequence as `count` asks for one group per item.

    A `count` of None takes as many as are left. `coscheduled_sm_count` of them sit together, which
    bounds the size of clusters; `preferred_coscheduled_sm_count` asks for more where possible.
    `backfill` lets other SMs make up a count that is no multiple of that. These three take one
    value for all groups, or one for each.
    """

    __module__ = "cuda.core"

    count: int | Sequence[int | None] | None = None
    coscheduled_sm_count: int | Sequence[int | None] | None = None
    preferred_coscheduled_sm_count: int | Sequence[int | None] | None = None
    backfill: bool | Sequence[bool] = False


@dataclass(slots=True)
class WorkqueueResourceOptions:
    """Settings of the work queues. None leaves a setting as it is.

    `sharing_scope`: Which contexts share the queues: "device_ctx" or "green_ctx_balanced".
    `concurrency_limit`: How many streams are expected to be busy at once.
    """

    __module__ = "cuda.core"

    sharing_scope: WorkqueueSharingScopeType | str | None = None
    concurrency_limit: int | None = None

    def __post_init__(self) -> None:
        if self.sharing_scope is not None:
            as_member(WorkqueueSharingScopeType, self.sharing_scope, "sharing_scope")
        if self.concurrency_limit is not None:
            as_integer(self.concurrency_limit, "concurrency_limit", 1, bits=32)
