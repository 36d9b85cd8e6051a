"""Turns the measurements into ratios, a table and a chart."""

import statistics
from dataclasses import dataclass, field
from html import escape

SIDES = {"c": "C", "ours": "Ours", "nvidia": "NVIDIA", "cupy": "CuPy"}

# A smaller difference from C, or share of C's time, is noise that would flatter a ratio.
LEAST_OVERHEAD_NS = 20
LEAST_OVERHEAD_SHARE = 0.03


@dataclass
class Row:
    title: str
    unit: str = "ns"
    per_call: bool = False
    same_work: bool = True
    samples: dict[str, list[float]] = field(default_factory=dict)  # one for each process
    overheads: dict[str, list[float]] = field(default_factory=dict)

    def add_round(self, times: dict[str, list[float]]) -> None:
        """Each turn is compared with C's in the same moment, because a host's speed drifts."""
        for side, turns in times.items():
            self.samples.setdefault(side, []).append(statistics.median(turns))
            if "c" in times and side != "c":
                added = [turn - c for turn, c in zip(turns, times["c"], strict=True)]
                self.overheads.setdefault(side, []).append(statistics.median(added))

    def median(self, side: str) -> float:
        return statistics.median(self.samples[side])

    def overhead(self, side: str) -> float:
        if side not in self.overheads:
            return self.median(side)
        least = max(LEAST_OVERHEAD_NS, LEAST_OVERHEAD_SHARE * self.median("c"))
        return max(statistics.median(self.overheads[side]), least)

    @property
    def ratio(self) -> float | None:
        if not {"ours", "nvidia"} <= self.samples.keys() or not self.overhead("nvidia"):
            return None
        return self.overhead("ours") / self.overhead("nvidia")

    def cell(self, side: str) -> str:
        if side not in self.samples:
            return ""
        digits, values = int(self.unit != "ns"), self.samples[side]
        text = f"{self.median(side):,.{digits}f}"
        if len(values) > 1:
            text += f" ± {(max(values) - min(values)) / 2:,.{digits}f}"
        return text


def geometric_mean(rows: list[Row]) -> float | None:
    ratios = [row.ratio for row in rows if row.per_call and row.ratio]
    return statistics.geometric_mean(ratios) if ratios else None


def table(rows: list[Row]) -> str:
    lines = [f"| Case | Unit | {' | '.join(SIDES.values())} | Ratio |", "|---|---|" + "--:|" * 5]
    for row in rows:
        cells = [row.cell(side) for side in SIDES]
        ratio = "" if row.ratio is None else f"{row.ratio:.2f}"
        title = row.title + ("" if row.same_work else " †")
        lines.append(f"| {' | '.join([title, row.unit, *cells, ratio])} |")
    if not all(row.same_work for row in rows):
        lines.append("\n† NVIDIA's side passes bare addresses, so it checks and orders nothing.")
    if mean := geometric_mean(rows):
        lines.append(f"\nGeometric mean of the per-call ratios: {mean:.2f}")
    return "\n".join(lines)


def chart(rows: list[Row]) -> str:
    """An SVG with one bar for each ratio."""
    bars = [(row.title, row.ratio) for row in rows if row.ratio is not None]
    left, width, step, top = 290, 380, 18, 46
    scale = width / max([1.0, *(ratio for _, ratio in bars)])
    bottom = top + step * len(bars)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + width + 50}" '
        f'height="{bottom + 10}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20" font-size="14">Our overhead as a fraction of NVIDIA\'s</text>',
        f'<path d="M{left + scale:.0f} {top - 4}V{bottom}" stroke="#888"/>',
        f'<text x="{left + scale:.0f}" y="{top - 8}" text-anchor="middle">NVIDIA</text>',
    ]
    for index, (title, ratio) in enumerate(bars):
        y, length = top + step * index, ratio * scale
        parts += [
            f'<text x="{left - 8}" y="{y + 11}" text-anchor="end">{escape(title)}</text>',
            f'<rect x="{left}" y="{y}" width="{length:.0f}" height="14" fill="#2a6fb0"/>',
            f'<text x="{left + length + 5:.0f}" y="{y + 11}">{ratio:.2f}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
