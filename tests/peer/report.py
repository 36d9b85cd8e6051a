"""What the suite prints and writes."""

import collections
import json
import math
import re
import statistics

_EXAMPLES = 2
SLOWEST = 1.05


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


def show_times(pairs, with_all):
    """A call's time in one probe is set against the same call in the same probe."""
    samples = collections.defaultdict(list)
    for theirs, ours in pairs:
        for label, their_time in theirs.get("uses", {}).items():
            if their_time and (our_time := ours.get("uses", {}).get(label)):
                samples[label].append((our_time / their_time, our_time, their_time))
    middles = {label: statistics.median_low(times) for label, times in samples.items()}
    print(f"\n{'ratio':>7} {'ours, µs':>11} {'theirs, µs':>11}  call")
    for label, (ratio, ours, theirs) in sorted(middles.items(), key=lambda item: item[1])[::-1]:
        if with_all or ratio > SLOWEST:
            print(f"{ratio:7.2f} {ours / 1000:11.2f} {theirs / 1000:11.2f}  {label}")
    if ratios := [ratio for ratio, _, _ in middles.values()]:
        mean = math.exp(statistics.fmean(map(math.log, ratios)))
        slower = sum(ratio > SLOWEST for ratio in ratios)
        print(
            f"{len(ratios)} calls, of which {slower} are above {SLOWEST}; geometric mean {mean:.2f}"
        )
