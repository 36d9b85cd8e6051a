"""The static index of wheels and sdists."""

import shutil
import urllib.request

import pytest

from build_support.errors import BuildError
from build_support.versions import DISTRIBUTIONS
from ci.channels import FileChannel
from ci.packages import DEFAULT_CHANNEL
from ci.pip_files import read_pip_files
from ci.publish_index import publish_index
from support.packaging import RELEASES, pip, run, task, wheel_venv
from support.s3 import BUCKET


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def files():
    return read_pip_files(DEFAULT_CHANNEL)


@pytest.mark.parametrize("kind", ["folder", "bucket"])
def test_pip_installs_from_it(kind, s3, tmp_path):
    if kind == "folder":
        url = (tmp_path / "my indéx").as_uri()
        source = ("--index-url", url)
    else:
        url = f"s3://{BUCKET}/wheels"
        source = ("--no-index", "--find-links", f"{s3.http_url('wheels')}/links.html")
    assert "skip" not in task("publish_index", "--partial", url, **s3.settings)
    assert "upload: " not in task("publish_index", "--partial", url, **s3.settings)

    python = wheel_venv(tmp_path / "venv")
    pins = [RELEASES[13].pin(name) for name in DISTRIBUTIONS]
    pip(python, "install", "--no-deps", "--only-binary=:all:", *source, *pins)
    run(python, "-W", "error", "-c", "import cuda.core, cuda.bindings.driver", cwd=tmp_path)
    with urllib.request.urlopen(
        f"{source[-1].removesuffix('/links.html')}/constraints-cu13.txt"
    ) as f:
        assert f.read().decode().split() == pins


def test_a_dry_run_writes_nothing(files, tmp_path):
    assert task("publish_index", "--partial", "--dry-run", tmp_path.as_uri()).count(
        "upload: "
    ) == len(files)
    assert contents(tmp_path) == {}


def test_a_rerun_finishes_an_upload_that_stopped_anywhere(files, tmp_path):
    class Stopping(FileChannel):
        def write(self, *arguments, **options):
            if len(contents(self.root)) == self.limit:
                raise KeyboardInterrupt
            super().write(*arguments, **options)

    publish_index(files, FileChannel(tmp_path / "whole"), dry_run=False)
    whole, storage = contents(tmp_path / "whole"), Stopping(tmp_path / "stopped")
    for storage.limit in range(len(whole)):
        with pytest.raises(KeyboardInterrupt):
            publish_index(files, storage, dry_run=False)
        publish_index(files, FileChannel(storage.root), dry_run=False)
        assert contents(storage.root) == whole
        shutil.rmtree(storage.root)


def test_a_later_release_joins_the_earlier_ones(files, tmp_path):
    index, patch = FileChannel(tmp_path / "index"), RELEASES[13].patch
    later = tmp_path / f"cuda_python_open-13.10.{patch + 1}-py3-none-any.whl"
    later.write_bytes(b"later")
    publish_index([later], index, dry_run=False)
    publish_index(files, index, dry_run=False)
    page = index.read("cuda-python-open/index.html").decode()
    assert later.name in page and f"-{RELEASES[13].version('cuda-python')}-py3" in page
    assert f"cuda-core==1.3.{patch + 1}+cu13.10\n" in index.read("constraints-cu13.txt").decode()


def test_a_different_file_of_the_same_name_stops_the_whole_upload(files, tmp_path):
    index, other = FileChannel(tmp_path / "index"), tmp_path / files[-1].name
    other.write_bytes(b"another build")
    publish_index([other], index, dry_run=False)
    before = contents(index.root)
    with pytest.raises(BuildError, match="has a different"):
        publish_index(files, index, dry_run=False)
    assert contents(index.root) == before


def test_somebody_elses_site_is_left_alone(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert "choose another" in task("publish_index", "--partial", tmp_path.as_uri(), succeeds=False)
    assert list(contents(tmp_path).values()) == [b"mine"]
