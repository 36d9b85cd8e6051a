"""`python -m cuda.bindings`: what was built, what was found, and what to do about what was not."""

from __future__ import annotations

import argparse
import json

from cuda.bindings._support.loading.diagnosis import Diagnosis, diagnose


def _as_text(found: Diagnosis) -> str:
    lines = [
        f"cuda.bindings {found['version']}, built for CUDA {found['toolkit']}",
        f"  in {found['location']}",
        f"Driver: {'for CUDA ' + found['driver'] if found['driver'] else 'none'}",
        "GPUs:" if found["gpus"] else "GPUs: none",
    ]
    for gpu in found["gpus"]:
        memory = gpu["memory_bytes"] / 2**30
        lines.append(f"  {gpu['index']}: {gpu['name']}, {gpu['architecture']}, {memory:.1f} GiB")
    lines.append("Libraries:")
    for name, library in found["libraries"].items():
        if library is None:
            lines.append(f"  {name:<10} not found")
        else:
            version = library["version"] or "?"
            lines.append(f"  {name:<10} {version:<11} {library['path']} ({library['reason']})")
    lines.append("Problems:" if found["problems"] else "No problems found.")
    for problem in found["problems"]:
        lines += [f"  {problem['subject']}: {problem['problem']}", f"    {problem['remedy']}"]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m cuda.bindings",
        description="Show the toolkit, the driver, the GPUs and the CUDA libraries in use.",
    )
    parser.add_argument("--json", action="store_true", help="print the same as JSON")
    as_json = parser.parse_args().json
    found = diagnose()
    print(json.dumps(found, indent=2) if as_json else _as_text(found))


if __name__ == "__main__":
    main()
