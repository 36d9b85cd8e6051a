"""Kernels for the tests of launching."""

import os
import subprocess
import sys

from cuda.core import Device, LaunchConfig, ObjectCode, Program, ProgramOptions


def ready():
    """Returns a new stream on a current device, and a configuration of one thread."""
    device = Device()
    device.set_current()
    return device.create_stream(), LaunchConfig(grid=1, block=1)


def compiled(source):
    options = ProgramOptions(arch=f"sm_{Device().arch}", std="c++17")
    return Program(source, "c++", options).compile("cubin")


def taking(types, prelude=""):
    """An empty kernel for each C++ type, with one parameter of it."""
    names = {cpp: f"take{index}" for index, cpp in enumerate(types)}
    kernels = [f'extern "C" __global__ void {name}({cpp} x) {{}}' for cpp, name in names.items()]
    code = compiled("\n".join([prelude, *kernels]))
    return {cpp: code.get_kernel(name) for cpp, name in names.items()}


def declared(*types):
    """An empty kernel with these PTX parameter types; a number is a struct of that size."""
    parameters = ",\n".join(
        f".param .align 1 .b8 p{i}[{kind}]" if isinstance(kind, int) else f".param .{kind} p{i}"
        for i, kind in enumerate(types)
    )
    header = ".version 8.0\n.target sm_75\n.address_size 64\n"
    ptx = f"{header}.visible .entry probe(\n{parameters}\n)\n{{\nret;\n}}\n"
    return ObjectCode.from_ptx(ptx.encode()).get_kernel("probe")


def run_python(code):
    """Runs source in a new interpreter, on the real driver."""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=100)
