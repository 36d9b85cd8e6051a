"""Says so when another install has replaced or damaged our packages, whose own code is then gone.

A .pth file imports this module at start-up. It reads nothing until a program imports cuda.bindings or cuda.core.
"""

import os
import sys

_SITE = os.path.dirname(os.path.dirname(__file__))


def _missing_modules(metadata_folder: str) -> list[str]:
    try:
        with open(os.path.join(_SITE, metadata_folder, "RECORD"), encoding="utf-8") as record:
            paths = [line.partition(",")[0] for line in record]
    except OSError:  # System packagers remove the list.
        return []
    modules = (path for path in paths if path.endswith((".py", ".so")))
    return [path for path in modules if not os.path.exists(os.path.join(_SITE, path))]


def _problems(versions: dict[str, str]) -> list[str]:
    problems = []
    folders = [name for name in sorted(os.listdir(_SITE)) if name.endswith(".dist-info")]
    for distribution, wanted in versions.items():
        prefix = distribution.replace("-", "_") + "-"
        for folder in (name for name in folders if name.startswith(prefix)):
            found = folder.removeprefix(prefix).removesuffix(".dist-info")
            if found != wanted:
                problems.append(f"{distribution} {found} was installed over {wanted}")
            elif missing := _missing_modules(folder):
                problems.append(
                    f"{distribution} has lost {len(missing)} of its files, such as {missing[0]}"
                )
    return problems


class _Watcher:
    """A finder that finds nothing: it only learns of the first import."""

    def __init__(self, versions: dict[str, str], remedy: str) -> None:
        self._versions, self._remedy, self._has_checked = versions, remedy, False

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if self._has_checked or name not in ("cuda.bindings", "cuda.core"):
            return
        self._has_checked = True
        if problems := _problems(self._versions):
            import warnings

            warnings.warn(
                f"cuda-python-open: in {_SITE}, {' and '.join(problems)}. {self._remedy}\n"
                "To keep other builds instead, uninstall cuda-python-open.",
                RuntimeWarning,
                stacklevel=2,
            )


def watch(versions: dict[str, str], remedy: str) -> None:
    # A virtual environment runs its .pth files twice.
    if not any(isinstance(finder, _Watcher) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Watcher(versions, remedy))
