"""Run the packages' tests that need no GPU under AddressSanitizer and UndefinedBehaviorSanitizer."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys

from build_support.errors import BuildError
from build_support.versions import BINDINGS, CORE, EMULATOR

from .commands import locked, run
from .wheels import build_wheel, environment_build_dir

_FLAGS = "-O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined"
_SUITES = ("tests/bindings", "tests/core")


def _runtime(name: str) -> str:
    command = [*shlex.split(os.environ["CC"]), f"-print-file-name={name}"]
    return subprocess.check_output(command, text=True).strip()


def main() -> None:
    root = environment_build_dir() / "sanitized"
    wheels, site, reports = root / "wheels", root / "site", root / "reports"
    with locked(root):
        for folder in (wheels, site, reports):
            shutil.rmtree(folder, ignore_errors=True)
        reports.mkdir()
        for distribution in (BINDINGS, CORE, EMULATOR):
            flags = {"CFLAGS": f"{os.environ.get('CFLAGS', '')} {_FLAGS}"}
            build_wheel(distribution, wheels, root, flags)
        options = ("--quiet", "--no-deps", "--no-index", "--target", site)
        run(sys.executable, "-m", "pip", "install", *options, *wheels.iterdir())
        env = {
            "PYTHONPATH": str(site),
            "PYTHONMALLOC": "malloc",  # Python's own allocator would hide overruns.
            # ASan must find C++'s throw at start-up, since the compilers' libraries use it.
            "LD_PRELOAD": f"{_runtime('libasan.so')} {_runtime('libstdc++.so')}",
            # Reports go to files, so that those of a child whose output a test ignores count too.
            "ASAN_OPTIONS": f'detect_leaks=0:allocator_may_return_null=1:log_path="{reports}/asan"',
            "UBSAN_OPTIONS": f'print_stacktrace=1:log_path="{reports}/ubsan"',
        }
        pytest = (sys.executable, "-m", "pytest", "-n", "auto", "-m", "not gpu and not heap")
        try:
            run(*pytest, *(sys.argv[1:] or _SUITES), env=env)
        finally:
            found = sorted(reports.iterdir())
            for report in found:
                print(report.read_text(errors="replace"), file=sys.stderr)
        if found:
            raise BuildError(f"the sanitizers made {len(found)} reports; they are in {reports}.")


if __name__ == "__main__":
    main()
