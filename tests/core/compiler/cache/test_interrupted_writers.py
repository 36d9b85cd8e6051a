"""A writer that is killed, or whose disk is full, never leaves a wrong entry."""

import os
import subprocess
import sys

import pytest

from cuda.core.utils import FileStreamProgramCache
from support.programs import SCALE, compiled

# Kills a writer before its first line, another before its second, and so on until one finishes.
KILLED_WRITERS = """
import itertools, os, signal, sys
from cuda.core.utils import FileStreamProgramCache

def write_for(lines, cache):
    def trace(frame, event, argument):
        nonlocal lines
        if event == "line" and (lines := lines - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace if "_compiler/cache" in frame.f_code.co_filename else None

    sys.settrace(trace)
    cache["key"] = b"new" * 10_000
    os._exit(0)

for lines in itertools.count():
    cache = FileStreamProgramCache(f"{sys.argv[1]}/{lines}", max_size_bytes=10**6)
    cache["key"] = b"old" * 10_000
    if not (child := os.fork()):
        write_for(lines, cache)
    if not os.waitpid(child, 0)[1]:
        break
"""

FULL_DISK = f"""
import resource, sys, warnings
from cuda.core import Program
from cuda.core.utils import FileStreamProgramCache

cache = FileStreamProgramCache(sys.argv[1])
cache["key"] = b"old"
source = Program({SCALE!r}, "c++", {{"arch": "sm_80"}})
source.compile("cubin", cache=cache)
for room in 0, 30, 100, 2000:
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    try:
        cache["key"] = bytes(10_000)
    except OSError as error:
        print(error.strerror, cache["key"])
    with warnings.catch_warnings(record=True, action="always") as caught:
        code = source.compile("cubin", ["scale"], cache=cache)
    print(len(code.code), str(caught[0].message).partition(":")[0])
"""


@pytest.mark.linux("fork")
def test_a_writer_killed_at_any_line_leaves_the_old_entry_or_the_new(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_WRITERS, tmp_path], check=True)
    caches = [FileStreamProgramCache(tmp_path / str(n)) for n in range(len(os.listdir(tmp_path)))]
    assert len(caches) > 30
    assert {cache.get("key") for cache in caches} == {b"old" * 10_000, b"new" * 10_000}
    assert {len(cache) for cache in caches} == {1}


@pytest.mark.linux("limit on a file's size")
def test_a_full_disk_keeps_the_old_entry_and_the_compiled_code(tmp_path):
    output = subprocess.check_output([sys.executable, "-B", "-c", FULL_DISK, tmp_path], text=True)
    each_time = f"File too large b'old'\n{len(compiled().code)} The compiled code was not cached\n"
    assert output == each_time * 4
    assert [path.suffix for path in tmp_path.rglob("*.*")] == [".cuprog"] * 2
