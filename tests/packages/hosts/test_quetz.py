import json
import shutil
import zipfile

import pytest

from support.packaging import RELEASES, assert_compiles_a_kernel, conda, task
from support.quetz import quetz


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with quetz(tmp_path_factory.mktemp("quetz")) as server:
        yield server


def publish(url, key, *arguments, succeeds=True):
    said = task(
        "publish", "--partial", f"quetz+{url}", *arguments, succeeds=succeeds, QUETZ_API_KEY=key
    )
    assert key not in said
    return said


def folder_with_only(artifact, folder):
    (folder / artifact.subdir).mkdir()
    return shutil.copy(artifact.path, folder / artifact.channel_name)


def test_conda_installs_what_was_uploaded_and_it_compiles_a_kernel(server, tmp_path):
    url, key = server.new_channel("public", private=False)
    publish(url, key)
    prefix, sources = tmp_path / "env", ("--override-channels", "-c", url, "-c", "conda-forge")
    conda(
        "create", "--prefix", prefix, *sources, "cuda-python-open", "cuda-version=13", cwd=tmp_path
    )
    [record] = prefix.glob("conda-meta/cuda-bindings-*.json")
    assert json.loads(record.read_text())["url"].startswith(url)
    assert_compiles_a_kernel(prefix / "bin/python", RELEASES[13], tmp_path)


def test_a_rerun_finishes_an_upload_to_a_private_channel(server, artifacts, tmp_path):
    url, key = server.new_channel("private", private=True)
    assert "check the token" in publish(url, "not-a-key", succeeds=False)
    folder_with_only(artifacts[0], tmp_path)
    publish(url, key, "--packages", tmp_path)
    assert publish(url, key).count("skip (already there)") == 1
    assert publish(url, key).count("skip (already there)") == len(artifacts)


def test_a_different_file_of_the_same_name_stops_the_whole_upload(server, artifacts, tmp_path):
    url, key = server.new_channel("taken", private=False)
    with zipfile.ZipFile(folder_with_only(artifacts[0], tmp_path), "a") as archive:
        archive.comment = b"built again"
    publish(url, key, "--packages", tmp_path)
    assert "has a different" in publish(url, key, succeeds=False)
    assert publish(url, key, "--dry-run", succeeds=False).count("upload: ") == len(artifacts) - 1
