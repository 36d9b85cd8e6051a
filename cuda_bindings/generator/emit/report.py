"""The API report: every function in the headers, bound or left out with the reason."""

from __future__ import annotations

from ..library import Library


def emit(toolkit: tuple[int, int], libraries: list[Library]) -> str:
    lines = [
        f"# API report for CUDA {toolkit[0]}.{toolkit[1]}",
        "",
        "Written by `pixi run api-report`. A change to this file shows what a toolkit or an annotation changed.",
    ]
    for library in libraries:
        lines += [
            "",
            f"## {library.name}: {len(library.calls)} bound, {len(library.skipped)} left out",
            "",
        ]
        reasons: dict[str, list[str]] = {}
        for name, reason in sorted(library.skipped.items()):
            reasons.setdefault(reason, []).append(f"`{name}`")
        for reason, names in reasons.items():
            lines += [f"Left out ({reason}): {', '.join(names)}.", ""]
        lines.append("```")
        for name, call in sorted(library.calls.items()):
            arguments = ", ".join(
                a.name if a.role == "value" else f"{a.name}:{a.role}" for a in call.arguments
            )
            lines.append(f"{name}({arguments})")
        lines.append("```")
    return "\n".join(lines) + "\n"
