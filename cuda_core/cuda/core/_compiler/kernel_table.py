"""What is known of the kernels in a piece of code, with no driver.

The PTX parser is imported only where there is PTX: it would slow the first launch of a cubin.
"""

from __future__ import annotations

from functools import cached_property

from cuda.core._formats import cubin, mangling, notes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from cuda.core._formats.cpp_types import CppType
    from cuda.core._formats.signature import Signature

# The symbols of the constants that the compiler and CCCL make. One that is missing here is only
# listed and asked about, while one too many would hide a variable of the user's.
_NOT_THE_USERS = (
    r"^\$|\.|^__(?:cudart_|unnamed_|const\$|T\d|U[DF]T)"
    r"|(?:_ZZ?NK?|_INTERNAL_\w*?)(?:4cuda(?:3std|3ptx|6device|\d+__)|3cub\d|6thrust\d"
    r"|18cooperative_groups\d|2nv6target|\d+__cccl)"
)


class KernelTable:
    """Each part is read when it is first needed. `note` is one that the code had no room for."""

    def __init__(
        self, image: bytes, code_type: str, note: bytes, parameter_lists: Mapping[str, str] | None
    ) -> None:
        self._image, self._note = image, note
        self._is_ptx = code_type == "ptx" and not cubin.is_cubin(image)
        self._inherited = parameter_lists or {}
        self.declared: dict[str, Signature] = {}

    @cached_property
    def _entries(self) -> dict[str, str | None]:
        if not self._is_ptx:
            return {}
        from cuda.core._formats import ptx

        return ptx.kernels(self._image)

    @cached_property
    def parameter_lists(self) -> dict[str, str]:
        """What PTX tells, or told, of the parameters, in the form that ptx.py describes."""
        listed = {symbol: text for symbol, text in self._entries.items() if text is not None}
        return listed or dict(self._inherited)

    @cached_property
    def noted(self) -> dict[str, Signature]:
        return notes.read(self._image) | notes.read(self._note)

    @cached_property
    def symbols(self) -> dict[str, None]:
        """In order. For a fatbin, an archive or LTO IR, only those that have a note."""
        if cubin.is_cubin(self._image):
            return dict.fromkeys(cubin.kernels(self._image))
        return dict.fromkeys(self._entries if self._is_ptx else self.noted)

    @cached_property
    def spellings(self) -> list[dict[str, list[str]]]:
        from cuda.core._compiler import kernel_names

        return kernel_names.spellings(self.symbols)

    @property
    def variables(self) -> set[str]:
        from cuda.core._formats import ptx

        return ptx.variables(self._image) if self._is_ptx else cubin.variables(self._image)

    @cached_property
    def variables_by_name(self) -> dict[str, str]:
        """The symbols of the user's variables."""
        import re

        own = (symbol for symbol in sorted(self.variables) if not re.search(_NOT_THE_USERS, symbol))
        return {mangling.cpp_name(symbol): symbol for symbol in own}

    def is_in_constant_memory(self, symbol: str) -> bool:
        from cuda.core._formats import ptx

        is_constant = ptx.is_constant if self._is_ptx else cubin.is_constant
        return is_constant(self._image, symbol)

    def compiled_signature(self, symbol: str) -> Signature | None:
        """PTX may have been edited since it got its note or its symbols."""
        listed = self.parameter_lists.get(symbol)
        signature = self.noted.get(symbol) or mangling.signature_of(symbol)
        if signature is None or listed is None:
            return signature
        from cuda.core._formats import ptx

        return signature if ptx.can_have(listed, signature._types) else None

    def signature(self, symbol: str) -> Signature | None:
        return self.compiled_signature(symbol) or self.declared.get(symbol)

    def compiled_types(self, symbol: str) -> tuple[CppType, ...] | None:
        if (signature := self.compiled_signature(symbol)) is not None:
            return signature._types
        if (listed := self.parameter_lists.get(symbol)) is None:
            return None
        from cuda.core._formats import ptx

        return ptx.types_of(listed)

    def types(self, symbol: str) -> tuple[CppType, ...] | None:
        signature = self.signature(symbol)
        return self.compiled_types(symbol) if signature is None else signature._types
