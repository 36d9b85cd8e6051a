from collections.abc import Iterable

from cuda.core._devices.ordering import Declared
from cuda.core._launch.kernel import Kernel

class KernelArguments:
    def __init__(self, kernel: Kernel, values: Iterable[object]) -> None: ...
    @property
    def declared(self) -> Declared: ...
    @property
    def address(self) -> int: ...
