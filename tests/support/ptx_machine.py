"""Runs the copy kernels of cuda.core for the fake driver, with NumPy as the threads of the grid.

It knows only the instructions that those kernels use. They have no branches, so all threads keep in step.
"""

import ctypes
import re
import traceback

import numpy as np

U64 = np.uint64
LOW = U64(0xFFFFFFFF)
HOOK = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_char_p, ctypes.c_uint, ctypes.c_uint, ctypes.POINTER(ctypes.c_void_p)
)
ARITHMETIC = {
    "mov": lambda a: a,
    "cvt": lambda a: a,
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "and": lambda a, b: a & b,
    "shr": lambda a, b: a >> b,
    "mul.lo": lambda a, b: a * b,
    "mul.hi": lambda a, b: (a * b) >> U64(32),
    "mad.lo": lambda a, b, c: a * b + c,
    "setp.lt": lambda a, b: a < b,
    "setp.lt.and": lambda a, b, c: (a < b) & c,
}


def global_memory(fake, addresses, size):
    """The bytes that the addresses reach, which must lie in one allocation, and the offsets in them."""
    first, end = int(addresses.min()), int(addresses.max()) + size
    assert fake.library.fake_is_allocated(ctypes.c_size_t(first), ctypes.c_size_t(end - first))
    memory = np.frombuffer((ctypes.c_char * (end - first)).from_address(first), "u1")
    return memory, addresses - U64(first)


def run(fake, text, blocks, threads, arguments):
    count = blocks * threads
    block, thread = np.divmod(np.arange(count, dtype=U64), U64(threads))
    registers = {"%ctaid.x": block, "%tid.x": thread, "tile": np.zeros(count, U64)}
    for index, (bits, name) in enumerate(re.findall(r"\.param \.u(\d+) (\w+)", text)):
        value = int.from_bytes(ctypes.string_at(arguments[index], int(bits) // 8), "little")
        registers[name] = np.full(count, value, U64)
    tile_bytes = sum(map(int, re.findall(r"tile\[(\d+)\]", text)))
    shared = np.zeros(blocks * tile_bytes, "u1")

    def read(operand):
        return U64(operand) if operand.isdecimal() else registers[operand]

    def access(name, operands, active):
        place = next(operand for operand in operands if operand[0] == "[")
        values = [operand for operand in operands if operand != place]
        size = int(name.rpartition(".u")[2]) // 8
        addresses = sum(map(read, place[1:-1].split("+")))[active]
        assert not (addresses % U64(size * len(values))).any(), "misaligned"
        if "shared" in name:
            assert (addresses + U64(size * len(values)) <= tile_bytes).all()
            memory, offsets = shared, addresses + block[active] * U64(tile_bytes)
        elif addresses.size:
            memory, offsets = global_memory(fake, addresses, size * len(values))
        for position, value in enumerate(values):
            if name.startswith("ld"):
                registers[value] = np.full(count, 0xBAD, U64)
            if addresses.size:
                words, at = memory.view(f"u{size}"), offsets // U64(size) + U64(position)
                if name.startswith("ld"):
                    registers[value][active] = words[at]
                else:
                    words[at] = registers[value][active]

    for line in text[text.index("{") + 1 : text.rindex("}")].split(";"):
        words = re.findall(r"[^\s,{}]+", line)
        if not words or words[0][0] == "." or words[0] in ("ret", "bar.sync"):
            continue
        active = registers[words.pop(0)[1:]] if words[0][0] == "@" else slice(None)
        name, *operands = words
        if name.startswith("ld.param"):
            registers[operands[0]] = registers[operands[1][1:-1]]
        elif name.startswith(("ld", "st")):
            access(name, operands, active)
        else:
            operation, bits = re.match(r"([a-z.]+?)\.[ub](\d+)", name).groups()
            result = ARITHMETIC[operation](*map(read, operands[1:]))
            registers[operands[0]] = (
                result & LOW if bits == "32" and result.dtype == U64 else result
            )


def run_copy_kernels(fake):
    """From now on the fake driver carries out the kernels of copies and fills."""

    @HOOK
    def hook(text, blocks, threads, arguments):
        try:
            run(fake, text.decode(), blocks, threads, arguments)
        except Exception:
            traceback.print_exc()
            return 700
        return 0

    fake.kernel_hook = hook
    fake.library.fake_run_copy_kernels_with(hook)
