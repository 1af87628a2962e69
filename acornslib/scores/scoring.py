"""Scoring: tables of activations in, tables of scores out.

The rules themselves are in `model/rules.py`. Here they are given the keywords that each row offers.
Probes are left out, and undecided responses stay in the denominator.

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
from ..files.tables import require_numbers, require_table
from ..model import rules
from .activations import INACTIVE, LOGIT, as_matrix

_ROWS_AT_ONCE = 20_000  # the rules copy what they are given
RULES = ("crisp", "fuzzy", "threshold")
COLUMNS = {"fuzzy": "fuzzy", "crisp": "crisp", "threshold": "correct"}  # of each rule, in scores
MEASURES = ["n", "chance", "crisp", "fuzzy", "correct", "incorrect", "undecided"]
SEPARATION, MARGIN = "separation", "margin"  # no proportions, and chance is not their floor
_PROPORTIONS = {*MEASURES[1:], "accuracy", "share", "winner_share", "target_share", "lead"}


def is_proportion(column: pd.Series) -> bool:
    """Tell whether a column is one that pages and charts show in per cent."""
    is_number = column.dtype.kind in "iuf"
    return column.name in _PROPORTIONS and is_number and column.dropna().between(0, 1).all()


class Judged(NamedTuple):
    """Every response, reduced to what any scoring rule needs."""

    rows: pd.DataFrame  # the table's other columns
    keywords: list[str]
    activations: np.ndarray  # rows x keywords
    logits: np.ndarray | None  # if the table holds these; their activations may underflow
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
        elif (self.target < 0).any():  # such a response may be right in part, and tied in part
            incorrect = 1 - self.tied - self.crisp
            return rules.Outcomes(self.crisp, incorrect, self.tied)._asdict()
        decided = rules.is_decided(self.top, self.lead, theta_abs, theta_rel)
        return rules.outcomes(self.crisp, decided)._asdict()

    def margins(self) -> np.ndarray:
        """Return each response's margin, or NaN if it has several keywords."""
        with np.errstate(divide="ignore"):
            logs = np.log(self.activations) if self.logits is None else self.logits
        return np.where(self.target < 0, np.nan, rules.margins(logs, self.target.clip(0)))

    def separations(self, by: Sequence[str]) -> np.ndarray:
        """Return a score for each response, whose mean over a group is the group's separation."""
        scores = self.margins()
        groups = self.rows.groupby(list(by) or np.zeros(len(scores)), dropna=False, observed=True)
        members = pd.Series(scores).groupby(groups.ngroup().to_numpy()).indices.values()
        has_runs = "seed" in self.rows and groups["seed"].nunique().max() > 1
        said = groups["utterance"] if "utterance" in self.rows else None
        if has_runs or (said is not None and (said.count() > said.nunique()).any()):
            notify(
                "A separation here pools several runs or checkpoints, whose differences shrink it. "
                "Group by the columns that tell them apart, or keep just one."
            )
        for rows in members:
            scores[rows] = rules.standardised(scores[rows])
        if n_empty := sum(np.isnan(scores[rows[0]]) for rows in members):
            notify(
                f"{n_empty:,} of {len(members):,} groups have no separation. It needs responses "
                "that vary, each with one keyword, and activations above 0 for that keyword and a "
                "rival. If small probabilities were rounded to 0, give logit_ columns."
            )
        return scores


