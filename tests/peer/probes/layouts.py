"""The layout of a view, which clients reach through `StridedMemoryView._layout`."""

import random

from peer.probe import Probe, listed

_EDGES = """
Layout(`(2, 3)`, `(3, 1)`, `=4 | 0 | 3 | -1 | None | 1.5`, `=False | True`)
Layout.dense(`(2, 3)`, 4, `'C' | 'F' | 'K' | (1, 0) | (0, 0) | (0,)`)
Layout.dense_like(`Layout((2, 3), (1, 2), 4)`, `'K' | 'C'`)
Layout((2, 3), None, 4) == Layout((2, 3), (3, 1), 4)
repr(Layout((2, 3), None, 4)), repr(Layout.dense((2, 3), 4)[1])
Layout.dense((2, 3), 4).reshaped(`(3, 2) | (-1, -1) | (4,) | (0, -1)`)
Layout.dense((2, 3), 4).permuted(`(1, 0) | (0, 0) | (-1, -2) | (2, 0)`)
Layout.dense((2, 3), 4).unsqueezed(`=0 | 3 | -4 | (0, 0) | () | None | 'x'`)
Layout.dense((2, 3), 4).broadcast_to(`(4, 2, 3) | (3,) | (2, 4)`)
Layout.dense((2, 4), 4).repacked(`=8 | 3 | 0 | 32`, `=0 | 4`, `=-1 | 0 | 2`, `=True | False`)
Layout.dense((2, 3), 4)[`=0 | 2 | -3 | (0, 0, 0) | None | ... | 'x' | 1.5 | ::0 | np.int64(1)`]
Layout.dense((2, 3), 4).flattened(`=0 | 1 | 2 | -3`, `=-1 | 0 | 5`)
Layout.dense((1,) * `=32 | 33 | 65`, 4).ndim
Layout.dense((2**40, 2**40), 4).volume
"""


def _random_layout(chooser):
    shape = [chooser.choice((0, 1, 1, 2, 2, 3, 4, 4, 6)) for _ in range(chooser.randrange(5))]
    order = chooser.choice(["C", "F", tuple(chooser.sample(range(len(shape)), len(shape)))])
    dense = f"Layout.dense({tuple(shape)}, 4, {order!r})"
    cuts = [chooser.choice((":", ":", "::2", "::-1", "1:", ":1")) for _ in shape]
    forms = [
        dense,
        dense,
        f"Layout({tuple(shape)}, None, 4)",
        f"{dense}[{', '.join(cuts) or '()'}]",
    ]
    return chooser.choice(forms), shape


def _uses(chooser, shape):
    rank = len(shape)
    yield from ("", ".to_dense()", ".squeezed()", ".flattened()", ".flattened_axis_mask()")
    yield from (".reshaped((-1,))", ".reshaped((2, -1, 1))", ".required_size_in_bytes()")
    yield from (".max_compatible_itemsize()", ".repacked(8)", ".repacked(1)", ".to_dense('F')")
    yield f".permuted({tuple(chooser.sample(range(rank), rank))})"
    yield f".unsqueezed({chooser.randint(0, rank)})"
    yield f".unsqueezed({tuple(chooser.sample(range(rank + 2), 2))})"
    yield f".broadcast_to({(2, *(extent if extent != 1 else 3 for extent in shape))})"
    yield f"[{chooser.choice(('0', '-1', '1:', '::-2', '9:'))}]"


def probes(ask):
    yield from listed(_EDGES)
    chooser = random.Random(16)
    for _ in range(150):
        layout, shape = _random_layout(chooser)
        yield from (Probe(layout + use, is_ordinary=False) for use in _uses(chooser, shape))
