"""What the suite prints and writes."""

import collections
import json
import re

_EXAMPLES = 2


def show_differences(found, with_listed):
    """Differences that look alike stand together, with a few of their probes."""
    for title, cases in found.items():
        if cases and (title is None or with_listed):
            print(f"\n== {title or 'Not listed'} ({len(cases)})")
            groups = collections.defaultdict(list)
            for probe, difference in cases:
                groups[_likeness(difference)].append((probe, difference))
            for group in groups.values():
                first = group[0][1]
                print(
                    f"{first.kind} {first.path}\n  theirs: {first.theirs}\n  ours:   {first.ours}"
                )
                for probe, _ in group[:_EXAMPLES]:
                    print(f"    {probe.source}")
                if len(group) > _EXAMPLES:
                    print(f"    and {len(group) - _EXAMPLES} more")


def _likeness(difference):
    sides = (re.sub(r"\d+|\w+\.[\w.]+", "", text)[:48] for text in difference[2:])
    return difference.kind, *sides


def write_json(found, path):
    entries = [
        {"row": title, "probe": probe.source, **difference._asdict()}
        for title, cases in found.items()
        for probe, difference in cases
    ]
    path.write_text(json.dumps(entries, indent=0))
