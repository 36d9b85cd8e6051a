"""ObjectCode."""

from __future__ import annotations

import os
from _thread import allocate_lock

from cuda.core._compiler.text import c_path, c_string, clean_source, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, TypeAlias

    from cuda.bindings import driver
    from cuda.core._compiler.library import Library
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

    def __reduce__(self) -> tuple[type[bytes], tuple[bytes]]:
        return bytes, (bytes(self),)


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
        "_library",
        "_lock",
        "_name",
        "_parameter_lists",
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
    ) -> None:
        self._code = code
        self._content = code if isinstance(code, bytes) else None
        self._code_type = str(code_type)
        self._name = name
        self._symbols = dict(symbols or {})
        self._parameter_lists = parameter_lists
        self._library: Library | None = None
        self._lock = allocate_lock()

    @staticmethod
    def _create(
        module: Code,
        code_type: str,
        name: str = "",
        symbols: Symbols | None = None,
        parameter_lists: dict[str, str] | None = None,
    ) -> ObjectCode:
        if not isinstance(name, str):
            name = "" if name is None else decode(c_path(name, "name"))
        if symbols is not None:
            _check_symbols(symbols)
        if isinstance(module, DescribedCode) and parameter_lists is None:
            parameter_lists = module.parameter_lists or None
        self = ObjectCode.__new__(ObjectCode)
        self._fill(_bytes_or_path(module, code_type), code_type, name, symbols, parameter_lists)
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

    @property
    def code(self) -> bytes | str:
        """The code, or its path if that is how it was given."""
        return self._code

    @property
    def name(self) -> str:
        """The name that messages call it by."""
        return self._name

    @property
    def code_type(self) -> str:
        """The format: a value of `ObjectCodeFormatType`."""
        return self._code_type

    @property
    def symbol_mapping(self) -> dict[Any, Any]:
        """A copy of the table from name expressions to the symbols in the code."""
        return dict(self._symbols)

    @property
    def handle(self) -> driver.CUlibrary:
        """The driver's handle. Once it is asked for, the code stays loaded unless you unload it."""
        return self._loaded().hand_out()

    def get_kernel(self, name: str | bytes) -> Kernel:
        """Return the kernel with this symbol, or with this name in `symbol_mapping`."""
        from cuda.core._launch.kernel import Kernel

        given = c_string(name, "name")
        mapped = self._symbols.get(decode(given), self._symbols.get(given, given))
        symbol = c_string(mapped, "a value of symbol_mapping")
        return Kernel._create(self._loaded().kernel(symbol), self, decode(symbol))

    def get_module(self) -> driver.CUmodule:
        """Return this code's module in the current context, for calls that take no library."""
        return self._loaded().module()

    def _read(self) -> bytes:
        """The bytes. A file is read once, so that what is checked is what is loaded."""
        if self._content is None:
            with open(self._code, "rb") as file:
                self._content = file.read()
        return self._content

    def _description(self) -> str:
        label = self._name or (self._code if isinstance(self._code, str) else "")
        return f"the {self._code_type} {label!r}" if label else f"the {self._code_type}"

    def _image(self) -> bytes:
        """The bytes, checked and made fit for CUDA's parsers."""
        from cuda.bindings._support import extents
        from cuda.core._formats import cubin

        content, what = self._read(), self._description()
        if not content:
            raise ValueError(f"{what} is empty")
        if content.startswith(extents.FATBIN_WRAPPER_MAGIC):
            raise ValueError(f"{what} is a wrapper that holds a fatbin's address, not the fatbin")
        if damage := extents.damage(content):
            raise ValueError(f"{what} is {damage}")
        if self._code_type == "object" and cubin.is_cubin(content):
            # nvJitLink would find no fatbin in it, and link nothing without a word.
            raise ValueError(f"{what} is a cubin: use ObjectCode.from_cubin")
        if self._code_type == "ptx" and damage is None:
            return clean_source(content, what) + b"\0"
        return content

    def _loaded(self) -> Library:
        from cuda.core._compiler.library import Library

        if self._code_type not in _LOADABLE:
            raise RuntimeError(
                f"Code of type {self._code_type!r} cannot be loaded: link it with a Linker first"
            )
        with self._lock:
            if self._library is None:
                self._library = Library(self._image())
            return self._library

    def _known_parameter_lists(self) -> dict[str, str]:
        """What PTX told of the kernels' parameters, in the form that ptx.py describes."""
        if self._parameter_lists is None and self._code_type == "ptx":
            from cuda.core._formats import ptx

            self._parameter_lists = ptx.parameter_lists(self._image())
        return self._parameter_lists or {}

    def _parameters_of(self, symbol: str) -> list[tuple[str, int]] | None:
        """Each parameter's kind and size. The kernel still checks these against the driver's."""
        parameters = self._known_parameter_lists().get(symbol)
        if parameters is None and symbol.startswith("_Z"):
            from cuda.core._formats import mangling

            parameters = mangling.parameter_list(symbol)
        if parameters is None:
            return None
        return [(parameter[0], int(parameter[1:])) for parameter in parameters.split()]

    def __getstate__(self) -> dict[str, Any]:
        path = self._code if isinstance(self._code, str) else None
        # The content travels too, since the receiver may be on a machine without the file.
        absent = path is not None and self._content is None and not os.path.exists(path)
        return {
            "version": _PICKLE_VERSION,
            "code": None if absent else self._read(),
            "path": path,
            "code_type": self._code_type,
            "name": self._name,
            "symbol_mapping": self._symbols,
            "parameter_lists": self._parameter_lists,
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
        )
        self._content = state["code"]

    def __repr__(self) -> str:
        where = f"path={self._code!r}" if isinstance(self._code, str) else f"size={len(self._code)}"
        return f"<ObjectCode code_type={self._code_type!r} name={self._name!r} {where}>"
