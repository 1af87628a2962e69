"""Scoring: tables of activations in, tables of scores out.

Each row is first scaled to sum to 1, over the keywords that it offers.

- crisp: the true keyword is the sole winner.
- fuzzy: the true keyword's share.
- With thresholds, a response is undecided if the winner, right or wrong, has a share below
  `theta_abs` or leads the runner-up by less than `theta_rel`. Equality passes.

A tie for first place is undecided, and so is an all-zero row, whose shares count as equal.
Undecided responses stay in the denominator. Probes are left out.

With k true keywords in a row, fuzzy is their summed share, crisp is the part of them that is among
the k most active, and chance is k over the candidates. A tie across the k-th place is undecided.
Thresholds need one keyword.
"""

import itertools
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from .. import checks
from ..errors import InputError, notify
from ..files.cells import Table
from ..files.headers import find_column
from ..files.names import making_room, tidied
from ..files.tables import require_numbers
from .activations import PREFIX, as_matrix

TOLERANCE = 1e-9  # for ties and for equality with a threshold
RULES = ("crisp", "fuzzy", "threshold")
COLUMNS = {"fuzzy": "fuzzy", "crisp": "crisp", "threshold": "correct"}  # of each rule, in scores
MEASURES = ["n", "chance", "crisp", "fuzzy", "correct", "incorrect", "undecided"]
_PROPORTIONS = {*MEASURES[1:], "accuracy", "share", "winner_share", "target_share", "lead"}


def is_proportion(column: pd.Series) -> bool:
    """Tell whether a column is one that pages and charts show in per cent."""
    is_number = column.dtype.kind in "iuf"
    return column.name in _PROPORTIONS and is_number and column.dropna().between(0, 1).all()


class Judged(NamedTuple):
    """Every response, reduced to what any scoring rule needs."""

    rows: pd.DataFrame  # the table's other columns
    keywords: list[str]
    shares: np.ndarray  # keywords x rows
    target: np.ndarray  # -1 for a row with several keywords
    winner: np.ndarray  # -1 for a tie
    top: np.ndarray
    lead: np.ndarray
    crisp: np.ndarray
    tied: np.ndarray  # like crisp, a part of the k leading places
    fuzzy: np.ndarray
    chance: np.ndarray

    def need_one_keyword(self, what: str) -> None:
        if n := (self.target < 0).sum():
            raise InputError(
                f"{what} one keyword in each row, and {n:,} rows have several. Give each keyword "
                "a row of its own, with the others left out of its candidates."
            )

    def outcomes(self, theta_abs: float, theta_rel: float) -> dict[str, np.ndarray]:
        """Return how far each response is correct, incorrect and undecided."""
        if theta_abs or theta_rel:
            self.need_one_keyword("Thresholds other than 0 need")
        passes = (self.top >= theta_abs - TOLERANCE) & (self.lead >= theta_rel - TOLERANCE)
        correct, decided = self.crisp * passes, (1 - self.tied) * passes
        return {"correct": correct, "incorrect": decided - correct, "undecided": 1 - decided}

    def by_rule(self, theta_abs: float, theta_rel: float) -> dict[str, np.ndarray]:
        """Return each response's score under each of `RULES`."""
        columns = {"fuzzy": self.fuzzy, "crisp": self.crisp, **self.outcomes(theta_abs, theta_rel)}
        return {rule: columns[column] for rule, column in COLUMNS.items()}


def _leading(shares: np.ndarray, k: np.ndarray) -> np.ndarray:
    """Say which keywords are clear of all that lie outside a row's k most active."""
    ranked = np.vstack([np.sort(shares, axis=0)[::-1], np.full(len(k), -1)])
    return shares > ranked[k, np.arange(len(k))] + TOLERANCE


