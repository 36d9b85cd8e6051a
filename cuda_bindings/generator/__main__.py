"""python -m generator --include DIR --out DIR"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from .annotations import read_annotations
from .emit import absent, report
from .generate import ANNOTATIONS, read_libraries, sources_of, write_if_changed
from .model import GeneratorError
from .platforms import NATIVE, TRIPLES
from .versions import toolkit_version


def _version(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(".")))


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="generator", description="Write the sources of cuda.bindings."
    )
    parser.add_argument(
        "--include", type=Path, action="append", required=True, help="a folder of CUDA headers"
    )
    parser.add_argument(
        "--annotations", type=Path, default=ANNOTATIONS, help="a folder of YAML files"
    )
    parser.add_argument(
        "--platform", choices=TRIPLES, default=NATIVE, help="what the sources are for (%(default)s)"
    )
    parser.add_argument("--out", type=Path, help="where to write the sources")
    parser.add_argument("--report", type=Path, help="a folder to write the API report to")
    parser.add_argument(
        "--newest-supported",
        type=_version,
        metavar="X.Y",
        help="with a newer toolkit than this, leave out what is not annotated instead of failing",
    )
    options = parser.parse_args()
    toolkit = toolkit_version(options.include)
    libraries = read_libraries(options.include, options.annotations, options.platform)
    problems = [problem for library in libraries for problem in library.problems]
    if problems and not (options.newest_supported and toolkit > options.newest_supported):
        raise GeneratorError("\n".join(problems))
    for problem in problems:
        print(f"warning: {problem}", file=sys.stderr)
    for library in libraries if options.out else ():
        for name, text in sources_of(library).items():
            write_if_changed(options.out / name, text)
    if options.out:
        every = map(read_annotations, options.annotations.glob("*.yaml"))
        for name, text in absent.emit(every, options.platform).items():
            write_if_changed(options.out / name, text)
    if options.report:
        write_if_changed(options.report / f"cuda-{toolkit[0]}.md", report.emit(toolkit, libraries))


if __name__ == "__main__":
    try:
        main()
    except GeneratorError as error:
        sys.exit(f"error: {error}")
