"""A fake driver and a fake static runtime that hand every call to the test.

They are generated from the headers, so they have every function. A process has one driver for life,
so each test runs in a child:

    @recorded("driver")
    def test_size_arrives(module, fake):
        module.cuMemAlloc(16)
        assert fake.last.number("bytesize") == 16
"""

import ctypes
import functools
import hashlib
import os
import sys
import types
from importlib import import_module

import pytest

from support.child import in_child
from support.fake_driver import TESTS, toolkit, toolkit_include
from support.system import build_once

HOOK = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p)
ENTRY_POINTS = """
int (*hook)(const char *, void **);
int succeed(const char *name, void **arguments) { return 0; }
int driver_version = 99000;
void *lookup(const char *symbol) {
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        if (!strcmp(table[i].symbol, symbol)) return table[i].address;
    return NULL;
}
int get_version(int *version) __asm__("cuDriverGetVersion");
int get_version(int *version) { *version = driver_version; return 0; }
int get_address(const char *, void **, int, uint64_t, int *) __asm__("cuGetProcAddress_v2");
int get_address(const char *name, void **address, int version, uint64_t flags, int *status) {
    *address = NULL;
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        if (!strcmp(table[i].name, name) && table[i].version == version)
            if (table[i].per_thread < 0 || table[i].per_thread == (flags == 2)) *address = table[i].address;
    return 0;
}
"""


def include_dirs():
    return list(toolkit().include_dirs)


@functools.cache
def model(name):
    """The generator's annotated model of a library."""
    pytest.importorskip("clang.cindex", reason="the generator needs libclang")
    from cuda_bindings.generator.annotations import read_annotations
    from cuda_bindings.generator.generate import ANNOTATIONS
    from cuda_bindings.generator.library import read_library

    return read_library(read_annotations(ANNOTATIONS / f"{name}.yaml"), include_dirs())


def compile_c(source, library, name, *flags):
    """Compiles `source` after the library's headers, or finds it compiled."""
    from cuda_bindings.generator.parse import STAND_IN_HEADERS

    headers = ["stddef.h", "string.h", "stdint.h", "stdio.h"]
    headers += library.annotations.headers + library.annotations.graphics_headers
    source = "".join(f"#include <{header}>\n" for header in headers) + source
    digest = hashlib.sha256(f"{toolkit_include()}{source}".encode()).hexdigest()[:16]
    output = TESTS.parent / "build" / "recorder" / digest / name
    flags += ("-w", "-I", toolkit_include(), "-idirafter", STAND_IN_HEADERS)
    return build_once(output, *flags, source=source)


def _spell(api, ctype):
    if ctype.kind == "pointer":
        return "void *"
    declared = {"record": api.records, "enum": api.enums}.get(ctype.kind, {}).get(ctype.name)
    keyword = "enum" if ctype.kind == "enum" else "struct"
    return f"{keyword} {ctype.name}" if declared and declared.tagged else ctype.name


def _build(library):
    definitions, rows = {}, []
    for call in library.calls.values():
        function = call.function
        if function.inline or call.source != library.name:
            continue
        declared = [
            f"{_spell(library.api, p.type)} a{i}" for i, p in enumerate(function.parameters)
        ]
        addresses = "".join(f"&a{i}, " for i in range(len(declared)))
        forms = [(function.symbol, call.version, 0 if function.per_thread_symbol else -1)]
        forms += [(function.per_thread_symbol, call.per_thread_version, 1)]
        for symbol, version, per_thread in filter(lambda form: form[0], forms):
            result = _spell(library.api, function.result)
            definitions[symbol] = (
                f"static {result} fake_{symbol}({', '.join(declared) or 'void'}) {{"
                f' {result} result = {{0}}; int status = hook("{symbol}", (void *[]){{{addresses}&result}});'
                f" return {'status' if library.returns_status(function) else 'result'}; }}\n"
            )
            rows.append(
                f'{{"{call.lookup_name}", "{symbol}", {version}, {per_thread}, fake_{symbol}}},\n'
            )
    columns = "const char *name, *symbol; int version, per_thread; void *address;"
    source = "extern int (*hook)(const char *, void **);\n" + "".join(definitions.values())
    source += (
        f"static const struct {{ {columns} }} table[] = {{\n{''.join(rows)}}};\n{ENTRY_POINTS}"
    )
    return compile_c(source, library, "recorder.so")


def read_number(address, size):
    return int.from_bytes(ctypes.string_at(address, size), "little")


def write_number(address, size, number):
    write_bytes(address, (number % 256**size).to_bytes(size, "little"))


def write_bytes(address, data):
    ctypes.memmove(address, data, len(data))


class Seen:
    """One call as C received it. Its pointers are valid only while the call lasts."""

    def __init__(self, symbol, function, addresses):
        self.symbol = symbol
        self.raw = {
            p.name: ctypes.string_at(read_number(addresses + 8 * i, 8), p.type.size)
            for i, p in enumerate(function.parameters)
        }
        self.result_address = read_number(addresses + 8 * len(self.raw), 8)

    def number(self, name):
        return int.from_bytes(self.raw[name], "little")

    def items(self, name, count, size=8):
        return [read_number(self.number(name) + i * size, size) for i in range(count)]

    def put(self, name, *numbers, size=8):
        for i, number in enumerate(numbers):
            write_number(self.number(name) + i * size, size, number)


class Recorder:
    def __init__(self, library):
        self.model, self.last, self.respond, self.errors = library, None, None, []
        path = _build(library)
        self.library = ctypes.CDLL(str(path))
        functions = [call.function for call in library.calls.values()]
        self._functions = {s: f for f in functions for s in (f.symbol, f.per_thread_symbol)}
        self._hook = HOOK(self._receive)
        ctypes.c_void_p.in_dll(self.library, "hook").value = _address(self._hook)
        if library.annotations.static:
            # Stands in for the one module that links the static runtime.
            stand_in = types.SimpleNamespace(lookup=_address(self.library.lookup))
            sys.modules["cuda.bindings._cudart"] = stand_in
        else:
            os.environ["CUDA_PYTHON_DRIVER_LIBRARY"] = str(path)

    def during(self, respond):
        """Runs `respond(seen)` inside each later call; what it returns, if anything, is the status."""
        self.respond = respond
        return respond

    def ignore_calls(self):
        """Makes every later call succeed at once, without running Python."""
        ctypes.c_void_p.in_dll(self.library, "hook").value = _address(self.library.succeed)

    def claim_version(self, version):
        ctypes.c_int.in_dll(self.library, "driver_version").value = version

    def _receive(self, symbol, addresses):
        try:
            self.last = Seen(symbol.decode(), self._functions[symbol.decode()], addresses)
            return (self.respond and self.respond(self.last)) or 0
        except BaseException as error:
            self.errors.append(error)
            return 999


def _address(function):
    return ctypes.cast(function, ctypes.c_void_p).value


def _run(test, library, **arguments):
    fake = Recorder(library)
    try:
        test(module=import_module(f"cuda.bindings.{library.name}"), fake=fake, **arguments)
    finally:
        if fake.errors:
            raise fake.errors[0]


def recorded(*names):
    """Runs `test(module, fake, ...)` in a child process, once for each named library."""

    def decorate(test):
        def prepare(name, **arguments):
            return functools.partial(_run, library=model(name), **arguments)

        run = in_child(test, prepare, provided={"module", "fake"}, extra={"name"})
        return pytest.mark.parametrize("name", names)(run)

    return decorate
