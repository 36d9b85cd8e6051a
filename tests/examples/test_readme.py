import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
README = (ROOT / "README.md").read_text()


@pytest.mark.gpu
def test_the_example_prints_what_it_says():
    (code,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output == code.rpartition("# ")[2]


def test_every_page_is_listed():
    pages = {f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md")}
    assert set(re.findall(r"\]\((docs/[\w-]+\.md)\)", README)) == pages
