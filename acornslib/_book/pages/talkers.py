"""One talker or many."""

from collections import defaultdict

import pandas as pd

from ..._io.tables import select
from ...corpora.synthetic import SEXES
from ...intervals import cohort_means, contrast
from ...studies.talkers import talker_effects
from .. import charts
from ..charts import RULES, Chart, Measure
from ..curves import speaker_palette
from ..text import Estimate, escape, listing, speech_heading, table
from .common import INTERVALS, bullets, by_corpus, corpus_panels


def accuracy_chart(learners: pd.DataFrame) -> Chart:
    def draw(rows: pd.DataFrame) -> Chart:
        data = cohort_means(rows, ["held_out", "n_talkers"], "crisp").rename(
            columns={"held_out": "series", "n_talkers": "x"}
        )
        counts = sorted(rows.n_talkers.unique().tolist())
        x = charts.axis("Talkers in training", counts, domain=[0.8, counts[-1] + 0.2])
        palette = speaker_palette(rows.held_out.unique().tolist())._replace(title="New speaker")
        return charts.lines(
            data, x, Measure("Crisp accuracy", rows.chance.iloc[0]), palette, points=True
        )

    return charts.finish(
        corpus_panels(learners, draw, columns=1, height=170).resolve_scale(
            color="independent", strokeDash="independent"
        ),
        "Recognising a speaker who was never heard",
        f"{INTERVALS} Dotted line: chance.",
        "Crisp accuracy on each held-out speaker against the number of talkers in training.",
    )


def benefit_chart(learners: pd.DataFrame) -> Chart:
    both = pd.concat([learners, learners.assign(held_out="All")])
    effects = pd.concat(
        talker_effects(both, rule, ["corpus", "held_out"]).assign(series=rule)
        for rule in RULES.names
    )
    x = Measure.difference("Benefit", effects)
    return charts.finish(
        corpus_panels(
            effects,
            lambda rows: charts.dots(
                rows.rename(columns={"held_out": "row"}), x, RULES, "New speaker"
            ),
            columns=1,
            height=None,
        ),
        f"The benefit of {learners.n_talkers.max()} talkers over one",
        INTERVALS,
        "The gain in accuracy from more talkers, for each held-out speaker and each scoring rule.",
    )


def benefits(learners: pd.DataFrame) -> str:
    def cells(rows: pd.DataFrame) -> list[str]:
        logit = Estimate.row(talker_effects(rows, "logit"))
        points = [Estimate.row(talker_effects(rows, rule)).points for rule in RULES.names]
        return [*points, logit.log_odds]

    rows = ([escape(speech_heading(corpus)), *cells(own)] for corpus, own in by_corpus(learners))
    return table(["Speech", "Crisp", "Fuzzy", "Threshold", "Two-picture log-odds"], rows)


def findings(learners: pd.DataFrame) -> str:
    def describe(rows: pd.DataFrame) -> str:
        rules = defaultdict(list)
        for rule in RULES.names:
            effect = Estimate.row(talker_effects(rows, rule))
            rules[effect.word("help", "hurt", "make no clear difference")].append(rule)
        effects = "; they ".join(
            f"{word} under {listing(names)} scoring" for word, names in rules.items()
        )
        gap = Estimate.row(talker_effects(rows.assign(gap=rows.crisp - rows.fuzzy), "gap"))
        size = gap.word("larger than", "smaller than", "not clearly different from")
        return f"more talkers {effects}. The crisp benefit is {size} the fuzzy one: {gap.points}."

    return bullets(learners, describe)


def sex_contrast(learners: pd.DataFrame) -> str:
    """Compare one talker of the new speaker's sex with one of the other. Only `synthetic` can."""
    rows = select(learners, corpus="synthetic", n_talkers=1)
    if rows.empty:
        return "No corpus here records its speakers' sex."
    same = rows.held_out.map(SEXES) == rows.talkers.map(SEXES)
    lead = Estimate.row(contrast(rows, ["corpus"], "crisp", same, ~same))
    side = lead.word(
        "in the direction of the younger infants",
        "against the direction of the younger infants",
        "with no clear direction",
    )
    return (
        "On synthetic speech, one talker of the new speaker's sex gives a crisp accuracy "
        "that differs "
        f"from one of the other sex by {lead.points}, {side}."
    )
