"""The learner's compiled loops. `nmf.py` gives the equations that they compute.

Three identities make an utterance cost (its non-zero rows) x rank, and change no result.

- Forgetting is one scalar: the true counts are `decay * K`.
- W is never built. With `floor = smoothing / n / decay` and `mass` the column sums of
  `K + floor`, W is `(K + floor) / mass`. So the loops work on `g = h / mass`.
- An update of h does not depend on the scale of h, so `g` is scaled to sum to 1 in float32.

K has the acoustic rows, then the keywords' rows. Its width is the rank, padded with zeros.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numba.core import event

from ..errors import announce
from .simd import LANES, add_rows, divide_by_rows, gather_rows, grow_row, prefetch_rows

FOLD_BELOW = 1e-6  # new counts enter as 1 / decay, which would overflow float32 in the end
NEGLIGIBLE = 1e-18  # smaller numbers become 0: their products are subnormal, and very slow
TOLERANCE = 1e-4  # "converged": no column's share of the reconstruction moves by more
MAX_ITERATIONS = 2000

compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})


class _Announcer(event.Listener):
    """numba calls this when it compiles, and not when it loads from its cache."""

    def on_start(self, compilation: event.Event) -> None:
        if compilation.data["dispatcher"].py_func.__module__ == __name__:
            announce("Compiling the learner for this machine, which is needed only once")

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())


class Scratch(NamedTuple):
    """Work space for one utterance, padded with zero counts to a multiple of `LANES`."""

    rows: np.ndarray
    counts: np.ndarray
    gathered: np.ndarray  # those rows of K, as tiles
    ratios: np.ndarray  # v / (W h), by row
    weights: np.ndarray  # g, scaled to sum to 1
    sums: np.ndarray  # K' ratios, by column


@compiled
def _scratch(indptr: np.ndarray, width: int) -> Scratch:
    longest = 0
    for u in range(len(indptr) - 1):
        longest = max(longest, indptr[u + 1] - indptr[u])
    n = longest + 1 + 2 * LANES  # the keyword's row, the padding, and the prefetch
    return Scratch(
        np.zeros(n, np.int32),
        np.zeros(n, np.float32),
        np.empty((n, width), np.float32),
        np.zeros(n, np.float32),
        np.zeros(width, np.float32),
        np.zeros(width, np.float32),
    )


@compiled
def _take(work: Scratch, indices: np.ndarray, data: np.ndarray, first: int, last: int) -> int:
    """Copy one utterance into the work space, and return its number of rows."""
    n = last - first
    rows, counts = indices[first:last], data[first:last]
    for i in range(n):
        work.rows[i], work.counts[i] = rows[i], counts[i]
    for i in range(n, n + 1 + LANES):
        work.counts[i] = 0
    return n


@compiled
def _total(values: np.ndarray, n: int) -> float:
    """Sum the first n values. numba's own sum adds them one at a time."""
    total = 0.0
    for i in range(n):
        total += values[i]
    return total


@compiled
def _explain(
    K: np.ndarray, floor: float, work: Scratch, n: int, g: np.ndarray, fetch: bool
) -> None:
    """Share the utterance's counts among the columns: g_j <- h_j * sum_i W_ij v_i / (W h)_i.

    An utterance's first pass must `fetch` its rows, so that the wait for memory overlaps the sums.
    """
    rows, counts, gathered, ratios, weights, sums = work
    scale = 1 / _total(g, len(g))
    for j in range(len(g)):
        g[j] *= scale
        weights[j] = g[j] if g[j] > NEGLIGIBLE else 0
    sums[:] = 0
    # Adding runs one step behind dividing, so that neither waits for the other.
    for i in range(0, n + LANES, LANES):
        if i < n:
            if fetch:
                prefetch_rows(K, i + LANES, rows)
                gather_rows(gathered, i, K, rows)
            divide_by_rows(gathered, i, weights, floor, counts, ratios)
        if i > 0:
            add_rows(gathered, i - LANES, ratios, sums)
    from_floor = floor * _total(ratios, n)
    for j in range(len(g)):
        g[j] *= sums[j] + from_floor


