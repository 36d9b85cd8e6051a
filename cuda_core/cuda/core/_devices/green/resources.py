"""The parts of a device that green contexts are made from."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property

from cuda.bindings import driver
from cuda.core._base.choices import as_member
from cuda.core._base.driver_calls import call, require, supports
from cuda.core._base.enums import WorkqueueSharingScopeType
from cuda.core._base.flags import as_flag
from cuda.core._base.integers import as_integer
from cuda.core._base.light_dataclass import dataclass
from cuda.core._base.options import as_options
from cuda.core._base.quick_classes import stored_property
from cuda.core._devices.device import Device
from cuda.core._devices.green import sm_split
from cuda.core._devices.green.handle import GreenHandle
from cuda.core._pickles import ProcessBound

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    from cuda.core._base.driver_calls import DriverFunction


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


_SM = driver.CUdevResourceType.CU_DEV_RESOURCE_TYPE_SM


@cache
def _usual_limits(device_id: int) -> tuple[int, int]:
    """The smallest group of SMs, and how many sit together."""
    major = Device(device_id).compute_capability.major
    return (8, 8) if major >= 9 else (4 if major == 8 else 2, 2)


class _Queried(ProcessBound):
    _device_id: int

    def __init__(self) -> None:
        raise RuntimeError(f"a {type(self).__name__} cannot be made directly: use Device.resources")


class SMResource(_Queried):
    """A set of a device's multiprocessors (SMs)."""

    __module__ = "cuda.core"
    __slots__ = ("_alignment", "_count", "_flags", "_smallest")

    _parts: list[driver.CUdevResource]
    _origin: object  # the context that the parts were queried from
    _count: int
    _smallest: int
    _alignment: int
    _flags: int
    _from_split = False
    _dry_run = False

    @staticmethod
    def _create(device_id: int, parts: list[driver.CUdevResource], origin: object) -> SMResource:
        self = object.__new__(SMResource)
        self._device_id, self._parts, self._origin = device_id, parts, origin
        first, (smallest, alignment) = parts[0].sm, _usual_limits(device_id)
        if len(parts) == 1:
            self._count = first.smCount if parts[0].type == _SM else 0
        else:
            self._count = sum([part.sm.smCount for part in parts])
        # Older toolkits lack these fields, and older drivers leave them 0.
        self._smallest = getattr(first, "minSmPartitionSize", 0) or smallest
        self._alignment = getattr(first, "smCoscheduledAlignment", 0) or alignment
        self._flags = getattr(first, "flags", 0)
        return self

    def _provision(self) -> list[driver.CUdevResource]:
        if self._dry_run:
            raise ValueError("a dry-run SMResource cannot be used: split without dry_run")
        if not self.sm_count:
            raise ValueError("the SMResource is empty")
        return self._parts

    @cached_property
    def _whole(self) -> SMResource:
        """The same SMs as a green context reports them, which is in one part that can be split."""
        green = GreenHandle(self._device_id, self._provision(), self._origin)
        part = call(driver.cuGreenCtxGetDevResource, green.value, _SM)
        whole = SMResource._create(self._device_id, [part], green)
        # If threads race here, all get the one that is kept: `handle` points into it.
        kept: SMResource = vars(self).setdefault("_known_whole", whole)
        return kept

    def split(
        self, options: SMResourceOptions, *, dry_run: bool = False
    ) -> tuple[list[SMResource], SMResource]:
        """Return disjoint groups of these SMs, and the rest. A `dry_run` gives only their sizes."""
        dry_run = as_flag(dry_run, "dry_run")
        groups = sm_split.groups_of(as_options(SMResourceOptions, options))
        source = self._whole if self._from_split else self
        (whole,) = source._parts
        if supports(sm_split.STRUCTURED_SPLITS):
            parts, rest = sm_split.split_structured(whole, groups)
        else:
            limits = source.min_partition_size, source.coscheduled_alignment
            parts, rest = sm_split.split_in_units(whole, groups, *limits)
        made = [SMResource._create(self._device_id, p, source._origin) for p in (*parts, [rest])]
        for resource in made:
            resource._from_split, resource._dry_run = True, dry_run
        return made[:-1], made[-1]

    @property
    def handle(self) -> int:
        """The address of the `CUdevResource`, valid while this object lives."""
        return int(self._parts[0].getPtr()) if len(self._parts) == 1 else self._whole.handle

    @stored_property
    def sm_count(self) -> int:
        """The number of SMs."""
        return self._count

    @stored_property
    def min_partition_size(self) -> int:
        """The fewest SMs that a group can have by default."""
        return self._smallest

    @stored_property
    def coscheduled_alignment(self) -> int:
        """The number of SMs that sit together, of which a group's size is a multiple."""
        return self._alignment

    @stored_property
    def flags(self) -> int:
        """The driver's `CUdevSmResourceGroup_flags` for the group."""
        return self._flags

    def __repr__(self) -> str:
        return f"<SMResource sm_count={self.sm_count} device={self._device_id}>"


