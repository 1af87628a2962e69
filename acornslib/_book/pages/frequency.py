"""Frequency at ceiling."""

import pandas as pd

from ...intervals import contrast
from ...studies.frequency import CEILING
from .. import charts
from ..charts import Chart, Measure, Palette
from ..text import Estimate, escape, percent, table
from .common import INTERVALS, bullets, corpus_panels

_MEASURES = Palette("Measure", ["crisp", "fuzzy", "corrected"])


def _advantage(rows: pd.DataFrame, measure: str, by: list[str]) -> pd.DataFrame:
    return contrast(rows, by, measure, rows.frequency == "frequent", rows.frequency == "rare")


def advantage_chart(learners: pd.DataFrame, *, forgetting: bool) -> Chart:
    rate = learners.forgetting.min() if forgetting else 1
    rows = learners[learners.forgetting == rate]
    effects = pd.concat(
        _advantage(rows, m, ["corpus", "ratio"]).assign(series=m) for m in _MEASURES.names
    )
    x = charts.axis(
        "Tokens of a frequent word per rare one", rows.ratio.unique().tolist(), type="log"
    )
    y = Measure.difference("Frequent less rare", effects)
    return charts.finish(
        corpus_panels(
            effects,
            lambda own: charts.lines(
                own.rename(columns={"ratio": "x"}), x, y, _MEASURES, points=True
            ),
        ),
        "The advantage of frequent words, "
        f"{f'at forgetting {rate:g}' if forgetting else 'with no forgetting'}",
        INTERVALS,
        "The advantage of frequent over rare words against their ratio, in crisp, fuzzy and "
        "bias-corrected scores.",
    )


def _at_ceiling(rows: pd.DataFrame) -> bool:
    return rows.groupby("frequency").crisp.mean().min() >= CEILING


def effect_table(learners: pd.DataFrame) -> str:
    rows = []
    for (corpus, rate, ratio), own in learners[learners.ratio > 1].groupby(
        ["corpus", "forgetting", "ratio"], sort=False
    ):
        crisp = own.groupby("frequency").crisp.mean()
        levels = f"{percent(crisp['rare'], 1)} / {percent(crisp['frequent'], 1)}" + " ✓" * int(
            _at_ceiling(own)
        )
        effects = [
            Estimate.row(_advantage(own, m, ["corpus"])).points.replace(" points", "")
            for m in ("fuzzy", "corrected")
        ]
        rows.append([escape(corpus), f"{rate:g}", f"{ratio:g}:1", levels, *effects])
    return table(
        ["Speech", "Forgetting", "Ratio", "Crisp: rare / frequent", "Fuzzy advantage", "Corrected"],
        rows,
    )


def _finding(rate: float, rows: pd.DataFrame) -> str:
    """Judge the prediction at the highest ratio that leaves both frequencies at ceiling."""
    when = "With no forgetting" if rate == 1 else f"At forgetting {rate:g}"
    valid = [cell for ratio, cell in rows.groupby("ratio") if ratio > 1 and _at_ceiling(cell)]
    if not valid:
        return f"{when}, accuracy is not at ceiling, so the prediction is not tested."
    crisp, effect = (
        Estimate.row(_advantage(valid[-1], m, ["corpus"])) for m in ("crisp", "corrected")
    )
    verdict = effect.word("the prediction holds", "the effect is reversed", "the result is null")
    return (
        f"{when}, {verdict}. At {valid[-1].ratio.iloc[0]:g}:1 the corrected advantage is "
        f"{effect.points}, and the crisp one {crisp.points}."
    )


def findings(learners: pd.DataFrame) -> str:
    return bullets(
        learners, lambda rows: " ".join(_finding(*each) for each in rows.groupby("forgetting"))
    )
