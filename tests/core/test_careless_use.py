"""Every public parameter gets each wrong value, and every object each wrong state."""

import ast
import copy
import dataclasses
import inspect
import os
import pickle
import re
import warnings

import pytest

from cuda.bindings.nvml import NvmlError
from cuda.core import CUDAError, Device
from cuda.core._devices.device import AttributeSource
from cuda.core._launch.kernel import KernelOccupancy
from support.core_calls import CALLS
from support.core_samples import MAJOR, SAMPLES, Samples, closer, public_names
from support.fake_nvml import on_fake_nvml

REFUSALS = (TypeError, ValueError, OverflowError, BufferError, RuntimeError, CUDAError, NvmlError)
# Python's own words for a conversion that nobody checked, which name no argument.
BARE = re.compile(
    "object is not (iterable|subscriptable|callable)|cannot be interpreted as|not supported between"
    "|unsupported operand|can't convert|too large to convert|an integer is required|unhashable"
    "|invalid literal|has no len|unpack"
)
JUNK = [None, object(), "", "junk", 1.5, -1, 2**70, [object()]]


class Index:
    def __init__(self, number):
        self.number = number

    def __index__(self):
        return self.number


def evaluate(node, samples):
    return samples.prepare(ast.unparse(node))()


@dataclasses.dataclass
class Argument:
    """A place in a call: `template` is the call with the name `x` there."""

    template: str
    valid: str
    accepted: list
    parameter: tuple | None


def is_marker(node, name):
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) == name


def identify(node, samples):
    """What a call or an assignment uses: the class that defines it, if any, and its name."""
    if isinstance(node, ast.Attribute):
        subject = evaluate(node.value, samples)
        if not inspect.ismodule(subject):
            cls = subject if inspect.isclass(subject) else type(subject)
            return next(base for base in cls.__mro__ if node.attr in vars(base)), node.attr
    return None, evaluate(node, samples).__name__


def arguments_of(source):
    tree, samples = ast.parse(source), Samples()

    def with_x_for(target):
        class Replace(ast.NodeTransformer):
            def visit(self, node):
                here = ast.dump(node, include_attributes=True)
                is_target = here == ast.dump(target, include_attributes=True)
                return ast.Name("x") if is_target else self.generic_visit(node)

        return ast.unparse(Replace().visit(ast.parse(source)))

    def visit(node, parameter=None, optional=False):
        accepted = [None] if optional else []
        if is_marker(node, "anything"):
            accepted = [...]
        elif is_marker(node, "also"):
            accepted += [evaluate(other, samples) for other in node.args[1:]]
        yield Argument(with_x_for(node), ast.unparse(node), accepted, parameter)
        if isinstance(node, (ast.List, ast.Tuple, ast.Dict)):
            for item in node.values if isinstance(node, ast.Dict) else node.elts:
                yield from visit(item)
        elif isinstance(node, ast.Call) and re.search("Options|pack", ast.unparse(node.func)):
            yield from visit_call(node)

    def visit_call(call):
        signature = inspect.signature(evaluate(call.func, samples))
        bound = signature.bind(*call.args, **{word.arg: word.value for word in call.keywords})
        for name, given in bound.arguments.items():
            for node in given if isinstance(given, tuple) else [given]:
                optional = signature.parameters[name].default is None
                yield from visit(node, (*identify(call.func, samples), name), optional)

    (statement,) = tree.body
    if isinstance(statement, ast.Assign):
        return list(visit(statement.value, (*identify(statement.targets[0], samples), "=")))
    return list(visit_call(statement.value))


def outcome(template, make_x):
    """The exception that the call raises, or None."""
    samples = Samples()
    call = samples.prepare(template)
    samples["x"] = make_x(samples)
    try:
        call()
    except Exception as error:
        return error.with_traceback(None)
    return None


def is_stateful(value):
    """Whether this is an object of ours that means nothing until it has been initialised."""
    stateless = ("Device", "Host", "LegacyPinnedMemoryResource", "GraphMemoryResource")
    cls = type(value)
    return (
        cls.__module__.startswith("cuda.core")
        and not dataclasses.is_dataclass(cls)
        and not isinstance(value, (int, str))
        and not isinstance(value, (AttributeSource, KernelOccupancy))  # `__new__` initialises them
        and (cls.__name__ not in stateless or "system" in cls.__module__)
    )


def blank(value):
    return type(value).__new__(type(value))


