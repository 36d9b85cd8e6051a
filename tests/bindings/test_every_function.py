"""Every function of the driver and the runtime, against fakes. This proves marshalling only."""

import ctypes
import itertools
import os

import numpy as np
import pytest

from support.recorder import recorded
from support.samples import LENGTH, samples

CARELESS = [None, -1, 2**31, 2**64, 1.5, "x", b"", [], [None], [2**70], (0, 0), object(), len]


@recorded("driver", "runtime")
def test_arguments_reach_c_and_outputs_come_back(module, fake):
    count = 0
    for sample in samples(module, fake):
        name = sample.call.name
        status, *outputs = getattr(module, name)(**sample.inputs)
        assert (name, fake.errors, status) == (name, [], 0)
        assert (name, fake.last.symbol) == (name, sample.call.function.symbol)
        assert (name, sample.outputs) == (name, outputs)
        count += 1
    assert count > 280


@recorded("driver", "runtime")
def test_failure_gives_none_for_every_output(module, fake):
    for sample in samples(module, fake):
        fake.during(lambda seen: 1)
        result = getattr(module, sample.call.name)(*sample.inputs.values())
        assert result == (1, *[None] * len(sample.outputs)), sample.call.name


@recorded("driver", "runtime")
def test_per_thread_default_streams_select_other_symbols(module, fake):
    os.environ["CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM"] = "1"
    symbols = set()
    for sample in samples(module, fake):
        getattr(module, sample.call.name)(**sample.inputs)
        function = sample.call.function
        assert fake.last.symbol == (function.per_thread_symbol or function.symbol)
        symbols.add(fake.last.symbol)
    assert symbols & {"cuMemcpyHtoD_v2_ptds", "cudaMemcpy_ptds"}
    assert symbols & {"cuStreamQuery_ptsz", "cudaStreamQuery_ptsz"}


@recorded("driver")
def test_zero_turns_per_thread_default_streams_off(module, fake):
    os.environ["CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM"] = "0"
    module.cuStreamQuery(0)
    assert fake.last.symbol == "cuStreamQuery"


@recorded("driver")
def test_false_turns_per_thread_default_streams_off(module, fake):
    os.environ["CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM"] = "false"
    module.cuStreamQuery(0)
    assert fake.last.symbol == "cuStreamQuery"


@recorded("driver", "runtime")
def test_careless_arguments_raise_errors_that_name_the_call(module, fake):
    refused = 0
    for sample in samples(module, fake):
        name = sample.call.name
        fake.during(lambda seen: 1)
        for parameter in sample.inputs:
            for value in CARELESS:
                try:
                    getattr(module, name)(**sample.inputs | {parameter: value})
                except (TypeError, ValueError, OverflowError) as error:
                    assert f"{name}() argument '" in str(error), (name, parameter, value)
                    refused += 1
                else:
                    assert (type(value) is not object and value != 1.5) or "float" in str(
                        next(a.type for a in sample.call.arguments if a.python_name == parameter)
                    ), (name, parameter, value)
    assert refused > 5000


@recorded("driver", "runtime")
def test_short_lists_and_buffers_never_reach_c(module, fake):
    tried = 0
    for sample in samples(module, fake):
        for argument in sample.call.arguments:
            value = sample.inputs.get(argument.python_name)
            if argument.role in ("list", "buffers", "option_values") and len(value) > 1:
                short = value[:-1]
            elif argument.role in ("reads", "writes"):
                short = bytearray(LENGTH - 1)
            else:
                continue
            fake.last = None
            with pytest.raises(ValueError, match=f"'{argument.python_name}'.* needed"):
                getattr(module, sample.call.name)(**sample.inputs | {argument.python_name: short})
            assert fake.last is None
            tried += 1
    assert tried > 70


