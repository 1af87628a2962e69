"""The learner's compiled loops. `model/nmf.py` gives the equations that they compute.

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

from ...errors import announce
from .simd import (
    LANES,
    add_rows,
    divide_by_rows,
    gather_rows,
    prefetch_rows,
    regrow_rows,
    store_row,
)

FOLD_BELOW = 1e-6  # new counts enter as 1 / decay, which would overflow float32 in the end
NEGLIGIBLE = 1e-18  # smaller numbers become 0: their products are subnormal, and very slow
TOLERANCE = 1e-4  # "converged": no column's share of the reconstruction moves by more
MAX_ITERATIONS = 2000
N_PLAIN_ITERATIONS = 2  # before the converged test speeds up
N_FETCHING = 8  # iterations of the converged test that fetch the next utterance
MAX_STEP = 4.0  # the most that a sped-up iteration multiplies or divides a column by

compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})


class _Announcer(event.Listener):
    """Tells the user when numba compiles these loops, and not when it loads them."""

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
def _scratch(indptr: np.ndarray, n_labels: int, width: int) -> Scratch:
    longest = 0
    for u in range(len(indptr) - 1):
        longest = max(longest, indptr[u + 1] - indptr[u])
    n = longest + n_labels + 2 * LANES  # with the padding, and the prefetch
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
    work.counts[n : n + LANES] = 0
    return n


@compiled
def _following(indptr: np.ndarray, indices: np.ndarray, u: int) -> np.ndarray:
    """Return the rows of the utterance after u, and none after the last."""
    return indices[indptr[u + 1] : indptr[min(u + 2, len(indptr) - 1)]]


@compiled
def _part(rows: np.ndarray, number: int, n_parts: int) -> np.ndarray:
    return rows[len(rows) * number // n_parts : len(rows) * (number + 1) // n_parts]


@compiled
def _total(values: np.ndarray, n: int) -> float:
    """Sum the first n values. numba's own sum adds them one at a time."""
    total = 0.0
    for i in range(n):
        total += values[i]
    return total


@compiled
def _explain(
    K: np.ndarray,
    floor: float,
    work: Scratch,
    n: int,
    g: np.ndarray,
    gather: bool,
    ahead: np.ndarray,
) -> None:
    """Share the utterance's counts among the columns: g_j <- h_j * sum_i W_ij v_i / (W h)_i.

    An utterance's first pass must `gather` its rows, which lie scattered in memory. So that it need
    not wait for them, the passes over the utterance before it fetch them `ahead`, a few at a step.
    """
    rows, counts, gathered, ratios, weights, sums = work
    scale = 1 / _total(g, len(g))
    for j in range(len(g)):
        g[j] *= scale
        weights[j] = g[j] if g[j] > NEGLIGIBLE else 0
    sums[:] = 0
    n_fetched = 0
    # Adding runs one step behind dividing, so that neither waits for the other.
    for i in range(0, n + LANES, LANES):
        if i < n:
            if n_fetched + LANES <= len(ahead) and n_fetched * n <= i * len(ahead):
                prefetch_rows(K, n_fetched, ahead)
                n_fetched += LANES
            if gather:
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
def _learn_one(
    K: np.ndarray,
    column_sums: np.ndarray,
    decay: float,
    floor: float,
    work: Scratch,
    n: int,
    n_labels: int,
    g: np.ndarray,
    n_iterations: int,
    n_joint: int,
    ahead: np.ndarray,
) -> None:
    """Learn the utterance in the work space: n rows, of which the last are its keywords'."""
    mass = column_sums[0] + column_sums[1] + floor * len(K)
    for iteration in range(n_iterations):
        g /= mass
        _explain(K, floor, work, n, g, iteration == 0, _part(ahead, iteration, n_iterations))
    # Each further pass shares out the counts, as C, and leaves K + C in the work space.
    added, to_labels = np.zeros(len(g)), np.zeros((n_labels, len(g)))
    for iteration in range(1 + n_joint):
        g /= mass + added
        _explain(K, floor, work, n, g, False, ahead[:0])
        gains = work.weights / np.float32(decay)
        for j in range(len(g)):
            added[j] = g[j] / decay
        for label in range(n_labels):
            old, new, ratio = (
                K[work.rows[n - 1 - label]],
                to_labels[label],
                work.ratios[n - 1 - label],
            )
            for j in range(len(g)):
                new[j] = (old[j] + new[j] + floor) * gains[j] * ratio
        for i in range(0, n, LANES):
            regrow_rows(work.gathered, i, K, work.rows, floor, gains, work.ratios)
            if iteration == n_joint:
                for lane in range(min(LANES, n - i)):
                    store_row(work.gathered, i, lane, K, work.rows[i + lane])
    to_keywords = to_labels.sum(axis=0)
    for j in range(len(g)):
        column_sums[0, j] += max(added[j] - to_keywords[j], 0.0)
        column_sums[1, j] += to_keywords[j]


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
    n_joint: int,
) -> float:
    """Learn the last `len(starts)` utterances in place, and return the new decay.

    `starts` is steps x memory x rank: the first h of each utterance that a step learns from.
    Utterances before those are the ones still in memory. `keyword_rows` has a line for each
    utterance, filled up with -1.
    """
    n_steps, memory, rank = starts.shape
    work = _scratch(indptr, keyword_rows.shape[1], K.shape[1])
    for step in range(n_steps):
        decay *= forgetting
        if decay < FOLD_BELOW:
            fold(K, column_sums, np.full(rank, decay), n_acoustic)
            decay = 1.0
        floor = smoothing / len(K) / decay
        newest = len(keyword_rows) - n_steps + step
        for u in range(max(0, newest - memory + 1), newest + 1):
            n = _take(work, indices, data, indptr[u], indptr[u + 1])
            n_labels = 0
            for row in keyword_rows[u]:
                n_labels += row >= 0
            for label in range(n_labels):
                work.rows[n], work.counts[n] = keyword_rows[u, label], label_count / n_labels
                n += 1
            work.counts[n : n + LANES] = 0
            g, ahead = starts[step, newest - u].copy(), _following(indptr, indices, u)
            _learn_one(
                K, column_sums, decay, floor, work, n, n_labels, g, n_iterations, n_joint, ahead
            )
    return decay


