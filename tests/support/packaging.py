"""Running installers and our release tools as a user would, outside any CUDA environment."""

import os
import shutil
import subprocess
import sys

from build_support.matrix import REPOSITORY, load_matrix
from build_support.release import current_patch
from build_support.versions import Release

MATRIX = load_matrix()
RELEASES = {
    major: Release(entry.cuda, current_patch()) for major, entry in MATRIX.newest_by_major().items()
}
CHECKS = REPOSITORY / "recipes/tests"


def environment(**settings):
    hidden = (
        "ACTIONS_ID_TOKEN_",
        "AWS_",
        "CUDA_HOME",
        "CUDA_PATH",
        "CUDA_PYTHON_TOOLKIT",
        "CONDA_PREFIX",
        "CONDA_SHLVL",
        "PYTHONPATH",
    )
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    return inherited | {name: str(value) for name, value in settings.items()}


def run(*command, cwd, succeeds=True, **settings):
    """The program's output and errors, after checking its exit status."""
    result = subprocess.run(
        command, cwd=cwd, env=environment(**settings), capture_output=True, text=True, timeout=3600
    )
    assert (result.returncode == 0) == succeeds, (result.stdout + result.stderr)[-6000:]
    return result


def task(module, *arguments, succeeds=True, **settings):
    result = run(
        sys.executable,
        "-m",
        f"ci.{module}",
        *arguments,
        cwd=REPOSITORY,
        succeeds=succeeds,
        **settings,
    )
    return result.stdout + result.stderr


def assert_compiles_a_kernel(python, release, cwd, **settings):
    for check, distribution in (("bindings", "cuda-bindings"), ("core", "cuda-core")):
        result = run(
            python, CHECKS / f"check_{check}.py", release.version(distribution), cwd=cwd, **settings
        )
        assert "compiled a" in result.stdout


def new_venv(folder):
    """The Python of a new virtual environment."""
    run(sys.executable, "-m", "venv", folder, cwd=folder.parent)
    return folder / "bin/python"


def git_copy(folder):
    """A repository whose one commit is the working tree, so that uncommitted work is tested."""
    listing = run(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=REPOSITORY
    )
    for name in filter(None, listing.stdout.split("\0")):
        if os.path.lexists(REPOSITORY / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name, follow_symlinks=False)
    date = run("git", "log", "-1", "--format=%cI", cwd=REPOSITORY).stdout.strip()  # Builds use it.
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for step in (["init"], ["add", "."], ["commit", "-m", "copy"], ["tag", f"v{current_patch()}"]):
        run(*git, *step, cwd=folder, GIT_CONFIG_GLOBAL=os.devnull, GIT_COMMITTER_DATE=date)
    return folder


def git_requirements(repository, bindings_extras=""):
    url = f"git+{repository.as_uri()}#subdirectory="
    return [f"cuda-bindings{bindings_extras} @ {url}cuda_bindings", f"cuda-core @ {url}cuda_core"]


def conda(*arguments, cwd, succeeds=True):
    """conda as on a machine with no driver, leaving no trace in the user's list of environments."""
    settings = {
        "CONDA_OVERRIDE_CUDA": "",
        "CONDA_REGISTER_ENVS": "false",
        "CONDA_NUMBER_CHANNEL_NOTICES": "0",
    }
    return run("conda", *arguments, "--yes", "--quiet", cwd=cwd, succeeds=succeeds, **settings)


def wheel_venv(folder):
    """As `new_venv`, with the Python that `packages` builds for. pip is this environment's."""
    pixi = (os.environ["PIXI_EXE"], "run", "--executable", "--environment", "packaging")
    run(*pixi, "python", "-m", "venv", "--without-pip", folder, cwd=REPOSITORY)
    return folder / "bin/python"


def pip(python, *arguments, succeeds=True, **settings):
    command = (sys.executable, "-m", "pip", "--python", python, *arguments)
    return run(*command, cwd=python.parents[2], succeeds=succeeds, **settings)


def uv_pip(python, *arguments, succeeds=True):
    command = ("uv", "pip", *arguments, "--python", python, "--no-python-downloads")
    return run(*command, cwd=python.parents[2], succeeds=succeeds)
