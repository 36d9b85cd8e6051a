"""Compiles and runs a kernel on this process's device, with NumPy arrays as its memory."""

import numpy as np

from cuda.core import Device, LaunchConfig, Program, ProgramOptions, launch, raw


def build(source, **options):
    Device().set_current()
    options = ProgramOptions(name="kernel.cu", std="c++17", disable_warnings=True, **options)
    return Program(source, "c++", options).compile("cubin")


def run(code, name, grid, block, *arguments, **config):
    """Arrays are copied to the device and back."""
    device = Device()
    device.set_current()
    copies = {id(each): device.asarray(each) for each in arguments if isinstance(each, np.ndarray)}
    passed = [raw(copies[id(each)]) if id(each) in copies else each for each in arguments]
    config = LaunchConfig(grid=grid, block=block, **config)
    launch(device.default_stream, config, code.get_kernel(name), *passed)
    device.default_stream.sync()
    for each in arguments:
        if id(each) in copies:
            each[...] = copies[id(each)].get()