def judge(activations: pd.DataFrame) -> Judged:
    if not isinstance(activations, pd.DataFrame):
        raise InputError("Scoring takes a DataFrame. Read a file with read_activations first.")
    if not activations.index.is_unique:
        activations = activations.reset_index(drop=True)
    keywords, shares, offered, said = as_matrix(Table(activations, "activations"))
    rows = activations.drop(columns=[PREFIX + keyword for keyword in keywords])
    if not (scored := said.any(axis=0)).all():
        if not scored.any():
            raise InputError("Every row is a probe, and probes have no accuracy.")
        rows, said = rows[scored], said[:, scored]
        shares, offered = shares[:, scored], offered[:, scored]
    silent = ~shares.any(axis=0)
    shares[:, silent] = offered[:, silent]
    shares /= shares.max(axis=0)  # first, or the sum of huge activations would overflow
    shares /= shares.sum(axis=0)
    top, second, winner = np.zeros(len(rows)), np.zeros(len(rows)), np.zeros(len(rows), int)
    for k, share in enumerate(shares):
        winner[share > top] = k
        np.maximum(second, np.minimum(top, share), out=second)
        np.maximum(top, share, out=top)
    lead = top - second
    winner[lead <= TOLERANCE] = -1
    target, k = said.argmax(axis=0), said.sum(axis=0)
    crisp, tied = (winner == target).astype(float), (winner < 0).astype(float)
    fuzzy = shares[target, np.arange(len(rows))]
    if (several := k > 1).any():
        own, true, n_true = shares[:, several], said[:, several], k[several]
        leading = _leading(np.where(offered[:, several], own, -1), n_true)
        target[several], fuzzy[several] = -1, (own * true).sum(axis=0)
        crisp[several] = (leading & true).sum(axis=0) / n_true
        tied[several] = 1 - leading.sum(axis=0) / n_true
    chance = k / offered.sum(axis=0)
    return Judged(rows, keywords, shares, target, winner, top, lead, crisp, tied, fuzzy, chance)


def tabulate(
    judged: Judged, by: Sequence[str], thresholds: Iterable[tuple[float, float]]
) -> pd.DataFrame:
    """Score each group at each (theta_abs, theta_rel)."""
    if by:
        groups = judged.rows.groupby(list(by), dropna=False, observed=True)
        group, keys = groups.ngroup().to_numpy(), groups.size().index.to_frame(index=False)
    else:
        group, keys = np.zeros(len(judged.rows), int), pd.DataFrame(index=[0])
    n = np.bincount(group)
    means = {m: np.bincount(group, getattr(judged, m)) / n for m in ("chance", "crisp", "fuzzy")}
    means["chance"] = means["chance"].round(12)  # or ten tenths would not quite average a tenth
    tables = []
    for theta_abs, theta_rel in thresholds:
        each = judged.outcomes(theta_abs, theta_rel)
        outcomes = {name: np.bincount(group, values) / n for name, values in each.items()}
        tables.append(
            keys.assign(theta_abs=theta_abs, theta_rel=theta_rel, n=n, **means, **outcomes)
        )
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


def notify_of_pooling(rows: pd.DataFrame, by: Sequence[str]) -> None:
    for column, what in [("n_trained", "checkpoints"), ("condition", "conditions")]:
        if column in rows and column not in by and (n := rows[column].nunique()) > 1:
            notify(f"These scores pool {n} {what}. Group by {column}, or keep just one.")
    for column in rows.attrs.get("joined_over", []):
        if column in rows and column not in by:
            groups = rows.groupby(list(by) or np.zeros(len(rows)), dropna=False, observed=True)
            if (n := groups[column].nunique().max()) > 1:
                notify(f"These scores pool {n} values of {column}. Group by it to part them.")


def score(
    activations: pd.DataFrame,
    *,
    by: str | Sequence[str] = (),
    theta_abs: float | Sequence[float] = 0.0,
    theta_rel: float | Sequence[float] = 0.0,
) -> pd.DataFrame:
    """Score responses by every rule.

    Args:
        activations: A `keyword` column and an `act_<keyword>` column for each keyword.
        by: Columns to group by.
        theta_abs: The least share that a winner needs. One value, or a list.
        theta_rel: The least lead that a winner needs. Two lists give every combination.

    Returns:
        The `by` columns, then `theta_abs, theta_rel, n, chance, crisp, fuzzy, correct,
        incorrect, undecided`. Scores are proportions.

    >>> table = pd.DataFrame({"keyword": ["ball", "ball"], "act_ball": [9, 3], "act_cow": [1, 2]})
    >>> score(table, theta_abs=0.7)[["crisp", "fuzzy", "correct", "undecided"]]
       crisp  fuzzy  correct  undecided
    0    1.0   0.75      0.5        0.5
    """
    thresholds = itertools.product(
        checks.checked("theta_abs", theta_abs, checks.several(checks.number(0, 1))),
        checks.checked("theta_rel", theta_rel, checks.several(checks.number(0, 1))),
    )
    judged = judge(activations)
    named = [by] if isinstance(by, str) else by
    by = list(dict.fromkeys(find_column(judged.rows, name) or name for name in named))
    checks.refuse_unknown(by, judged.rows.columns, "column")
    if taken := set(by) & {"theta_abs", "theta_rel", *MEASURES}:
        raise InputError(f"The scores have a column {taken.pop()!r} of their own. Rename yours.")
    judged = judged._replace(rows=tidied(judged.rows, by))
    notify_of_pooling(judged.rows, by)
    return tabulate(judged, by, thresholds)


