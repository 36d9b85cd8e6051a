import ast

import pytest

from ci.docs import bindings_reference, core_reference
from ci.docs.markup import prose, signature


@pytest.mark.parametrize(
    ("declared", "shown"),
    [
        ("f(self, a, /, b: int = 1, *, c=2) -> None", "f(a, /, b: int = 1, *, c = 2) -> None"),
        ("f(cls, *rest: builtins.int, key, **more)", "f(*rest: int, key, **more)"),
    ],
)
def test_signatures(declared, shown):
    assert signature("f", ast.parse(f"def {declared}: ...").body[0]) == shown


def test_a_docstring_stays_text():
    assert prose("f<T>, void *p, `a<b>*`") == r"f&lt;T>, void \*p, `a<b>*`"


def test_core_has_types_from_stubs_and_text_from_binaries():
    pages = core_reference.pages()
    core = pages["cuda.core"]
    assert "can_access_peer(peer: Device | SupportsIndex) -> bool" in core
    assert "**`pci_bus_id`**: `str`\n:   The PCI address" in core
    assert "StreamOptions(nonblocking: bool = True" in core
    assert "StreamLike" not in core  # a private alias
    assert "`free`, `total`, `used`, `reserved`" in pages["cuda.core.system"]


def test_bindings_have_their_functions():
    pages = bindings_reference.pages()
    assert "cuMemAlloc(bytesize: " in pages["cuda.bindings.driver"]
    assert "add_data(" in pages["cuda.bindings.nvjitlink"]
