"""Times each parser on an input and on one ten times as large. A linear parser's ratio is near 10.

Usage: ci/pixi run -e cu13 python benchmarks/parsers.py
"""

import io
import struct
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from cuda.bindings._support import elf
from cuda.bindings._support.marshalling import extents
from cuda.core._compiler import text
from cuda.core._compiler.cache import entry_format
from cuda.core._compiler.headers import includes
from cuda.core._compiler.signatures.outline import Outline
from cuda.core._formats import declarations, mangling, notes, ptx

# A quadratic parser's ratio is near 100.
HIGHEST_RATIO = 25
SIZE = 100_000
KERNEL = b".entry k(.param .u64 a, .param .f32 b) {\n// .loc 1 2 3\nld.param.u64 %rd, [a];\n}\n"


def repeated(unit: bytes, start: bytes = b"", end: bytes = b"") -> Callable[[int], bytes]:
    return lambda size: start + unit * (size // len(unit)) + end


def cubin(size: int) -> bytes:
    """All section headers, with the count in the first one."""
    count, section = size // 64, struct.Struct("<4xI24xQ24x")
    header = struct.pack("<4sBB34xQ10xHHH", elf.MAGIC, 2, 1, 64, 64, 0, 1)
    return header + section.pack(0, count) + section.pack(3, 0) * (count - 1)


def fatbin(size: int) -> bytes:
    entries = struct.pack("<4xI32x", 40) * (size // 40)
    return extents.FATBIN_MAGIC + struct.pack("<HHQ", 1, 16, len(entries)) + entries


def entry(size: int) -> bytes:
    lists = b", ".join(b'"%x": "p8 f4"' % index for index in range(size // 16))
    file = io.BytesIO()
    entry_format.write(
        file, b"key", bytes(size), b'{"parameter_lists": {%s}, "symbols": {}}' % lists
    )
    return file.getvalue()


def read_entry(content: bytes) -> None:
    entry_format._verified.clear()
    with tempfile.TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        entry_format.read(file.fileno(), b"key")


def spellings(size: int) -> bytes:
    """Includes of the one file h.h, each by another path."""
    paths = (f"{index:020b}".replace("0", "./").replace("1", ".//") for index in range(size // 64))
    return "".join(f'#include "{path}h.h"\n' for path in paths).encode()


def search_headers(header: bytes) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "h.h").write_bytes(header)
        search = includes.Search([], [], reads_toolkit=False)
        search.run(b'#include "h.h"', folder.encode(), [])


def check_extents(image: bytes) -> None:
    if extents.damage(image) != "":
        raise AssertionError("the image was not read to its end")


PARSERS: dict[str, tuple[Callable[[bytes], object], dict[str, Callable[[int], bytes]]]] = {
    "PTX": (
        ptx.parameter_lists,
        {
            "kernels": repeated(KERNEL),
            "one long list": repeated(
                b".param .u8 " + b"a" * 40 + b",", b".entry k(", b".param .u8 a)"
            ),
            "open comments": repeated(b"/* "),
            "open strings": repeated(b'"\\'),
            "open lists": repeated(b".entry k("),
            "spaces": repeated(b" ", b".entry k(.param", b")"),
        },
    ),
    "mangled name": (
        lambda symbol: mangling.signature_of(symbol.decode()),
        {
            "pointers": repeated(b"PKf", b"_Z1k"),
            "back references": repeated(b"S_", b"_Z1kPf"),
            "namespaces": repeated(b"1a", b"_ZN", b"Ev"),
            "deep nesting": repeated(b"P" * 60 + b"f", b"_Z1k"),
        },
    ),
    "declared signature": (
        lambda text: declarations.parameters_of(text.decode(), {}),
        {"parameters": repeated(b"const float* x, ", end=b"int n")},
    ),
    "signature note": (
        notes.read,
        {
            "notes": repeated(notes.MARKER + b'{"types": [], "kernels": {"k": ["k", []]}}\n'),
            "types": repeated(
                b'{"kind": "void", "name": "void"}, ',
                notes.MARKER + b'{"types": [',
                b'{"kind": "void", "name": "void"}], "kernels": {}}',
            ),
        },
    ),
    "source outline": (
        Outline,
        {
            "kernels": repeated(b"__global__ void k(float* x, int n) { x[n] = 1; } // k\n"),
            "structs": repeated(b"struct A { int a, b[2]; };\n", b"__global__ void k() {}"),
            "open comments": repeated(b"/* ", b"__global__"),
            "open brackets": repeated(b"(<[", b"__global__ void k(", b") {}"),
            "open blocks": repeated(b"struct A {", b"__global__;"),
            "directives": repeated(b"#if A /\n#", b"__global__"),
        },
    ),
    "extents": (
        check_extents,
        {
            "sections": cubin,
            "fatbin entries": fatbin,
            "archive members": repeated(b"%58d`\n" % 0, extents.ARCHIVE_MAGIC),
        },
    ),
    "includes": (
        includes.Scan,
        {
            "directives": repeated(b"#include <a.h>\nint a;\n"),
            "open names": repeated(b"include<"),
            "bare words": repeated(b"include "),
            "probe macros": repeated(b"#define A_HAS_INCLUDE(x) __has_include(x)\n"),
            "splices": repeated(b"\\ ??/ "),
        },
    ),
    "header search": (search_headers, {"one file by many paths": spellings}),
    "source": (
        lambda source: text.clean_source(source, "source"),
        {"line ends": repeated(b"a\r\r\n\r"), "continued comments": repeated("// é\\\n".encode())},
    ),
    "cache entry": (read_entry, {"kernels": entry}),
}


def milliseconds(parse: Callable[[bytes], object], data: bytes) -> float:
    """The least processor time of five runs."""
    times = []
    for _ in range(5):
        start = time.process_time()
        parse(data)
        times.append(time.process_time() - start)
    return min(times) * 1000


def main() -> int:
    print(f"| Parser | Input | ms for {SIZE:,} bytes | ms for ten times that | Ratio |")
    print("|---|---|--:|--:|--:|")
    ratios = []
    for name, (parse, shapes) in PARSERS.items():
        for shape, make in shapes.items():
            small, large = (milliseconds(parse, make(size)) for size in (SIZE, 10 * SIZE))
            ratios.append(large / small)
            print(f"| {name} | {shape} | {small:.2f} | {large:.1f} | {ratios[-1]:.1f} |")
    print(f"\nThe highest ratio is {max(ratios):.1f}; above {HIGHEST_RATIO} is a failure.")
    return max(ratios) > HIGHEST_RATIO


if __name__ == "__main__":
    sys.exit(main())
