"""Our names beside those of NVIDIA's wheels for this platform, which ci.cross installs."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

THEIRS = Path(sys.prefix, "nvidia-packages")
# Two classes of their own plumbing, and counts in which their nvml is behind the header.
NOT_FOLLOWED = re.compile(r" cudaBindings\w+Global$|\.nvml (\w+\.\w*COUNT|NVLINK_MAX_LINKS)$")
# Their wheel for Windows has the names of cuDLA, EGL and VDPAU, though the toolkit there does not.
ONLY_FOR_LINUX = re.compile(
    r"(?i)\.(cy)?cudla |egl|vdp|driver (MAX_PLANES|anon_union24)|runtime anon_union13"
)


def names(*folder):
    command = [sys.executable, Path(__file__).with_name("list_names.py"), *folder]
    modules = json.loads(subprocess.check_output(command))
    return {
        f"{module} {name}": value for module in modules for name, value in modules[module].items()
    }


@pytest.mark.skipif(not THEIRS.exists(), reason="on linux-64, `test-peer` compares the names")
def test_we_have_every_name_and_value_of_nvidias_packages():
    theirs, ours = names(THEIRS), names()
    assert len(theirs) > 10_000
    wrong = {
        name: (value, ours.get(name, "missing"))
        for name, value in theirs.items()
        if ours.get(name, "missing") != value and not NOT_FOLLOWED.search(name)
    }
    if sys.platform == "win32":
        wrong = {name: wrong[name] for name in wrong if not ONLY_FOR_LINUX.search(name)}
    assert wrong == {}
