"""Times transfers, strided copies and allocation beside CuPy and PyTorch.

Each figure is the median of whole times, from the call until the GPU has finished.
"""

import argparse
import importlib.util
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

SIDES = {"ours": "Ours", "cupy": "CuPy", "torch": "PyTorch"}
TURNS = 5
TURN_SECONDS = 0.03


@dataclass(frozen=True)
class Row:
    title: str
    target: float  # our time over CuPy's
    ours: str
    cupy: str
    torch: str
    expected: str | None = None
    calls: int = 1  # before each wait


def upload(title: str, target: float, source: str, torch: str, calls: int = 1) -> Row:
    """The result is in C order on every side."""
    ours, cupy = f"device.asarray({source})", f"cupy.asarray({source}, order='C')"
    return Row(title, target, ours, cupy, torch, source, calls)


def rearrange(title: str, target: float, view: str) -> Row:
    cupy, torch = f"cupy.ascontiguousarray(square{view})", f"square{view}.contiguous()"
    return Row(title, target, f"square{view}.copy()", cupy, torch, f"host_square{view}", 10)


ROWS = [
    upload("Upload 256 MB from NumPy", 0.40, "host_large", "torch.from_numpy(host_large).cuda()"),
    Row(
        "Download 256 MB to a new array",
        0.33,
        "large.get()",
        "large.get()",
        "large.cpu().numpy()",
        "host_large",
    ),
    rearrange("Transpose 4096 x 4096 on the device", 0.6, ".T"),
    rearrange("Copy every second column", 1.1, "[:, ::2]"),
    upload(
        "Upload a reversed array, 4 MB",
        1.0,
        "host_line[::-1]",
        "torch.from_numpy(host_line).cuda().flip(0)",
    ),
    upload(
        "Upload a 1080p image from HWC to CHW",
        1.0,
        "host_image.transpose(2, 0, 1)",
        "torch.from_numpy(host_image).cuda().permute(2, 0, 1).contiguous()",
    ),
    Row(
        "Allocate and free 256 bytes",
        0.4,
        "device.allocate(256, stream=stream)",
        "alloc(256)",
        "torch.cuda.caching_allocator_delete(torch.cuda.caching_allocator_alloc(256))",
        calls=1000,
    ),
    Row(
        "The same, as an array",
        1.0,
        "device.empty(64, 'f4')",
        "cupy.empty(64, 'f4')",
        "torch.empty(64, device='cuda')",
        calls=1000,
    ),
    upload("Upload 1 KB", 1.0, "host_small", "torch.from_numpy(host_small).cuda()"),
    Row("Download 1 KB", 1.0, "small.get()", "small.get()", "small.cpu().numpy()", "host_small"),
]


def host_arrays() -> dict[str, Any]:
    rng = np.random.default_rng(0)
    large = rng.random(64 << 20, np.float32)
    return {
        "host_large": large,
        "host_square": large[: 1 << 24].reshape(4096, 4096),
        "host_line": large[: 1 << 20],
        "host_small": large[:256],
        "host_image": rng.integers(0, 256, (1080, 1920, 3), np.uint8),
    }


def namespace(side: str, host: dict[str, Any]) -> dict[str, Any]:
    """Every side has the arrays on the device, and `wait` and `download`."""
    names: dict[str, Any]
    put: Callable[[Any], Any]
    if side == "ours":
        from cuda.core import Device

        device = Device()
        device.set_current()
        put = device.asarray
        names = {"device": device, "stream": device.create_stream(), "wait": device.sync}
    elif side == "cupy":
        cupy = importlib.import_module("cupy")
        put = cupy.asarray
        names = {"cupy": cupy, "alloc": cupy.cuda.alloc, "wait": cupy.cuda.Device().synchronize}
    else:
        torch = importlib.import_module("torch")
        put = lambda array: torch.from_numpy(array).cuda()  # noqa: E731
        names = {"torch": torch, "wait": torch.cuda.synchronize}
    return host | names | {name: put(host[f"host_{name}"]) for name in ("large", "square", "small")}


def check(row: Row, side: str, names: dict[str, Any]) -> None:
    result = eval(getattr(row, side), names)
    if row.expected is not None:
        if not isinstance(result, np.ndarray):
            result = result.cpu().numpy() if side == "torch" else result.get()
        if not np.array_equal(result, eval(row.expected, names)):
            raise SystemExit(f"{row.title}: {side} gave a wrong result")


def one_turn(row: Row, side: str, names: dict[str, Any]) -> list[float]:
    """The last result is dropped after the clock has stopped."""
    statement, wait = getattr(row, side), names["wait"]
    body = f"    {statement}\n" * (row.calls - 1) + f"    return {statement}"
    exec(f"def batch():\n{body}", names)
    times: list[float] = []
    while sum(times) * row.calls < TURN_SECONDS:
        wait()
        start = time.perf_counter()
        result = names["batch"]()
        wait()
        times.append((time.perf_counter() - start) / row.calls)
        del result
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="TEXT", help="a part of the rows' titles")
    only = parser.parse_args().only.lower()
    host = host_arrays()
    present = [side for side in SIDES if side == "ours" or importlib.util.find_spec(side)]
    sides = {side: namespace(side, host) for side in present}
    print(f"{sides['ours']['device'].name}; microseconds\n")
    print(f"| Case | {' | '.join(SIDES.values())} | Ours / CuPy | Target |\n|---|" + "--:|" * 5)
    for row in (row for row in ROWS if only in row.title.lower()):
        times: dict[str, list[float]] = {side: [] for side in sides}
        for side, names in sides.items():
            check(row, side, names)
        for _ in range(TURNS):
            for side, names in sides.items():
                times[side] += one_turn(row, side, names)
        medians = {side: statistics.median(each) * 1e6 for side, each in times.items()}
        cells = [f"{medians[side]:,.2f}" if side in medians else "" for side in SIDES]
        ratio = medians["ours"] / medians["cupy"] if "cupy" in medians else None
        verdict = (
            "" if ratio is None else f"{ratio:.2f}{'' if ratio <= row.target else ' (missed)'}"
        )
        print(f"| {row.title} | {' | '.join(cells)} | {verdict} | {row.target} |", flush=True)


if __name__ == "__main__":
    main()
