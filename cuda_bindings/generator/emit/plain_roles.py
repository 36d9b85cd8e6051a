"""The roles of the exceptions convention, where callers see no sizes, counts or request structs."""

from __future__ import annotations

from ..model import GeneratorError
from ..plain_types import PlainTypeTable
from ..type_table import Item
from .roles import Passage, Roles


class PlainRoles(Roles):
    BY_VALUE = ("value", "constant", "length_of")

    def constant(self) -> Passage:
        """`constant NUMBER`, or a macro: the caller never sees it."""
        ctype, number = self.argument.type, self._number(self.details[0])
        return Passage(self.local, [f"cdef {self._spell(ctype, self.local)} = {number}"], stage=0)

    def room(self) -> Passage:
        """`room [FIRST]`: goes in as a capacity and comes back as the length that is needed.

        The call is repeated while that length is larger. Outputs name this parameter as their length.
        """
        first, room = self._number(self.details[0]) if self.details else "0", f"room_{self.name}"
        prepare = [f"cdef {self._spell(self._target, self.local)} = {first}", f"cdef size_t {room}"]
        passage = Passage(f"&{self.local}", prepare, stage=0)
        passage.each_attempt = [f"{room} = {self.local}"]
        passage.shortage = (room, self.local)
        return passage

    def in_(self) -> Passage:
        """Also takes a struct's address. `in [COUNT] [written]`: several structs, or outputs."""
        if self._target.resolved.kind != "record":
            return super().in_()
        counts = (self._count(word) for word in self.details if word != "written")
        count = next(counts, f"{self.name} is not None")
        shared = f"{self._spec(self._target)}, {count}, {'written' in self.details}"
        takes = f"{self.types[self._target].takes} | Address"
        return self._pointer(f"to_records({self.name}, {shared}, _scope, {self.where})", takes)

    def fitted(self) -> Passage:
        """`fitted MODULE`: the caller's struct to fill, of which the library may have another layout.

        The library writes to the module's `ROOM` bytes, and its `fit` makes our struct of them.
        """
        shared = f"{self._spec(self._target)}, {self.name} is not None, True"
        takes = f"{self.types[self._target].takes} | Address"
        passage = self._pointer(f"to_records({self.name}, {shared}, _scope, {self.where})", takes)
        spare, size = f"spare_{self.name}", f"sizeof({self._spell(self._target)})"
        passage.prepare += [
            f"from cuda.bindings._support.marshalling.{self.details[0]} import ROOM, fit",
            "cdef size_t room = ROOM",
            f"cdef char* {spare} = <char*>_scope.allocate(room) if {self.local} else NULL",
        ]
        passage.passed = self._cast(spare)
        passage.afterwards = [
            f"if {spare}:",
            f"    fitted = fit({spare}[:room], {size})",
            f"    memcpy({self.local}, <const char*>fitted, {size})",
        ]
        return passage

    def answer(self) -> Passage:
        """`answer MODULE`: a hidden struct whose meaning the other arguments decide.

        The module's `prepare` takes them and the struct, and gives a function that reads the result.
        """
        others = ", ".join(a.python_name for a in self.call.arguments if a is not self.argument)
        prepare = [
            f"cdef Struct {self.local} = new_struct(TYPES, {self.types.index(self._target)})",
            f"from cuda.bindings._support.marshalling.{self.details[0]} import prepare",
            f"read = prepare({others}, {self.local})",
        ]
        return Passage(self._cast(f"{self.local}.data"), prepare, result="read()", gives="Any")

    def string(self) -> Passage:
        if "or_address" not in self.details:
            return super().string()
        conversion = f"to_string(text_at({self.name}, {self.where}), _scope, {self.where})"
        return self._pointer(conversion, "Text | int")

    def out(self) -> Passage:
        if self._target.resolved.kind == "record" and self._list_field():
            return self._request([], ["all"])
        return super().out()

    def out_text(self) -> Passage:
        """`out_text SIZE`: a string."""
        passage = self._allocated(f"new_text({self._capacity()}, _scope, {self.where})")
        passage.result, passage.gives = f"decoded(<char*>{self.local})", "str"
        return passage

    def out_items(self) -> Passage:
        """`out_items LENGTH`: an array.array, or an array of structs."""
        item, capacity = self._target, self._capacity()
        size = f"sizeof({self._spell(item)})"
        passage = self._allocated(f"new_list({size}, {capacity}, _scope, {self.where})")
        length = self._number(self.details[0])
        passage.result = f"from_items({self._codec(item)}, {self.local}, {length})"
        passage.gives = self._plain_types.hint_of_items(item, "array[int]")
        return passage

    def out_sized(self) -> Passage:
        """`out_sized SIZE`: a struct whose last member runs on for as many bytes as it needs."""
        holder = f"struct_{self.name}"
        passage = self._allocated(f"{holder}.data")
        passage.prepare.append(f"cdef Struct {holder}")
        made = f"new_sized_struct({self._codec(self._target)}, {self._capacity()}, {self.where})"
        passage.each_attempt.insert(0, f"{holder} = {made}")
        passage.result, passage.gives = holder, self.types[self._target].gives
        return passage

    def queries(self) -> Passage:
        """`queries [returned]`: structs to fill in, or for each its first field or first two."""
        gives, is_returned = self.types[self._target].gives, "returned" in self.details
        conversion = f"to_queries({self.name}, {self._codec(self._target)}, {self.where})"
        result = self.local if is_returned else ""
        prepare = [f"cdef Struct {self.local} = {conversion}"]
        prepare += [f"if not {self.local}.size:", f"    return {result}"]
        takes = f"{gives} | Iterable[int | tuple[int, int]]"
        return Passage(self._cast(f"{self.local}.data"), prepare, takes, result=result, gives=gives)

    def spans(self) -> Passage:
        """`spans [written]`: structs of an address and a length, or such a pair for each."""
        shared = f"{self._codec(self._target)}, {'written' in self.details}, {self.where}"
        prepare = [f"cdef Struct {self.local} = to_spans({self.name}, {shared})"]
        takes = f"{self.types[self._target].gives} | Iterable[tuple[Address, int]]"
        return Passage(self._cast(f"{self.local}.data"), prepare, takes)

    def length_of(self) -> Passage:
        """`length_of PARAMETER`, of `queries` or `spans`."""
        declared = self._spell(self.argument.type, self.local)
        return Passage(self.local, [f"cdef {declared} = len(c_{self.details[0]})"], stage=2)

    def request(self) -> Passage:
        """`request FIELD... [gives FIELD...]`: a struct whose fields are parameters and results.

        `gives all` returns the struct; `FIELD:LENGTH` cuts a list to another field's value, and
        `FIELD:bytes` returns it as bytes. `FIELD?` is one that older toolkits lack,
        `FIELD=NUMBER` one with a default, and `FIELD=None` one that may stay empty.
        """
        present = (w for w in self.details if not w.endswith("?") or w[:-1] in self._fields())
        words = [*(word.removesuffix("?") for word in present), "gives"]
        split = words.index("gives")
        return self._request(words[:split], words[split + 1 : -1])

    def _request(self, taken: list[str], given: list[str]) -> Passage:
        prepare = [
            f"cdef Struct {self.local} = new_struct(TYPES, {self.types.index(self._target)})"
        ]
        passage = Passage(self._cast(f"{self.local}.data"), prepare)
        for word, _, default in (entry.partition("=") for entry in taken):
            position, item = self._field(word)
            name = self._plain_types.names.parameter(self.call.name, word)
            where = f"\"{self.call.python_name}() argument '{name}'\""
            entry = self.types.entries[item.type]
            if entry.name in self.library.annotations.tracked:
                prepare.append(f"{name} = {self._live(name, item.type, where)}")
            setting = f"set_field({self.local}, {position}, {name}, {where})"
            if default == "None":
                prepare += [f"if {name} is not None:", f"    {setting}"]
                parameter = Passage("", takes=f"{entry.takes} | None", default=default)
            else:
                prepare.append(setting)
                parameter = Passage(
                    "", takes=entry.takes, default=default and self._number(default)
                )
            passage.parameters.append((name, parameter))
        listed = self._list_field()
        if listed in (entry.partition("=")[0] for entry in taken):
            prepare.append(
                f"to_struct({self.local}, {self._spec(self._target)}, False, _scope, {self.where})"
            )
        elif listed:
            position, item = self._field(listed)
            room, length = f"room_{self.name}", self.types[self._target].items[item.sibling].name
            prepare.append(f"cdef size_t {room}")
            passage.each_attempt = [f"{room} = make_room({self.local}, {position})"]
            passage.shortage = (room, self._read(length))
        results = [self._given(word) for word in given]
        passage.result, passage.gives = (", ".join(r[i] for r in results) for i in range(2))
        return passage

    def _given(self, word: str) -> tuple[str, str]:
        if word == "all":
            return self.local, self.types[self._target].gives
        if word.endswith(":bytes"):
            return f"bytes({self._read(self._field(word.partition(':')[0])[1].name)})", "bytes"
        item, *length = (self._field(name)[1] for name in word.split(":"))
        cut = f"[:{self._read(length[0].name)}]" if length else ""
        return self._read(item.name) + cut, self.types.entries[item.type].gives

    def _read(self, field: str) -> str:
        return f"(<object>{self.local}).{field}"  # not the C attribute that may have that name

    @property
    def _plain_types(self) -> PlainTypeTable:
        assert isinstance(self.types, PlainTypeTable)
        return self.types

    def _fields(self) -> dict[str, Item]:
        record = self.library.api.records[self._target.resolved.name]
        names = [member.name for member in self.library.api.members(record)]
        return dict(zip(names, self.types[self._target].items, strict=True))

    def _field(self, name: str) -> tuple[int, Item]:
        fields = self._fields()
        if name not in fields:
            raise GeneratorError(f"{self.call.name}: {self.argument.name!r} has no field {name!r}")
        return list(fields).index(name), fields[name]

    def _list_field(self) -> str:
        entries = self.types.entries
        return next((n for n, i in self._fields().items() if entries[i.type].kind == "LIST"), "")

    def _allocated(self, allocation: str) -> Passage:
        passage = Passage(self._cast(self.local), [f"cdef void* {self.local}"])
        passage.each_attempt = [f"{self.local} = {allocation}"]
        return passage

    def _count(self, word: str) -> str:
        """A parameter's value, or the value that it points to."""
        ctype, local = self.call.argument(word).type, self._number(word)
        if ctype.kind != "pointer":
            return local
        return f"(<{self._spell(ctype)}>{local})[0] if {local} else 0"

    def _capacity(self) -> str:
        return f"<Py_ssize_t>{self._number(self.details[0])}"

    def _number(self, word: str) -> str:
        constant = self.library.api.constants.get(word)
        return str(constant.value) if constant else super()._number(word)
