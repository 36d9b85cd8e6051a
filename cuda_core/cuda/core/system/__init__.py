"""The machine's GPUs and driver as NVML reports them. No CUDA context is made.

Devices are numbered as nvidia-smi numbers them, whatever CUDA_VISIBLE_DEVICES says.
"""

from cuda.core.system import exceptions as exceptions
from cuda.core.system import typing as typing
from cuda.core.system._gpus import (
    Device,
    NvlinkInfo,
    get_driver_branch,
    get_kernel_mode_driver_version,
    get_num_devices,
    get_nvml_version,
    get_p2p_status,
    get_process_name,
    get_topology_common_ancestor,
    get_user_mode_driver_version,
)
from cuda.core.system._system_events import (
    register_events,
)
from cuda.core.system.exceptions import *  # noqa: F403

# Our bindings always have NVML. Programs test this because some of NVIDIA's do not.
CUDA_BINDINGS_NVML_IS_COMPATIBLE = True

__all__ = [
    "CUDA_BINDINGS_NVML_IS_COMPATIBLE",
    "Device",
    "NvlinkInfo",
    "get_driver_branch",
    "get_kernel_mode_driver_version",
    "get_num_devices",
    "get_nvml_version",
    "get_p2p_status",
    "get_process_name",
    "get_topology_common_ancestor",
    "get_user_mode_driver_version",
    "register_events",
]
for _value in filter(callable, map(globals().get, __all__)):
    if _value.__module__ != __name__:
        _value.__module__ = __name__  # For help().
__all__ += exceptions.__all__
