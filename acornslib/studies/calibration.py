"""Calibration: the two settings that the papers omit, chosen once to fit two of their numbers.

It uses `synthetic` alone, and seeds that no reported result uses.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from .._io import parameters as p
from .._io.parameters import option
from .._io.tables import select
from ..sweeps import cached_summary
from .study import Study, Tables, seeds_option

FIRST_SEED = 1000
N_TRAIN = 2160
FINAL_FUZZY = 0.60  # claim 6
FIRST_SPEAKER_FINAL_CRISP = 0.72  # claim 12


@dataclass(frozen=True, kw_only=True)
class Calibration(Study):
    name = "calibration"

    n_seeds: int = seeds_option(5)
    forgetting_grid: Sequence[float] = option(
        tuple(step / 1000 for step in range(990, 1001)), p.several(p.number(0.5, 1)), "Rates"
    )
    iterations_grid: Sequence[int] = option(
        (1, 2, 3, 4, 5, 7, 10, 20), p.several(p.whole(1)), "Test iterations"
    )

    def compute(self) -> Tables:
        scores = cached_summary(
            condition=["blocked", "mixed"],
            seeds=list(range(FIRST_SEED, FIRST_SEED + self.n_seeds)),
            set={"checkpoints": [N_TRAIN]},
            grid={"forgetting": self.forgetting_grid, "test_iterations": self.iterations_grid},
            thresholds=[0],
        ).thresholds
        by = ["forgetting", "test_iterations", "seed"]
        learners = {
            "final_fuzzy": select(scores, condition="mixed").groupby(by).fuzzy.mean(),
            "first_crisp": select(scores, condition="blocked", speaker="A")
            .groupby(by)
            .crisp.mean(),
        }
        return {"learners": pd.DataFrame(learners).reset_index()}


def surface(learners: pd.DataFrame) -> pd.DataFrame:
    """Return every cell of the grid with its root-mean-square error, the best first."""
    cells = learners.groupby(["forgetting", "test_iterations"]).mean().drop(columns="seed")
    misses = cells - [FINAL_FUZZY, FIRST_SPEAKER_FINAL_CRISP]
    return (
        cells.assign(error=(misses**2).mean(axis=1) ** 0.5)
        .sort_values("error", kind="stable")
        .reset_index()
    )
