"""A checkout on Windows has no symbolic links, yet ci/windows.py builds the same files."""

import shutil
import subprocess

import pytest

from ci.windows import source_files


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
@pytest.mark.linux("symbolic links, to make the repository with")
@pytest.mark.parametrize("has_links", [False, True])
def test_links_become_what_they_point_to(tmp_path, has_links):
    origin, clone = tmp_path / "origin", tmp_path / "mön clone"
    for name in "shared/a.py", "shared/deep/é.py", "project/own.py":
        (origin / name).parent.mkdir(parents=True, exist_ok=True)
        (origin / name).write_text(name, "utf-8")
    (origin / "project/shared").symlink_to("../shared")
    (origin / "project/b.py").symlink_to("../shared/a.py")
    (origin / "shared/c.py").symlink_to("../project/own.py")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in ["init"], ["add", "."], ["commit", "-m", "all"]:
        subprocess.run([*git, *step], cwd=origin, check=True, capture_output=True)
    subprocess.run([*git, "clone", "-qc", f"core.symlinks={has_links}", origin, clone], check=True)
    (clone / "project/new.py").write_text("new")
    found = {name: path.read_text("utf-8") for name, path in source_files(clone).items()}
    assert {name: text for name, text in found.items() if name.startswith("project/")} == {
        "project/own.py": "project/own.py",
        "project/new.py": "new",
        "project/b.py": "shared/a.py",
        "project/shared/a.py": "shared/a.py",
        "project/shared/c.py": "project/own.py",
        "project/shared/deep/é.py": "shared/deep/é.py",
    }
