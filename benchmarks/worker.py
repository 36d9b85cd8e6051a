"""One side of the benchmark. Usage: python -m benchmarks.worker ours|nvidia|cupy KERNELS.cubin

Reads "INDEX CALLS BATCHES" a line, and answers as baseline.c does.
"""

import ast
import json
import sys
import timeit
from collections.abc import Callable
from functools import cache
from pathlib import Path

from benchmarks import fixtures
from benchmarks.cases import CASES, Case


def describe(side: str, cubin: Path) -> dict[str, object]:
    """Says which packages this process has, and compiles the kernels if no side has yet."""
    if side == "cupy":
        fixtures.cupy_alone(str(cubin))
        return {"versions": {"cupy": sys.modules["cupy"].__version__}}

    import cuda.bindings
    import cuda.core

    packages = (cuda.bindings, cuda.core)
    facts: dict[str, object] = {
        "versions": {"bindings": cuda.bindings.__version__, "core": cuda.core.__version__},
        "folders": [str(Path(package.__path__[0])) for package in packages],
    }
    try:
        gpu = cuda.core.Device()
    except Exception as error:
        return {**facts, "no_gpu": str(error).splitlines()[0]}
    fixtures.device()
    if side == "ours" and not cubin.exists():
        cubin.write_bytes(fixtures.code().code)
    version = sys.modules["cuda.bindings.driver"].cuDriverGetVersion()[1]
    return {**facts, "gpu": gpu.name, "driver": f"{version // 1000}.{version % 1000 // 10}"}


def require_success(statement: str, names: fixtures.Namespace) -> None:
    """The bindings report failure in their result, and a failed call would look fast."""
    if isinstance(ast.parse(statement).body[0], ast.Expr):
        result = eval(statement, names)
        if isinstance(result, tuple) and result[0] != 0:
            raise RuntimeError(f"{statement} returned {result[0]!r}")


@cache
def prepare(side: str, case: Case, cubin: Path) -> tuple[timeit.Timer, int, Callable[[], object]]:
    """A timer, how many calls one of its loops makes, and how to wait for the GPU."""
    if side == "cupy":
        statement, names = str(case.cupy), fixtures.cupy_alone(str(cubin))
    else:
        statement = case.nvidia if side == "nvidia" and case.nvidia else case.statement
        names = getattr(fixtures, case.fixture)()
    if case.calls > 1:
        require_success(statement, names)
    # Unrolled, so that the loop's own cost is not taken for the call's.
    copies = min(case.calls, 10)
    timer = timeit.Timer("\n".join([statement] * copies), globals=names)
    return timer, copies, names.get("synchronize", lambda: None)


def time_case(side: str, case: Case, cubin: Path, calls: int, batches: int) -> list[float]:
    timer, copies, synchronize = prepare(side, case, cubin)
    times = []
    for _ in range(batches):
        synchronize()
        times.append(timer.timeit(calls // copies) / calls * 1e9)
    synchronize()
    return times


def main(side: str, cubin: Path) -> None:
    print(json.dumps(describe(side, cubin)), flush=True)
    for line in sys.stdin:
        index, calls, batches = map(int, line.split())
        answer: dict[str, object]
        try:
            answer = {"times": time_case(side, CASES[index], cubin, calls, batches)}
        except Exception as error:
            answer = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
