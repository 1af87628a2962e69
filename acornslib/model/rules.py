"""The scoring rules: from a learner's activations to a score for each response.

`activations` are responses x keywords, on any scale. `target` is the column of the keyword that was
said: one number for each response, or one for all.

>>> activations = [[16, 2, 2], [9, 7, 4], [3, 6, 1]]
>>> crisp(activations, target=0), fuzzy(activations, target=0)
(array([1., 1., 0.]), array([0.8 , 0.45, 0.3 ]))
>>> threshold(activations, target=0, theta_abs=0.5).undecided
array([0., 1., 0.])
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..checks import checked, number, one_of
from ..errors import InputError

TOLERANCE = 1e-9  # shares that differ by no more than this are equal
TIE = -1


class Winner(NamedTuple):
    """The most active keyword of each response."""

    keyword: np.ndarray  # its column, or `TIE`
    share: np.ndarray
    lead: np.ndarray  # over the runner-up's share


class Outcomes(NamedTuple):
    """What became of each response under the thresholds. One of the three is 1, and two are 0."""

    correct: np.ndarray
    incorrect: np.ndarray
    undecided: np.ndarray


def shares(activations: ArrayLike) -> np.ndarray:
    """Scale each response to sum to 1. If nothing is active, the shares are equal."""
    values = np.asarray(activations, float)
    if values.ndim != 2 or values.shape[1] < 2:
        raise InputError(f"Activations must be responses x keywords, not of shape {values.shape}.")
    largest = values.max(axis=1, keepdims=True)
    if not np.isfinite(largest).all() or (values < 0).any():
        raise InputError("Activations must be finite and not negative.")
    values = np.divide(values, largest, out=np.ones_like(values), where=largest > 0)
    return values / values.sum(axis=1, keepdims=True)  # the step above keeps this sum finite


def _columns(target: ArrayLike, activations: ArrayLike) -> np.ndarray:
    columns, (n_responses, n_keywords) = np.asarray(target), np.shape(activations)
    if columns.dtype.kind not in "iu" or ((columns < 0) | (columns >= n_keywords)).any():
        raise InputError(f"target must hold the keywords' columns, from 0 to {n_keywords - 1}.")
    if columns.shape not in [(), (n_responses,)]:
        raise InputError(f"target has the shape {columns.shape}, for {n_responses} responses.")
    return np.broadcast_to(columns, n_responses)


def winner(activations: ArrayLike) -> Winner:
    """Find each response's most active `keyword` (-1 for a tie), its `share` and its `lead`."""
    scaled = shares(activations)
    second, first = np.sort(scaled)[:, -2:].T
    lead = first - second
    return Winner(np.where(lead > TOLERANCE, scaled.argmax(axis=1), TIE), first, lead)


def crisp(activations: ArrayLike, target: ArrayLike) -> np.ndarray:
    """Score 1 where the target is the sole winner, and 0 elsewhere: the winner takes all."""
    return (winner(activations).keyword == _columns(target, activations)).astype(float)


def fuzzy(activations: ArrayLike, target: ArrayLike) -> np.ndarray:
    """Score each response by the target's share."""
    scaled = shares(activations)
    return scaled[np.arange(len(scaled)), _columns(target, scaled)]


def is_decided(
    share: np.ndarray, lead: np.ndarray, theta_abs: float, theta_rel: float
) -> np.ndarray:
    """Tell whether a winner, right or wrong, reaches both thresholds. A tie never does."""
    return (share >= theta_abs - TOLERANCE) & (lead >= theta_rel - TOLERANCE) & (lead > TOLERANCE)


def outcomes(crisp_scores: np.ndarray, decided: np.ndarray) -> Outcomes:
    """Count a decided response as correct or incorrect, by its crisp score."""
    return Outcomes(crisp_scores * decided, (1 - crisp_scores) * decided, 1.0 - decided)


def threshold(
    activations: ArrayLike, target: ArrayLike, *, theta_abs: float = 0.0, theta_rel: float = 0.0
) -> Outcomes:
    """Score crisply, but only where the winner's share and lead reach `theta_abs` and `theta_rel`.

    The result has the arrays `correct`, `incorrect` and, for any other response, `undecided`.
    """
    theta_abs = checked("theta_abs", theta_abs, number(0, 1))
    theta_rel = checked("theta_rel", theta_rel, number(0, 1))
    _, share, lead = winner(activations)
    return outcomes(crisp(activations, target), is_decided(share, lead, theta_abs, theta_rel))


def margins(logits: np.ndarray, target: ArrayLike) -> np.ndarray:
    """Give each target's logit, or the log of its activation, minus its strongest rival's."""
    is_target = np.arange(logits.shape[1]) == _columns(target, logits)[:, None]
    return logits[is_target] - np.where(is_target, -np.inf, logits).max(axis=1)


def standardised(values: np.ndarray) -> np.ndarray:
    """Divide margins by their standard deviation. All are NaN if there is none to divide by."""
    size = abs(values).max()  # from 1e150 on, a margin is as good as infinite: its square overflows
    varies = size < 1e150 and np.ptp(values) > TOLERANCE * size
    return values / (values.std(ddof=1) if varies else np.nan)


@np.errstate(divide="ignore", invalid="ignore")  # the log of 0 is minus infinity
def separation(activations: ArrayLike, target: ArrayLike, *, logits: bool = False) -> float:
    """Measure how far the targets stand above their strongest rivals, whatever the scale.

    We added this rule: the mean log ratio of target to rival, over its standard deviation.
    It is NaN if a log is infinite or all are equal. Set `logits` if the values are logs already.
    """
    values = np.asarray(activations, float)
    scaled = shares(np.exp(values.clip(max=0)) if logits else values)  # which checks either kind
    return float(standardised(margins(values if logits else np.log(scaled), target)).mean())


def confusion(activations: ArrayLike, target: ArrayLike, *, measure: str = "crisp") -> np.ndarray:
    """Average the responses to each keyword, in a matrix of targets x responses.

    The diagonal is each keyword's crisp or fuzzy accuracy. The crisp matrix gives a tie to no
    keyword. The row of a keyword that was never said is NaN.
    """
    credit = shares(activations)
    keywords = np.arange(credit.shape[1])
    if checked("measure", measure, one_of("crisp", "fuzzy")) == "crisp":
        credit = (winner(activations).keyword[:, None] == keywords).astype(float)
    is_target = keywords[:, None] == _columns(target, credit)
    with np.errstate(invalid="ignore"):
        return is_target @ credit / is_target.sum(axis=1, keepdims=True)