def without_init(value):
    return type("Careless", (type(value),), {"__init__": lambda self: None})()


def closed(value):
    closer(value)()
    return value


def wrong_values(argument, valid):
    if isinstance(valid, bool) or ... in argument.accepted:
        return []
    junk = [value for value in JUNK if value not in argument.accepted]
    if isinstance(valid, float):
        return [value for value in junk if not isinstance(value, (int, float))]
    return [*junk, f"{valid}\0junk"] if isinstance(valid, str) else junk


@on_fake_nvml
def test_a_wrong_argument_is_refused_by_name(fake, tmp_path):
    os.chdir(tmp_path)
    faults = []
    for source in CALLS:
        Samples().prepare(source)()
        for argument in arguments_of(source):

            def attempt(change, argument=argument):
                return outcome(argument.template, lambda s: change(s.prepare(argument.valid)()))

            valid = Samples().prepare(argument.valid)()
            for junk in wrong_values(argument, valid):
                error = outcome(argument.template, lambda _, junk=junk: junk)
                is_refusal = isinstance(error, REFUSALS) or "only be reset" in str(error)
                if not is_refusal or BARE.search(str(error)):
                    faults.append(f"{argument.template} with x = {junk!r}: {error!r}")
            if ... in argument.accepted:
                continue
            if is_stateful(valid):
                for spoil in [blank, without_init] + [closed] * bool(closer(valid)):
                    if not (error := attempt(spoil)) or isinstance(error, SystemError):
                        faults.append(f"{argument.template} with x {spoil.__name__}: {error!r}")
            if type(valid) is int and (error := attempt(Index)):
                faults.append(f"{argument.template} refuses __index__: {error!r}")
    assert not faults, "\n".join(faults)
    assert fake.bad_handles() == 0


@on_fake_nvml
def test_an_iterator_is_read_once_or_refused(fake, tmp_path):
    os.chdir(tmp_path)

    def work_done(argument, convert):
        def make_x(samples):
            value = convert(samples.prepare(argument.valid)())
            counts.append(fake.library.fake_all_calls())
            return value

        counts = []
        error = outcome(argument.template, make_x)
        return error or fake.library.fake_all_calls() - counts[0]

    sequences = [
        argument
        for source in CALLS
        if re.search(r"[ (=][\[(]", source)
        for argument in arguments_of(source)
        if argument.valid[0] in "[("
    ]
    assert len(sequences) > 30
    for argument in sequences:
        work_done(argument, lambda value: value)  # which makes the calls that are made only once
        expected, found = work_done(argument, lambda value: value), work_done(argument, iter)
        assert found == expected or isinstance(found, (TypeError, ValueError)), argument.template


@pytest.mark.linux("sharing by file descriptor")
@pytest.mark.skipif(MAJOR < 13, reason="some of the calls need CUDA 13")
@on_fake_nvml
def test_each_public_parameter_is_swept(fake):
    swept = {argument.parameter for source in CALLS for argument in arguments_of(source)}

    def parameters(owner, name, function):
        try:
            found = inspect.signature(function).parameters.values()
        except ValueError:  # a class that cannot be called
            return []
        return [
            (owner, name, parameter.name)
            for parameter in found
            if parameter.name not in ("self", "cls", "type") and type(parameter.default) is not bool
        ]

    public = []
    for entry in public_names():
        value = entry.value
        if inspect.isroutine(value):
            public += parameters(None, entry.name, value)
        if not inspect.isclass(value) or issubclass(value, (int, str, BaseException)):
            continue
        if entry.is_exported:
            public += [p for p in parameters(None, entry.name, value) if "args" not in p[2]]
        for member in entry.members:
            owner = next((base for base in value.__mro__ if member.name in vars(base)), None)
            if isinstance(member.value, property) and member.value.fset:
                public.append((owner, member.name, "="))
            elif callable(method := getattr(member.value, "__func__", member.value)):
                public += parameters(owner, member.name, method)
    left_out = {(getattr(owner, "__name__", None), name) for owner, name, _ in set(public) - swept}
    assert len(public) > 300
    assert left_out == {
        ("MemoryResource", "allocate"),  # abstract
        ("MemoryResource", "deallocate"),
        (None, "Signature"),
        (None, "Timing"),  # made by the compiler
        ("Process", "lock"),  # each works once in a process: see test_checkpoint.py
        ("Process", "restore"),
    }


def receiver_of(source):
    name = source.partition(".")[0]
    return name if name in SAMPLES else None


