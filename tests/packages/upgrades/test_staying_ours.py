"""Commands that can put NVIDIA's packages, from PyPI, in the place of our wheels.

Ours are those for CUDA 12, so that PyPI has newer versions. Small wheels stand for the clients.
"""

import json
import re
import shlex
import zipfile

import pytest

from build_support.versions import BINDINGS, CORE, METAPACKAGE, OPEN
from ci.packages import DEFAULT_CHANNEL
from support.packaging import RELEASES, pip, run, task, uv_pip, wheel_venv

RELEASE = RELEASES[12]
OURS = {name: RELEASE.wheel_version(name) for name in (BINDINGS, CORE, METAPACKAGE)}
LINKS = ("--find-links", DEFAULT_CHANNEL / "pip")
IMPORT = "from cuda.bindings import driver; import cuda.core"


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    task("publish_index", "--partial", folder.as_uri())
    return folder


@pytest.fixture
def python(tmp_path):
    return wheel_venv(tmp_path / "venv")


def client(folder, requirement):
    path = folder / "client-1-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        metadata = (
            f"Metadata-Version: 2.1\nName: client\nVersion: 1\nRequires-Dist: {requirement}\n"
        )
        wheel.writestr("client-1.dist-info/METADATA", metadata)
        wheel.writestr("client-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("client-1.dist-info/RECORD", "")
    return path


def install_ours(python, name=OPEN):
    pip(python, "install", "--no-compile", *LINKS, RELEASE.pin(name))


def assert_ours(python):
    listed = json.loads(uv_pip(python, "list", "--format=json").stdout)
    assert {each["name"]: each["version"] for each in listed if each["name"] in OURS} == OURS
    run(python, "-W", "error", "-c", IMPORT, cwd=python.parents[2])


def assert_the_message_mends(python, cause, code=IMPORT, succeeds=False):
    said = run(python, "-c", code, cwd=python.parents[2], succeeds=succeeds).stderr
    assert cause in said
    pip(python, *shlex.split(re.search(r"  pip (install .*)", said)[1]), *LINKS)
    assert_ours(python)


def test_upgrading_the_open_name_keeps_ours(python):
    install_ours(python)
    pip(python, "install", "-U", "--upgrade-strategy=eager", *LINKS, f"{OPEN}<13")
    assert_ours(python)
    pip(python, "install", "cuda-core", "cuda-python")
    assert_ours(python)


def test_upgrading_nvidias_name_is_held_by_the_constraints_and_else_reported(python, index):
    install_ours(python)
    pip(python, "install", "-U", "cuda-python", PIP_CONSTRAINT=index / "constraints-cu12.txt")
    assert_ours(python)
    pip(python, "install", "-U", "cuda-python")
    assert_the_message_mends(python, "was installed over", succeeds=True)


@pytest.mark.parametrize(
    ("name", "cause"), [(OPEN, "was installed over"), (METAPACKAGE, "has replaced it")]
)
def test_uv_upgrading_a_client_is_held_by_the_index_and_else_reported(
    python, index, tmp_path, name, cause
):
    install_ours(python, name)
    upgrade = ("install", "-U", client(tmp_path, "cuda-bindings>=12,<13"))
    uv_pip(python, *upgrade, "--index", index.as_uri())
    assert_ours(python)
    uv_pip(
        python, "install", "-U", client(tmp_path, "cuda-bindings>=12"), "--reinstall-package=client"
    )
    assert_the_message_mends(python, cause)


@pytest.mark.parametrize(
    ("name", "code", "cause"),
    [
        (OPEN, "from cuda.bindings import driver", "of its files, such as"),
        (METAPACKAGE, "import cuda.core", "deleted its files"),
    ],
)
def test_files_that_pip_deletes_with_an_old_cuda_python_are_reported(python, name, code, cause):
    pip(python, "install", "cuda-python==12.6.2.post1")
    install_ours(python, name)
    assert_the_message_mends(python, cause, code)


def test_a_client_that_pins_one_version_of_nvidias(python, index, tmp_path):
    pinning = client(tmp_path, "cuda-bindings==12.9.4")
    both = ("install", pinning, RELEASE.pin(OPEN), "--index", index.as_uri())
    uv_pip(python, *both, succeeds=False)
    uv_pip(python, *both, "--overrides", index / "constraints-cu12.txt")
    assert_ours(python)

    other = wheel_venv(tmp_path / "other")
    pip(other, "install", pinning)
    install_ours(other)
    assert_ours(other)


def test_nvidias_core_runs_on_our_bindings(python, tmp_path):
    uv_pip(python, "install", *LINKS, f"{BINDINGS}[all]=={RELEASES[13].version(BINDINGS)}")
    pip(python, "install", "cuda-core==1.3.1")
    code = """
import cuda.bindings
from cuda.core import Linker, LinkerOptions, Program, ProgramOptions, __version__
options = {"arch": "sm_80", "link_time_optimization": True}
ltoir = Program('extern "C" __global__ void named() {}', "c++", ProgramOptions(**options)).compile("ltoir")
cubin = Linker(ltoir, options=LinkerOptions(**options)).link("cubin").code
print(__version__, cuda.bindings.__version__, b"named" in cubin)
"""
    said = run(python, "-c", code, cwd=tmp_path).stdout
    assert said == f"1.3.1 {RELEASES[13].version(BINDINGS)} True\n"
