"""Imports between the layers of cuda.core run only downwards."""

import re
from pathlib import Path

from cuda.core._exports import EXPORTS

SOURCE = Path(__file__).parents[2] / "cuda_core/cuda/core"

# From the bottom. Those on one line must not import each other.
LAYERS = [
    {"_base"},
    {"_formats"},
    {"_devices"},
    {"_memory"},
    {"_arrays"},
    {"_launch"},
    {"_compiler"},
    {"graph", "texture", "system", "checkpoint", "utils", "typing", "_utils", "_module"},
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names}
# This belongs to the base, and has its own path because stored pickles name it.
FOLDERS = {"_pickles": "_base"}

# NVIDIA's API puts these on low classes. Each imports what it makes when it is called.
LAZY_FACTORIES = {
    ("_devices/device.pyx", "texture"),
    ("_devices/device.pyx", "system"),
    ("_devices/device.pyx", "_arrays"),
    ("_devices/device.pyx", "_memory"),  # the default pool
    ("_devices/stream.pyx", "graph"),
    ("_memory/buffer.pyx", "_arrays"),  # the view behind __dlpack__
}

IMPORT = re.compile(
    r"^(?P<indent> *)(?:from (?P<parent>\S+) c?import (?P<names>\([^)]*\)|.*)|c?import (?P<module>\S+))",
    re.MULTILINE,
)
FOR_ANNOTATIONS = re.compile(r"^if TYPE_CHECKING:\n(?:(?: .*)?\n)*", re.MULTILINE)


def layer_of(module):
    name = module.split(".")[2]
    return FOLDERS.get(name, name)


def imported_layers(text):
    """Each layer that `text` imports at run time, and whether it does so inside a function."""
    for found in IMPORT.finditer(FOR_ANNOTATIONS.sub("", text)):
        modules = [found["parent"] or found["module"]]
        assert not modules[0].startswith("."), "imports are absolute"
        if modules == ["cuda.core"]:
            names = re.findall(r"(?<!as )\b(?!as\b)[A-Za-z]\w*|\b_\w+", found["names"] or "")
            names = [name for name in names if name != "_lazy_exports"]
            modules = [EXPORTS["cuda.core"].get(name, f"cuda.core.{name}") for name in names]
        for module in modules:
            if module.startswith("cuda.core."):
                yield layer_of(module), bool(found["indent"])


def test_only_the_lazy_factories_import_upwards():
    upwards = set()
    for path in SOURCE.rglob("*"):
        name = path.relative_to(SOURCE)
        if path.suffix in (".py", ".pyx", ".pxd", ".pxi") and name != Path("__init__.py"):
            own = layer_of(f"cuda.core.{name.parts[0]}")
            for layer, is_lazy in imported_layers(path.read_text()):
                if layer != own and LEVELS[layer] >= LEVELS[own]:
                    upwards.add((name.as_posix(), layer, is_lazy))
    assert upwards == {(*factory, True) for factory in LAZY_FACTORIES}


def test_every_form_of_import_is_seen():
    text = (
        "from cuda.core._memory.buffer cimport (\n    Buffer,\n)\n"
        "if TYPE_CHECKING:\n    from cuda.core import texture\n\n"
        "def f():\n    import cuda.core.graph\n    from cuda.core import Program as P, system\n"
    )
    found = [("_memory", False), ("graph", True), ("_compiler", True), ("system", True)]
    assert list(imported_layers(text)) == found


def test_the_top_folder_stays_small():
    assert len([path for path in SOURCE.iterdir() if path.is_file()]) <= 12


def test_one_private_module_of_the_bindings_is_used():
    sources = [
        path
        for path in SOURCE.rglob("*")
        if path.suffix[1:3] in ("py", "px") and path.suffix != ".pyc"
    ]
    text = "".join(path.read_text() for path in sources)
    used = re.findall(r"cuda\.bindings(?:\.| c?import )(_[a-z]\w*)(?:\.| c?import )?(\w*)", text)
    assert set(used) == {("_support", "for_core")}
