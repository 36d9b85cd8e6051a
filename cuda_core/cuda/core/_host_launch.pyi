from collections.abc import Callable

from cuda.core.graph import GraphBuilder
from cuda.core.typing import IsStreamType

COPY_FUNCTION: int

class HostCallback:
    def __init__(self, fn: Callable[..., object], user_data: object = None) -> None: ...
    @property
    def function(self) -> int: ...
    @property
    def data(self) -> int: ...

def address_of(view: memoryview) -> int: ...
def host_launch(
    stream: GraphBuilder | IsStreamType, fn: Callable[..., object], *, user_data: object = None
) -> None: ...
