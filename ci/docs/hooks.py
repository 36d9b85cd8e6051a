"""mkdocs's hooks: add the navigation, the reference and linked files, and fetch from no other host."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files, InclusionLevel

_REPOSITORY = Path(__file__).resolve().parents[2]
_REFERENCE = _REPOSITORY / "build" / "reference"
_LINK_INTO_REPOSITORY = re.compile(r"\]\(\.\./([\w./-]+)\)")
_LOCAL_LINK = re.compile(r"\]\(([\w./-]+)(?=[#)])")
_ENTRY = re.compile(r"^- \[(.+?)\]\((.+?)\)", re.MULTILINE)
# These are in the site too, which checks their links.
_TOP_PAGES = ("README.md", "CONTRIBUTING.md", "CHANGELOG.md", "SECURITY.md")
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


def _address(name: str) -> str:
    """Where in the site a file of the repository is shown."""
    if name.startswith("docs/"):
        return name.removeprefix("docs/")
    return f"source/{name}" if name.endswith(".md") else f"source/{name}.md"


def _with_site_links(markdown: str) -> str:
    return _LINK_INTO_REPOSITORY.sub(lambda link: f"]({_address(link[1])})", markdown)


def on_config(config: Any) -> None:
    """The navigation is the lists of index.md, so that there is one index."""
    index = _with_site_links((_REPOSITORY / "docs/index.md").read_text(encoding="utf-8"))
    sections: dict[str, list[dict[str, Any]]] = {
        section.partition("\n")[0]: [{title: page} for title, page in _ENTRY.findall(section)]
        for section in index.split("\n## ")[1:]
    }
    modules = [{name: f"reference/{path.name}"} for name, path in _reference_pages().items()]
    sections["Reference"].append({"API": modules})
    config.nav = [{"Contents": "index.md"}, *({name: pages} for name, pages in sections.items())]


def _source_page(name: str, config: Any) -> File:
    path = _REPOSITORY / name
    if not path.is_file():
        raise PluginError(f"A page links to {name}, which is not a file.")
    source = path.read_text(encoding="utf-8")
    if name in _TOP_PAGES:
        text = _LOCAL_LINK.sub(lambda link: f"](../{_address(link[1])}", source)
    else:
        text = f"# `{name}`\n\n``````{_LANGUAGES.get(path.suffix, 'text')}\n{source}``````\n"
    hidden = InclusionLevel.NOT_IN_NAV
    return File.generated(config, _address(name), content=text, inclusion=hidden)


def on_files(files: Files, config: Any) -> None:
    linked = set(_TOP_PAGES)
    for page in files.documentation_pages():
        linked.update(_LINK_INTO_REPOSITORY.findall(page.content_string))
    for name in _TOP_PAGES:
        linked.update(_LOCAL_LINK.findall((_REPOSITORY / name).read_text(encoding="utf-8")))
    for name in sorted(linked):
        if not name.startswith("docs/"):
            files.append(_source_page(name, config))
    for path in _reference_pages().values():
        files.append(File.generated(config, f"reference/{path.name}", abs_src_path=str(path)))


def on_page_markdown(markdown: str, page: Any, **_: object) -> str:
    return markdown if page.file.generated_by else _with_site_links(markdown)


def on_post_build(config: Any) -> None:
    for path in Path(config.site_dir).rglob("*"):
        if path.suffix in (".html", ".css", ".svg") and (
            found := _OUTSIDE_RESOURCE.search(path.read_text(encoding="utf-8"))
        ):
            raise PluginError(f"{path} would fetch {found[1]} from another host.")