def by_rule(scores: pd.DataFrame, rules: str | Sequence[str] = RULES) -> pd.DataFrame:
    """Give a table from `score` a row for each rule: the form that `score_trials` gives.

    Args:
        scores: From `score`.
        rules: `crisp`, `fuzzy`, `threshold` (the column `correct`), or a column of your own.

    Returns:
        The table's other columns, `rule` and `score`, with no row for a NaN.

    >>> table = pd.DataFrame({"keyword": ["ball", "ball"], "act_ball": [9, 3], "act_cow": [1, 2]})
    >>> by_rule(score(table, theta_abs=0.7))[["rule", "score"]]
            rule  score
    0      crisp   1.00
    1      fuzzy   0.75
    2  threshold   0.50
    """
    columns = {
        x: COLUMNS.get(x, x) for x in checks.checked("rules", rules, checks.several(checks.text))
    }
    for column in columns.values():
        require_numbers(scores, column)
    others = scores.drop(columns=[*COLUMNS.values(), *columns.values()], errors="ignore")
    if taken := {"rule", "score"} & set(others):
        raise InputError(f"The result has a column {taken.pop()!r} of its own. Rename yours.")
    tables = (others.assign(rule=rule, score=scores[column]) for rule, column in columns.items())
    return pd.concat(tables).dropna(subset="score").reset_index(drop=True)


def confusion(
    activations: pd.DataFrame, *, measure: Literal["crisp", "fuzzy"] = "crisp"
) -> pd.DataFrame:
    """Return a confusion matrix: true keywords in rows, responses in columns.

    The diagonal is each keyword's crisp or fuzzy accuracy. Rows sum to 1, except that the crisp
    matrix leaves out the ties.
    """
    checks.checked("measure", measure, checks.one_of("crisp", "fuzzy"))
    judged = judge(activations)
    judged.need_one_keyword("A confusion matrix needs")
    notify_of_pooling(judged.rows, [])
    keywords = pd.Index(judged.keywords, name="response")
    wins = judged.winner[:, None] == np.arange(len(keywords))
    credit = pd.DataFrame(wins if measure == "crisp" else judged.shares.T, columns=keywords)
    matrix = credit.groupby(judged.target).mean()
    return matrix.set_axis(keywords[matrix.index].rename("keyword"))


def responses(
    activations: pd.DataFrame, *, theta_abs: float = 0.0, theta_rel: float = 0.0
) -> pd.DataFrame:
    """Return one row for each response, for mixed models in R or elsewhere.

    The table's other columns come first, then `winner` (empty for a tie), `winner_share`,
    `target_share`, `lead`, `crisp` (1 or 0), and, at the given thresholds, `outcome` and
    `correct` (1 or 0). With several keywords, `crisp` and `correct` may lie between, and the
    `outcome` is then `mixed`.
    """
    judged = judge(activations)
    outcomes = judged.outcomes(
        checks.checked("theta_abs", theta_abs, checks.number(0, 1)),
        checks.checked("theta_rel", theta_rel, checks.number(0, 1)),
    )
    kind = float if (judged.target < 0).any() else int
    added = {
        "winner": np.array([*judged.keywords, ""])[judged.winner],
        "winner_share": judged.top,
        "target_share": judged.fuzzy,
        "lead": judged.lead,
        "crisp": judged.crisp.astype(kind),
        "outcome": np.select([x == 1 for x in outcomes.values()], list(outcomes), "mixed"),
        "correct": outcomes["correct"].astype(kind),
    }
    return making_room(judged.rows, added).assign(**added).reset_index(drop=True)
