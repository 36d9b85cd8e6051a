"""Runs a program of the Linux host from inside wine, and waits for it: from_wine.py PROGRAM ARGUMENT...

Windows paths among the arguments become the host's, and `-` becomes a file with the standard input.
"""

import ctypes
import os
import re
import sys
import tempfile
from pathlib import Path


def _on_host(path: str | Path) -> bytes:
    convert = ctypes.CDLL("kernel32").wine_get_unix_file_name
    convert.restype = ctypes.c_char_p
    return bytes(convert(os.path.abspath(path)))


def _argument(text: str, scratch: Path) -> bytes:
    if text == "-":
        (scratch / "input").write_bytes(sys.stdin.buffer.read())
        return _on_host(scratch / "input")
    if found := re.fullmatch(r"(-\w|)([A-Za-z]:[\\/].*)", text):
        return found[1].encode() + _on_host(found[2])
    return text.encode()


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        script = b'cd "$1" && log=$2 && shift 2 && exec "$@" >"$log" 2>&1'
        words = [b"/bin/sh", b"-c", script, b"sh", _on_host("."), _on_host(scratch / "log")]
        words += [_argument(text, scratch) for text in sys.argv[1:]]
        spawn = ctypes.CDLL("ntdll")["__wine_unix_spawnvp"]
        status = spawn((ctypes.c_char_p * (len(words) + 1))(*words), True)
        sys.stderr.buffer.write((scratch / "log").read_bytes())
    return int(status)


if __name__ == "__main__":
    sys.exit(main())
