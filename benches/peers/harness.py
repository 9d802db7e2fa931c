"""Running our side, timing the peer's, and writing tables."""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

Array = NDArray[Any]

ROOT = Path(__file__).resolve().parents[2]
LABELSHIFT = ROOT / "target/release/labelshift"


def ours(task: str, arrays: dict[str, Array] | None = None, **settings: object) -> Any:
    """Runs one task of the Rust side on these arrays."""
    with tempfile.TemporaryDirectory() as folder:
        for name, array in (arrays or {}).items():
            np.save(Path(folder, name), np.ascontiguousarray(array, dtype=np.float64))
        request = json.dumps({"task": task, "folder": folder, **settings})
        return json.loads(subprocess.check_output([ROOT / "target/release/ls-benches", request]))


def seconds(work: Callable[[], object]) -> float:
    """The median time of three runs, or of one that takes over two seconds."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 2:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    # BLAS threads spin for a moment after their work, and would slow whatever is timed next.
    time.sleep(0.2)
    return statistics.median(times)


def on_best_threads(work: Callable[[], object]) -> float:
    """Small matrices are often faster on one BLAS thread than on all, so the peer gets the better."""
    with threadpool_limits(1):
        alone = seconds(work)
    return min(alone, seconds(work))


def labelshift(*arguments: object) -> tuple[float, float, str]:
    """The command's seconds, peak megabytes and output."""
    start, peak = time.perf_counter(), 0.0
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen([LABELSHIFT, *map(str, arguments)], stdout=output, stderr=subprocess.DEVNULL)
        # The kernel's count for a child starts from its parent's size, so ask the process itself.
        while process.poll() is None:
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                if line.startswith("VmHWM:"):
                    peak = float(line.split()[1]) / 1e3
            time.sleep(0.002)
        elapsed = time.perf_counter() - start
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        return elapsed, peak, output.read()


def duration(value: float) -> str:
    units = [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)]
    unit, size = next((unit for unit in units if value >= unit[1]), units[-1])
    return f"{float(f'{value / size:.3g}'):g} {unit}"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.1f}×"


def geometric_mean(values: Iterable[float]) -> float:
    return statistics.geometric_mean(values)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [header, rule, *rows])
