"""What is known of the driver and the machine as a whole."""

from cuda.bindings import nvml
from cuda.core.system._nvml import function_from, start


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def get_user_mode_driver_version() -> tuple[int, ...]:
    """Return the newest CUDA version that the driver serves, such as (13, 0)."""
    start()
    return divmod(nvml.system_get_cuda_driver_version() // 10, 100)


def get_kernel_mode_driver_version() -> tuple[int, ...]:
    """Return the driver's own version, such as (580, 65, 6)."""
    start()
    return _numbers(nvml.system_get_driver_version())


def get_nvml_version() -> tuple[int, ...]:
    """Return the version of the NVML library."""
    start()
    return _numbers(nvml.system_get_nvml_version())


def get_driver_branch() -> str:
    """Return the name of the driver's release branch."""
    start()
    return str(function_from("12.6", "system_get_driver_branch")())


def get_num_devices() -> int:
    """Return the number of GPUs, those that CUDA_VISIBLE_DEVICES hides included."""
    start()
    return nvml.device_get_count_v2()


def get_process_name(pid: int) -> str:
    """Return the name of a process."""
    start()
    return nvml.system_get_process_name(pid)
