"""Completes a header that names some of a video's frames, as in `F0, F33, F67`, and not others.

DataWiz, which writes iCharts, heads no frame before `F0`, and may stop short of the last.
"""

import functools
import re

import numpy as np

ADVICE = (
    "If they are an iChart's frames, head each with its time from the word's onset in ms, as in "
    "F300."
)
_HEADING = re.compile(r"F(-?\d+)", re.IGNORECASE)
_LEAST_HEADED = 3  # frames; fewer do not show that their step is even
_ROUNDING_MS = 1  # one frame is `F3566` or `F3567`


def has_frames(header: list[str]) -> bool:
    return sum(bool(_HEADING.fullmatch(name)) for name in header) >= _LEAST_HEADED


def continued(header: list[str], longest: list[str]) -> list[str]:
    """Let a header that stops short go on as the longest does, if the two end in step."""
    n_named = max((n + 1 for n, name in enumerate(header) if name), default=0)
    ends = [re.fullmatch(r"F?(-?\d+)", each[n_named - 1]) for each in (header, longest)]
    if ends[0] and ends[1] and abs(int(ends[0][1]) - int(ends[1][1])) <= _ROUNDING_MS:
        return header[:n_named] + longest[n_named:]
    return header


@functools.lru_cache(64)
def _step(columns: tuple[int, ...], times: tuple[int, ...]) -> float | None:
    """Give the time from one column to the next, if it is even. A video's rate is usually whole."""
    n_steps, since_first = np.subtract(columns, columns[0]), np.subtract(times, times[0])
    if since_first[-1] <= 0:
        return None
    measured = since_first[-1] / n_steps[-1]
    for step in (1000 / max(1, round(1000 / measured)), measured):
        if np.abs(since_first - step * n_steps).max() <= min(_ROUNDING_MS + 0.5, step / 2):
            return float(step)
    return None


def with_all_frames(header: list[str]) -> list[str]:
    """Give its time to each blank heading that adjoins the headed frames."""
    if not has_frames(header):
        return header
    times = {n: int(x[1]) for n, name in enumerate(header) if (x := _HEADING.fullmatch(name))}
    if (step := _step(tuple(times), tuple(times.values()))) is None:
        return header
    first, last = min(times), max(times)
    start = max((n + 1 for n in range(first) if header[n]), default=first)
    end = min((n for n in range(last + 1, len(header)) if header[n]), default=len(header))
    return [
        f"F{round(times[first] + step * (n - first))}" if start <= n < end and not name else name
        for n, name in enumerate(header)
    ]
