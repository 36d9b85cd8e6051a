"""The functions and classes that probes may name."""

import copy
import ctypes
import dataclasses
import enum
import gc
import importlib
import io
import mmap
import operator
import os
import pickle
import signal
import subprocess
import sys
import warnings
import weakref
from fractions import Fraction
from pathlib import Path

import numpy as np

from cuda.bindings import driver
from cuda.core import Buffer, MemoryResource
from peer import inventory
from peer.describe import public_fields
from support import dlpack

PLAIN_NAMES = {
    **{
        module.__name__: module
        for module in (copy, ctypes, dataclasses, gc, io, mmap, operator, os)
    },
    "pickle": pickle,
    "weakref": weakref,
    "inventory": inventory,
    "np": np,
    "Fraction": Fraction,
    "Path": Path,
    "Producer": dlpack.Producer,
}


class Number(enum.IntEnum):
    THREE = 3


class Index:
    def __index__(self):
        return 3


def closed(thing):
    thing.close()
    return thing


def put(owner, name, value):
    """Assigns, and reads back."""
    setattr(owner, name, value)
    return getattr(owner, name)


def attempt(function, *arguments):
    """The result or the exception, for a probe that goes on after it."""
    try:
        return function(*arguments)
    except Exception as error:
        return error


def warned(function):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function()
    return [warning.category for warning in caught]


def kinds(value, depth=2):
    """For what changes from moment to moment: the types alone."""
    if isinstance(value, (tuple, list)):
        return type(value), [kinds(item, depth) for item in value[:1]]
    if isinstance(value, Exception):
        return type(value)
    if depth and not isinstance(value, (int, str)) and type(value).__module__.startswith("cuda."):
        found = {name: attempt(getattr, value, name) for name in public_fields(value)}
        found = {name: item for name, item in found.items() if type(item) is not AttributeError}
        return {name: kinds(item, depth - 1) for name, item in found.items()}
    return type(value)


def check(result):
    status, *outputs = result
    if status:
        raise RuntimeError(status.name)
    return outputs[0] if len(outputs) == 1 else outputs


def read(buffer, size=16):
    """The first bytes of any memory, once all work is done."""
    content = bytearray(size)
    check(driver.cuCtxSynchronize())
    target = ctypes.addressof((ctypes.c_char * size).from_buffer(content))
    check(driver.cuMemcpyAsync(target, int(getattr(buffer, "handle", buffer)), size, 0))
    check(driver.cuCtxSynchronize())
    return bytes(content)


def filled(buffer, content):
    check(driver.cuCtxSynchronize())
    source = np.frombuffer(content, "u1")
    check(driver.cuMemcpyAsync(int(buffer.handle), source.ctypes.data, source.size, 0))
    check(driver.cuCtxSynchronize())
    return buffer


def written(memory):
    """The first bytes of a scratch area that are not zero, by position."""
    start = np.frombuffer(memory, "u1", 1 << 16)
    return {int(position): int(start[position]) for position in np.flatnonzero(start)}


def packed(parameters, size):
    """The bytes that the driver would read for the first of a kernel's `(values, types)`."""
    node = driver.CUDA_KERNEL_NODE_PARAMS()
    node.kernelParams = parameters
    return ctypes.string_at(ctypes.c_void_p.from_address(node.kernelParams).value, size)


def find_module(name):
    try:
        return importlib.import_module(name) is not None
    except ImportError:
        return False


def imported_by(name):
    code = f"import sys, {name}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def in_forked_child(function):
    """The text of the result, or the exception's class."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        signal.alarm(5)
        result = attempt(function)
        os.write(writing, repr(type(result) if isinstance(result, Exception) else result).encode())
        os._exit(0)
    os.close(writing)
    with open(reading) as answer:
        os.waitpid(child, 0)
        return answer.read()


def driver_log():
    """The waits and launches that the stand-in driver has seen since the last call."""
    take_log = ctypes.CDLL("libcuda.so.1").fake_take_log
    take_log.restype = ctypes.c_char_p
    return take_log().decode().splitlines()


class Foreign:
    """Another library's stream, or with `answer` anything that claims to be one."""

    def __init__(self, stream=None, answer=None):
        self.stream, self.answer = stream, answer

    def __cuda_stream__(self):
        return self.answer if self.stream is None else (0, int(self.stream.handle))


class Interface:
    """Offers the CUDA array interface alone. A field that is `...` is left out."""

    def __init__(self, buffer, **changes):
        self.buffer = buffer
        fields = {"version": 3, "shape": (4, 4), "typestr": "<i4", "strides": None}
        fields |= {"data": (int(buffer.handle), False), **changes}
        self.__cuda_array_interface__ = {k: v for k, v in fields.items() if v is not ...}


class HostInterface:
    def __init__(self, array, **changes):
        self.array = array
        fields = array.__array_interface__ | changes
        self.__array_interface__ = {k: v for k, v in fields.items() if v is not ...}


class Recording(MemoryResource):
    """A user's resource, over host memory."""

    is_device_accessible, is_host_accessible, device_id = False, True, -1

    def __init__(self):
        self.memory, self.freed = np.zeros(256, "u1"), []

    def allocate(self, size, *, stream=None):
        return Buffer.from_handle(self.memory.ctypes.data, size, self)

    def deallocate(self, ptr, size, *, stream=None):
        self.freed.append((int(ptr) == self.memory.ctypes.data, size, type(stream)))


def tensor_in(capsule):
    """What a DLPack capsule says, but for its address."""
    name = repr(capsule).split('"')[1]
    address = dlpack.capsule_pointer(capsule, name.encode())
    managed = dlpack.Versioned.from_address(address) if "versioned" in name else None
    tensor = managed.tensor if managed else dlpack.Tensor.from_address(address)
    return {
        "name": name,
        "header": managed and (managed.major, managed.flags),
        "device": (tensor.device_type, tensor.device_id),
        "dtype": (tensor.code, tensor.bits, tensor.lanes),
        "shape": tensor.shape[: tensor.ndim] if tensor.ndim else [],
        "strides": tensor.strides[: tensor.ndim] if tensor.ndim and tensor.strides else None,
        "has_data": bool(tensor.data),
    }


def exchange(view_class, entry, *arguments):
    """Calls an entry of DLPack's C table, by position. Each argument is an object, or an address."""
    table = dlpack.capsule_pointer(view_class.__dlpack_c_exchange_api__, b"dlpack_exchange_api")
    address = ctypes.c_void_p.from_address(table + 16 + 8 * entry).value
    words = [each if isinstance(each, int) else id(each) for each in arguments]
    return ctypes.PYFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * len(words))(address)(*words)
