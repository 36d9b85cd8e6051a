import subprocess
import sys

from support.manual import ROOT, blocks_of


def test_the_manuals_pytest_set_up_passes_a_good_test_and_fails_one_that_leaves_a_fault(tmp_path):
    blocks = [b.code for b in blocks_of(ROOT / "docs/emulator.md") if b.language == "python"]
    faulty = """
def test_no_wait(device):
    Program(SOURCE, "c++").compile("cubin").get_kernel("scale")[1, 1](None, 1.0)
"""
    (tmp_path / "conftest.py").write_text(blocks[0])
    (tmp_path / "test_scale.py").write_text(blocks[1].replace("def test_", faulty + "def test_"))
    command = [sys.executable, "-m", "pytest", "-q"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "ERROR test_scale.py::test_no_wait" in output and "2 passed, 1 error" in output, output
