"""Compiled clients call through our capsules from C++ destructors, when the interpreter is gone."""

import pytest

from support.fake_driver import run_script
from support.system import build_library

CLIENT = r"""
#include <stdio.h>
#include <stdlib.h>
static int (*function)(int *);
static void call(void) { int value = 0, status = function(&value); printf("%d %d\n", status, value); }
void call_at_exit(void *address) { function = address; atexit(call); }
"""
PROGRAM = """
import ctypes
from cuda.bindings import cydriver, driver
{first}
capsule = ctypes.py_object(cydriver.__pyx_capi__["cuDeviceGetCount"])
name, pointer = ctypes.pythonapi.PyCapsule_GetName, ctypes.pythonapi.PyCapsule_GetPointer
name.restype, pointer.restype = ctypes.c_char_p, ctypes.c_void_p
ctypes.CDLL({client!r}).call_at_exit(ctypes.c_void_p(pointer(capsule, name(capsule))))
"""


@pytest.mark.parametrize(("first", "printed"), [("driver.cuInit(0)", "0 2\n"), ("", "500 0\n")])
def test_a_first_call_needs_no_interpreter(first, printed, tmp_path):
    client = str(build_library(tmp_path / "client.so", source=CLIENT))
    result = run_script(PROGRAM.format(first=first, client=client))
    assert (result.returncode, result.stdout, result.stderr) == (0, printed, "")
