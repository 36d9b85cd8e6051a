"""Valid arguments for any bound function, made from its roles, with what C and Python should then see."""

import ctypes
import dataclasses
import re
import struct

from support.recorder import read_number, write_bytes, write_number

LENGTH = 3
SIZE_ROLES = {"reads", "writes", "image", "list", "buffers"}
SIZE_ROLES |= {"out_list", "out_string", "borrowed_list"}


class Sample:
    """`inputs` are the Python arguments. `respond` checks what C got and writes the `outputs`."""

    def __init__(self, module, library, call):
        self.module, self.library, self.call = module, library, call
        self.inputs, self.outputs, self._steps, self._serial = {}, [], [], 10
        self._lengths = {
            re.sub(r"-\d$", "", word)
            for argument in call.arguments
            for detail in argument.details[argument.role not in SIZE_ROLES :]
            for word in detail.split("/")
        }
        self._keys = {
            a.details[0] for a in call.arguments if a.role.endswith(("_value", "_values"))
        }
        for argument in call.arguments:
            getattr(self, f"_{argument.role}")(argument)

    def respond(self, seen):
        # A wrapper that queues a callback first asks about the stream.
        if self.call.name.startswith("cuStreamGetCtx") or not seen.symbol.startswith(
            "cuStreamGetCtx"
        ):
            for step in self._steps:
                step(seen)

    def make(self, ctype):
        """A value of a C type that no other argument has, and its bytes."""
        self._serial += 1
        entry, size = self.library.types[ctype], ctype.resolved.size
        if entry.kind == "STRUCT":
            value = getattr(self.module, entry.name)()
            fields = [self.library.types.entries[item.type].kind for item in entry.items]
            if "LIST" not in fields:
                memoryview(value)[0] = self._serial
            return value, bytes(value)
        if entry.kind == "FLOAT":
            return self._serial / 4, struct.pack("f" if size == 4 else "d", self._serial / 4)
        if entry.kind == "STRING":
            self._text = ctypes.create_string_buffer(b"text")
            return b"text", ctypes.addressof(self._text).to_bytes(8, "little")
        if entry.kind == "ENUM":
            value = list(getattr(self.module, entry.name))[-1]
        elif entry.is_public:
            value = getattr(self.module, entry.name)(self._serial)
        else:
            value = self._serial
        if entry.name in self.library.annotations.tracked:
            value = self._live_linker(int(value))
        return value, (int(value) % 256**size).to_bytes(size, "little")

    def _live_linker(self, number):
        self.needs_linker = number
        return self.module.CUlinkState(number)

    def _key(self, ctype):
        """The first enumerator that selects a plain number."""
        types = self.library.types
        variant = types.entries[types.variant(ctype)]
        numbers = (
            i for i in variant.items if types.entries[i.type].kind.startswith(("INT", "NUM"))
        )
        first = next(numbers, None)
        enum = getattr(self.module, variant.name)
        return enum[first.name] if first else enum(1)

    def _given(self, argument, ctype):
        if argument.name in self._keys:
            value = self._key(ctype)
            return value, int(value).to_bytes(4, "little")
        if argument.name in self._lengths and ctype.resolved.kind == "int":
            return LENGTH, LENGTH.to_bytes(ctype.size, "little")
        return self.make(ctype)

    def _length(self, argument):
        word = argument.details[0]
        if "/" in word:
            return 1
        return int(word) if word.isdigit() else LENGTH - int(word.partition("-")[2] or 0)

    def _expect_behind(self, argument, data):
        def check(seen):
            assert ctypes.string_at(seen.number(argument.name), len(data)) == data, argument.name

        self._steps.append(check)

    def _write_behind(self, argument, data):
        self._steps.append(lambda seen: write_bytes(seen.number(argument.name), data))

    def _value(self, argument):
        self.inputs[argument.python_name], data = self._given(argument, argument.type)

        def check(seen):
            assert seen.raw[argument.name] == data, argument.name

        self._steps.append(check)

    def _in(self, argument):
        self.inputs[argument.python_name], data = self._given(argument, argument.type.inner)
        self._expect_behind(argument, data)

    def _out(self, argument):
        ctype = (
            self.library.types.named(*argument.details) if argument.details else argument.type.inner
        )
        value, data = self._given(argument, ctype)
        self._write_behind(argument, data)
        self.outputs.append(value)

    def _explains(self, argument):
        self._out(dataclasses.replace(argument, details=()))

    def _inout(self, argument):
        self._in(argument)
        value, data = self.make(argument.type.inner)
        self._write_behind(argument, data)
        self.outputs.append(value)

    def _reads(self, argument):
        self.inputs[argument.python_name] = bytearray(b"0123456789")
        self._expect_behind(argument, b"0123456789")

    _address = _writes = _reads

    def _string(self, argument):
        self.inputs[argument.python_name] = b"abc"
        self._expect_behind(argument, b"abc\0")

    _image = _string

    def _out_string(self, argument):
        self._write_behind(argument, b"a\0")
        self.outputs.append(b"a\0".ljust(self._length(argument)))

    def _kernel_params(self, argument):
        self.inputs[argument.python_name] = ((77,), (ctypes.c_int,))

        def check(seen):
            assert read_number(seen.items(argument.name, 1)[0], 4) == 77

        self._steps.append(check)

    def _items(self, argument, ctype):
        pairs = [self._given(argument, ctype) for _ in range(self._length(argument))]
        return [value for value, _ in pairs], b"".join(data for _, data in pairs)

    def _list(self, argument):
        self.inputs[argument.python_name], data = self._items(argument, argument.type.inner)
        self._expect_behind(argument, data)

    def _buffers(self, argument):
        buffers = [ctypes.create_string_buffer(LENGTH) for _ in range(LENGTH)]
        self.inputs[argument.python_name] = buffers
        self._expect_behind(argument, struct.pack(f"{LENGTH}Q", *map(ctypes.addressof, buffers)))

    def _out_list(self, argument):
        values, data = self._items(argument, argument.type.inner)
        self._write_behind(argument, data)
        self.outputs.append(values)

    def _borrowed_list(self, argument):
        values, data = self._items(argument, argument.type.inner.inner)
        memory = ctypes.create_string_buffer(data)
        self._steps.append(lambda seen: seen.put(argument.name, ctypes.addressof(memory)))
        self.outputs.append(values)

    def _in_value(self, argument):
        self.inputs[argument.python_name] = 5
        self._expect_behind(argument, b"\5\0\0\0")

    def _out_value(self, argument):
        self._write_behind(argument, b"\6\0\0\0")
        if self.call.name == "cuLogicalEndpointExport":  # Its only kind of handle is a struct.
            handle = self.module.CUlogicalEndpointFabricHandle()
            memoryview(handle)[0] = 6
            self.outputs.append(handle)
        else:
            self.outputs.append(Number(6))

    def _size_of(self, argument):
        self._expect_behind(argument, (4).to_bytes(8, "little"))

    def _out_values(self, argument):
        def fill(seen):
            for i, address in enumerate(seen.items(argument.name, LENGTH)):
                write_number(address, 4, i + 1)

        self._steps.append(fill)
        self.outputs.append([1, 2, 3])

    def _option_values(self, argument):
        self.inputs[argument.python_name] = [7, 8, 9]
        self._expect_behind(argument, struct.pack("3Q", 7, 8, 9))


class Number(int):
    """Equal to an int, or a handle class's instance, of that value."""

    def __eq__(self, other):
        return int(self) == int(other)

    __hash__ = int.__hash__


def samples(module, fake, calls=None):
    """A Sample for each function that reaches the fake and returns a status, with `fake` ready for it."""
    library = fake.model
    for call in calls or library.calls.values():
        if call.source == library.name and library.returns_status(call.function):
            sample = Sample(module, library, call)
            if number := getattr(sample, "needs_linker", 0):
                fake.during(lambda seen, number=number: seen.put("stateOut", number))
                module.cuLinkCreate(0, [], [])
            fake.during(sample.respond)
            yield sample
