"""Every flag of the public API takes a bool, and no other truth value."""

import ast
import dataclasses
import inspect
import os

import numpy as np
import pytest

from ci.docs.core_api import declared_members, public_api
from cuda.core import EventOptions, StreamOptions
from support.core_calls import CALLS
from support.core_samples import Samples
from support.fake_nvml import on_fake_nvml

MORE_CALLS = [
    "Host()",
    "ProgramOptions(arch='sm_90').as_bytes('nvrtc')",
    "LinkerOptions(arch='sm_90').as_bytes()",
    "config.is_cooperative = True",
    "config.programmatic_stream_serialization = True",
    "buffer.__dlpack__()",
    "view.__dlpack__()",
]
NOT_FLAGS = ["false", "", 1.0, [True, True], object()]


def flag_kind(annotation):
    """The members of the annotation's union, if it is that of a flag."""
    members = set(ast.unparse(annotation).split(" | ")) if annotation else set()
    return members if "bool" in members and members <= {"bool", "None", "Sequence[bool]"} else None


def flags_of_function(name, node):
    arguments = (
        [*node.args.args, *node.args.kwonlyargs] if isinstance(node, ast.FunctionDef) else []
    )
    return {(name, each.arg): flag_kind(each.annotation) for each in arguments}


def declared_flags():
    """By (callable, parameter), or by (attribute, "=") for a setter."""
    flags = {}
    for entry in (entry for entries in public_api().values() for entry in entries):
        flags |= flags_of_function(entry.name, entry.declaration)
        if not inspect.isclass(entry.value):
            continue
        declared = declared_members(entry.value)
        for name in ("__init__", "__new__") if entry.is_exported else ():
            flags |= flags_of_function(entry.name, declared.get(name))
        flags |= flags_of_function("__dlpack__", declared.get("__dlpack__"))
        for member in entry.members:
            node = member.declaration
            if isinstance(node, ast.AnnAssign) and dataclasses.is_dataclass(entry.value):
                if entry.is_exported:  # the others are results
                    flags[entry.name, member.name] = flag_kind(node.annotation)
            elif isinstance(node, ast.AnnAssign) and inspect.isgetsetdescriptor(member.value):
                flags[member.name, "="] = flag_kind(node.annotation)
            elif getattr(member.value, "fset", None):
                flags[member.name, "="] = flag_kind(node.returns)
            else:
                flags |= flags_of_function(member.name, node)
    return {key: kind for key, kind in flags.items() if kind}


def uses_of(flags):
    """For each flag, the name that a refusal must give, and a valid call with `x` in its place."""
    uses = {}
    for source in CALLS + MORE_CALLS:
        (statement,) = ast.parse(source).body
        if isinstance(statement, ast.Assign):
            target = statement.targets[0]
            uses[target.attr, "="] = target.attr, f"{ast.unparse(target)} = x"
            continue
        for call in [node for node in ast.walk(statement) if isinstance(node, ast.Call)]:
            name = ast.unparse(call.func).rpartition(".")[2]
            for parameter in [key[1] for key in flags if key[0] == name and key not in uses]:
                function = Samples().prepare(ast.unparse(call.func))()
                given = {word.arg: word.value for word in call.keywords}
                bound = inspect.signature(function).bind(*call.args, **given).arguments
                if parameter not in inspect.signature(function).parameters:
                    continue  # another class's method of the same name
                original = call.args, call.keywords
                words = bound | {parameter: ast.Name("x")}
                call.args, call.keywords = [], [ast.keyword(*pair) for pair in words.items()]
                uses[name, parameter] = parameter, ast.unparse(statement)
                call.args, call.keywords = original
    return {key: use for key, use in uses.items() if key in flags}


def outcome(template, value):
    try:
        Samples(x=value).prepare(template)()
    except Exception as error:
        return error.with_traceback(None)
    return None


@on_fake_nvml
def test_every_flag_takes_a_bool_and_refuses_other_truth_values(fake, tmp_path):
    os.chdir(tmp_path)
    flags = declared_flags()
    uses = uses_of(flags)
    assert len(flags) > 90
    assert flags.keys() - uses.keys() == set(), "add a call to support/core_calls.py"
    faults = []
    for key, (name, template) in uses.items():
        wrong = [
            v for v in NOT_FLAGS if not (isinstance(v, list) and "Sequence[bool]" in flags[key])
        ]
        for value in wrong:
            error = outcome(template, value)
            if not isinstance(error, TypeError) or name not in str(error):
                faults.append(f"{template} with x = {value!r}: {error!r}")
        for value in False, True:
            expected = type(outcome(template, value))  # True may conflict with another argument
            for same in 2 * value, np.bool_(value):
                if type(error := outcome(template, same)) is not expected:
                    faults.append(f"{template} with x = {same!r}: {error!r}")
        for value in False, None:
            if isinstance(error := outcome(template, value), TypeError):
                faults.append(f"{template} with x = {value!r}: {error!r}")
    assert not faults, "\n".join(faults)


def test_an_option_is_checked_when_it_is_assigned():
    options = StreamOptions(nonblocking=np.False_)
    assert options.nonblocking is False
    with pytest.raises(TypeError, match="nonblocking must be True or False, got 'false'"):
        options.nonblocking = "false"
    assert EventOptions(1, None) == EventOptions(True, None)
