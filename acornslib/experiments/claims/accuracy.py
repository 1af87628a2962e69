"""Tests the papers' claims about each speaker's crisp and fuzzy accuracy."""

import itertools

import numpy as np

from .checks import Alike, Bound, Check, Level, Pattern, claim
from .evidence import NO_FORGETTING, Evidence, gap, log_odds, lowest, observed

SETTLED_AFTER = 10  # tokens of each keyword: before that, every score is near chance


@claim(1, "M III-A", "Mixed: crisp accuracy is above 80% after 20 tokens a keyword")
def early_accuracy(e: Evidence) -> list[Check]:
    crisp = e.scores("mixed", "crisp", 20 * e.n_keywords)
    return [Bound("Crisp, mean of the speakers", crisp.mean(1), limit=0.80)]


@claim(2, "M III-A", "Mixed: every speaker's crisp accuracy is above 90% after 60 tokens a keyword")
def later_accuracy(e: Evidence) -> list[Check]:
    crisp = e.scores("mixed", "crisp", 60 * e.n_keywords)
    return [Bound("Crisp, lowest speaker", lowest(crisp), limit=0.90)]


@claim(3, "M III-A, B", "Mixed: the speakers perform alike", met_by_chance=True)
def speakers_alike(e: Evidence) -> list[Check]:
    e.need_speakers(2)
    checks: list[Check] = []
    for measure in ("crisp", "fuzzy"):
        final = e.scores("mixed", measure, e.ends[-1]).T
        label = f"Final {measure}, the two least alike speakers"
        pairs = [Alike(label, a - b) for a, b in itertools.permutations(final, 2)]
        checks.append(max(pairs, key=lambda p: (p.outcome(e.sampling) != "holds", p.values.mean())))
    return checks


@claim(4, "M III-B", "Fuzzy accuracy lies below crisp")
def fuzzy_below_crisp(e: Evidence) -> list[Check]:
    checks: list[Check] = []
    for condition in ("mixed", "blocked"):
        at = e.checkpoints(condition, first=SETTLED_AFTER * e.n_keywords)
        lead = e.scores(condition, "crisp", at) - e.scores(condition, "fuzzy", at)
        checks.append(Pattern(f"Crisp less fuzzy where least, {condition}", lowest(lead.mean(2))))
    return checks


@claim(5, "M III-B", "Mixed: fuzzy is about 30% after 20 tokens a keyword", leans_on_fit=True)
def early_fuzzy(e: Evidence) -> list[Check]:
    fuzzy = e.scores("mixed", "fuzzy", 20 * e.n_keywords).mean(1)
    return [Level("Fuzzy", fuzzy, published=0.30, null=e.chance)]


@claim(6, "M III-B", "Mixed: fuzzy is about 60% at the end", status="fitted")
def final_fuzzy(e: Evidence) -> list[Check]:
    fuzzy = e.scores("mixed", "fuzzy", e.ends[-1]).mean(1)
    return [Level("Final fuzzy", fuzzy, published=0.60, null=e.chance)]