@recorded("driver", "runtime")
def test_a_count_or_size_beyond_its_data_never_reaches_c(module, fake):
    tried = 0
    for sample in samples(module, fake):
        call = sample.call
        for argument in call.arguments:
            if argument.role not in ("list", "buffers", "reads", "writes", "image"):
                continue
            # Of a pitch, a width and a height, the last will do.
            word = "".join(
                argument.details[-1:] if argument.role[0] in "rw" else argument.details[:1]
            )
            if word and not word.isdigit():
                count = call.argument(word.partition("-")[0].partition("/")[0]).python_name
                for number in 99, 2**31 - 1, 2**32 + 1, 2**63, 2**64 - 1, -1:
                    fake.last = None
                    with pytest.raises((ValueError, OverflowError), match=call.name):
                        getattr(module, call.name)(**sample.inputs | {count: number})
                    assert fake.last is None
                tried += 1
    assert tried > 60


@recorded("driver", "runtime")
def test_no_string_is_cut_at_a_nul_or_read_as_a_list(module, fake):
    tried = 0
    for sample in samples(module, fake):
        for argument in sample.call.arguments:
            value, error, text = {
                "string": ("a\0b", ValueError, "has a NUL"),
                "image": (b".version 8.0\0.target", ValueError, "has a NUL"),
                "list": ("abc", TypeError, "must be a list"),
            }.get(argument.role, (None, None, None))
            if value:
                inputs = sample.inputs | {argument.python_name: value}
                inputs |= (
                    {"size": len(value)} if argument.role == "image" and argument.details else {}
                )
                with pytest.raises(error, match=f"'{argument.python_name}' {text}"):
                    getattr(module, sample.call.name)(**inputs)
                tried += 1
    assert tried > 50


@recorded("driver")
def test_a_list_with_no_end_is_refused(module, fake):
    with pytest.raises(ValueError, match="'dependencies' has more than 16777216 items"):
        module.cuGraphAddEmptyNode(1, itertools.repeat(1, 2**24 + 1), 1)


@recorded("driver")
def test_on_the_oldest_driver_each_function_works_or_names_both_versions(module, fake):
    fake.claim_version(12000)
    newer = 0
    for sample in samples(module, fake):
        function, version = getattr(module, sample.call.name), sample.call.version
        if version <= 12000:
            assert function(**sample.inputs)[0] == 0
        else:
            needed = rf"needs a driver for CUDA {version // 1000}\.{version % 1000 // 10} or newer"
            with pytest.raises(RuntimeError, match=rf"{needed}, but .* is for CUDA 12\.0"):
                function(**sample.inputs)
            newer += 1
    assert newer > 50


@recorded("driver", "runtime")
def test_read_only_memory_is_never_written(module, fake):
    frozen = np.zeros(64, np.uint8)
    frozen.flags.writeable = False
    tried = 0
    for sample in samples(module, fake):
        for argument in sample.call.arguments:
            if argument.role == "writes":
                with pytest.raises(ValueError, match="read-only"):
                    getattr(module, sample.call.name)(
                        **sample.inputs | {argument.python_name: frozen}
                    )
                tried += 1
    assert tried >= 5


@recorded("driver", "runtime")
def test_only_getters_keep_the_gil_and_only_until_there_is_a_callback(module, fake):
    from cuda_bindings.generator.annotations import matches

    holds_gil = ctypes.cast(ctypes.pythonapi.PyGILState_Check, ctypes.c_void_p).value
    hook = ctypes.c_void_p.in_dll(fake.library, "hook")
    recording, library = hook.value, fake.model

    def keepers(calls):
        for sample in samples(module, fake, calls):
            function = getattr(module, sample.call.name)
            if library.tracked_by(sample.call, "destroy") is None:
                function(**sample.inputs)
            hook.value = holds_gil  # its answer becomes the status
            if function(**sample.inputs)[0]:
                yield sample.call.name
            hook.value = recording

    def takes_callback(call):
        return any(
            a.role == "value" and library.types[a.type].kind == "CALLBACK" for a in call.arguments
        )

    getters = {name for name in library.calls if matches(library.annotations.keeps_gil, name)}
    assert all("Get" in name or "Peek" in name for name in getters)
    assert {*keepers(c for c in library.calls.values() if not takes_callback(c))} == getters
    assert [*keepers(filter(takes_callback, library.calls.values()))] == []
    assert [*keepers(library.calls[name] for name in getters)] == []
