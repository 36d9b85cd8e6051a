"""How a generated function takes its arguments: by position, by name, or by default."""

import inspect
import pickle

import pytest

from cuda.bindings import driver
from support.recorder import recorded

COPY = {"dstDevice": 1 << 40, "srcDevice": 1 << 41, "ByteCount": 3}


@recorded("driver")
def test_arguments_may_be_named_in_any_order(module, fake):
    for by_position in range(len(COPY) + 1):
        named = list(COPY.items())[by_position:]
        module.cuMemcpyDtoD(*list(COPY.values())[:by_position], **dict(reversed(named)))
        assert {name: fake.last.number(name) for name in COPY} == COPY


@pytest.mark.parametrize(
    ("arguments", "keywords", "complaint"),
    [
        ((1, 2), {}, "is missing its argument 'ByteCount'"),
        ((), {"dstDevice": 1, "ByteCount": 3}, "is missing its argument 'srcDevice'"),
        ((1, 2, 3, 4), {}, "takes 3 arguments, but was given 4"),
        ((1, 2, 3), {"srcDevice": 2}, "was given 'srcDevice' twice"),
        ((1, 2), {"Byte": 3}, "has no argument 'Byte'"),
        ((1,), {"srcDevice ByteCount": 3}, "has no argument 'srcDevice ByteCount'"),
        ((1, 2), {"größe": 3}, "has no argument 'größe'"),
    ],
)
def test_a_wrong_call_is_named(arguments, keywords, complaint):
    with pytest.raises(TypeError, match=rf"^cuMemcpyDtoD\(\) {complaint}$"):
        driver.cuMemcpyDtoD(*arguments, **keywords)


def test_a_function_describes_itself():
    function = driver.cuGraphGetNodes
    assert str(inspect.signature(function)) == "(hGraph, numNodes=0)"
    assert function.__module__ == "cuda.bindings.driver"
    assert pickle.loads(pickle.dumps(function)) is function
