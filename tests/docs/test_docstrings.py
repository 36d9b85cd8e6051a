import importlib
import inspect

from ci.docs.core_api import public_api


def needs_a_docstring(value):
    """Fields, enum members and constants are described by their class or module."""
    is_property = isinstance(value, property) or inspect.isgetsetdescriptor(value)
    return is_property or inspect.isclass(value) or inspect.isroutine(value)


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
        "Program.compile",
        "GraphDefinition.launch",  # from a private base
        "DeviceProperties",  # returned, but not exported
        "FileStreamProgramCache",
        "Process.lock",
        "NotSupportedError",
    }
