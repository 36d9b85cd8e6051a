"""The generator reads the headers with libclang; this platform's compiler must agree with it."""

import importlib
import importlib.util

import pytest

from support.recorder import compile_c, include_dirs, model

MODULES = ("driver", "runtime", "nvml", "cufile", "cudla")


def structs(library):
    """Each struct's class, its name in C and its model."""
    for record in library.api.records.values():
        if (
            library.types.is_public(record.key, record.header)
            and record.fields
            and not record.anonymous
        ):
            entry = library.types[library.types.named(record.key)]
            yield entry.name, entry.c_type, record


@pytest.mark.parametrize(
    "name", [n for n in MODULES if importlib.util.find_spec(f"cuda.bindings.cy{n}")]
)
def test_sizes_and_offsets_are_the_compilers(name):
    library, module = model(name), importlib.import_module(f"cuda.bindings.{name}")
    claims = []
    for class_name, c_type, record in structs(library):
        members = library.api.members(record)
        claims.append(f"sizeof({c_type}) == {record.size}")
        claims += [f"offsetof({c_type}, {each.name}) == {each.offset}" for each in members]
        if library.annotations.raises:
            dtype = getattr(module, library.types.names.dtype(class_name))
            assert dtype.itemsize == record.size, class_name
            assert [dtype.fields[n][1] for n in dtype.names] == [m.offset for m in members], (
                class_name
            )
        else:
            assert module.sizeof(getattr(module, class_name)) == record.size, class_name
    assert len(claims) > 10
    source = "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    compile_c(source, library, "layouts.so", "-shared", *(f"-I{each}" for each in include_dirs()))
