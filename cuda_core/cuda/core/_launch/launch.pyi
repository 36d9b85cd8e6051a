from cuda.core._base.type_aliases import IsStreamType
from cuda.core._launch.config import LaunchConfig
from cuda.core._launch.kernel import Kernel
from cuda.core.graph import GraphBuilder

def launch(
    stream: GraphBuilder | IsStreamType, config: LaunchConfig, kernel: Kernel, *kernel_args: object
) -> None: ...
