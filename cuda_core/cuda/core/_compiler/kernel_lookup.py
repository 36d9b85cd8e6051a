"""What `ObjectCode.get_kernel` does."""

from __future__ import annotations

from cuda.bindings import driver
from cuda.core._base.exceptions import CUDAError
from cuda.core._compiler.text import c_string, decode
from cuda.core._formats import cubin, mangling
from cuda.core._launch.kernel import Kernel, remember_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from cuda.core._compiler.object_code import ObjectCode

_DEVICE_RUNTIME = b"__cudaCDP"
# What the driver supplies when it loads code.
_SUPPLIED = ("__", ".", "cuda", "vprintf", "vfprintf", "malloc", "free")


def runnable_image(code: ObjectCode) -> bytes:
    """The code's image, linked first if it launches kernels."""
    image = code._image()
    if _DEVICE_RUNTIME not in image or code.code_type == "fatbin" or cubin.is_linked(image):
        return image
    import re

    from cuda.core._compiler.linker import Linker

    if not cubin.is_cubin(image) and not re.search(rb"\.extern \.func[^;{]{0,200}__cudaCDP", image):
        return image
    special = re.search(rb"(?:-arch|\.target) (sm_\d+[af])\b", image)
    linker = Linker(code, options={"arch": special and special[1].decode()})
    try:
        return linker.link("cubin")._image()
    finally:
        linker.close()


def _refuse_unlinked(code: ObjectCode) -> None:
    """The driver would load it, and fail at the launch with no word of the cause."""
    image = code._read()
    if cubin.is_cubin(image) and not cubin.is_linked(image):
        lacking = [name for name in cubin.undefined(image) if not name.startswith(_SUPPLIED)]
        if lacking:
            raise ValueError(
                f"{code._description()} has not been linked, and lacks "
                f"{', '.join(map(mangling.cpp_name, lacking[:5]))}: give it to a Linker, "
                "together with the code that defines what it lacks"
            )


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
    if "<" in name and code._origin is not None and key not in table.spellings[0]:
        from cuda.core._compiler import instances

        # A template that has just this name comes before one in a namespace that was left out.
        is_short = key not in code._instances and kernel_names.matches(name, table.spellings)
        if not is_short or instances.is_declared(code, name):
            return instances.instance(code, name, key)
    return code, kernel_names.find(name, table.spellings) or name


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
    if code._library is None:
        _refuse_unlinked(code)
    home, symbol = _locate(code, name)
    handle, symbol = _handle(home, symbol)
    remember_code(handle, home)
    if home is code:
        code._found[name] = Kernel._create, handle, symbol
    kernel = Kernel._create(handle, home, symbol)
    if declaration is not None:
        from cuda.core._compiler.kernel_names import declared_signature

        table = home._table()
        signature = declared_signature(symbol, declaration, table.compiled_types(symbol))
        if symbol not in table.noted:  # The compiler's own account says more.
            kernel._declare(signature)
            table.declared[symbol] = signature
    return kernel
