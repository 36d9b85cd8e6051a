import pytest

from support.packaging import git_copy, task


@pytest.fixture(scope="session")
def sdists(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdists")
    task("sdists", folder)
    return folder


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    return git_copy(tmp_path_factory.mktemp("repository"))