@on_fake_nvml
def test_the_methods_of_a_closed_or_blank_object_refuse(fake, tmp_path):
    os.chdir(tmp_path)
    faults = []
    for source in filter(receiver_of, CALLS):
        name = receiver_of(source)
        valid = Samples()[name]
        for spoil in ([blank, without_init] + [closed] * bool(closer(valid))) * is_stateful(valid):
            template = source.replace(name, "x", 1)
            error = outcome(template, lambda samples: spoil(samples[name]))  # noqa: B023
            # Closing is always allowed, freeing outlasts a pool, and a blank config can be filled.
            is_allowed = re.search(
                r"\.close\(|resource\.deallocate|pool\.deallocate|^config", source
            )
            if isinstance(error, SystemError) or not (error or is_allowed):
                faults.append(f"{template} with x {spoil.__name__}: {error!r}")
            elif spoil is closed and error and not re.search("closed|destroyed", str(error)):
                faults.append(f"{template} does not say that x is closed: {error!r}")
    assert not faults, "\n".join(faults)
    assert fake.bad_handles() == 0


def uses_without_arguments(value):
    for name in dir(type(value)):
        if not name.startswith("_") and name not in ("close", "destroy"):
            yield name, lambda name=name: callable(found := getattr(value, name)) and found()
    yield from {"repr": lambda: repr(value), "hash": lambda: hash(value)}.items()
    yield from {
        "==": lambda: value == value,
        "close": lambda: closer(value) and closed(value),
    }.items()


@on_fake_nvml
def test_any_attribute_of_any_object_in_any_state_answers_or_raises(fake):
    warnings.simplefilter("ignore", DeprecationWarning)
    tried = 0
    for name in SAMPLES.keys() - {"process"}:
        valid = Samples()[name]
        for spoil in ([blank, without_init] + [closed] * bool(closer(valid))) * is_stateful(valid):
            for use, call in uses_without_arguments(spoil(Samples()[name])):
                tried += 1
                try:
                    call()
                except REFUSALS:
                    assert spoil is not closed or use not in ("repr", "==", "close"), (name, use)
                except AttributeError:
                    assert spoil is not closed, (name, use)
    assert tried > 1000


@on_fake_nvml
def test_only_values_can_be_copied_or_pickled(fake):
    """A copy of a handle's owner would free it twice, and an address means nothing elsewhere."""
    values = {"device", "config", "tiling", "virtual_resource", "process", "properties"}
    values |= {"ipc_pool", "ipc_event", "opened_event", "graph_usage", "virtual", "imported"}
    views = {"covered", "peers", "accessors", "pool_usage", "predecessors"}
    views |= {"kernel_attributes", "occupancy", *(n for n in SAMPLES if n.startswith("running_"))}
    copied, pickled = set(), set()
    for name in SAMPLES:
        value = Samples()[name]
        if not type(value).__module__.startswith("cuda.core"):
            continue
        for made, attempt in [
            (copied, copy.copy),
            (pickled, copy.deepcopy),
            (pickled, lambda value: pickle.loads(pickle.dumps(value))),
            (pickled, lambda value: pickle.loads(pickle.dumps(value, 0))),
        ]:
            try:
                twin = attempt(value)
            except (*REFUSALS, pickle.PicklingError):
                continue
            made.add(name)
            assert type(twin) is type(value)
    assert sorted(copied - views - values) == sorted(pickled - values) == []
    assert {"device", "config", "ipc_event"} <= pickled
    assert fake.bad_handles() == 0


@on_fake_nvml
def test_a_device_cannot_be_initialised_again_as_another(fake):
    device = Device(0)
    with pytest.raises(RuntimeError, match="another"):
        device.__init__(1)
    assert Device(0).device_id == 0


@on_fake_nvml
def test_everything_has_a_repr_and_wrappers_of_one_value_are_equal(fake):
    samples = Samples()
    for name in SAMPLES:
        assert repr(Samples()[name])
    for source in (
        "Stream.from_handle(stream.handle)",
        "stream.context",
        "Buffer.from_handle(buffer.handle, 64)",
        "Kernel.from_handle(int(kernel.handle))",
        "LaunchConfig(grid=[1, 2], block=3)",
        "child_node.child_graph",
        "system.Device(index=1)",
    ):
        make = samples.prepare(source)
        first, second = make(), make()
        assert first is not second and first == second and hash(first) == hash(second), source
