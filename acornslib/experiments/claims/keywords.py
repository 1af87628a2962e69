"""Tests the papers' claims about single keywords.

Identical keywords differ by the sampling of their few test tokens. So these patterns count only
what exceeds the 95th percentile of a null that deals tokens to keywords at random, and the best
and worst keywords are chosen on one half of the tokens and measured on the other.
"""

import numpy as np

from .checks import LEAST_EFFECT, LEVEL_WITHIN, Bound, Check, Level, Pattern, claim
from .evidence import Evidence, beyond_null, chosen, gap, log_odds, observed


def _range(scores: np.ndarray) -> np.ndarray:
    return gap(scores[..., 0], scores[..., 1])


def _extremes(scores: np.ndarray) -> list[np.ndarray]:
    """Return the worst and the best keyword's score, each averaged over the third axis."""
    picks = np.argmin, np.argmax
    return [observed(chosen(pick, scores[..., 0], scores[..., 1]).mean(2)) for pick in picks]


@claim(16, "M III-C", "Out of training, keywords range from chance to 100%; training narrows that")
def keywords_range(e: Evidence) -> list[Check]:
    e.need_speakers(2)
    crisp = e.by_keyword("blocked", "crisp", e.ends)
    idle, trained = (_range(crisp)[:, :, cells].mean(2) for cells in (~e.current, e.current))
    # Each speaker's extremes, over the keywords and the other speakers' block ends.
    by_speaker = crisp.swapaxes(2, 3)[:, :, ~e.current]
    worst, best = _extremes(by_speaker.reshape(*crisp.shape[:3], -1, 2))
    return [
        Pattern("Best less worst keyword, out of training, beyond luck", beyond_null(idle)),
        Pattern("How much training narrows that gap, beyond luck", beyond_null(idle - trained)),
        Bound("Worst keyword", worst, 1 / 9, limit=e.chance + LEVEL_WITHIN, below=True),
        Level("Best keyword", best, published=1.0, null=e.chance),
    ]


@claim(17, "M III-C", "Keywords range more widely in crisp than in fuzzy accuracy")
def crisp_range_wider(e: Evidence) -> list[Check]:
    e.need_speakers(2)
    crisp, fuzzy = (
        e.by_keyword("blocked", m, e.ends)[:, :, ~e.current] for m in ("crisp", "fuzzy")
    )
    in_crisp, in_fuzzy = (np.diff(log_odds(np.transpose(_extremes(s)))) for s in (crisp, fuzzy))
    wider = (_range(crisp) - _range(fuzzy)).mean(2)
    return [
        Pattern("Crisp range less fuzzy range, beyond luck", beyond_null(wider)),
        Check(
            "Crisp range less fuzzy range, in log-odds",
            (in_crisp - in_fuzzy)[:, 0],
            unit="log-odds",
        ),
    ]


@claim(18, "M III-C, IV-C", "The best and worst keywords change with speaker and condition")
def ranking_changes(e: Evidence) -> list[Check]:
    """Test whether the best and worst keyword lie closer if another speaker or condition picks."""
    e.need_speakers(2)
    both = np.stack([e.by_keyword(c, "fuzzy", e.ends).mean(2) for c in ("blocked", "mixed")])
    choice, measured = both[..., 0], both[..., 1]
    others = [np.roll(choice, shift, axis=3) for shift in range(1, len(e.speakers))]
    borrowed = {
        "speaker": np.mean([gap(other, measured) for other in others], axis=0),
        "condition": gap(choice[::-1], measured),
    }
    return [
        Pattern(
            f"How much the best-to-worst gap shrinks if another {source} picks them, beyond luck",
            beyond_null((_range(both) - kept).mean((0, 3))),
        )
        for source, kept in borrowed.items()
    ]


@claim(31, "M III-C", "The worst keyword is forgotten sooner, and gains nothing from others")
def best_and_worst_differ(e: Evidence) -> list[Check]:
    e.need_speakers(3)
    fuzzy = e.by_keyword("blocked", "fuzzy", e.ends)
    soon_after = e.by_keyword("blocked", "fuzzy", [e.blocks.at(1, 1 / 2)])[:, :, 0, 0, :, 1]
    choice = fuzzy[..., 0].mean(2)
    first, last = fuzzy[:, :, :, 0, :, 1], fuzzy[:, :, :, -1, :, 1]
    abruptness = (first[:, :, 0] - soon_after) - (soon_after - first[:, :, -1])
    gain = last[:, :, -2] - last[:, :, 0]
    return [
        Pattern(
            "First speaker: how much more of its loss comes early for the worst keyword than for "
            "the best, beyond luck",
            beyond_null(-gap(choice[:, :, 0], abruptness)),
        ),
        Pattern(
            "Last speaker, while unheard: how much more the best keyword gains than the worst, "
            "beyond luck",
            beyond_null(gap(choice[:, :, -1], gain)),
        ),
        Bound(
            "Last speaker, while unheard: the worst keyword's gain",
            observed(chosen(np.argmin, choice[:, :, -1], gain)),
            unit="points",
            limit=LEAST_EFFECT,
            below=True,
        ),
    ]


@claim(32, "M III-C", "Keywords differ in the mixed condition too")
def keywords_differ_mixed(e: Evidence) -> list[Check]:
    fuzzy, crisp = (
        beyond_null(_range(e.by_keyword("mixed", measure, e.ends)).mean((2, 3)))
        for measure in ("fuzzy", "crisp")
    )
    return [
        Pattern("Best less worst keyword, fuzzy, beyond luck", fuzzy),
        Check("Best less worst keyword, crisp, beyond luck", crisp, unit="points"),
    ]
