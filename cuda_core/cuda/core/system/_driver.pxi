# What is known of the driver and the machine as a whole.


cdef tuple version_numbers(const char* text):
    return tuple([int(part) for part in (<bytes>text).split(b".")])


def get_user_mode_driver_version():
    """Return the newest CUDA version that the driver serves, such as (13, 0)."""
    start()
    return divmod(nvml.system_get_cuda_driver_version() // 10, 100)


def get_kernel_mode_driver_version():
    """Return the driver's own version, such as (580, 65, 6)."""
    cdef char[TEXT_BYTES] text
    start()
    with nogil:
        status = cynvml.nvmlSystemGetDriverVersion(text, TEXT_BYTES)
    check(status, "nvmlSystemGetDriverVersion")
    return version_numbers(text)


def get_nvml_version():
    """Return the version of the NVML library."""
    cdef char[TEXT_BYTES] text
    start()
    with nogil:
        status = cynvml.nvmlSystemGetNVMLVersion(text, TEXT_BYTES)
    check(status, "nvmlSystemGetNVMLVersion")
    return version_numbers(text)


def get_driver_branch():
    """Return the name of the driver's release branch."""
    start()
    return function_from("12.6", "system_get_driver_branch")()


cpdef get_num_devices():
    """Return the number of GPUs, those that CUDA_VISIBLE_DEVICES hides included."""
    cdef unsigned int count = 0
    start()
    with nogil:
        status = cynvml.nvmlDeviceGetCount_v2(&count)
    check(status, "nvmlDeviceGetCount_v2")
    return count


def get_process_name(pid):
    """Return the name of a process."""
    start()
    return nvml.system_get_process_name(pid)
