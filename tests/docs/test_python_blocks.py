import functools
import importlib.util
import os
import subprocess
import sys

import pytest

from cuda.bindings import driver
from support.fake_driver import fake_driver_environment
from support.fake_nvml import VARIABLE, fake_nvml_path
from support.manual import PAGES, blocks_of, prose_of, run_blocks, shows

BLOCKS = [
    block
    for page in PAGES
    for block in blocks_of(page)
    if block.language == "python" and block.device != "file"
]
RUNS_ON = {
    "none": {"nothing", "fake", "gpu"},
    "driver": {"fake", "gpu"},
    "gpu": {"fake", "gpu"},
    "fake": {"fake"},
}
# Few blocks need these, and conda-forge lacks nvtx for our Python.
FROM_PYPI = {"nvtx": "nvtx==0.2.*", "distributed": "distributed"}


@pytest.fixture(scope="module")
def fetch(tmp_path_factory):
    """In a pixi environment, installs what a block needs for this module's tests alone."""
    folder = tmp_path_factory.mktemp("fetched")

    def fetch_for(block):
        for name in FROM_PYPI.keys() & block.requirements:
            if "PIXI_ENVIRONMENT_NAME" in os.environ and not importlib.util.find_spec(name):
                install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
                subprocess.run([*install, "--target", folder, FROM_PYPI[name]], check=True)
                importlib.invalidate_caches()
                results_of.cache_clear()

    sys.path.append(str(folder))
    yield fetch_for
    sys.path.remove(str(folder))


def is_emulated():
    return os.environ.get("CUDA_PYTHON_DEVICE") == "cpu"


def unmet(block, machine):
    for requirement in block.requirements:
        if requirement[0].isdigit():
            major, minor = map(int, requirement.split("."))
            if 1000 * major + 10 * minor > driver.CUDA_VERSION:
                return f"a build for CUDA {requirement}"
        elif requirement == "hardware":
            if is_emulated():
                return "a real GPU"
        elif machine != "gpu" or not importlib.util.find_spec(requirement):
            return requirement
        elif requirement == "torch" and is_emulated():
            return "a real GPU"
    return None


@functools.cache
def results_of(page, machine):
    environment = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    if machine == "nothing":
        environment["CUDA_VISIBLE_DEVICES"] = ""
    elif machine == "fake":
        environment |= {**fake_driver_environment(), VARIABLE: str(fake_nvml_path())}
    blocks = [b for b in BLOCKS if b.page == page and machine in RUNS_ON[b.device]]
    return run_blocks([block for block in blocks if not unmet(block, machine)], environment)


def check(block, machine):
    if missing := unmet(block, machine):
        pytest.skip(f"needs {missing}")
    printed, failure = results_of(block.page, machine)[block]
    if failure:
        pytest.fail(failure, pytrace=False)
    if (block.device, machine) != ("gpu", "fake"):
        assert shows(block, printed), f"the page shows\n{block.output}but it prints\n{printed}"


def needing(*devices):
    return [block for block in BLOCKS if block.device in devices]


@pytest.mark.parametrize("block", needing("none"), ids=str)
def test_without_a_gpu(block):
    check(block, "nothing")


@pytest.mark.parametrize(
    "block", needing("fake") + [b for b in BLOCKS if b.requirements == ("hardware",)], ids=str
)
def test_on_the_fake_driver(block):
    check(block, "fake")


@pytest.mark.gpu
@pytest.mark.parametrize("block", needing("driver", "gpu"), ids=str)
def test_on_a_gpu(block, fetch):
    fetch(block)
    check(block, "gpu")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_escapes_the_tests(page):
    for stray in "```", "~~~", "<!-- test":
        assert stray not in prose_of(page)
    for block in blocks_of(page):
        if block.device == "file":
            assert page.name in ("CONTRIBUTING.md", "cython.md"), block
            continue
        assert block.language in ("python", "sh", "yaml"), block
        assert block.device in RUNS_ON, block
        assert block.language == "python" or block.output is None, block


def test_a_failure_is_found_and_hides_no_later_block(tmp_path):
    page = tmp_path / "page.md"
    sources = "x = 1", "1 / 0", "import os; os._exit(0)", "print(x)", "print(x + 1)"
    page.write_text("".join(f"```python\n{code}\n```\n\n```output\n2\n```\n" for code in sources))
    results = run_blocks(blocks := list(blocks_of(page)), {})
    assert [bool(results[block][1]) for block in blocks] == [False, True, True, False, False]
    assert f"line {blocks[1].line}" in results[blocks[1]][1] and blocks[1].line == 9
    assert [shows(block, results[block][0]) for block in blocks[3:]] == [False, True]