def _with_one_keyword(activations: np.ndarray, target: np.ndarray) -> list[np.ndarray]:
    """Return each row's winner, its share and its lead, and the crisp and fuzzy scores."""
    parts = []
    for start in range(0, len(target), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        part, said = activations[rows], target[rows]
        parts.append([*rules.winner(part), rules.crisp(part, said), rules.fuzzy(part, said)])
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def _with_several_keywords(
    activations: np.ndarray, offered: np.ndarray, said: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the crisp and fuzzy scores of rows with k true keywords, and the part that is tied."""
    shares, k = rules.shares(activations), said.sum(axis=1)
    running = np.where(offered, shares, -1)
    ranked = np.column_stack([np.sort(running)[:, ::-1], np.full(len(k), -1)])
    best_of_the_rest = ranked[np.arange(len(k)), k]
    is_leading = running > best_of_the_rest[:, None] + rules.TOLERANCE
    crisp, tied = (is_leading & said).sum(axis=1) / k, 1 - is_leading.sum(axis=1) / k
    return crisp, (shares * said).sum(axis=1), tied


def judge(table: pd.DataFrame) -> Judged:
    """Check a table of activations, and score each of its responses."""
    require_table(table)
    if not table.index.is_unique:
        table = table.reset_index(drop=True)
    prefix, keywords, *matrices = as_matrix(Table(table, "activations"))
    activations, offered, said = (np.transpose(each) for each in matrices)
    rows = table.drop(columns=[prefix + keyword for keyword in keywords])
    if not (scored := said.any(axis=1)).all():
        if not scored.any():
            raise InputError("Every row is a probe, and probes have no accuracy.")
        rows, activations, offered, said = (x[scored] for x in (rows, activations, offered, said))
    is_silent = (activations == INACTIVE[prefix]).all(axis=1)  # then those on offer share equally
    activations[is_silent] = np.where(offered[is_silent], 1, INACTIVE[prefix])
    logits = activations if prefix == LOGIT else None
    if logits is not None:
        activations = np.exp(logits - logits.max(axis=1, keepdims=True))

    target, k = said.argmax(axis=1), said.sum(axis=1)
    winner, top, lead, crisp, fuzzy = _with_one_keyword(activations, target)
    tied = (winner == rules.TIE).astype(float)
    if (several := k > 1).any():
        target[several] = -1
        crisp[several], fuzzy[several], tied[several] = _with_several_keywords(
            activations[several], offered[several], said[several]
        )
    scores = crisp, tied, fuzzy, k / offered.sum(axis=1)
    return Judged(rows, keywords, activations, logits, target, winner, top, lead, *scores)


def tabulate(
    judged: Judged, by: Sequence[str], thresholds: Iterable[tuple[float, float]], **more: np.ndarray
) -> pd.DataFrame:
    """Score each group at each (theta_abs, theta_rel). `more` are further scores to average."""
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
        each = judged.outcomes(theta_abs, theta_rel) | more
        outcomes = {name: np.bincount(group, values) / n for name, values in each.items()}
        tables.append(
            keys.assign(theta_abs=theta_abs, theta_rel=theta_rel, n=n, **means, **outcomes)
        )
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


def notify_of_pooling(rows: pd.DataFrame, by: Sequence[str]) -> None:
    """Warn if a group of scores would mix checkpoints, conditions or the runs of a sweep."""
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
    separation: bool = False,
) -> pd.DataFrame:
    """Score responses by every rule.

    Args:
        activations: A `keyword` column, and an `act_` or a `logit_` column for each keyword.
        by: Columns to group by.
        theta_abs: The least share that a winner needs. One value, or a list.
        theta_rel: The least lead that a winner needs. Two lists give every combination.
        separation: Add each group's `separation`, which no power or temperature changes.

    Returns:
        The `by` columns, then `theta_abs, theta_rel, n, chance, crisp, fuzzy, correct,
        incorrect, undecided`. Scores are proportions, apart from `separation`.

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
    asked = [SEPARATION] * checks.checked("separation", separation, checks.flag)
    if taken := set(by) & {"theta_abs", "theta_rel", *MEASURES, *asked}:
        raise InputError(f"The scores have a column {taken.pop()!r} of their own. Rename yours.")
    judged = judged._replace(rows=tidied(judged.rows, by))
    notify_of_pooling(judged.rows, by)
    return tabulate(judged, by, thresholds, **{name: judged.separations(by) for name in asked})


def by_rule(scores: pd.DataFrame, rules: str | Sequence[str] = RULES) -> pd.DataFrame:
    """Reshape a table from `score` to have a row for each rule, as `score_trials` does.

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
    judged = judge(activations)
    judged.need_one_keyword("A confusion matrix needs")
    notify_of_pooling(judged.rows, [])
    keywords = pd.Index(judged.keywords, name="response")
    matrix = rules.confusion(judged.activations, judged.target, measure=measure)
    return pd.DataFrame(matrix, keywords.rename("keyword"), keywords).dropna()


def responses(
    activations: pd.DataFrame,
    *,
    theta_abs: float = 0.0,
    theta_rel: float = 0.0,
    separation: bool = False,
) -> pd.DataFrame:
    """Return one row for each response, for mixed models in R or elsewhere.

    It adds `winner` (empty for a tie), `winner_share`, `target_share` (the fuzzy score), the
    winner's `lead`, and `crisp` (1 or 0). At the given thresholds, it adds the `outcome` (correct,
    incorrect or undecided) and `correct` (1 or 0). With several keywords, a score may be a
    fraction, and the `outcome` is then `mixed`. `separation=True` adds each response's `margin`.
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
    if checks.checked("separation", separation, checks.flag):
        added[MARGIN] = judged.margins()
    return making_room(judged.rows, added).assign(**added).reset_index(drop=True)
