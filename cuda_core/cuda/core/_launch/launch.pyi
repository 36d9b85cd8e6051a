from cuda.core._launch.config import LaunchConfig
from cuda.core._launch.kernel import Kernel
from cuda.core.graph import GraphBuilder
from cuda.core.typing import IsStreamType

def launch(
    stream: GraphBuilder | IsStreamType, config: LaunchConfig, kernel: Kernel, *kernel_args: object
) -> None: ...
