"""ObjectCode."""

from __future__ import annotations

import os
from threading import RLock

from cuda.core._base.exceptions import CUDAError, also
from cuda.core._base.light_dataclass import dataclass
from cuda.core._base.quick_classes import stored_property
from cuda.core._compiler.text import c_path, c_string, clean_ptx, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, TypeAlias

    from cuda.bindings import driver
    from cuda.core._arrays.array import Array
    from cuda.core._compiler.headers.includes import Scan
    from cuda.core._compiler.kernel_table import KernelTable
    from cuda.core._compiler.library import Library
    from cuda.core._compiler.options.program_options import ProgramOptions
    from cuda.core._formats.cpp_types import CppType
    from cuda.core._formats.signature import Signature
    from cuda.core._launch.kernel import Kernel

    Code: TypeAlias = bytes | bytearray | memoryview | str | os.PathLike[str]
    # Names as a user writes them, to the symbols in the code; each is str or bytes.
    Symbols: TypeAlias = Mapping[Any, Any]

_PICKLE_VERSION = 1
_LOADABLE = ("cubin", "ptx", "fatbin")


class DescribedCode(bytes):
    """Code from a program cache, with what was known of it when it was stored."""

    parameter_lists: dict[str, str]
    symbols: dict[str, str]
    record: dict[str, Any]

    def __reduce__(self) -> tuple[type[bytes], tuple[bytes]]:
        return bytes, (bytes(self),)


@dataclass(slots=True)
class Origin:
    """What a compile was given, so that it can be repeated for a late instance or a variable's type."""

    source: bytes
    options: ProgramOptions
    cache: Any
    working_folder: bytes
    headers: dict[bytes, Scan]


def _bytes_or_path(module: object, code_type: str) -> bytes | str:
    if isinstance(module, (bytes, bytearray, memoryview)):
        return bytes(module)
    if not isinstance(module, (str, os.PathLike)):
        raise TypeError(f"module must be bytes or a path, not {type(module).__name__}")
    path = os.fsdecode(module)
    if not path:
        raise ValueError("module is an empty path")
    if "\0" in path or ("\n" in path and not os.path.exists(path)):
        raise ValueError(f"a str is taken as the path of a file: give the {code_type} as bytes")
    return path


def _check_symbols(symbols: Symbols) -> None:
    if not hasattr(symbols, "items"):
        raise TypeError(f"symbol_mapping must be a dict, not {type(symbols).__name__}")
    for name, symbol in symbols.items():
        c_string(name, "a key of symbol_mapping")
        c_string(symbol, "a value of symbol_mapping")


