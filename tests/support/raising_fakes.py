"""Recording fakes of the libraries in the exceptions convention, and a valid call of each function."""

import ctypes
import functools
import itertools
import os
import re
from importlib import import_module

import pytest

from support.child import in_child
from support.fake_driver import fake_driver_environment
from support.recorder import (
    HOOK,
    Recorder,
    _spell,
    compile_c,
    include_dirs,
    model,
    read_number,
    write_bytes,
    write_number,
)

LENGTH = 2
BUFFER_ROLES = ("address", "reads", "writes", "fills", "image", "source")


def _build(library):
    source = "int (*hook)(const char *, void **);\nint succeed() { return 0; }\n"
    functions = {call.function.symbol: call.function for call in library.calls.values()}
    for symbol, function in functions.items():
        # The loader asks cuFile for its version, and passes over an answer from the other major.
        if function.inline or symbol == "cuFileGetVersion":
            continue
        declared = [
            f"{_spell(library.api, p.type)} a{i}" for i, p in enumerate(function.parameters)
        ]
        addresses = "".join(f"&a{i}, " for i in range(len(declared)))
        result = "int" if function.result.kind == "void" else _spell(library.api, function.result)
        head = f"{result} fake_{symbol}({', '.join(declared) or 'void'})"
        source += (
            f'{head} __asm__("{symbol}"); {head} {{ {result} result = {{0}};'
            f' int status = hook("{symbol}", (void *[]){{{addresses}&result}});'
            f" {'*(int *)&result = status;' * library.returns_status(function)} return result; }}\n"
        )
    includes = [f"-I{folder}" for folder in include_dirs()]
    return compile_c(source, library, "recorder.so", *includes)


class RaisingRecorder(Recorder):
    def __init__(self, library):
        self.model, self.last, self.respond, self.errors = library, None, None, []
        path = _build(library)
        self.library = ctypes.CDLL(str(path))
        self._functions = {call.function.symbol: call.function for call in library.calls.values()}
        self._hook = HOOK(self._receive)
        address = ctypes.cast(self._hook, ctypes.c_void_p).value
        ctypes.c_void_p.in_dll(self.library, "hook").value = address
        os.environ[f"CUDA_PYTHON_{library.name.upper()}_LIBRARY"] = str(path)
        if library.annotations.needs_driver:
            os.environ.update(fake_driver_environment())


