"""Runs the same probes on our packages and on NVIDIA's, and fails on any difference that
docs/migrating.md does not list."""

import argparse
import collections
import functools
import json
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# `python tests/peer` puts this folder on the path, where its parents are wanted.
sys.path[:1] = map(str, Path(__file__).resolve().parents[1:3])

from peer import machine, report, rows, timing
from peer.compare import differences
from peer.probe import ANYWHERE, Probe
from peer.probes import TOPICS, probes_of
from peer.sides import NVIDIA_RELEASES, Side, fetch

MOST_SHARES = 6  # Each has a context on either side.


def parse_arguments():
    parser = argparse.ArgumentParser(prog="test-peer", description=__doc__)
    parser.add_argument(
        "topics", nargs="*", metavar="TOPIC", help=f"only these: {', '.join(TOPICS)}"
    )
    parser.add_argument("-k", metavar="PATTERN", help="only the probes whose source matches")
    parser.add_argument("--nvidia", type=Path, metavar="FOLDER", help="default: fetched with pip")
    parser.add_argument("--ours", type=Path, metavar="FOLDER", help="default: the installed ones")
    parser.add_argument("--require-gpu", action="store_true", help="do not use a stand-in driver")
    parser.add_argument(
        "--time", action="store_true", help="list the public calls that are slower here"
    )
    parser.add_argument(
        "--all", action="store_true", help="show the listed differences too, or every time"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="write every difference there")
    options = parser.parse_args()
    for topic in set(options.topics) - set(TOPICS):
        parser.error(f"there is no topic {topic!r}: choose from {', '.join(TOPICS)}")
    return options


def ask(side, question, variables):
    """The answer of one of the functions of inventory.py."""
    (outcome,) = side.run([Probe(f"inventory.{question}()", is_ordinary=False)], variables)
    if not isinstance(answer := outcome.get("value"), str):
        raise SystemExit(f"{side.name}: inventory.{question}() gave {outcome}")
    return json.loads(answer)


def require_packages(side, variables):
    """Our patch numbers start at 100, and NVIDIA's stay below."""
    found = ask(side, "packages", variables)
    for name, (version, file) in found.items():
        if (int(version.split(".")[2]) >= 100) != (side.name == "ours"):
            raise SystemExit(f"the process for {side.name} imported {name} {version} from {file}")
    print(f"{side.name}: {', '.join(f'{name} {version}' for name, (version, _) in found.items())}")


def run_on_both(sides, probes, environments):
    """Pairs of outcomes."""
    cores = len(os.sched_getaffinity(0))
    shares = max(1, min(cores // 2, MOST_SHARES))
    pairs, runs = {}, []
    with ThreadPoolExecutor(2 * shares) as pool:
        for where, variables in environments.items():
            chosen = [probe for probe in probes if probe.where == where]
            for share in filter(None, (chosen[start::shares] for start in range(shares))):
                runs.append((share, [pool.submit(s.run, share, variables) for s in sides]))
        for share, (theirs, ours) in runs:
            pairs |= zip(share, zip(theirs.result(), ours.result(), strict=True), strict=True)
    # NVIDIA's process can die of what an earlier probe did to it. Ours gets no second try.
    for where, variables in environments.items():
        crashed = [p for p, (theirs, _) in pairs.items() if p.where == where and "crash" in theirs]
        for probe, theirs in zip(crashed, sides[0].run(crashed, variables), strict=True):
            pairs[probe] = theirs, pairs[probe][1]
    return pairs


def sort_into_rows(pairs, on_gpu):
    """The differences by their row, which is None for those without; and the probes left open."""
    found, unjudged = collections.defaultdict(list), set()
    ordinary = {probe.source: pair[0] for probe, pair in pairs.items() if probe.is_ordinary}
    for probe, pair in pairs.items():
        for difference in differences(*pair):
            row = rows.row_for(probe, difference)
            usual = ordinary.get(probe.varies, {})
            if not (row or on_gpu) and machine.cannot_judge(probe, difference, usual):
                unjudged.add(probe)
            else:
                found[row].append((probe, difference))
    return found, unjudged


def uncovered_names(wanted, pairs):
    used = {label for theirs, _ in pairs.values() for label in theirs.get("uses", ())}
    return sorted(name for name, labels in wanted.items() if used.isdisjoint(labels))


def main():
    options = parse_arguments()
    on_gpu = machine.has_gpu()
    if options.require_gpu and not on_gpu:
        raise SystemExit("--require-gpu: there is no GPU")
    if options.nvidia and not (options.nvidia / "cuda/pathfinder").is_dir():
        raise SystemExit(f"{options.nvidia} needs these installed: {' '.join(NVIDIA_RELEASES)}")
    nvidia = Side("NVIDIA's", (options.nvidia or fetch(NVIDIA_RELEASES)).resolve())
    ours = Side("ours", options.ours and options.ours.resolve(), nvidia.folder / "cuda/pathfinder")
    environments = machine.environments(on_gpu)
    libraries = ask(ours, "libraries", {})
    for variables in environments.values():
        variables |= {
            f"CUDA_PYTHON_{name.upper()}_LIBRARY": path for name, path in libraries.items()
        }
    anywhere = environments[ANYWHERE]
    for side in nvidia, ours:
        require_packages(side, anywhere)
    print("driver: a GPU's" if on_gpu else "driver: a stand-in, so this says nothing about a GPU")

    @functools.cache
    def ask_both(question):
        return [ask(side, question, anywhere) for side in (nvidia, ours)]

    probes = [probe for topic in options.topics or TOPICS for probe in probes_of(topic, ask_both)]
    probes = [probe for probe in probes if re.search(options.k or "", probe.source)]
    if options.time:
        ordinary = [probe for probe in probes if probe.is_ordinary]
        timing.show(timing.measure((nvidia, ours), ordinary, environments), options.all)
        return
    pairs = run_on_both((nvidia, ours), probes, environments)
    found, unjudged = sort_into_rows(pairs, on_gpu)
    if options.json:
        report.write_json(found, options.json)
    report.show_differences(found, options.all)
    faults = [f"{len(found[None])} differences are not listed"] if found[None] else []
    faults += rows.faults_in_manual()
    if not (options.topics or options.k or on_gpu):  # Only then has every probe run.
        faults += [f"no probe shows the case: {title}" for title in rows.unseen(found)]
        missed = uncovered_names(ask(nvidia, "core_names", anywhere), pairs)
        faults += [f"no probe uses {name}" for name in missed]
    listed = {probe for title in found if title for probe, _ in found[title]}
    print(f"{len(pairs)} probes; {len(listed)} differ as docs/migrating.md says", flush=True)
    if unjudged:
        print(f"{len(unjudged)} probes need more of a driver than the stand-in has", flush=True)
    if faults:
        raise SystemExit("\n".join(f"error: {fault}" for fault in faults))


if __name__ == "__main__":
    main()