class ObjectCode:
    """Compiled code. It comes from `Program.compile`, `Linker.link` or a `from_` method.

    It is loaded into the driver when a kernel or its handle is first asked for, and unloaded when
    it and all its kernels are gone. It can be pickled.
    """

    # Pickles name the class by its public path, which will never move.
    __module__ = "cuda.core"
    __slots__ = (
        "__weakref__",
        "_code",
        "_code_type",
        "_content",
        "_found",
        "_instances",
        "_kernels",
        "_library",
        "_lock",
        "_name",
        "_origin",
        "_parameter_lists",
        "_plans",
        "_record",
        "_symbols",
    )

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise RuntimeError(
            "ObjectCode cannot be instantiated directly: use Program.compile, "
            "or a method such as ObjectCode.from_cubin"
        )

    def _fill(
        self,
        code: bytes | str,
        code_type: str,
        name: str,
        symbols: Symbols | None,
        parameter_lists: dict[str, str] | None,
        record: dict[str, Any],
    ) -> None:
        self._code = code
        self._content = code if isinstance(code, bytes) else None
        self._code_type = str(code_type)
        self._name = name
        self._symbols = dict(symbols) if symbols else {}
        self._parameter_lists = parameter_lists
        # LTO IR's "note" and the "math" options for its link; for caches, the "log" and the "files" read.
        self._record = record
        self._kernels: KernelTable | None = None
        self._origin: Origin | None = None
        self._instances: dict[str, tuple[ObjectCode | None, str]] = {}
        # By name: what makes its Kernel. A Kernel itself would keep this object in a cycle.
        self._found: dict[str | bytes, tuple[Callable[..., Kernel], int, str]] = {}
        self._plans: dict[int, object] = {}  # by handle: how that kernel's arguments are packed
        self._library: Library | None = None
        self._lock = RLock()

    @staticmethod
    def _create(
        module: Code,
        code_type: str,
        name: str = "",
        symbols: Symbols | None = None,
        parameter_lists: dict[str, str] | None = None,
    ) -> ObjectCode:
        self = object.__new__(ObjectCode)
        if type(module) is bytes and type(name) is str and symbols is None:
            self._fill(module, code_type, name, None, parameter_lists, {})
            return self
        if not isinstance(name, str):
            name = "" if name is None else decode(c_path(name, "name"))
        if symbols is not None:
            _check_symbols(symbols)
        record = {}
        if isinstance(module, DescribedCode) and parameter_lists is None:
            parameter_lists, record = module.parameter_lists or None, dict(module.record)
        code = _bytes_or_path(module, code_type)
        self._fill(code, code_type, name, symbols, parameter_lists, record)
        if self._content is None:
            self._read()
        return self

    @staticmethod
    def _with_signatures(
        code: bytes,
        code_type: str,
        name: str,
        symbols: Symbols,
        signatures: Mapping[str, Signature],
        parameter_lists: Mapping[str, str | None],
    ) -> ObjectCode:
        """What a compiler or linker has just made."""
        from cuda.core._formats import notes

        note = notes.write(signatures)
        untyped = {s: text for s, text in parameter_lists.items() if text and s not in signatures}
        self = ObjectCode._create(
            notes.attached(code, code_type, note),
            code_type,
            name,
            symbols,
            None if code_type == "ptx" else untyped or None,
        )
        if note and code_type == "ltoir":
            self._record["note"] = note.decode()
        return self

    # Pickles made with NVIDIA's package call this, and Numba's disk cache holds such pickles.
    _reduce_helper = _create

    @staticmethod
    def from_cubin(
        module: Code, *, name: str = "", symbol_mapping: Symbols | None = None
    ) -> ObjectCode:
        """Wrap a cubin, which is machine code, given as bytes or as a path."""
        return ObjectCode._create(module, "cubin", name, symbol_mapping)

    @staticmethod
    def from_ptx(
        module: Code, *, name: str = "", symbol_mapping: Symbols | None = None
    ) -> ObjectCode:
        """Wrap PTX, given as bytes or as a path."""
        return ObjectCode._create(module, "ptx", name, symbol_mapping)

    @staticmethod
    def from_ltoir(
        module: Code, *, name: str = "", symbol_mapping: Symbols | None = None
    ) -> ObjectCode:
        """Wrap LTO IR, for a Linker, given as bytes or as a path."""
        return ObjectCode._create(module, "ltoir", name, symbol_mapping)

    @staticmethod
    def from_fatbin(
        module: Code, *, name: str = "", symbol_mapping: Symbols | None = None
    ) -> ObjectCode:
        """Wrap a fatbin, given as bytes or as a path."""
        return ObjectCode._create(module, "fatbin", name, symbol_mapping)

    @staticmethod
    def from_object(
        module: Code, *, name: str = "", symbol_mapping: Symbols | None = None
    ) -> ObjectCode:
        """Wrap a host object file with device code, for a Linker, given as bytes or as a path."""
        return ObjectCode._create(module, "object", name, symbol_mapping)

    @staticmethod
    def from_library(
        module: Code, *, name: str = "", symbol_mapping: Symbols | None = None
    ) -> ObjectCode:
        """Wrap a static library with device code, for a Linker, given as bytes or as a path."""
        return ObjectCode._create(module, "library", name, symbol_mapping)

    @stored_property
    def code(self) -> bytes | str:
        """The code, or its path if that is how it was given."""
        return self._code

    @stored_property
    def name(self) -> str:
        """The name that messages call it by."""
        return self._name

    @stored_property
    def code_type(self) -> str:
        """The format: a value of `ObjectCodeFormatType`."""
        return self._code_type

    @property
    def symbol_mapping(self) -> dict[Any, Any]:
        """A copy of the table from name expressions to the symbols in the code."""
        return self._symbols.copy()

    @property
    def handle(self) -> driver.CUlibrary:
        """The driver's handle. Once it is asked for, the code stays loaded unless you unload it."""
        return self._loaded().hand_out()

    @property
    def kernel_names(self) -> list[str]:
        """The kernels' C++ names, which `get_kernel` takes. An overload's has its types too.

        It needs no GPU, and so cannot list those in a compressed fatbin.
        """
        from cuda.core._compiler.kernel_names import labels

        return list(labels(self._table().symbols))

    @property
    def signatures(self) -> dict[str, Signature]:
        """Each kernel's signature, by its name in `kernel_names`. It needs no GPU.

        An `extern "C"` kernel that was compiled elsewhere has none, and is left out.
        """
        from cuda.core._compiler.kernel_names import labels

        table = self._table()
        return {
            label: signature
            for label, symbol in labels(table.symbols).items()
            if (signature := table.signature(symbol)) is not None
        }

    @property
    def globals(self) -> Mapping[str, Array]:
        """An Array over each `__constant__`, `__device__` and `__managed__` variable, by its C++ name.

        It has the variable's type and shape if the code came from `Program.compile`. Otherwise, and
        for a function's static variable, it is bytes. It is ordered with the launches of this
        code's kernels.
        """
        from cuda.core._compiler.variables import Variables

        return Variables(self)

    def get_kernel(self, name: str | bytes, *, signature: str | Signature | None = None) -> Kernel:
        """Return the kernel with this C++ name, symbol, or name in `symbol_mapping`.

        A template's instance that the code lacks, such as "scale<float>", is compiled now if this
        code came from `Program.compile`. `signature`, such as "float*, int", declares the
        parameters of an `extern "C"` kernel that was compiled elsewhere.
        """
        if signature is None and type(name) is str and (found := self._found.get(name)):
            return found[0](found[1], self, found[2])

        from cuda.core._compiler import kernel_lookup

        return kernel_lookup.get_kernel(self, decode(c_string(name, "name")), signature)

    def get_module(self) -> driver.CUmodule:
        """Return this code's module in the current context, for calls that take no library."""
        return self._loaded().module()

    def _read(self) -> bytes:
        """The bytes. A file is read once, so that later changes to it do not matter."""
        if self._content is None:
            with open(self._code, "rb", buffering=0) as file:
                self._content = file.readall()
        return self._content

    def _description(self) -> str:
        label = self._name or (self._code if isinstance(self._code, str) else "")
        return f"the {self._code_type} {label!r}" if label else f"the {self._code_type}"

    def _image(self) -> bytes:
        """The bytes, checked and made fit for CUDA's parsers."""
        from cuda.bindings._support.for_core import extents
        from cuda.core._formats import cubin, notes

        content, what = self._read(), self._description()
        if not content:
            raise ValueError(f"{what} is empty")
        if content.startswith(extents.FATBIN_WRAPPER_MAGIC):
            raise ValueError(f"{what} is a wrapper that holds a fatbin's address, not the fatbin")
        if damage := extents.damage(content):
            raise ValueError(f"{what} is {damage}")
        if notes.is_cut_off(content):
            raise ValueError(f"{what} is cut-off: the note of its signatures has no end")
        if self._code_type == "object" and cubin.is_cubin(content):
            # nvJitLink would find no fatbin in it, and link nothing without a word.
            raise ValueError(f"{what} is a cubin: use ObjectCode.from_cubin")
        if self._code_type == "ptx" and damage is None:
            return clean_ptx(content, what) + b"\0"
        return content

    def _refuse_unloadable(self) -> None:
        if self._code_type not in _LOADABLE:
            raise also(RuntimeError, CUDAError)(
                f"Code of type {self._code_type!r} cannot be loaded: link it with a Linker first"
            )

    def _loaded(self) -> Library:
        if (library := self._library) is not None:
            return library

        from cuda.core._compiler.kernel_lookup import runnable_image
        from cuda.core._compiler.library import Library
        from cuda.core._launch.kernel import remember_code

        self._refuse_unloadable()
        with self._lock:
            if self._library is None:
                library = Library(runnable_image(self))
                remember_code(library.handle, self)
                self._library = library
            return self._library

    def _table(self) -> KernelTable:
        if (table := self._kernels) is not None:
            return table
        with self._lock:
            if self._kernels is None:
                from cuda.core._compiler.kernel_table import KernelTable

                image = self._image() if self._code_type == "ptx" else self._read()
                note = self._record.get("note", "").encode(errors="replace")
                self._kernels = KernelTable(image, self._code_type, note, self._parameter_lists)
            return self._kernels

    def _signature_of(self, symbol: str) -> Signature | None:
        return self._table().signature(symbol)

    def _parameter_types(self, symbol: str) -> tuple[CppType, ...] | None:
        """The signature's types, or else the little that PTX tells."""
        return self._table().types(symbol)

    def __getstate__(self) -> dict[str, Any]:
        path = self._code if isinstance(self._code, str) else None
        # The content travels too, since the receiver may be on a machine without the file.
        return {
            "version": _PICKLE_VERSION,
            "code": self._content,
            "path": path,
            "code_type": self._code_type,
            "name": self._name,
            "symbol_mapping": self._symbols,
            "parameter_lists": self._parameter_lists,
            "note": self._record.get("note", ""),
            "math": self._record.get("math", {}),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        from cuda.core._pickles import check_format

        check_format(state.get("version"), _PICKLE_VERSION, "ObjectCode")
        self._fill(
            state["code"] if state["path"] is None else state["path"],
            state["code_type"],
            state["name"],
            state["symbol_mapping"],
            state["parameter_lists"],
            {field: state[field] for field in ("note", "math") if state.get(field)},
        )
        self._content = state["code"]

    def __repr__(self) -> str:
        where = f"path={self._code!r}" if isinstance(self._code, str) else f"size={len(self._code)}"
        return f"<ObjectCode code_type={self._code_type!r} name={self._name!r} {where}>"
