"""The replication on real speech."""

from pathlib import Path

import pandas as pd

from ...experiment.summary import Summary
from ...studies.verdicts import RealSpeech
from ..cohort import Cohort
from ..text import escape, table


def cohorts(study: RealSpeech) -> list[Cohort]:
    summary = Summary(**study.results())
    names = [Path(corpus).name for corpus in study.corpus]
    return [Cohort(summary.where(corpus=name), name, study.options) for name in names]


def checks(every: list[Cohort]) -> pd.DataFrame:
    return pd.concat(
        cohort.checks.assign(corpus=cohort.corpus, reading="default") for cohort in every
    )


def comparison(every: list[Cohort]) -> str:
    """Set the papers' main levels beside each corpus's."""

    def column(c: Cohort) -> list[str]:
        second = c.blocks.at(min(1, len(c.blocks.ends) - 1), 1 / 2)
        scores = [
            c.score("mixed", "crisp", 20 * c.n_keywords),
            c.score("mixed", "fuzzy", 20 * c.n_keywords),
            c.score("mixed", "fuzzy", c.end),
            c.score("blocked", "crisp", c.first_end, speaker=c.first),
            c.score("blocked", "crisp", c.end, speaker=c.first),
            c.score("blocked", "correct", c.end, speaker=c.first, theta_abs=0.5),
            c.score("blocked", "crisp", c.first_end, speaker=c.last),
            c.score("blocked", "crisp", second, speaker=c.last),
        ]
        return [score.full for score in scores]

    published = {
        "Mixed, crisp, after 20 tokens a keyword": "over 80%",
        "Mixed, fuzzy, after 20 tokens a keyword": "30%",
        "Mixed, fuzzy, at the end": "60%",
        "First speaker, crisp, as her block ends": "100%",
        "First speaker, crisp, at the end": "72%",
        "First speaker, θ abs 0.5, at the end": "18%",
        "Last speaker, crisp, after the first block": "40%",
        "Last speaker, crisp, half-way through the second": "70%",
    }
    rows = zip(published, published.values(), *map(column, every), strict=True)
    return table(["Score", "Papers", *(escape(c.corpus) for c in every)], rows)
