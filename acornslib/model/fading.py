"""The learner's matrix K, kept so that forgetting need not touch its eight million counts."""

from typing import Any

import numpy as np

from ..errors import InputError
from .settings import Settings

FOLD_BELOW = 1e-6  # counts are stored divided by the decay, and would overflow float32 in the end
NEGLIGIBLE = 1e-18  # smaller counts become 0: their products are subnormal, and very slow


def read_only(array: np.ndarray) -> np.ndarray:
    """Protect an array that is shared, or in which an edit would be lost."""
    array.flags.writeable = False
    return array


class FadingCounts:
    """A matrix that is cheap to scale, and that knows its column sums.

    Read rows with `K[rows]`, and change them with `K[rows] = counts`. The counts start uniform on
    [0.2, 1], and each column is then scaled to sum to `prior_mass`.
    """

    def __init__(self, n_rows: int, settings: Settings, rng: np.random.Generator) -> None:
        # The compiled learner rounds the rank up to a multiple of 8. Drawing as many starts alike.
        drawn = rng.random((n_rows, -(-settings.rank // 8) * 8), np.float32)
        self._stored = 0.2 + 0.8 * drawn[:, : settings.rank]
        self._stored *= settings.prior_mass / self._stored.sum(axis=0, dtype=float)
        self._decay = np.ones(settings.rank)  # the true counts are the stored ones times this
        self._stored_sums = self._stored.sum(axis=0, dtype=float)
        self._positions = np.arange(n_rows)

    def __getitem__(self, rows: Any) -> np.ndarray:
        if isinstance(rows, tuple):
            raise InputError("K gives whole rows. For a column, write K[rows][:, column].")
        return read_only(self._stored[rows] * self._decay.astype(np.float32))

    def __setitem__(self, rows: Any, counts: np.ndarray) -> None:
        if np.min(counts) < 0:
            raise InputError("K cannot hold negative counts.")
        distinct = np.unique(self._positions[rows])
        self._stored_sums -= self._stored[distinct].sum(axis=0, dtype=float)
        self._stored[rows] = counts / self._decay.astype(np.float32)
        self._stored_sums += self._stored[distinct].sum(axis=0, dtype=float)

    @property
    def column_sums(self) -> np.ndarray:
        return (self._stored_sums * self._decay).astype(np.float32)

    def scale(self, factor: float | np.ndarray) -> None:
        """Multiply every count by a number, or each column by its own."""
        self._decay *= factor
        if self._decay.min() < FOLD_BELOW:
            counts, self._decay = self[:], np.ones_like(self._decay)
            self._stored = np.where(counts < NEGLIGIBLE, 0, counts)
            self._stored_sums = self._stored.sum(axis=0, dtype=float)