class WorkqueueResource(_Queried):
    """The settings of the hardware queues that a green context submits work to."""

    __module__ = "cuda.core"

    _part: Any

    def _provision(self) -> list[driver.CUdevResource]:
        return [self._part]

    def configure(self, options: WorkqueueResourceOptions) -> None:
        """Change the settings for the contexts that are made from this object afterwards."""
        chosen = as_options(WorkqueueResourceOptions, options)
        chosen.__post_init__()
        if chosen.sharing_scope is not None:
            name = f"CU_WORKQUEUE_SCOPE_{chosen.sharing_scope.upper()}"
            self._part.wqConfig.sharingScope = driver.CUdevWorkqueueConfigScope[name]
        if chosen.concurrency_limit is not None:
            self._part.wqConfig.wqConcurrencyLimit = chosen.concurrency_limit

    @property
    def handle(self) -> int:
        """The address of the `CUdevResource`, valid while this object lives."""
        return int(self._part.getPtr())

    @property
    def sharing_scope(self) -> WorkqueueSharingScopeType:
        """Which contexts share the queues."""
        name = self._part.wqConfig.sharingScope.name
        return WorkqueueSharingScopeType[name.removeprefix("CU_WORKQUEUE_SCOPE_")]

    @property
    def concurrency_limit(self) -> int:
        """How many streams are expected to be busy at once."""
        return int(self._part.wqConfig.wqConcurrencyLimit)

    @property
    def device(self) -> Device:
        """The device that has the queues."""
        return Device(self._device_id)


DeviceResourcesType: TypeAlias = Sequence[SMResource | WorkqueueResource]


class DeviceResources(_Queried):
    """What a device, a context or a stream may use. Each attribute is a new object."""

    __module__ = "cuda.core"

    _function: DriverFunction
    _subject: int
    _origin: object

    @staticmethod
    def _create(
        device_id: int, function: DriverFunction, subject: int, origin: object
    ) -> DeviceResources:
        self = object.__new__(DeviceResources)
        self._device_id, self._function = device_id, function
        self._subject, self._origin = subject, origin
        return self

    @property
    def sm(self) -> SMResource:
        """The multiprocessors."""
        require(12040, "SMResource")
        part = call(self._function, self._subject, _SM)
        return SMResource._create(self._device_id, [part], self._origin)

    @property
    def workqueue(self) -> WorkqueueResource:
        """The settings of the work queues."""
        require(13010, "WorkqueueResource")
        resource = object.__new__(WorkqueueResource)
        resource._device_id = self._device_id
        resource._part = call(
            self._function,
            self._subject,
            driver.CUdevResourceType.CU_DEV_RESOURCE_TYPE_WORKQUEUE_CONFIG,
        )
        return resource


def resources_of_device(device: Device) -> DeviceResources:
    return DeviceResources._create(int(device), driver.cuDeviceGetDevResource, int(device), None)


def resources_of_context(
    context: int, device_id: int, green: GreenHandle | None
) -> DeviceResources:
    if green is None:
        return DeviceResources._create(device_id, driver.cuCtxGetDevResource, context, None)
    return DeviceResources._create(device_id, driver.cuGreenCtxGetDevResource, green.value, green)
