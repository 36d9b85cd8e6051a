"""Nodes that allocate, free, fill and copy memory."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.enums import GraphMemoryType
from cuda.core._memory.buffer import as_pattern
from cuda.core.graph._node import GraphNode
from cuda.core.graph._work import MemcpyWork, MemsetWork, Operand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cuda.core import Buffer


class AllocNode(GraphNode, kind="MEM_ALLOC"):
    """A node that allocates memory."""

    _SHOWN = ("dptr", "bytesize")

    @property
    def _parameters(self) -> Any:
        return self._ask(driver.cuGraphMemAllocNodeGetParams)

    @property
    def dptr(self) -> int:
        """The address, which nodes after this one may use."""
        return int(self._parameters.dptr)

    @property
    def bytesize(self) -> int:
        """The size in bytes."""
        return int(self._parameters.bytesize)

    @property
    def device_id(self) -> int:
        """The device that holds the memory."""
        return int(self._parameters.poolProps.location.id)

    @property
    def memory_type(self) -> GraphMemoryType:
        """Whether this is device, host or managed memory."""
        pool = self._parameters.poolProps
        if pool.allocType != driver.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED:
            return GraphMemoryType.MANAGED
        if pool.location.type == driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE:
            return GraphMemoryType.DEVICE
        return GraphMemoryType.HOST

    @property
    def peer_access(self) -> tuple[int, ...]:
        """The ordinals of the devices that were given access."""
        with self._record:
            return tuple(entry.location.id for entry in self._parameters.accessDescs or ())


class FreeNode(GraphNode, kind="MEM_FREE"):
    """A node that frees an allocation node's memory."""

    _SHOWN = ("dptr",)

    @property
    def dptr(self) -> int:
        """The address that is freed."""
        return int(self._ask(driver.cuGraphMemFreeNodeGetParams))


class MemsetNode(GraphNode, kind="MEMSET"):
    """A node that fills memory."""

    _SHOWN = ("dptr", "value", "width", "height")

    @property
    def _parameters(self) -> Any:
        return self._ask(driver.cuGraphMemsetNodeGetParams)

    @property
    def dptr(self) -> int:
        """The address of the first row."""
        return int(self._parameters.dst)

    @property
    def value(self) -> int:
        """The value of each element, as an unsigned number."""
        return int(self._parameters.value)

    @property
    def element_size(self) -> int:
        """The bytes of an element: 1, 2 or 4."""
        return int(self._parameters.elementSize)

    @property
    def width(self) -> int:
        """The elements of a row."""
        return int(self._parameters.width)

    @property
    def height(self) -> int:
        """The number of rows."""
        return int(self._parameters.height)

    @property
    def pitch(self) -> int:
        """The bytes from one row to the next."""
        return int(self._parameters.pitch)

    def update(
        self,
        *,
        dst: Buffer | int | None = None,
        value: object = None,
        width: int | None = None,
        height: int | None = None,
        pitch: int | None = None,
        dst_owner: object = None,
    ) -> None:
        """Change what is given and keep the rest."""
        with self._record:
            old, known = self._parameters, self._record.work
            target = Operand(int(old.dst), "dst") if known is None else known.dst
            work = MemsetWork(
                target.updated(dst, dst_owner),
                (old.value, old.elementSize) if value is None else as_pattern(value),
                old.width if width is None else width,
                old.height if height is None else height,
                old.pitch if pitch is None else pitch,
                self._context(),
            )
            with work.context._activate():
                self._replace(work, driver.cuGraphMemsetNodeSetParams, work.parameters)


def _address(copy: Any, side: str) -> int:
    on_host = getattr(copy, f"{side}MemoryType") == driver.CUmemorytype.CU_MEMORYTYPE_HOST
    base = getattr(copy, f"{side}Host" if on_host else f"{side}Device")
    return int(base) + int(getattr(copy, f"{side}XInBytes"))


class MemcpyNode(GraphNode, kind="MEMCPY"):
    """A node that copies memory."""

    _SHOWN = ("dst", "src", "size")

    @property
    def _parameters(self) -> Any:
        return self._ask(driver.cuGraphMemcpyNodeGetParams)

    @property
    def dst(self) -> int:
        """The address that is written."""
        return _address(self._parameters, "dst")

    @property
    def src(self) -> int:
        """The address that is read."""
        return _address(self._parameters, "src")

    @property
    def size(self) -> int:
        """The number of bytes; of one row, if a copy of several was captured."""
        return int(self._parameters.WidthInBytes)

    def update(
        self,
        *,
        dst: Buffer | int | None = None,
        src: Buffer | int | None = None,
        size: int | None = None,
        dst_owner: object = None,
        src_owner: object = None,
    ) -> None:
        """Change what is given and keep the rest."""
        with self._record:
            old, known = self._parameters, self._record.work
            arrays = driver.CUmemorytype.CU_MEMORYTYPE_ARRAY in (
                old.dstMemoryType,
                old.srcMemoryType,
            )
            offsets = old.dstY or old.dstZ or old.srcY or old.srcZ
            if arrays or offsets or old.Height > 1 or old.Depth > 1:
                raise NotImplementedError(
                    "only a one-dimensional copy between addresses can change"
                )
            target = Operand(self.dst, "dst") if known is None else known.dst
            source = Operand(self.src, "src") if known is None else known.src
            work = MemcpyWork(
                target.updated(dst, dst_owner),
                source.updated(src, src_owner),
                old.WidthInBytes if size is None else size,
                self._context(),
            )
            with work.context._activate():
                self._replace(work, driver.cuGraphMemcpyNodeSetParams, work.parameters)
