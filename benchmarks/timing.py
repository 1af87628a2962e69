"""Timing on a machine whose speed wanders."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

ACORNS = str(Path(sys.executable).with_name("acorns"))
Work = Callable[[], object]


def side_by_side(works: Mapping[str, Work], n_rounds: int = 7) -> dict[str, float]:
    """Return median seconds. Each is warmed up, and the rounds interleave them."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(1 + n_rounds):
        for name, work in works.items():
            start = time.perf_counter()
            work()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def cost_of(*command: str, env: Mapping[str, str] | None = None) -> tuple[float, float]:
    """Return CPU seconds and peak MB. It runs from a small process, whose memory would count."""
    code = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    cpu, peak = subprocess.check_output([sys.executable, "-c", code, *command], env=env).split()
    return float(cpu), int(peak) / (1e6 if sys.platform == "darwin" else 1e3)


def report(what: str, value: str) -> None:
    print(f"  {what:<62}{value}", flush=True)
