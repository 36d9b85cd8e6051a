"""Every function and struct field of the modules that raise, driven by the generator's model."""

import contextlib
import locale
from array import array
from importlib import import_module

import pytest

from cuda.bindings._support.marshalling.records import Record, RecordArray
from cuda.bindings._support.status_errors import StatusError
from support.raising_fakes import BUFFER_ROLES, Sample, on_each_fake, samples
from support.system import A_LOCALE, CUFILE

NEVER_VALID = [2**64, -(2**63) - 1, 1.5, object(), len, [None, None], [2**70, 2**70]]
CARELESS = [*NEVER_VALID, None, 0, -1, "x", "\0x", b"", bytearray(1), memoryview(b"xy"), [], (0, 0)]
REFUSALS = (TypeError, ValueError, OverflowError)


def comparable(output):
    if isinstance(output, Record | RecordArray):
        return type(output)
    return output.tolist()[:2] if isinstance(output, array) else output


@on_each_fake()
def test_arguments_reach_c_and_outputs_come_back(module, fake):
    count = 0
    for sample in samples(module, fake):
        result, name = sample.run(), sample.call.name
        assert (name, fake.errors, fake.last.symbol) == (name, [], sample.call.function.symbol)
        if fake.model.returns_status(sample.call.function):
            outputs = result if type(result) is tuple else [] if result is None else [result]
            assert (name, list(map(comparable, outputs))) == (name, sample.outputs)
        count += 1
    assert count >= len(fake.model.calls) - 2


@on_each_fake()
def test_a_status_newer_than_the_headers_raises(module, fake):
    for sample in samples(module, fake):
        if fake.model.returns_status(sample.call.function):
            fake.during(lambda seen: 987)
            with pytest.raises(getattr(module, fake.model.annotations.error["name"])) as caught:
                sample.function(*sample.inputs.values())
            assert (caught.value.status, caught.value.function) == (987, sample.call.name)


@on_each_fake()
def test_careless_arguments_raise_errors_that_name_the_call(module, fake):
    refused = 0
    for sample in samples(module, fake):
        name = sample.call.python_name
        fake.during(lambda seen, failing=sample.call.function.symbol: int(seen.symbol == failing))
        for parameter in sample.inputs:
            for value in CARELESS:
                try:
                    with contextlib.suppress(StatusError):
                        sample.function(**sample.inputs | {parameter: value})
                except REFUSALS as error:
                    assert f"{name}() argument '" in str(error), (name, parameter, value)
                    refused += 1
                else:
                    assert not any(value is v for v in NEVER_VALID), (name, parameter, value)
    assert refused > 10 * len(fake.model.calls)


@on_each_fake()
def test_short_buffers_never_reach_c(module, fake):
    tried = 0
    for call in fake.model.calls.values():
        for argument in call.arguments:
            is_struct = argument.role == "in" and argument.type.inner.resolved.kind == "record"
            is_struct = is_struct and argument.type.inner.size > 1
            if is_struct or argument.role in set(BUFFER_ROLES) - {"address"}:
                sample = Sample(module, fake, call)
                fake.during(
                    lambda seen: seen.put([*seen.raw][-1], 2) if "Size" in seen.symbol else 0
                )
                with pytest.raises(ValueError, match=f"'{argument.python_name}' holds 1 bytes"):
                    sample.function(**sample.inputs | {argument.python_name: bytearray(1)})
                tried += 1
    assert tried > 3


@on_each_fake()
def test_a_huge_count_or_size_never_reaches_c(module, fake):
    tried = 0
    for sample in samples(module, fake):
        lengths = {word for argument in sample.call.arguments for word in argument.details}
        for argument in sample.call.arguments:
            if argument.role == "value" and argument.name in lengths:
                for number in 2**31 - 1, 2**32 - 1, 2**63, 2**64 - 1:
                    fake.last = None
                    with pytest.raises((ValueError, OverflowError), match=sample.call.python_name):
                        sample.function(**sample.inputs | {argument.python_name: number})
                    assert fake.last is None
                tried += 1
    assert tried >= 2


@on_each_fake()
def test_a_dead_handle_never_reaches_c(module, fake):
    library, tried = fake.model, 0
    for kind, functions in library.annotations.tracked.items():
        dead = Sample(module, fake, library.calls[functions["create"]]).run()
        fake.during(None)
        getattr(module, library.calls[functions["destroy"]].python_name)(dead)
        for call in library.calls.values():
            for argument in call.arguments:
                ctype = argument.type.inner if argument.role == "in" else argument.type
                if ctype.name == kind or (argument.role == "request" and "System" in kind):
                    sample = Sample(module, fake, call)
                    name = argument.python_name if ctype.name == kind else "event_set"
                    if name in sample.inputs:
                        with pytest.raises(ValueError, match=f"'{name}' is not a live {kind}"):
                            sample.function(**sample.inputs | {name: dead})
                        tried += 1
    assert tried > 3


@on_each_fake(["cufile"])
def test_none_is_no_list_of_one(module, fake):
    sample = Sample(module, fake, fake.model.calls["cuFileBatchIOSubmit"])
    with pytest.raises(ValueError, match="'iocbp' is None"):
        sample.function(**sample.inputs | {"nr": 1, "iocbp": None})


@on_each_fake(["nvjitlink", "nvvm"])
def test_a_compile_leaves_the_locale(module, fake):
    name = {"nvjitlink": "nvJitLinkComplete", "nvvm": "nvvmCompileProgram"}[fake.model.name]
    sample = Sample(module, fake, fake.model.calls[name])
    before = locale.setlocale(locale.LC_ALL, A_LOCALE)
    fake.during(lambda seen: locale.setlocale(locale.LC_ALL, "C") != "C")
    sample.function(**sample.inputs)
    assert (fake.last.symbol, locale.setlocale(locale.LC_ALL)) == (name, before)


@pytest.mark.parametrize("name", ["nvml", *CUFILE])
def test_a_refused_field_leaves_the_struct_unchanged(name):
    module = import_module(f"cuda.bindings.{name}")
    values = [getattr(module, name) for name in dir(module)]
    classes = [v for v in values if isinstance(v, type) and issubclass(v, Record | RecordArray)]
    assert len(classes) > 5
    for cls in classes:
        for field in cls._dtype().names:
            for value in CARELESS:
                record = cls()
                try:
                    setattr(record, field, value)
                except REFUSALS:
                    assert record == cls(), (cls, field, value)
                else:
                    is_float = cls._dtype()[field].kind == "f"
                    assert is_float or not any(value is v for v in NEVER_VALID), (cls, field, value)
                    repr(record)
                    getattr(record, field)
