"""Write the API reference of the installed packages, as Markdown, to build/reference."""

import shutil

from build_support.matrix import REPOSITORY

from . import bindings_reference, core_reference


def main() -> None:
    pages = core_reference.pages() | bindings_reference.pages()
    folder = REPOSITORY / "build" / "reference"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for module, text in pages.items():
        (folder / f"{module}.md").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
