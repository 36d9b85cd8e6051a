"""Each topic is a module with a function `probes(ask)`. `ask` puts a question to both sides."""

import importlib
import re

from peer.probe import ANYWHERE, RUNS_KERNELS

TOPICS = (
    *("structs", "kernel_parameters", "binding_calls", "conduct"),
    *(
        "compiling",
        "devices",
        "memory",
        "views",
        "layouts",
        "launches",
        "graphs",
        "textures",
        "system",
    ),
)


def probes_of(topic, ask):
    """A source that comes twice is kept once, as ordinary if either is."""
    unique = {}
    for probe in importlib.import_module(f"{__name__}.{topic}").probes(ask):
        if probe.where == ANYWHERE and re.search(r"[lL]aunch(Kernel)?\(.*read\(", probe.source):
            probe = probe._replace(where=RUNS_KERNELS)
        if probe.is_ordinary or probe[:2] not in unique:
            unique[probe[:2]] = probe
    return list(unique.values())
