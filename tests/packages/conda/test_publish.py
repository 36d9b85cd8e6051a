import hashlib
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import urllib.error
import urllib.request
import zipfile

import pytest

from build_support.matrix import REPOSITORY
from ci.packages import DEFAULT_CHANNEL
from support.packaging import environment, task
from support.s3 import BUCKET, freezing_relay

PUBLISH = [sys.executable, "-m", "ci.publish", "--partial"]


class Target:
    """A channel, written by our tool and read as conda would."""

    def __init__(self, url, public_url, settings):
        self.url, self.public_url, self.settings = url, public_url, settings

    def publish(self, *arguments, succeeds=True, **settings):
        settings = self.settings | settings
        return task("publish", "--partial", self.url, *arguments, succeeds=succeeds, **settings)

    def read(self, name):
        try:
            with urllib.request.urlopen(f"{self.public_url}/{name}") as response:
                return response.read()
        except urllib.error.URLError:
            return None

    def index(self):
        return {
            f"{subdir}/{name}": record["sha256"]
            for subdir in ("linux-64", "noarch")
            for name, record in json.loads(self.read(f"{subdir}/repodata.json") or "{}")
            .get("packages.conda", {})
            .items()
        }

    def assert_holds(self, artifacts):
        assert self.index() == {artifact.channel_name: artifact.sha256 for artifact in artifacts}
        for artifact in artifacts:
            assert hashlib.sha256(self.read(artifact.channel_name)).hexdigest() == artifact.sha256


@pytest.fixture
def folder(tmp_path):
    url = (tmp_path / "my channél").as_uri()
    return Target(url, url, {})


@pytest.fixture
def bucket(s3, tmp_path):
    return Target(f"s3://{BUCKET}/{tmp_path.name}", s3.http_url(tmp_path.name), s3.settings)


@pytest.fixture(params=["folder", "bucket"])
def target(request):
    return request.getfixturevalue(request.param)


def test_a_dry_run_changes_nothing_and_a_second_run_skips_everything(target, artifacts):
    assert target.publish("--dry-run").count("upload: ") == len(artifacts)
    assert target.read("noarch/repodata.json") is None
    assert target.read(artifacts[0].channel_name) is None

    target.publish()
    target.assert_holds(artifacts)

    assert target.publish().count("skip (already there)") == len(artifacts)
    target.assert_holds(artifacts)


def test_a_different_file_of_the_same_name_stops_the_whole_upload(target, artifacts, tmp_path):
    first = next(artifact for artifact in artifacts if artifact.name == "cuda-bindings")
    rebuilt = tmp_path / "rebuilt" / first.channel_name
    rebuilt.parent.mkdir(parents=True)
    shutil.copy(first.path, rebuilt)
    with zipfile.ZipFile(rebuilt, "a") as archive:
        archive.comment = b"built again"
    target.publish("--packages", tmp_path / "rebuilt")

    assert f"has a different {first.channel_name}" in target.publish(succeeds=False)
    assert target.read(first.channel_name) == rebuilt.read_bytes()
    assert list(target.index()) == [first.channel_name]


def test_a_copy_killed_half_way_is_finished(folder, artifacts):
    first = next(artifact for artifact in artifacts if artifact.name == "cuda-bindings")
    half = first.path.stat().st_size // 2
    killed = subprocess.run(
        [*PUBLISH, folder.url],
        cwd=REPOSITORY,
        # The kernel kills the uploader with SIGXFSZ when a file reaches this size.
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (half, half)),
        capture_output=True,
    )
    assert killed.returncode != 0
    assert len(folder.read(first.channel_name)) == half

    assert "cut short" in folder.publish()
    folder.assert_holds(artifacts)


def test_an_index_cut_short_is_rebuilt(folder, artifacts, tmp_path):
    folder.publish()
    (tmp_path / "my channél/noarch/repodata.json").write_text('{"info": {')
    folder.publish()
    folder.assert_holds(artifacts)


@pytest.mark.parametrize("moment", ["in the last core package", "before the metapackages' index"])
def test_an_s3_upload_killed_half_way_is_finished(bucket, s3, artifacts, moment):
    cores = [artifact for artifact in artifacts if artifact.name == "cuda-core"]
    metapackages = [artifact for artifact in artifacts if artifact.name == "cuda-python"]
    victim = cores[-1] if "core" in moment else metapackages[-1]
    with freezing_relay(s3.port, victim.path.name) as (relay, frozen):
        process = subprocess.Popen(
            [*PUBLISH, bucket.url],
            cwd=REPOSITORY,
            env=environment(**s3.settings | {"AWS_ENDPOINT_URL": relay}),
            start_new_session=True,
        )
        try:
            assert frozen.wait(120)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    # What users can see of an unfinished upload never lacks a dependency.
    earlier = ("cuda-bindings",) if "core" in moment else ("cuda-bindings", "cuda-core")
    assert bucket.index().keys() == {
        each.channel_name for each in artifacts if each.name in earlier
    }

    assert "skip (already there)" in bucket.publish()
    bucket.assert_holds(artifacts)


def test_credentials_are_never_printed(bucket, s3):
    output = bucket.publish(succeeds=False, AWS_SECRET_ACCESS_KEY="wrong-secret")
    assert "SignatureDoesNotMatch" in output
    output += bucket.publish()
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        assert s3.settings[name] not in output
    assert "wrong-secret" not in output


def test_missing_credentials_are_named(bucket):
    assert "needs AWS_SECRET_ACCESS_KEY" in bucket.publish(succeeds=False, AWS_SECRET_ACCESS_KEY="")


@pytest.mark.parametrize(
    "url", ["", "channel", "file://relative/path", "s3://bucket", "https://example.invalid/name"]
)
def test_there_is_no_default_or_guessed_channel(url):
    assert "must be file:///" in task("publish", url, succeeds=False)


def test_an_incomplete_release_uploads_nothing(folder, artifacts, tmp_path):
    shutil.copytree(DEFAULT_CHANNEL, tmp_path / "built")
    (tmp_path / "built" / artifacts[0].channel_name).unlink()
    tag = "v" + artifacts[0].version.rpartition(".")[2]
    arguments = (folder.url, "--tag", tag, "--packages", tmp_path / "built")
    assert f"{artifacts[0].stem}_* is missing" in task("publish", *arguments, succeeds=False)
    assert not (tmp_path / "my channél").exists()
