"""Which row of docs/migrating.md a difference belongs to. rows.toml lists the cases of each row."""

import re
import tomllib
from pathlib import Path

from peer.compare import SAME_WORDS, UNPREPARED, WE_CRASH

REPOSITORY = Path(__file__).resolve().parents[2]
ROWS = tomllib.loads(Path(__file__).with_name("rows.toml").read_text())


def _matches(pattern, probe, difference):
    texts = {"probe": probe.source, **difference._asdict()}
    return all(re.search(wanted, texts[part]) for part, wanted in pattern.items())


def row_for(probe, difference):
    if difference.kind in (SAME_WORDS, UNPREPARED, WE_CRASH):
        return None
    for title, row in ROWS.items():
        if any(_matches(pattern, probe, difference) for pattern in row.get("shown_by", ())):
            return title
    return None


def _titles_in_manual():
    table = (REPOSITORY / "docs/migrating.md").read_text().partition("## Every deliberate")[2]
    return set(re.findall(r"^\| (.+?) \|.*\n(?!\|-)", table, re.MULTILINE))


def _exists(test):
    file, _, name = test.partition("::")
    path = REPOSITORY / "tests" / file
    return path.is_file() and f"def {name}" in path.read_text()


def faults_in_manual():
    titles, named = _titles_in_manual(), {case["row"] for case in ROWS.values()}
    faults = [f"rows.toml lacks the row: {title}" for title in sorted(titles - named)]
    faults += [f"docs/migrating.md lacks the row: {title}" for title in sorted(named - titles)]
    tests = [row["tested_by"] for row in ROWS.values() if "tested_by" in row]
    return faults + [f"rows.toml names no test: {test}" for test in tests if not _exists(test)]


def unseen(found):
    """Cases that neither a probe shows nor a test of our side stands for."""
    return [title for title, row in ROWS.items() if not (found.get(title) or "tested_by" in row)]
