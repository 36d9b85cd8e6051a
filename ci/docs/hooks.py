"""mkdocs's hooks: add the reference and the linked source files, and keep the site self-contained."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files, InclusionLevel

_REPOSITORY = Path(__file__).resolve().parents[2]
_REFERENCE = _REPOSITORY / "build" / "reference"
_LINK_INTO_REPOSITORY = re.compile(r"\]\(\.\./([\w./-]+)\)")
_OUTSIDE_RESOURCE = re.compile(
    r"""(?:<link\b[^>]*\bhref=|<\w+\b[^>]*\bsrc=|url\(|@import\s+)["']?((?:https?:)?//[^"'\s>)]+)"""
)
_LANGUAGES = {".py": "python", ".pyx": "cython", ".cu": "cuda", ".yaml": "yaml", ".toml": "toml"}


def _reference_pages() -> dict[str, Path]:
    pages = {path.stem: path for path in _REFERENCE.glob("*.md")}
    if not pages:
        raise PluginError("There is no API reference yet: run `ci/pixi run docs`.")
    return {
        name: pages[name] for name in sorted(pages, key=lambda name: ("bindings" in name, name))
    }


def on_config(config: Any) -> None:
    entries = [{name: f"reference/{path.name}"} for name, path in _reference_pages().items()]
    config.nav.append({"API reference": entries})


def _source_page(name: str, config: Any) -> File:
    path = _REPOSITORY / name
    if not path.is_file():
        raise PluginError(f"A page links to {name}, which is not a file.")
    source = path.read_text(encoding="utf-8")
    text = f"# `{name}`\n\n``````{_LANGUAGES.get(path.suffix, 'text')}\n{source}``````\n"
    hidden = InclusionLevel.NOT_IN_NAV
    return File.generated(config, f"source/{name}.md", content=text, inclusion=hidden)


def on_files(files: Files, config: Any) -> None:
    pages = files.documentation_pages()
    linked = {name for page in pages for name in _LINK_INTO_REPOSITORY.findall(page.content_string)}
    for name in sorted(linked):
        files.append(_source_page(name, config))
    for path in _reference_pages().values():
        files.append(File.generated(config, f"reference/{path.name}", abs_src_path=str(path)))


def on_page_markdown(markdown: str, page: Any, **_: object) -> str:
    if page.file.generated_by:
        return markdown
    return _LINK_INTO_REPOSITORY.sub(r"](source/\1.md)", markdown)


def on_post_build(config: Any) -> None:
    for path in Path(config.site_dir).rglob("*"):
        if path.suffix in (".html", ".css", ".svg") and (
            found := _OUTSIDE_RESOURCE.search(path.read_text(encoding="utf-8"))
        ):
            raise PluginError(f"{path} would fetch {found[1]} from another host.")
