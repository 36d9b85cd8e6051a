import hashlib
import sys

from build_support.versions import DISTRIBUTIONS
from ci.packages import DEFAULT_CHANNEL
from support.packaging import run


def hashes(channel):
    files = [*channel.glob("*/*.conda"), *channel.glob("pip/*")]
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def test_a_build_in_another_folder_with_empty_caches_is_identical(repository, tmp_path):
    settings = {
        "CCACHE_DIR": tmp_path / "objects",
        "CUDA_PYTHON_BUILD_CACHE": tmp_path / "source",
        "TZ": "Asia/Tokyo",
    }
    arguments = ("--cuda", "13", "--output", tmp_path / "channel")
    run(sys.executable, "-m", "ci.packages", *arguments, cwd=repository, **settings)
    first, second = hashes(DEFAULT_CHANNEL), hashes(tmp_path / "channel")
    assert len(second) >= 3 * len(DISTRIBUTIONS)  # A conda package, a wheel and an sdist of each.
    assert second == {name: first.get(name) for name in second}
