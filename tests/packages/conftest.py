import pytest

from ci.artifacts import read_artifacts
from ci.packages import DEFAULT_CHANNEL
from support.packaging import git_copy, task
from support.s3 import minio


@pytest.fixture(scope="session")
def sdists(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdists")
    task("sdists", folder)
    return folder


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    return git_copy(tmp_path_factory.mktemp("repository"))


@pytest.fixture(scope="session")
def artifacts():
    return read_artifacts(DEFAULT_CHANNEL)


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with minio(tmp_path_factory.mktemp("minio")) as server:
        yield server
