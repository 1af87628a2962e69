"""Timing on a machine whose speed wanders."""

import statistics
import time
from collections.abc import Callable, Mapping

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


def report(what: str, value: str) -> None:
    print(f"  {what:<62}{value}", flush=True)
