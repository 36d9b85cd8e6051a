import os
import subprocess

import pytest


class Repository:
    def __init__(self, path):
        self.path = path
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run(["git", *identity, *arguments], cwd=self.path, env=environment, check=True)

    def write(self, name, text="text"):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text)

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message=change")


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path)


@pytest.fixture(autouse=True)
def no_build_settings(monkeypatch):
    for name in ("TOOLKIT", "TOOLKIT_WHEELS", "PATCH", "BUILD_CACHE"):
        monkeypatch.delenv(f"CUDA_PYTHON_{name}", raising=False)
