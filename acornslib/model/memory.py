"""The learner's memory, K, kept so that an utterance need touch only its own rows."""

import numpy as np

from .settings import Settings

MAX_CELLS = 500_000_000  # 2 GB
FOLD_BELOW = 1e-6  # new counts are stored as 1 / decay, which would overflow float32 in the end
NEGLIGIBLE = 1e-18  # smaller counts become 0: their products are subnormal, and very slow


class Memory:
    """A matrix of counts that is cheap to scale: they are stored unscaled, beside their decay.

    It starts uniform on [0.2, 1], with each column then scaled to sum to `prior_mass`.
    """

    def __init__(self, n_rows: int, settings: Settings, rng: np.random.Generator) -> None:
        n_drawn = settings.rank + -settings.rank % 8  # as the compiled learner, so both start alike
        self._stored = 0.2 + 0.8 * rng.random((n_rows, n_drawn), np.float32)[:, : settings.rank]
        self._stored *= settings.prior_mass / self._stored.sum(axis=0, dtype=float)
        self._decay = np.ones(settings.rank)
        self._sums = np.full(settings.rank, settings.prior_mass)

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, rows: np.ndarray | slice) -> np.ndarray:
        return self._stored[rows] * self._decay.astype(np.float32)

    @property
    def column_sums(self) -> np.ndarray:
        return self._sums.astype(np.float32)

    def scale(self, factor: float | np.ndarray) -> None:
        """Multiply every count by a number, or each column by its own."""
        self._decay *= factor
        self._sums *= factor
        if self._decay.min() < FOLD_BELOW:
            self._stored, self._decay = self[:], np.ones_like(self._decay)
            self._stored[self._stored < NEGLIGIBLE] = 0

    def add(self, rows: np.ndarray, counts: np.ndarray) -> None:
        """Add counts to some rows, each of which is named once."""
        self._stored[rows] += counts / self._decay.astype(np.float32)
        self._sums += counts.sum(axis=0)