@compiled
def _familiarity(K: np.ndarray, floor: float, work: Scratch, n: int, g: np.ndarray) -> float:
    """Return minus the divergence of the counts from their reconstruction, per count."""
    scale = g.sum()
    _explain(K, floor, work, n, g.copy(), False, work.rows[:0])
    divergence, total = 0.0, 0.0
    for i in range(n):
        if work.counts[i] > 0:
            divergence += work.counts[i] * np.log(work.ratios[i] / scale)
            total += work.counts[i]
    return -divergence / total


@compiled
def _speed_up(before: np.ndarray, after: np.ndarray, steps: np.ndarray, is_early: bool) -> None:
    """Carry an iteration further, in place: twice its own step, and half of the last, in logs.

    That is momentum, and the fixed points stay the same. Where the last step now leads uphill,
    it is forgotten. `before` and `after` are the columns' shares, and `steps` are factors.
    """
    slope = 0.0
    for j in range(len(steps)):
        slope += (after[j] - before[j]) * (steps[j] - 1)
    is_plain = is_early or slope < 0
    for j in range(len(steps)):
        ratio = after[j] / (before[j] + 1e-300)
        step = min(max(ratio * ratio * np.sqrt(steps[j]), 1 / MAX_STEP), MAX_STEP)
        steps[j] = ratio if is_plain else step
        after[j] = before[j] * steps[j] if before[j] > NEGLIGIBLE else 0.0


@compiled
def _converge(
    K: np.ndarray,
    floor: float,
    work: Scratch,
    n: int,
    g: np.ndarray,
    acoustic_mass: np.ndarray,
    ahead: np.ndarray,
) -> None:
    """Update g until a plain iteration moves no column's share by more than the tolerance."""
    total, rank = _total(work.counts, n), len(g)
    before, steps = np.empty(rank), np.ones(rank)
    for iteration in range(MAX_ITERATIONS):
        for j in range(rank):
            before[j] = g[j] * acoustic_mass[j]
        _explain(K, floor, work, n, g, iteration == 0, _part(ahead, iteration, N_FETCHING))
        scale, n_moving = total / _total(before, rank), 0
        for j in range(rank):
            before[j] *= scale
            n_moving += abs(g[j] - before[j]) > TOLERANCE * total
        if n_moving:
            _speed_up(before, g, steps, iteration < N_PLAIN_ITERATIONS)
        for j in range(rank):
            g[j] /= acoustic_mass[j]
        if iteration and not n_moving:
            return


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
    work = _scratch(indptr, 0, K.shape[1])
    g = np.empty(rank)
    for u in range(len(activations)):
        n = _take(work, indices, data, indptr[u], indptr[u + 1])
        if _total(work.counts, n) == 0:
            continue
        for j in range(rank):
            g[j] = first_g[j]
        ahead = _following(indptr, indices, u)
        if n_iterations == 0:
            _converge(K, floor, work, n, g, acoustic_mass, ahead)
        for iteration in range(n_iterations):
            _explain(K, floor, work, n, g, iteration == 0, _part(ahead, iteration, n_iterations))
            for j in range(rank):
                g[j] /= acoustic_mass[j]
        for k in range(activations.shape[1]):
            activation = 0.0
            for j in range(rank):
                activation += (K[n_acoustic + k, j] + floor) * g[j]
            activations[u, k] = activation
        if len(familiarity):
            familiarity[u] = _familiarity(K, floor, work, n, g)
