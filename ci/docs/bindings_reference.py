"""A page for each module of cuda.bindings, with its functions' signatures."""

from __future__ import annotations

import ast
from pathlib import Path

import cuda.bindings

from .markup import code, prose, signature


def _page(module: str, path: Path) -> str:
    tree = ast.parse(path.read_bytes())
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    parts = [f"# {module}"]
    if path.suffix == ".pyi":
        parts.append(
            f"The functions of version {cuda.bindings.__version__}. [Arguments](../bindings.md#arguments) "
            "says what each type of parameter takes. The module's stub also has its structs, enums "
            "and constants, and CUDA's own reference has the details of each function."
        )
    for function in sorted(functions, key=lambda node: node.name.lower()):
        if not function.name.startswith("_"):
            parts.append(f"## `{function.name}` {{#{function.name}}}")
            parts.append(code(signature(function.name, function)))
            parts.append(prose(ast.get_docstring(function) or ""))
    return "\n\n".join(filter(None, parts)) + "\n"


def pages() -> dict[str, str]:
    root = Path(cuda.bindings.__path__[0])
    paths = {f"cuda.bindings.{path.stem}": path for path in sorted(root.glob("[!_]*.py*"))}
    return {module: _page(module, path) for module, path in paths.items()}
