"""Reads the README and the manual, and runs their Python blocks.

The blocks of a page run in order, as one script. An `output` block after one holds what it prints,
with `...` for what varies. A comment on the line before a block says what it needs:

    (none)                      nothing; it runs with the GPUs hidden
    <!-- test: driver -->       a GPU, the emulator or the fake driver, with the same output on all
    <!-- test: gpu -->          the same, but the output is right only where kernels run
    <!-- test: fake -->         the fake driver, which stands in for OpenGL and for root's rights
    <!-- test: gpu torch -->    also a module, or a build for a version of CUDA such as 13.1
    <!-- test: gpu hardware --> what the emulator lacks, so without a GPU it runs on the fake driver
    <!-- test: file -->         it is the file that its first line names; test_walkthroughs.py runs it
"""

import doctest
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
TIMEOUT = 120

_FENCED = re.compile(
    r"^(?:<!-- test: (?P<needs>[^\n]*) -->\n)?```(?P<language>\w+)\n(?P<code>.*?)^```\n"
    r"(?:\n```output\n(?P<output>.*?)^```\n)?",
    re.DOTALL | re.MULTILINE,
)
_FINISHED = "\f"


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    code: str
    output: str | None
    device: str
    requirements: tuple[str, ...]

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def blocks_of(page):
    text = page.read_text()
    for match in _FENCED.finditer(text):
        device, *requirements = (match["needs"] or "none").split()
        line = text.count("\n", 0, match.start("code")) + 1
        parts = match.group("language", "code", "output")
        yield Block(page, line, *parts, device, tuple(requirements))


def prose_of(page):
    return _FENCED.sub("", page.read_text())


def _script(blocks):
    """Lines keep their numbers, so that a traceback points into the page."""
    lines = []
    for block in blocks:
        lines += [""] * (block.line - 1 - len(lines)) + block.code.splitlines()
        lines.append(f"print(end={_FINISHED!r}, flush=True)")
    return "\n".join(lines)


def _run(blocks, environment):
    """What each finished block printed, and why the script ended badly, if it did."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, f"{blocks[0].page.name}.py")
        script.write_text(_script(blocks))
        warnings = ["-Werror::RuntimeWarning", "-Werror::DeprecationWarning:__main__"]
        search_path = os.pathsep.join(os.path.abspath(entry) for entry in sys.path if entry)
        own = {"XDG_CACHE_HOME": folder, "PYTHONPATH": search_path}
        try:
            result = subprocess.run(
                [sys.executable, "-Xfaulthandler", *warnings, script],
                cwd=folder,
                env={**os.environ, **own, **environment},
                capture_output=True,
                timeout=TIMEOUT,
            )
            stdout, failure = result.stdout, ""
            if result.returncode or b"Exception ignored" in result.stderr:
                failure = f"exit status {result.returncode}\n{result.stderr.decode()}"
        except subprocess.TimeoutExpired as error:
            stdout, failure = error.stdout or b"", "timed out"
    return stdout.decode().split(_FINISHED)[:-1], failure


def run_blocks(blocks, environment):
    """Each block's (output, failure). After a failure, the others run again without that block."""
    remaining, results = list(blocks), {}
    while remaining:
        outputs, failure = _run(remaining, environment)
        results |= {block: (output, "") for block, output in zip(remaining, outputs, strict=False)}
        if len(outputs) == len(remaining):
            results[remaining[-1]] = outputs[-1], failure
            break
        results[remaining.pop(len(outputs))] = "", failure or "it ended the process"
    return results


def shows(block, printed):
    return block.output is None or doctest.OutputChecker().check_output(
        block.output, printed, doctest.ELLIPSIS
    )
