import copy
import dataclasses
import inspect
import subprocess
import sys

import pytest

from cuda.core._base.light_dataclass import dataclass, dataclass_with_flags
from cuda.core._base.quick_classes import stored_property


@dataclass
class Sample:
    size: int
    name: str | None = "x"

    def __post_init__(self):
        self.doubled = self.size * 2


def test_behaves_as_a_dataclass():
    sample = Sample(3)
    assert (sample.name, sample.doubled, repr(sample)) == ("x", 6, "Sample(size=3, name='x')")
    assert sample == Sample(3, "x") != Sample(4)
    assert list(inspect.signature(Sample).parameters) == ["size", "name"]
    assert dataclasses.asdict(dataclasses.replace(sample, name="y")) == {"size": 3, "name": "y"}
    with pytest.raises(TypeError, match="unhashable"):
        hash(sample)


@dataclass_with_flags(slots=True)
class Compact:
    size: int
    is_on: "bool" = False


@pytest.mark.parametrize("kind", [Sample, Compact])
def test_wrong_arguments_are_named(kind):
    with pytest.raises(TypeError, match="'size'"):
        kind()
    with pytest.raises(TypeError, match="multiple values for argument 'size'"):
        kind(1, size=1)
    with pytest.raises(TypeError, match="'sise'"):
        kind(1, sise=1)
    assert kind(**{"".join(["si", "ze"]): 2}) == kind(2)


def test_flags_are_checked_whenever_they_are_set():
    class Derived(Compact):
        pass

    for kind in Compact, Derived:
        assert kind(1, 1).is_on is True
        with pytest.raises(TypeError, match="is_on"):
            kind(1, "false")
        with pytest.raises(TypeError, match="is_on"):
            kind(1).is_on = "false"


def test_slots_refuse_a_misspelt_field_and_keep_the_state_a_dict():
    compact = Compact(3, True)
    with pytest.raises(AttributeError, match="is_no"):
        compact.is_no = False
    assert compact.__getstate__() == dataclasses.asdict(compact) == {"size": 3, "is_on": True}
    assert copy.deepcopy(compact) == compact
    assert [field.default for field in dataclasses.fields(Compact)][1] is False


def test_a_stored_property_follows_its_slot_and_is_read_only():
    class Box:
        __slots__ = ("_size",)

        @stored_property
        def size(self):
            """How large."""
            return self._size

        @stored_property
        def is_box(self):
            return True

    box = Box()
    for box._size in 1, 2:
        assert (box.size, box.is_box, Box.size.__doc__) == (box._size, True, "How large.")
    for name in "size", "is_box":
        with pytest.raises(AttributeError):
            setattr(box, name, 3)


@pytest.mark.parametrize("getter", [lambda self: not self._size, lambda self: self._other])
def test_a_stored_property_can_do_no_more(getter):
    with pytest.raises((TypeError, RuntimeError)):  # Python 3.11 wraps it.
        type("Box", (), {"__slots__": ("_size",), "size": stored_property(getter)})


def test_a_real_dataclass_can_extend_it():
    @dataclasses.dataclass
    class Extended(Sample):
        extra: int = 1

    assert dataclasses.astuple(Extended(2, extra=5)) == (2, "x", 5)


def test_typing_and_the_decorator_import_nothing_costly():
    script = (
        "import sys; before = set(sys.modules); import cuda.core.typing, cuda.core._base.light_dataclass;"
        "print(sorted({'dataclasses', 'typing', 're'} & set(sys.modules) - before))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
