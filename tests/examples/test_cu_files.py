"""The demo on files of the kinds that people write. `ci/pixi run test-cu-files` runs these.

Each file's first lines give the kernels that the demo must list, and the arguments that it needs.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).with_name("cu_files")
DEMO = Path(__file__).parents[2] / "examples" / "demo.py"


@pytest.mark.skipif(not os.environ.get("TEST_CU_FILES"), reason="takes a minute: test-cu-files")
@pytest.mark.parametrize("name", sorted(path.name for path in FOLDER.glob("*.cu")))
def test_the_demo_lists_the_kernels(name):
    text = (FOLDER / name).read_text()
    arguments = " ".join(re.findall("^// arguments: (.*)", text, re.MULTILINE)).split()
    result = subprocess.run(
        [sys.executable, DEMO, *arguments, name], cwd=FOLDER, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    listed = [line.strip() for line in result.stdout.partition("Kernels:\n")[2].splitlines()]
    listed = [line for line in listed if not line.startswith("void cub::")]  # Thrust adds one.
    assert listed == re.findall("^// lists: (.*)", text, re.MULTILINE)