@claim(7, "M III-B", "Fuzzy keeps rising after crisp has levelled off")
def fuzzy_keeps_rising(e: Evidence) -> list[Check]:
    middles = [e.blocks.at(block, 1 / 2) for block in range(len(e.ends))]

    def rise(condition: str, measure: str) -> np.ndarray:
        if condition == "mixed":
            at = [max(1, e.ends[-1] // 2), e.ends[-1]]
            return np.diff(e.scores("mixed", measure, at).mean(2))[:, 0]
        change = e.scores("blocked", measure, e.ends) - e.scores("blocked", measure, middles)
        return change[:, e.current].mean(1)

    return [
        kind(f"Rise of {measure} in the second half, {condition}", rise(condition, measure))
        for condition in ("mixed", "blocked")
        for kind, measure in ((Pattern, "fuzzy"), (Alike, "crisp"))
    ]


@claim(8, "M III-A", "Blocked: the speaker in training reaches 98–100%")
def current_at_ceiling(e: Evidence) -> list[Check]:
    crisp = e.scores("blocked", "crisp", e.ends)[:, e.current]
    return [Bound("Crisp at the block's end, lowest speaker", lowest(crisp), limit=0.98)]


@claim(9, "M IV-A, T 3", "Speakers not yet heard are above chance")
def unheard_above_chance(e: Evidence) -> list[Check]:
    e.need_speakers(2)
    crisp = e.scores("blocked", "crisp", e.ends)[:, e.unheard]
    return [Pattern("Crisp above chance, where lowest", lowest(crisp) - e.chance)]


def _last_speaker(e: Evidence, measure: str) -> np.ndarray:
    """Give the last speaker's scores as the second arrives, and half-way through that block."""
    e.need_speakers(3)
    return e.scores("blocked", measure, [e.ends[0], e.blocks.at(1, 1 / 2)])[:, :, -1].T


@claim(10, "M III-B", "With a second speaker, the unheard last one goes from 40% to 70% crisp")
def gain_from_second_speaker(e: Evidence) -> list[Check]:
    before, after = _last_speaker(e, "crisp")
    return [
        Pattern("Gain in crisp", after - before, 0.30),
        Level("Crisp before", before, published=0.40, null=e.chance),
        Level("Crisp after", after, published=0.70, null=e.chance),
    ]


@claim(
    11,
    "M III-B",
    "An unheard speaker gains less in fuzzy than in crisp: about 10 points",
    leans_on_fit=True,
)
def smaller_fuzzy_gain(e: Evidence) -> list[Check]:
    crisp, fuzzy = _last_speaker(e, "crisp"), _last_speaker(e, "fuzzy")
    odds = (log_odds(crisp.T) - log_odds(fuzzy.T)).T
    return [
        Pattern("Crisp gain less fuzzy gain", (crisp - fuzzy)[1] - (crisp - fuzzy)[0], 0.20),
        Level("Gain in fuzzy", fuzzy[1] - fuzzy[0], unit="points", published=0.10, null=0),
        Check("Crisp gain less fuzzy gain, in log-odds", odds[1] - odds[0], unit="log-odds"),
    ]


@claim(12, "M III-A, T 3", "The first speaker decays from 100% to 72%", status="fitted")
def first_speaker_decays(e: Evidence) -> list[Check]:
    e.need_speakers(2)
    peak, final = e.scores("blocked", "crisp", [e.ends[0], e.ends[-1]])[:, :, 0].T
    checks = [
        Level("Final crisp", final, published=0.72, null=e.chance),
        Pattern("Loss since the first block", peak - final, 0.28),
    ]
    if e.has(NO_FORGETTING):
        kept = e.scores(NO_FORGETTING, "crisp", e.ends[-1])[:, 0]
        checks.append(Check("Final crisp with no forgetting", kept))
    return checks


@claim(13, "M III-A", "The average over speakers rises with each new one")
def average_rises(e: Evidence) -> list[Check]:
    """Test the rise alone. That it hides the first speaker's decay is claim 12, and fitted."""
    e.need_speakers(2)
    crisp = e.scores("blocked", "crisp", e.ends)
    return [Pattern("Smallest rise of the average over a block", lowest(np.diff(crisp.mean(2))))]


@claim(14, "M III-A", "Mixed beats blocked on average, throughout")
def mixed_beats_blocked(e: Evidence) -> list[Check]:
    e.need_speakers(2)
    at = e.checkpoints("blocked", first=SETTLED_AFTER * e.n_keywords)
    lead = (e.scores("mixed", "crisp", at) - e.scores("blocked", "crisp", at)).mean(2)
    return [
        Pattern("Mixed less blocked, where least", lowest(lead)),
        Check("Mixed less blocked, over all checkpoints", lead.mean(1), unit="points"),
    ]


@claim(15, "M IV-A", "The speaker in training does better blocked than mixed")
def current_better_blocked(e: Evidence) -> list[Check]:
    e.need_speakers(2)
    lead = e.scores("blocked", "crisp", e.ends) - e.scores("mixed", "crisp", e.ends)
    return [Pattern("Blocked less mixed, over block ends", lead[:, e.current].mean(1))]


@claim(29, "T 3", "A past speaker stays at a high level after the next one arrives")
def past_speaker_stays_high(e: Evidence) -> list[Check]:
    """Test against 70%. The paper gives no value, but calls its own lowest, 72%, "fairly high"."""
    e.need_speakers(2)
    one_block_on = e.scores("blocked", "crisp", e.ends)[:, np.eye(len(e.ends), k=-1, dtype=bool)]
    return [Bound("Crisp one block later, lowest speaker", lowest(one_block_on), limit=0.70)]


@claim(30, "M III-A", "The gain before being heard differs by speaker")
def gain_differs_by_speaker(e: Evidence) -> list[Check]:
    e.need_speakers(3)
    unheard = e.by_keyword("blocked", "crisp", e.ends)[:, :, 0, 1:].mean(3)
    label = "Best less worst unheard speaker, after the first block"
    return [Pattern(label, observed(gap(unheard[..., 0], unheard[..., 1])))]
