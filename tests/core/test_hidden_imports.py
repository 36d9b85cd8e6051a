"""What tools that freeze applications can see of cuda.core's imports."""

import ast
import importlib.machinery
import re
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "cuda_core/cuda/core"


def module_of(path):
    parts = path.relative_to(SOURCE.parents[1]).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def imports_in(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_import_statements_in_python_files_lead_to_every_module():
    paths = {
        module_of(path): path for suffix in ("py", "pyx") for path in SOURCE.rglob(f"*.{suffix}")
    }
    reached, waiting = set(), ["cuda.core"]
    while waiting:
        name = waiting.pop()
        if name not in reached:
            reached.add(name)
            waiting.append(name.rpartition(".")[0])
            if name in paths and paths[name].suffix == ".py":
                waiting += imports_in(paths[name])
    only_for_others = {"_module", "experimental", "experimental.utils"}
    assert paths.keys() - reached == {f"cuda.core.{name}" for name in only_for_others}

    extensions = "".join(path.read_text() for path in SOURCE.rglob("*.pyx"))
    wanted = set(re.findall(r"^\s*(?:from (\S+) import|import (\S+)$)", extensions, re.M))
    wanted = {first or second for first, second in wanted}
    built_in = {name for name in wanted if importlib.machinery.BuiltinImporter.find_spec(name)}
    assert wanted - built_in - reached == set()
