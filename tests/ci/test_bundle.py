"""Bundles of small stand-ins for the wheels and the checkout, run as on the other machine."""

import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from build_support.errors import BuildError
from build_support.matrix import REPOSITORY
from ci.bundle import run as script
from ci.bundle.archives import pack_checkout, packed_library
from ci.bundle.folder import write_bundle
from support.fake_driver import fake_driver_environment

PYTHON = "{}.{}".format(*sys.version_info)
TESTS = """
import pytest

@pytest.mark.gpu
def test_marked():
    import carried, cuda.core
    assert cuda.core.__version__ == "13"

def test_unmarked():
    assert False
"""
CONFTEST = "def pytest_addoption(parser): parser.addoption('--require-gpu', action='store_true')"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def wheel(folder, name, version, modules):
    path, info = folder / f"{name}-{version}-py3-none-any.whl", f"{name}-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{info}/METADATA", f"Name: {name}\nVersion: {version}\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")
        for module in modules:
            archive.writestr(f"{module}/__init__.py", f"__version__ = '{version}'")
    return path


@pytest.fixture
def make_bundle(tmp_path):
    def make(majors=(12, 13), python=PYTHON, modules=("cuda/bindings", "cuda/core")):
        checkout = {
            "pytest.ini": "[pytest]\nmarkers = gpu",
            "tests/conftest.py": CONFTEST,
            "tests/test_some.py": TESTS,
            "tests/test_generator.py": "import a_tool_of_the_build",
        }
        write(tmp_path / "checkout", checkout)
        with tarfile.open(tmp_path / script.SOURCE, "w") as archive:
            archive.add(tmp_path / "checkout", ".")
        ours = {major: wheel(tmp_path, "ours", major, modules) for major in majors}
        carried = wheel(tmp_path, "carried", 1, ["carried"])
        files = [Path(script.__file__), tmp_path / script.SOURCE, carried, *ours.values()]
        description = {
            "commit": "abc",
            "python": python,
            "majors": {major: {"wheels": [ours[major].name], "libraries": {}} for major in ours},
            "wheels": [carried.name],
            "nvidia": [],
        }
        write_bundle(tmp_path / "a bundle", {path.name: path for path in files}, description)
        return tmp_path / "a bundle"

    return make


def start(bundle, *arguments, driver=13000, **variables):
    environment = os.environ | fake_driver_environment(driver) | variables
    command = [sys.executable, bundle / "run.py", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_the_driver_picks_the_major_and_nothing_is_left_behind(make_bundle, tmp_path):
    bundle, temporary = make_bundle(), tmp_path / "a temp"
    temporary.mkdir()
    before = contents(bundle)
    code = "import sys, cuda.core; print(cuda.core.__version__, sys.argv[1:]); sys.exit(7)"
    result = start(bundle, "python", "-c", code, "--cuda", "a b", driver=12080, TMPDIR=temporary)
    assert (result.returncode, result.stdout) == (7, "12 ['--cuda', 'a b']\n"), result.stderr
    assert f"cuda.bindings 12 from the bundle, in {temporary}" in result.stderr
    assert contents(temporary) == {} and contents(bundle) == before


def test_only_gpu_tests_run_and_a_kept_install_is_used_again(make_bundle, tmp_path):
    bundle, keep = make_bundle(), ("--keep-in", tmp_path / "kept")
    result = start(bundle, *keep, "test", "-n", "0")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "1 passed, 1 deselected" in result.stdout
    (bundle / script.SOURCE).unlink()
    result = start(bundle, *keep, "test", CUDA_PYTHON_DRIVER_LIBRARY="/missing.so")
    assert result.returncode == 1 and "error: no GPU" in result.stderr


def test_installed_packages_do_not_pass_for_the_bundles(make_bundle):
    result = start(make_bundle(modules=[]), "python", "-c", "print('ran')")
    assert (result.returncode, result.stdout) == (1, "")
    assert "cuda.bindings was imported from" in result.stderr


@pytest.mark.parametrize(
    ("made_with", "options", "message"),
    [
        ({"python": "3.2"}, [], "the wheels are for Python 3.2"),
        ({"majors": [14]}, [], "the driver is for CUDA 13, and the bundle needs 14"),
        ({}, ["--cuda", "11"], "has CUDA 12 and 13, not 11"),
    ],
)
def test_a_mismatch_is_named(make_bundle, made_with, options, message):
    result = start(make_bundle(**made_with), *options, "demo")
    assert result.returncode == 1 and message in result.stderr


def test_a_cut_off_copy_is_named(make_bundle):
    bundle = make_bundle()
    os.truncate(bundle / script.SOURCE, 100)
    assert f"{script.SOURCE} is damaged" in start(bundle, "demo").stderr


def test_an_install_that_others_can_write_is_refused(make_bundle, tmp_path):
    planted = tmp_path / f"cuda-python-{os.getuid()}"
    planted.mkdir()
    planted.chmod(0o777)
    assert "other users can write" in start(make_bundle(), "--keep-in", tmp_path, "demo").stderr


def test_packing_again_replaces_the_bundle_alone(make_bundle):
    bundle = make_bundle()
    write(bundle, {"results.txt": "mine", "other-1-py3-none-any.whl": "mine"})
    expected = set(contents(bundle)) - {"ours-12-py3-none-any.whl"}
    assert set(contents(make_bundle(majors=[13]))) == expected
    assert (bundle / "results.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["run.py", "bundle.json"])
@pytest.mark.parametrize("after_a_bundle", [False, True])
def test_a_file_of_the_users_is_never_replaced(make_bundle, tmp_path, name, after_a_bundle):
    bundle = make_bundle() if after_a_bundle else tmp_path / "a bundle"
    write(bundle, {name: "{}"})
    before = contents(bundle)
    with pytest.raises(BuildError, match=f"{name} .* choose another folder"):
        make_bundle()
    assert contents(bundle) == before


def test_the_checkout_is_packed_as_it_is_now(repository):
    for name in "tests/kept.py", "tests/deleted.py":
        repository.write(name)
    repository.write(".gitignore", "*.so")
    repository.commit()
    (repository.path / "tests/deleted.py").unlink()
    for name in "tests/new.py", "tests/built.so", "notes.txt", "tests/bundle/run.py":
        repository.write(name)
    pack_checkout(repository.path, repository.path / "out", repository.path / "tests/bundle")
    with tarfile.open(repository.path / "out") as archive:
        assert sorted(archive.getnames()) == [".gitignore", "tests/kept.py", "tests/new.py"]


def test_a_library_is_compressed_again_only_when_it_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(BuildError, match="has no lib/libnvrtc"):
        packed_library("nvrtc", tmp_path)
    libraries = ["lib/libnvrtc.so.12", "lib/libnvrtc-builtins.so.12.9"]
    write(tmp_path, dict.fromkeys([*libraries, "targets/x86_64-linux/include/nv/target"], "old"))
    archive, path = packed_library("nvrtc", tmp_path)
    with tarfile.open(archive) as members:
        assert (path, members.getnames()) == (libraries[0], [*libraries, "include/nv/target"])
    inode = archive.stat().st_ino
    assert packed_library("nvrtc", tmp_path)[0].stat().st_ino == inode
    write(tmp_path, {libraries[1]: "new"})
    assert packed_library("nvrtc", tmp_path)[0] != archive


def test_a_test_is_marked_gpu_in_its_own_file():
    """The script leaves out the files that do not spell the mark."""
    helpers = [p for p in REPOSITORY.glob("tests/**/*.py") if not p.name.startswith("test_")]
    assert helpers and [path for path in helpers if "mark.gpu" in path.read_text()] == []
