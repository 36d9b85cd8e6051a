"""Memory that is kept only for speed. It is given back on `trim()`, and when memory runs out."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_releases: list[Callable[[], None]] = []


def register_cache(release: Callable[[], None]) -> None:
    _releases.append(release)


def release_caches() -> None:
    for release in _releases:
        release()
