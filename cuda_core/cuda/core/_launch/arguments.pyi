from collections.abc import Iterable

from cuda.core._launch.kernel import Kernel

class KernelArguments:
    def __init__(self, kernel: Kernel, values: Iterable[object]) -> None: ...
    @property
    def address(self) -> int: ...
