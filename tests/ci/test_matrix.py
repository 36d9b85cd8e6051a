import shutil
import tomllib

import pytest
import yaml

from build_support.errors import BuildError
from build_support.matrix import MATRIX_FILE, REPOSITORY, load_matrix
from ci.sync_matrix import derived_files, sync

MATRIX = """\
format: 1
toolkits:
  - {cuda: "12.9", gcc: "14"}
  - {cuda: "13.2", gcc: "14"}
checked_toolkits:
  - {cuda: "13.1", gcc: "13"}
oldest_cuda: "12.4"
pythons: [3.10, 3.12, 3.14t]
development_python: 3.12
platforms:
  - {name: linux-64, glibc: "2.28", runner: ubuntu-24.04}
"""


def load(tmp_path, data):
    (tmp_path / "matrix.yaml").write_bytes(data)
    return load_matrix(tmp_path / "matrix.yaml")


@pytest.fixture
def checkout(tmp_path):
    for path in (MATRIX_FILE, *derived_files(REPOSITORY)):
        copy = tmp_path / path.relative_to(REPOSITORY)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    (tmp_path / "ci/matrix.yaml").write_text(MATRIX)
    sync(tmp_path, check=False)
    return tmp_path


def test_unquoted_versions_keep_their_digits(tmp_path):
    assert load(tmp_path, MATRIX.encode()).pythons == ("3.10", "3.12", "3.14t")


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_line_ends_and_byte_order_marks_change_nothing(tmp_path, encoding, line_end):
    saved = MATRIX.replace("\n", line_end).encode(encoding)
    assert load(tmp_path, saved) == load(tmp_path, MATRIX.encode())


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16-le", "utf-32"])
def test_another_encoding_is_named(tmp_path, encoding):
    with pytest.raises(BuildError, match="not UTF-8"):
        load(tmp_path, f"# caf\xe9\n{MATRIX}".encode(encoding))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format: 1", "format: 1\ntoolkits: []", "'toolkits' is given twice"),
        ("format: 1", "format:\xa01", "no-break space in line 1"),
        ("format: 1", "format: 2", "reads format 1, not 2"),
        ('"13.2"', "13", r"'13' is not a CUDA version .*toolkits\[1\].cuda"),
        ('"13.2"', "12.9", "toolkits lists 12.9 twice"),
        ('"12.9"', "11.8", "oldest_cuda is 12.4"),
        ('"13.2", gcc', '"13.2", cc', r"missing .*gcc; extra fields found \(cc\)"),
        ("3.14t", "latest", "each of pythons"),
        ("[3.10, 3.12, 3.14t]", "[]", "each need an entry"),
        ("python: 3.12", "python: 3.9", "development_python"),
        ("linux-64", "osx-arm64", "one of linux-64, linux-aarch64, win-64, not 'osx-arm64'"),
        ("linux-64", "win-64", "msvc of win-64 must look like 2022"),
        ("3.14t]", "3.14t", "line 8"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    with pytest.raises(BuildError, match=message):
        load(tmp_path, MATRIX.replace(old, new).encode())


def test_a_toolkit_is_one_entry_and_a_sync(checkout):
    added = MATRIX.replace("\ntoolkits:\n", '\ntoolkits:\n  - {cuda: "13.1", gcc: "15"}\n')
    (checkout / "ci/matrix.yaml").write_text(added)
    with pytest.raises(BuildError, match=r"pixi\.toml, recipes/variants\.yaml, .*sync-matrix"):
        sync(checkout, check=True)

    sync(checkout, check=False)
    sync(checkout, check=True)

    variants = yaml.safe_load((checkout / "recipes/variants.yaml").read_text())
    assert variants["cuda_compiler_version"] == ["12.9", "13.1", "13.2"]
    assert [each["then"] for each in variants["c_compiler_version"]] == [["14", "15", "14"]]
    features = tomllib.loads((checkout / "pixi.toml").read_text())["feature"]
    assert features["cu13"]["dependencies"] == {"cuda-version": "13.2.*"}
    assert features["cu131"]["target"]["linux-64"]["dependencies"]["gcc_linux-64"] == "15.*"
    for workflow, job in (("ci", "test"), ("release", "build")):
        jobs = yaml.safe_load((checkout / f".github/workflows/{workflow}.yml").read_text())["jobs"]
        toolkits = [entry["cuda"] for entry in jobs[job]["strategy"]["matrix"]["include"]]
        assert toolkits == ["12.9", "13.1", "13.2"]


def test_a_platform_is_one_entry_and_a_sync(checkout):
    added = '  - {name: win-64, msvc: "2022", runner: windows-2022}\n'
    (checkout / "ci/matrix.yaml").write_text(MATRIX + added)
    sync(checkout, check=False)
    variants = yaml.safe_load((checkout / "recipes/variants.yaml").read_text())
    assert variants["c_compiler"][1] == {"if": 'target_platform == "win-64"', "then": "vs2022"}
    manifest = tomllib.loads((checkout / "pixi.toml").read_text())
    assert manifest["workspace"]["platforms"] == ["linux-64"]
    assert manifest["feature"]["cu13"]["target"]["win-64"]["dependencies"] == {"vs2022_win-64": "*"}
    for workflow, job in (("ci", "test"), ("release", "build")):
        jobs = yaml.safe_load((checkout / f".github/workflows/{workflow}.yml").read_text())["jobs"]
        entries = jobs[job]["strategy"]["matrix"]["include"]
        assert [each["cuda"] for each in entries if each["runner"] == "windows-2022"] == [
            "12.9",
            "13.2",
        ]


def test_the_thread_tests_follow_the_newest_free_threaded_python(checkout):
    (checkout / "ci/matrix.yaml").write_text(MATRIX.replace("3.14t]", "3.15t, 3.14t]"))
    sync(checkout, check=False)
    features = tomllib.loads((checkout / "pixi.toml").read_text())["feature"]
    assert features["free-threaded"]["dependencies"] == {
        "python-freethreading": "3.15.*",
        "cuda-version": "13.2.*",
    }


def test_a_hand_edited_pin_is_stale_and_checking_leaves_it(checkout):
    manifest = checkout / "pixi.toml"
    edited = manifest.read_text().replace('"12.9.*"', '"12.8.*"')
    manifest.write_text(edited)
    with pytest.raises(BuildError, match=r"pixi\.toml: not what"):
        sync(checkout, check=True)
    assert manifest.read_text() == edited


def test_a_lost_marker_is_reported(checkout):
    manifest = checkout / "pixi.toml"
    manifest.write_text(manifest.read_text().replace("# END derived", ""))
    with pytest.raises(BuildError, match="has lost"):
        sync(checkout, check=False)


def test_a_toolkit_from_wheels_is_one_entry_too(checkout):
    entry = '{cuda: "13.7", gcc: "14", wheels: "13.7.1", beside: "13.2"}'
    (checkout / "ci/matrix.yaml").write_text(MATRIX.replace('{cuda: "13.2", gcc: "14"}', entry))
    sync(checkout, check=False)
    variants = yaml.safe_load((checkout / "recipes/variants.yaml").read_text())
    assert variants["cuda_compiler_version"] == ["12.9", "13.7"]
    assert variants["wheel_toolkits"] == ["13.7"]
    features = tomllib.loads((checkout / "pixi.toml").read_text())["feature"]
    assert features["cu13"]["dependencies"] == {"cuda-version": "13.2.*"}
