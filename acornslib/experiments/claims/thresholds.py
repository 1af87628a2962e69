"""Tests the papers' claims about thresholds. All are about the blocked condition."""

from collections.abc import Sequence

import numpy as np

from .checks import LEAST_EFFECT, Bound, Check, Level, Pattern, claim
from .evidence import Evidence, NotTestable, highest, lowest

CEILING = 0.99  # what counts as 100%
HIGH = (0.3, 0.4, 0.5)


def _overall(e: Evidence, measure: str, **threshold: float) -> np.ndarray:
    """Average over all checkpoints and speakers."""
    return e.scores("blocked", measure, e.checkpoints("blocked"), **threshold).mean((1, 2))


def _correct(e: Evidence, at: int | Sequence[int], *theta_abs: float) -> np.ndarray:
    """Average over absolute thresholds, which do nothing unless they exceed chance."""
    if 0 < min(theta_abs) <= e.chance:
        raise NotTestable(f"with {e.n_keywords} keywords, every winner passes {min(theta_abs)}")
    return np.mean([e.scores("blocked", "correct", at, theta_abs=t) for t in theta_abs], axis=0)


@claim(19, "T 2.2.1", "An absolute threshold below chance changes nothing", status="arithmetic")
def below_chance(e: Evidence) -> list[Check]:
    if e.chance < 0.1:
        raise NotTestable("the lowest threshold scored, 0.1, is above chance")
    added = _overall(e, "undecided", theta_abs=0.1) - _overall(e, "undecided")
    return [Bound("Responses made undecided by 0.1", added, unit="points", limit=0, below=True)]


@claim(
    20,
    "T 3.1",
    "An absolute threshold of 0.2 makes errors undecided and spares accuracy",
    leans_on_fit=True,
    met_by_chance=True,
)
def low_absolute(e: Evidence) -> list[Check]:
    e.need_nine_keywords()
    correct, incorrect = (
        _overall(e, measure) - _overall(e, measure, theta_abs=0.2)
        for measure in ("correct", "incorrect")
    )
    return [
        Bound("Accuracy lost", correct, unit="points", limit=LEAST_EFFECT, below=True),
        Pattern("Errors made undecided", incorrect),
    ]


@claim(
    21,
    "T 3.1",
    "A relative threshold of 0.1 already lowers accuracy",
    leans_on_fit=True,
    met_by_chance=True,
)
def low_relative(e: Evidence) -> list[Check]:
    e.need_nine_keywords()
    return [
        Pattern("Accuracy lost", _overall(e, "correct") - _overall(e, "correct", theta_rel=0.1))
    ]


@claim(
    22,
    "T 3.1",
    "A higher relative threshold makes every speaker's errors undecided",
    leans_on_fit=True,
    met_by_chance=True,
)
def relative_removes_errors(e: Evidence) -> list[Check]:
    e.need_nine_keywords()
    incorrect = e.scores("blocked", "incorrect", e.checkpoints("blocked"), theta_rel=0.2).mean(1)
    return [Bound("Incorrect at 0.2, highest speaker", highest(incorrect), limit=0.01, below=True)]


@claim(
    23,
    "T 3.1",
    "At a threshold of 0.4 the first speaker reaches 100% only late; at 0.5, never",
    leans_on_fit=True,
)
def ceiling_comes_late(e: Evidence) -> list[Check]:
    e.need_nine_keywords()
    half_way = e.blocks.at(0, 1 / 2)
    middle, end = _correct(e, [half_way, e.ends[0]], 0.4)[:, :, 0].T
    early = _correct(e, e.checkpoints("blocked", last=half_way), 0.4)[:, :, 0]
    strict = _correct(e, e.checkpoints("blocked"), 0.5)[:, :, 0]
    return [
        Bound("At 0.4, at the block's end", end, 1.0, limit=CEILING),
        Pattern("At 0.4, rise in the block's second half", end - middle),
        Bound("At 0.4, highest in its first half", highest(early), limit=CEILING, below=True),
        Bound("At 0.5, highest ever", highest(strict), limit=CEILING, below=True),
    ]


@claim(24, "T 3.1", "At a threshold of 0.5 the first speaker ends at 18%", leans_on_fit=True)
def final_strict_accuracy(e: Evidence) -> list[Check]:
    e.need_nine_keywords()
    e.need_speakers(2)
    final = _correct(e, e.ends[-1], 0.5)[:, 0]
    return [Level("Final accuracy", final, published=0.18, null=e.chance)]


@claim(
    25,
    "T 3.1",
    "Thresholds over 0.2 remove the last speaker's gain from hearing others",
    leans_on_fit=True,
)
def gain_vanishes(e: Evidence) -> list[Check]:
    e.need_nine_keywords()
    e.need_speakers(3)
    span = [e.ends[0], e.ends[-2]]
    plain, strict = (np.diff(_correct(e, span, *t)[:, :, -1])[:, 0] for t in ([0.0], HIGH))
    unheard = _correct(e, e.checkpoints("blocked", last=e.ends[-2]), 0.5)[:, :, -1]
    return [
        Pattern("Gain removed by thresholds of 0.3 to 0.5", plain - strict),
        Bound("Gain left", strict, unit="points", limit=LEAST_EFFECT, below=True),
        Bound("At 0.5, highest while unheard", highest(unheard), limit=e.chance, below=True),
    ]


@claim(
    26,
    "T 3.1",
    "A relative threshold costs more accuracy than the same absolute one",
    met_by_chance=True,
)
def relative_costs_more(e: Evidence) -> list[Check]:
    extra = [
        _overall(e, "correct", theta_abs=theta) - _overall(e, "correct", theta_rel=theta)
        for theta in (0.2, *HIGH)
    ]
    return [Pattern("Extra cost where least, from 0.2 to 0.5", lowest(np.transpose(extra)))]


@claim(27, "T 3.1", "A threshold costs unheard and past speakers more than the current one")
def idle_speakers_pay_more(e: Evidence) -> list[Check]:
    e.need_speakers(2)
    cost = _correct(e, e.ends, 0.0) - _correct(e, e.ends, 0.4, 0.5)
    return [
        Pattern(
            f"Extra cost of 0.4 and 0.5 to {name} speakers",
            cost[:, cells].mean(1) - cost[:, e.current].mean(1),
        )
        for name, cells in (("unheard", e.unheard), ("past", e.past))
    ]


@claim(
    28, "T 3.1, 4", "Accuracy passes 95% after a few tokens; with a threshold it rises all block"
)
def learning_goes_on(e: Evidence) -> list[Check]:
    """Test the two speakers of the paper's figure. "A few tokens" is a sixth of a block."""

    def own_block(fraction: float, *theta_abs: float) -> np.ndarray:
        each = [_correct(e, e.blocks.at(s, fraction), *theta_abs)[:, s] for s in (0, -1)]
        return np.mean(each, axis=0)

    early, middle, end = (own_block(fraction, 0.4, 0.5) for fraction in (1 / 6, 1 / 2, 1))
    return [
        Pattern("At 0.4 and 0.5, rise in the block's second half", end - middle),
        Pattern("At 0.4 and 0.5, rise from a sixth to half of it", middle - early),
        Bound("With no threshold, a sixth of the way in", own_block(1 / 6, 0.0), limit=0.95),
    ]
