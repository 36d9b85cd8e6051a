"""Runs Python on the emulated device."""

import os
import sys

from cuda.emulator._platform import become

USAGE = """\
usage: python -m cuda.emulator [PYTHON OPTION ...] (SCRIPT | -m MODULE | -c CODE) [ARGUMENT ...]

Runs Python with CUDA_PYTHON_DEVICE=cpu, so that it and its child processes use the emulated device."""


def main() -> int:
    arguments = sys.argv[1:]
    if not arguments or arguments[0] in ("-h", "--help"):
        print(USAGE, file=sys.stdout if arguments else sys.stderr)
        return 0 if arguments else 2
    # The options that came before `-m cuda.emulator`, such as -u.
    options = sys.orig_argv[1 : -len(arguments) - 1]
    if options[-1:] == ["-m"]:
        options.pop()
    elif options and options[-1].startswith("-") and options[-1].endswith("m"):
        options[-1] = options[-1].removesuffix("m")
    command = [sys.executable, *options, *arguments]
    become(command, os.environ | {"CUDA_PYTHON_DEVICE": "cpu"})


if __name__ == "__main__":
    sys.exit(main())