@compiled
def fold(K: np.ndarray, column_sums: np.ndarray, factors: np.ndarray, n_acoustic: int) -> None:
    """Multiply K's columns by `factors`, and count their acoustic and keyword sums afresh."""
    column_sums[:] = 0
    for i in range(len(K)):
        row, total = K[i], column_sums[int(i >= n_acoustic)]
        for j in range(len(total)):
            value = row[j] * factors[j]
            row[j] = value if value > NEGLIGIBLE else 0
            total[j] += row[j]


@compiled
def learn(
    K: np.ndarray,
    column_sums: np.ndarray,
    decay: float,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    keyword_rows: np.ndarray,
    starts: np.ndarray,
    n_acoustic: int,
    label_count: float,
    smoothing: float,
    forgetting: float,
    n_iterations: int,
) -> float:
    """Learn the last `len(starts)` utterances in place, and return the new decay.

    `starts` is steps x memory x rank: the first h of each utterance that a step learns from.
    Utterances before those are the ones still in memory.
    """
    n_steps, memory, rank = starts.shape
    work = _scratch(indptr, K.shape[1])
    for step in range(n_steps):
        decay *= forgetting
        if decay < FOLD_BELOW:
            fold(K, column_sums, np.full(rank, decay), n_acoustic)
            decay = 1.0
        floor = smoothing / len(K) / decay
        newest = len(keyword_rows) - n_steps + step
        for u in range(max(0, newest - memory + 1), newest + 1):
            n = _take(work, indices, data, indptr[u], indptr[u + 1])
            work.rows[n], work.counts[n] = keyword_rows[u], label_count
            mass = column_sums[0] + column_sums[1] + floor * len(K)
            g = starts[step, newest - u].copy()
            for iteration in range(n_iterations + 1):  # the last pass shares out the counts
                g /= mass
                _explain(K, floor, work, n + 1, g, iteration == 0)
            for j in range(rank):
                label = (K[keyword_rows[u], j] + floor) * work.weights[j] * work.ratios[n]
                column_sums[0, j] += max(g[j] - label, 0.0) / decay
                column_sums[1, j] += label / decay
            gains = work.weights / np.float32(decay)
            for i in range(n + 1):
                grow_row(K, work.rows[i], floor, gains, work.ratios[i])
    return decay


@compiled
def _familiarity(K: np.ndarray, floor: float, work: Scratch, n: int, g: np.ndarray) -> float:
    """Minus the divergence of the counts from their reconstruction, per count."""
    scale = g.sum()
    _explain(K, floor, work, n, g.copy(), False)
    divergence, total = 0.0, 0.0
    for i in range(n):
        if work.counts[i] > 0:
            divergence += work.counts[i] * np.log(work.ratios[i] / scale)
            total += work.counts[i]
    return -divergence / total


@compiled
def respond(
    K: np.ndarray,
    column_sums: np.ndarray,
    floor: float,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    n_iterations: int,
    activations: np.ndarray,
    familiarity: np.ndarray,
) -> None:
    """Fill `activations`, and `familiarity` unless it is empty. Zero iterations: converge."""
    rank = column_sums.shape[1]
    n_acoustic = len(K) - activations.shape[1]
    acoustic_mass = column_sums[0] + floor * n_acoustic
    first_g = 1 / (column_sums[0] + column_sums[1] + floor * len(K))
    work = _scratch(indptr, K.shape[1])
    g, shares = np.empty(rank), np.empty(rank)
    for u in range(len(activations)):
        n = _take(work, indices, data, indptr[u], indptr[u + 1])
        total = _total(work.counts, n)
        if total == 0:
            continue
        for j in range(rank):
            g[j], shares[j] = first_g[j], 0.0
        for iteration in range(n_iterations or MAX_ITERATIONS):
            _explain(K, floor, work, n, g, iteration == 0)
            n_moving = 0
            for j in range(rank):
                n_moving += abs(g[j] - shares[j]) > TOLERANCE * total
                shares[j] = g[j]
                g[j] /= acoustic_mass[j]
            if n_iterations == 0 and n_moving == 0:
                break
        for k in range(activations.shape[1]):
            activation = 0.0
            for j in range(rank):
                activation += (K[n_acoustic + k, j] + floor) * g[j]
            activations[u, k] = activation
        if len(familiarity):
            familiarity[u] = _familiarity(K, floor, work, n, g)
