"""Every enum, handle and struct of the bindings: defaults, reads and writes."""

import zlib

from peer.probe import Probe, listed

_NUMBERS = ["7", "-1", "2**31", "2**32", "2**63"]
_ODD_NUMBERS = [
    "2**64",
    "True",
    "7.0",
    "7.5",
    "None",
    "'7'",
    "np.uint8(7)",
    "Number.THREE",
    "Index()",
]
_TEXTS = ["b'ab'", "'ab'", "b''", "b'a' * 16", "b'a' * 64", "b'a' * 5000", "b'a\\0b'", "None", "7"]
_BY_KIND = {
    "int": _NUMBERS + _ODD_NUMBERS,
    "bool": ["True", "0", "2", "None", "'x'"],
    "float": ["1.5", "2", "1e300", "float('nan')", "np.float32(0.5)", "None", "'1'"],
    "bytes": [*_TEXTS, "bytearray(b'ab')", "[1, 2]"],
    "str": _TEXTS,
    "list": ["[]", "[1]", "[1, 2, 3]", "(1, 2, 3, 4)", "[-1, 2, 3]", "[None]", "None", "7"],
    "ndarray": ["[]", "[1]", "[1, 2, 3]", "None", "7"],
}
# For an enum, a handle or a struct. `{}` is the field as it is.
_FOR_OBJECTS = ["{}", "type({})()", "1", "-1", "None", "'x'", "1.5", "driver.CUgraph(1)"]

_HANDLES = """
h = {0}(); int(h), h == h, h == 0, bool(h), h.getPtr() > 0
int({0}(`=7 | -1 | 2**64 | 1.5 | '1'`))
{0}(init_value=7) == {0}(7), {0}(7) != {0}(8), hash({0}(7)) == hash({0}(7))
scratch[0] = 7; h = {0}(_ptr=at); int(h), h.getPtr() == at
operator.index({0}(7))
{0}({0}(7))
copy.copy({0}(7))
"""
_ENUMS = """
m = list({0})[0]; m, {0}(int(m)) is m, repr(m), str(m), f'{{m}}', m + 1, pickle.loads(pickle.dumps(m))
{{name: int({0}.__members__[name]) for name in {1}}}, list({0})[0] in {0}
[int(m) for m in {0} if m in {2}]
{0}(`=123456789 | None | 'x'`)
{0}[list({0})[0].name]
"""
_STRUCTS = """
s = {0}(); s, s == s, s.getPtr() > 0
{0}() == {0}()
"""
_RECORDS = """
{0}()
s = {0}(); s.ptr > 0, int(s) == s.ptr, s == s, s == {0}(), s == 1
{0}.from_ptr(`=at | 0 | None`, owner=scratch)
s = {0}.from_ptr(at, readonly=True, owner=scratch); put(s, {1!r}, s.{1})
{0}.from_buffer(`=bytearray(3) | None`)
{0}.from_data(`=np.zeros(1) | None`)
len(`={0}(3) | {0}(0) | {0}(-1)`)
"""


def _is_sampled(name):
    """All fields, handles and enums share their converters, so a few get the odd values."""
    return zlib.crc32(name.encode()) % 16 == 0


def _writes(path, field, kind):
    owner, _, name = f"s.{field}".rpartition(".")
    is_record = path.startswith(("nvml.", "cufile."))
    values = _BY_KIND.get(kind) or [value.format(f"s.{field}") for value in _FOR_OBJECTS]
    if kind == "enum":
        values[1] = f"list(type(s.{field}))[0]"
    if not _is_sampled(f"{path}.{field}") and kind not in ("bytes", "str", "list", "ndarray"):
        values = values[: len(_NUMBERS) if kind == "int" else 2]
    yield Probe(f"s = {path}(); s.{field}", is_ordinary=False)
    for value in values:
        yield Probe(f"s = {path}(); put({owner}, {name!r}, {value})", is_ordinary=False)
    if kind in ("int", "float", "bool"):
        over = f"{path}.from_ptr(at, owner=scratch)" if is_record else f"{path}(_ptr=at)"
        yield Probe(f"s = {over}; s.{field} = 1; written(scratch)", is_ordinary=False)


def _is_whole(theirs, ours):
    return ours is not None and theirs.keys() <= ours.keys()


def probes(ask):
    theirs, ours = ask("binding_classes")
    lines, done = [], set()
    for group, classes in theirs.items():
        for path, parts in classes.items():
            if not _is_whole(parts, our_parts := ours[group].get(path)):
                lacking = sorted(parts.keys() - (our_parts or {}).keys())
                lines.append(f"inventory.missing({path!r}, {lacking})")
            elif group != "structs":
                text = _ENUMS if group == "enums" else _HANDLES
                lines.append(text.format(path, list(parts), set(parts.values())))
            elif path.startswith(("nvml.", "cufile.")):
                lines.append(_RECORDS.format(path, next(iter(parts))))
            else:
                lines.append(_STRUCTS.format(path))
    for path, fields in theirs["structs"].items():
        # One C type has several names.
        if (key := (path.partition(".")[0], *fields.items())) not in done:
            done.add(key)
            for field in sorted(fields.keys() & ours["structs"].get(path, ())):
                yield from _writes(path, field, fields[field])
    for text in lines:
        yield from (probe._replace(is_ordinary=False) for probe in listed(text))