class Sample:
    """Valid inputs of one function. As the fake's response, it checks them and writes the outputs."""

    _numbers = itertools.cycle(range(3, 120))
    _handles = itertools.count(0x7F0000001000, 0x1000)

    def __init__(self, module, fake, call):
        self.module, self.fake, self.call, self.library = module, fake, call, fake.model
        self.function = getattr(module, call.python_name)
        self.inputs, self.outputs, self._steps = {}, [], []
        self._lengths = {word for argument in call.arguments for word in argument.details}
        for argument in call.arguments:
            role = "buffer" if argument.role in BUFFER_ROLES else argument.role
            getattr(self, f"_{role}")(argument, argument.type.resolved.target)

    def run(self):
        self.fake.during(self._respond)
        return self.function(**self.inputs)

    def _respond(self, seen):
        if seen.symbol == self.call.function.symbol:
            for step in self._steps:
                step(seen)

    def _expect(self, read, wanted):
        def check(seen):
            assert read(seen) == wanted, self.call.name

        self._steps.append(check)

    def _given(self, ctype, name):
        if tracking := self.library.annotations.tracked.get(ctype.name):
            return Sample(self.module, self.fake, self.library.calls[tracking["create"]]).run()
        return LENGTH if name in self._lengths else self._produced(ctype)

    def _produced(self, ctype):
        if ctype.resolved.kind == "pointer":
            return next(self._handles)
        return 1 if ctype.size == 1 else next(self._numbers)

    def _value(self, argument, _):
        number = self.inputs[argument.python_name] = self._given(argument.type, argument.name)
        self._expect(lambda seen: seen.number(argument.name), number)

    def _constant(self, argument, _):
        self._expect(lambda seen: seen.number(argument.name) >= 16, True)

    def _length_of(self, argument, _):
        self._expect(lambda seen: seen.number(argument.name), LENGTH)

    def _room(self, argument, target):
        self._steps.append(lambda seen: seen.put(argument.name, LENGTH, size=target.size))

    def _buffer(self, argument, _):
        buffer = self.inputs[argument.python_name] = bytearray(b"\1\0\0\0" * 64)
        if argument.role in ("image", "source"):
            buffer[:] = b"ab"
        self._expect(lambda seen: seen.number(argument.name) != 0, True)

    def _string(self, argument, _):
        self.inputs[argument.python_name] = "é"
        self._expect(lambda seen: ctypes.string_at(seen.number(argument.name)), "é".encode())

    def _list(self, argument, _):
        self.inputs[argument.python_name] = ["a", "b"]
        self._expect(lambda seen: ctypes.string_at(seen.items(argument.name, 2)[1]), b"b")

    def _class(self, target):
        return getattr(self.module, self.library.types[target].name)

    def _in(self, argument, target):
        if target.resolved.kind != "record":
            number = self.inputs[argument.python_name] = self._given(target, "")
            self._expect(lambda seen: seen.items(argument.name, 1, target.size), [number])
            return
        cls = self._class(target)
        record = self.inputs[argument.python_name] = (
            cls(LENGTH) if hasattr(cls, "__len__") else cls()
        )
        self._expect(lambda seen: seen.number(argument.name), record.ptr)

    def _fitted(self, argument, target):
        self.inputs[argument.python_name] = self._class(target)()
        self._expect(lambda seen: seen.number(argument.name) != 0, True)

    def _queries(self, argument, target):
        self.inputs[argument.python_name] = [5, (6, 7)]
        self._expect(lambda seen: read_number(seen.number(argument.name) + target.size + 4, 4), 7)
        self.outputs += [self._class(target)] * len(argument.details)

    def _spans(self, argument, target):
        self.inputs[argument.python_name] = [(bytearray(8), 8), (1 << 40, 7)]
        self._expect(lambda seen: seen.items(argument.name, 4)[1:], [8, 1 << 40, 7])

    def _out(self, argument, target):
        if target.resolved.kind == "record":
            target = self.library.types.named(*argument.details) if argument.details else target
            self._check_version(argument, target)
            self.outputs.append(self._class(target))
        else:
            number = self._produced(target)
            self.outputs.append(number)
            self._steps.append(lambda seen: seen.put(argument.name, number, size=target.size))

    def _out_sized(self, _, target):
        self.outputs.append(self._class(target))

    def _out_text(self, argument, _):
        self.outputs.append("a")
        self._write_if_present(argument, lambda address: write_bytes(address, b"a\0"))

    def _out_items(self, argument, target):
        is_struct = target.resolved.kind == "record"
        self.outputs.append(self._class(target) if is_struct else [0, 9])
        self._write_if_present(argument, lambda address: write_number(address + target.size, 1, 9))

    def _write_if_present(self, argument, write):
        self._steps.append(
            lambda seen: seen.number(argument.name) and write(seen.number(argument.name))
        )

    def _members(self, target):
        api = self.library.api
        return {member.name: member for member in api.members(api.records[target.resolved.name])}

    def _check_version(self, argument, target):
        """NVML's versions hold the struct's size, and a number in the top byte."""
        if "version" in self._members(target) and "Gpm" not in target.name:
            self._expect(lambda seen: seen.items(argument.name, 1, 3), [target.size])

    def _request(self, argument, target):
        self._check_version(argument, target)
        members, is_output = self._members(target), False
        for word in argument.details:
            member = members.get(re.split("[?:=]", word)[0])
            if word == "gives":
                is_output = True
            elif word == "all":
                self.outputs.append(self._class(target))
            elif word.endswith(":bytes"):
                self.outputs.append(b"")
            elif member and not word.endswith("=None"):
                (self._field_out if is_output else self._field_in)(argument, member)

    def _field_in(self, argument, member):
        plain, name = (
            member.type.resolved,
            self.library.types.names.parameter(self.call.name, member.name),
        )
        if member.type.kind == "pointer":
            self.inputs[name] = self._class(plain.inner)(LENGTH)
            wanted = self.inputs[name].ptr.to_bytes(8, "little")
        elif plain.kind in ("array", "record"):
            wanted = self.inputs[name] = b"u" * 32
        else:
            self.inputs[name] = self._given(member.type, "")
            wanted = self.inputs[name].to_bytes(plain.size, "little")
        self._expect(
            lambda seen: ctypes.string_at(seen.number(argument.name) + member.offset, len(wanted)),
            wanted,
        )

    def _field_out(self, argument, member):
        plain = member.type.resolved
        if member.type.kind == "pointer":
            self.outputs.append(self._class(plain.inner))
            return
        if plain.kind == "array":
            content = b"o" * 32
            self.outputs.append(content.decode() if plain.inner.is_char else content)
        else:
            self.outputs.append(self._produced(member.type))
            content = self.outputs[-1].to_bytes(plain.size, "little")
        self._write_if_present(
            argument, lambda address: write_bytes(address + member.offset, content)
        )


def samples(module, fake):
    for call in fake.model.calls.values():
        if not call.function.inline and call.name != "cuFileGetVersion":
            yield Sample(module, fake, call)


def _run(test, library):
    fake = RaisingRecorder(library)
    try:
        test(module=import_module(f"cuda.bindings.{library.name}"), fake=fake)
    finally:
        if fake.errors:
            raise fake.errors[0]


def on_each_fake(names=("nvjitlink", "nvvm", "nvfatbin", "nvml", "cufile")):
    """Runs `test(module, fake)` in a child process, once for each library."""

    def decorate(test):
        def prepare(name):
            return functools.partial(_run, library=model(name))

        run = in_child(test, prepare, provided={"module", "fake"}, extra={"name"})
        marks = {"cufile": pytest.mark.linux("cuFile")}
        cases = [pytest.param(name, marks=marks.get(name, ())) for name in names]
        return pytest.mark.parametrize("name", cases)(run)

    return decorate
