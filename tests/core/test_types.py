"""What mypy sees of the installed package in a user's program."""

import re
import subprocess
import sys

import pytest

pytest.importorskip("mypy")

PROGRAM = """
import cuda.core
from cuda.core import Device, Program, StreamOptions
from cuda.core.typing import SourceCodeType
from cuda.core.utils import StridedMemoryView

stream = Device().create_stream(options=StreamOptions())
reveal_type(stream.record())
reveal_type(Device().allocate(8, stream=stream).size)
reveal_type(Program("", SourceCodeType.CXX).compile("cubin"))
reveal_type(StridedMemoryView.from_dlpack(stream).shape)
reveal_type(cuda.core.graph.GraphDefinition().instantiate())
StreamOptions(nonblocking="false")
stream.synchronise()
"""


def test_mypy_sees_real_types_and_finds_mistakes(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--strict", "program.py"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    revealed = [re.sub(r"\w+\.(?=\w)", "", each) for each in re.findall('type is "(.*)"', output)]
    assert revealed == ["Event", "int", "ObjectCode", "tuple[int, ...]", "Graph"], output
    assert re.findall(r"error: .*\[(.*)\]", output) == ["arg-type", "attr-defined"], output
