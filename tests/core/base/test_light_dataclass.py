import dataclasses
import inspect
import subprocess
import sys

import pytest

from cuda.core._base.light_dataclass import dataclass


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
