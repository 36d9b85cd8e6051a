"""What help() shows of the public names."""

import dataclasses
import importlib
import inspect
import pkgutil
import pydoc

import pytest

import cuda.bindings
from ci.docs.core_api import public_api
from cuda import core
from cuda.core._devices.device import Attribute

BINDINGS = [
    module.name
    for module in pkgutil.walk_packages(cuda.bindings.__path__, "cuda.bindings.")
    if "._" not in module.name and ".cy" not in module.name
]


def needs_a_docstring(value):
    """Fields, enum members and constants are described by their class or module."""
    is_property = isinstance(value, property) or inspect.isgetsetdescriptor(value)
    return is_property or isinstance(value, (Attribute, type)) or inspect.isroutine(value)


def everything():
    for entries in public_api().values():
        for entry in entries:
            yield entry.name, entry
            for member in entry.members:
                yield f"{entry.name}.{member.name}", member


def test_every_public_name_has_a_docstring():
    missing = [name for name in public_api() if not importlib.import_module(name).__doc__]
    missing += [
        f"{entry.module}: {name}"
        for name, entry in everything()
        if needs_a_docstring(entry.value) and not entry.docstring
    ]
    assert not missing, "\n".join(sorted(set(missing)))


def test_every_public_name_of_a_compiled_class_is_in_its_stub():
    missing = [
        f"{entry.module}: {name}"
        for name, entry in everything()
        if entry.declaration is None
        and (inspect.ismethoddescriptor(entry.value) or inspect.isgetsetdescriptor(entry.value))
    ]
    assert not missing, "\n".join(sorted(set(missing)))


def test_the_search_reaches_every_kind_of_name():
    checked = {name for name, entry in everything() if needs_a_docstring(entry.value)}
    assert checked >= {
        "launch",
        "Device.name",  # compiled
        "Buffer.from_handle",
        "DeviceProperties.warp_size",
        "Program.compile",
        "GraphDefinition.launch",  # from a private base
        "DeviceProperties",  # returned, but not exported
        "FileStreamProgramCache",
        "Process.lock",
        "NotSupportedError",
    }


def test_every_option_is_described():
    fields = [
        (entry, field.name)
        for name, entry in everything()
        if name.endswith("Options")
        for field in dataclasses.fields(entry.value)
    ]
    assert len(fields) > 100
    assert [f"{e.name}.{field}" for e, field in fields if f"`{field}`" not in e.docstring] == []


def is_named(value):
    return inspect.isclass(value) or inspect.isroutine(value)


def has_public_path(value):
    module = importlib.import_module(value.__module__)
    return "._" not in module.__name__ and getattr(module, value.__name__, None) is value


def test_what_core_exports_shows_a_public_path():
    exported = [
        entry for entries in public_api().values() for entry in entries if entry.is_exported
    ]
    named = [entry.value for entry in exported if is_named(entry.value)]
    assert [value for value in named if not has_public_path(value)] == []
    assert repr(core.Stream) == "<class 'cuda.core.Stream'>"
    assert core.launch.__module__ == "cuda.core"


@pytest.mark.parametrize(
    "name", ["Program", "ObjectCode", "Linker", "StreamOptions", "ProgramOptions"]
)
def test_help_names_no_private_module(name):
    assert "cuda.core._" not in pydoc.render_doc(getattr(core, name), renderer=pydoc.plaintext)


@pytest.mark.parametrize("name", ["cuda.bindings", *BINDINGS])
def test_the_bindings_describe_themselves(name):
    module = importlib.import_module(name)
    named = [value for key in module.__all__ if is_named(value := getattr(module, key))]
    assert module.__doc__ and named
    assert [value for value in named if not has_public_path(value)] == []
    members = [
        getattr(cls, key)
        for cls in named
        if inspect.isclass(cls) and not issubclass(cls, (int, Exception))
        for key in dir(cls)
        if not key.startswith("_")
    ]
    methods = [each for each in members if callable(each) or isinstance(each, property)]
    # "Call X." is what a function gets that annotations/summaries/ lacks.
    missing = [each for each in named + methods if (each.__doc__ or "Call ").startswith("Call ")]
    assert missing == []


def test_a_function_of_the_bindings_shows_its_purpose_types_and_outputs():
    from cuda.bindings import driver, nvml
    from cuda.bindings.checked import driver as checked

    summary, signature, outputs = driver.cuMemGetInfo.__doc__.split("\n\n")
    assert "free and total" in summary and checked.cuMemGetInfo.__doc__.startswith(summary)
    assert signature == "cuMemGetInfo() -> tuple[CUresult, int, int]"
    assert outputs == "Outputs: free, total."
    assert nvml.device_get_power_usage.__doc__.endswith("Calls nvmlDeviceGetPowerUsage.")
