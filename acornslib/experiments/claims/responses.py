"""One condition's activations, reduced to arrays of learners x checkpoints x test tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ...errors import InputError
from ...files.tables import require_numbers
from ...model import rules
from ...scores.scoring import judge
from ..run import MAX_ROWS

LEARNER = ["codebook_seed", "seed"]  # the columns that tell learners apart
_TOKEN = ["speaker", "keyword", "utterance"]
_ARRAYS = ("crisp", "fuzzy", "top", "lead")


def _numbered(rows: pd.DataFrame, columns: list[str]) -> tuple[np.ndarray, pd.DataFrame]:
    """Number each row by its values in some columns, and list those values in order."""
    groups = rows.groupby(columns, observed=True)
    return groups.ngroup().to_numpy(), groups.size().index.to_frame(index=False)


def _completed(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the columns that the claims use. A table need not name its seeds or its utterances."""
    rows = rows[[name for name in [*LEARNER, "n_trained", *_TOKEN] if name in rows]]
    rows.attrs = {}
    require_numbers(rows, "n_trained")
    for name in rows:
        if rows[name].isna().any() or rows[name].eq("").any():
            raise InputError(f"Some rows have no {name}. Fill it in, or leave those rows out.")
    rows = rows.assign(**{name: 0 for name in LEARNER if name not in rows})
    if "utterance" not in rows:
        rows["utterance"] = rows.groupby(list(rows), observed=True).cumcount()
    return rows.astype({"speaker": str})


@dataclass(frozen=True, eq=False)
class Responses:
    """Holds each response's scores and its winner's share and lead, or NaN if there is none."""

    learners: pd.DataFrame
    checkpoints: np.ndarray
    tokens: pd.DataFrame
    n_keywords: int
    chance: float
    crisp: np.ndarray
    fuzzy: np.ndarray
    top: np.ndarray
    lead: np.ndarray

    @classmethod
    def of(cls, activations: pd.DataFrame) -> Self:
        judged = judge(activations)
        judged.need_one_keyword("The papers' claims need")
        rows = _completed(judged.rows)
        places, labels = zip(
            *(_numbered(rows, columns) for columns in (LEARNER, ["n_trained"], _TOKEN)), strict=True
        )
        learners, checkpoints, tokens = labels
        shape = tuple(map(len, labels))
        if np.prod(shape) > 2 * MAX_ROWS:
            raise InputError("The claims need every learner to be tested on the same utterances.")
        cells = np.ravel_multi_index(places, shape)
        if np.bincount(cells).max() > 1:
            raise InputError(
                "Two rows have the same condition, seed, n_trained, speaker, keyword and "
                "utterance. If the table holds several models or settings, judge one at a time."
            )
        arrays: dict[str, Any] = {name: np.full(shape, np.nan) for name in _ARRAYS}
        for name, array in arrays.items():
            array.flat[cells] = getattr(judged, name)
        about = len(judged.keywords), float(judged.chance.mean().round(12))
        return cls(learners, checkpoints.n_trained.to_numpy(), tokens, *about, **arrays)

    @staticmethod
    def joined(parts: Sequence["Responses"]) -> "Responses":
        """Join the responses of learners who took the same tests."""
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS
        }
        learners = pd.concat([part.learners for part in parts], ignore_index=True)
        return replace(parts[0], learners=learners, **arrays)

    def scored(self, measure: str, theta_abs: float, theta_rel: float) -> np.ndarray:
        """Score each response as `score` does."""
        if measure in ("crisp", "fuzzy"):
            return getattr(self, measure)
        outcomes = rules.outcomes(
            self.crisp, rules.is_decided(self.top, self.lead, theta_abs, theta_rel)
        )
        return np.where(np.isnan(self.crisp), np.nan, getattr(outcomes, measure))
