"""What `ObjectCode.get_kernel` does."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.exceptions import CUDAError, NVRTCError
from cuda.core._compiler.text import c_string, decode
from cuda.core._formats import mangling
from cuda.core._launch.kernel import Kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from cuda.core._compiler.object_code import ObjectCode

# The constants of the compiler and of CCCL, of which each copy is as good as another.
_CONSTANTS = ("$", "__", ".", "cuda::", "cub::", "thrust::", "cooperative_groups::", "nv::")


def _not_found(name: str, symbols: Iterable[str]) -> CUDAError:
    from cuda.core._compiler.kernel_names import listing

    advice = (
        "This code has no source to compile an instance from: give its name in name_expressions."
        if "<" in name
        else "A template needs its arguments, as in 'scale<float>'."
    )
    return CUDAError(
        f"CUDA_ERROR_NOT_FOUND: there is no kernel {name!r} (found: {listing(symbols)}). {advice}",
        status=driver.CUresult.CUDA_ERROR_NOT_FOUND,
    )


def _state(code: ObjectCode) -> set[str]:
    names = map(mangling.cpp_name, code._table().variables)
    return {name for name in names if not name.startswith(_CONSTANTS)}


def _instance(code: ObjectCode, name: str, key: str) -> tuple[ObjectCode, str]:
    assert code._instantiate is not None
    with code._lock:
        if key not in code._instances:
            try:
                other = code._instantiate(name)
            except NVRTCError as error:
                error.add_note(f"This happened in compiling {name!r}, which get_kernel was given.")
                raise
            symbol = decode(other.symbol_mapping[name])
            earlier = [code, *(instance for instance, _ in code._instances.values() if instance)]
            # It may be another spelling of what has been compiled, as through a typedef.
            for candidate in earlier:
                if symbol in candidate._table().symbols:
                    other = candidate
                    break
            else:
                _refuse_second_copies(name, _state(other) & set().union(*map(_state, earlier)))
            # With itself in its table, the code would be unloaded only by the cycle collector.
            code._instances[key] = None if other is code else other, symbol
        home, symbol = code._instances[key]
        return home or code, symbol


def _refuse_second_copies(name: str, variables: set[str]) -> None:
    if variables:
        raise ValueError(
            f"{name} was not compiled, and compiled apart it would have its own copy of "
            f"{', '.join(sorted(variables))}: give {name!r} in compile's name_expressions"
        )


def _locate(code: ObjectCode, name: str) -> tuple[ObjectCode, str]:
    """The code that has the kernel, and its symbol; or `name`, if only the driver can tell."""
    mapping, table = code._symbols, code._table()
    if (mapped := mapping.get(name, mapping.get(c_string(name, "name")))) is not None:
        return code, decode(c_string(mapped, "a value of symbol_mapping"))
    if name in table.symbols:
        return code, name

    from cuda.core._compiler import kernel_names

    key = kernel_names.plain(name)
    for expression in mapping:
        if kernel_names.plain(text := decode(c_string(expression, "a name"))) == key:
            return _locate(code, text)
    if (symbol := kernel_names.find(name, table.spellings)) is not None:
        return code, symbol
    if "<" in name and code._instantiate is not None:
        return _instance(code, name, key)
    return code, name


def _handle(code: ObjectCode, symbol: str) -> tuple[int, str]:
    library = code._loaded()
    if (handle := library.kernel(c_string(symbol, "name"))) is not None:
        return handle, symbol

    from cuda.core._compiler import kernel_names

    symbols = library.symbols() or list(code._table().symbols)  # A fatbin may be compressed.
    found = kernel_names.find(symbol, kernel_names.spellings(symbols))
    if found is None or (handle := library.kernel(c_string(found, "name"))) is None:
        raise _not_found(symbol, symbols)
    return handle, found


def get_kernel(code: ObjectCode, name: str, declaration: object) -> Kernel:
    code._refuse_unloadable()
    code, symbol = _locate(code, name)
    handle, symbol = _handle(code, symbol)
    kernel = Kernel._create(handle, code, symbol)
    if declaration is not None:
        from cuda.core._compiler.kernel_names import declared_signature

        table = code._table()
        signature = declared_signature(symbol, declaration, table.compiled_types(symbol))
        if symbol not in table.noted:  # The compiler's own account says more.
            kernel._declare(signature)
            table.declared[symbol] = signature
    return kernel
