"""The real cuFile moves a file's bytes to a GPU and back."""

import json
import os
import subprocess
import sys

import pytest

# In a child, as cuFile reads its settings once and leaves threads and a log file behind.
ROUND_TRIP = """
import os, sys
from cuda.bindings import cufile
from cuda.bindings._support.errors import LibraryNotFoundError
from cuda.bindings.checked import driver

driver.cuInit(0)
driver.cuCtxSetCurrent(driver.cuDevicePrimaryCtxRetain(0))
description = cufile.Descr()
description.type = cufile.FileHandleType.OPAQUE_FD
description.handle.fd = os.open("data", os.O_RDWR)
try:
    cufile.driver_open()
    file = cufile.handle_register(description)
except (LibraryNotFoundError, cufile.cuFileError) as error:
    print(error)
    sys.exit(77)
memory, seen = driver.cuMemAlloc(8192), bytearray(8192)
assert cufile.read(file, memory, 8192, 0, 0) == 8192
driver.cuMemcpyDtoH(seen, memory, 8192)
assert seen == open("data", "rb").read()
assert cufile.write(file, memory, 4096, 8192, 4096) == 4096
cufile.handle_deregister(file)
try:
    cufile.read(file, memory, 4096, 0, 0)
except (cufile.cuFileError, OSError):
    cufile.driver_close()
else:
    sys.exit("a deregistered handle was read")
"""


@pytest.mark.gpu
@pytest.mark.real_gpu("cuFile")
def test_round_trip(tmp_path):
    content, settings = os.urandom(8192), tmp_path / "cufile.json"
    (tmp_path / "data").write_bytes(content)
    settings.write_text(json.dumps({"properties": {"allow_compat_mode": True}}))
    variables = os.environ | {"CUFILE_ENV_PATH_JSON": str(settings)}
    variables["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    done = subprocess.run(
        [sys.executable, "-c", ROUND_TRIP],
        cwd=tmp_path,
        env=variables,
        capture_output=True,
        text=True,
        timeout=60,
    )
    if done.returncode == 77:
        pytest.skip(f"cuFile cannot serve this machine or folder: {done.stdout}")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "data").read_bytes() == content + content[4096:]
