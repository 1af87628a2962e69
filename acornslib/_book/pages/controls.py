"""The controls: chance, the linear classifier, other codebooks, and the orders of speakers."""

import pandas as pd

from ..._io.tables import select
from ...intervals import cohort_means
from ...studies.study import Tables
from .. import charts
from ..charts import Chart, Measure, Palette
from ..text import Estimate, escape, percent
from .common import INTERVALS, bullets, corpus_panels

_MEASURES = Palette("Scoring rule", ["crisp", "fuzzy"])
_ROLES = Palette("Her place", ["First: at the end", "Last: just before her turn"])


def _both_measures(rows: pd.DataFrame, row: str) -> pd.DataFrame:
    means = [
        cohort_means(rows, [row], measure).assign(series=measure) for measure in _MEASURES.names
    ]
    return pd.concat(means).rename(columns={row: "row"})


def _estimate(rows: pd.DataFrame, **labels: object) -> Estimate:
    return Estimate.of(select(rows, **labels).groupby("seed").crisp.mean())


def _linear(tables: Tables, rows: pd.DataFrame) -> float:
    return select(tables["linear"], corpus=rows.corpus.iloc[0]).crisp.iloc[0]


def chance_chart(tables: Tables) -> Chart:
    def draw(rows: pd.DataFrame) -> Chart:
        reference = dict.fromkeys(["mean", "low", "high"], _linear(tables, rows))
        linear = pd.DataFrame([{"row": "Linear classifier", "series": "crisp", **reference}])
        data = pd.concat([_both_measures(rows, "control"), linear])
        return charts.dots(data, Measure("Accuracy", rows.chance.iloc[0]), _MEASURES)

    return charts.finish(
        corpus_panels(tables["nulls"], draw, columns=1, height=None),
        "The floor and the ceiling",
        f"After mixed training. {INTERVALS} Dotted line: chance.",
        "Accuracy of untrained learners, learners given shuffled labels, trained learners and a "
        "linear classifier.",
    )


def chance_findings(tables: Tables) -> str:
    def describe(rows: pd.DataFrame) -> str:
        untrained, shuffled, trained = (
            _estimate(rows, control=name) for name in rows.control.unique()
        )
        return (
            f"chance is {percent(rows.chance.iloc[0], 1)}. Untrained learners score "
            f"{untrained.full} "
            f"crisp, and with shuffled labels {shuffled.full}. Trained ones reach "
            f"{trained.full}, and "
            f"the linear classifier {percent(_linear(tables, rows), 1)}."
        )

    return bullets(tables["nulls"], describe)


def _last_speaker_unheard(tables: Tables) -> pd.DataFrame:
    rows = tables["codebooks"]
    last = rows.groupby("corpus").position.transform("max")
    return rows[(rows.position == last) & (rows.block < last)]


def codebook_chart(tables: Tables) -> Chart | None:
    if "codebooks" not in tables:
        return None

    def draw(rows: pd.DataFrame) -> Chart:
        data = cohort_means(rows, ["codebooks", "block"], "crisp").rename(
            columns={"codebooks": "series", "block": "x"}
        )
        blocks = sorted(rows.block.unique().tolist())
        x = charts.axis("Other speakers heard so far", blocks, domain=[0.8, blocks[-1] + 0.2])
        palette = Palette("Codebooks", list(rows.codebooks.unique()))
        return charts.lines(
            data, x, Measure("Crisp accuracy", rows.chance.iloc[0]), palette, points=True
        )

    return charts.finish(
        corpus_panels(_last_speaker_unheard(tables), draw),
        "The last speaker, before she is heard",
        f"{INTERVALS} Dotted line: chance.",
        "Crisp accuracy on the unheard last speaker after each earlier block, for three kinds "
        "of codebook.",
    )


def codebook_findings(tables: Tables) -> str:
    if "codebooks" not in tables:
        return "Without audio, the codebooks cannot be made again."

    def describe(rows: pd.DataFrame) -> str:
        usual, first, standardised = (
            _estimate(rows, codebooks=name) for name in rows.codebooks.unique()
        )
        return (
            f"over those blocks she averages {usual.full} with the usual codebooks, "
            f"{first.full} with "
            f"the first speaker's, and {standardised.full} with standardised coefficients."
        )

    return bullets(_last_speaker_unheard(tables), describe)


def _by_role(tables: Tables) -> pd.DataFrame:
    rows = tables["orders"]
    n = rows.groupby("corpus").position.transform("max")
    roles = (rows.position == 1) & (rows.block == n), (rows.position == n) & (rows.block == n - 1)
    return pd.concat(
        rows[role].assign(series=name) for role, name in zip(roles, _ROLES.names, strict=True)
    )


def order_chart(tables: Tables) -> Chart:
    def draw(rows: pd.DataFrame) -> Chart:
        learners = rows.assign(seed=rows.groupby(["speaker_order", "seed"]).ngroup()).sort_values(
            "speaker", kind="stable"
        )
        data = cohort_means(learners, ["speaker", "series"], "crisp").rename(
            columns={"speaker": "row"}
        )
        return charts.dots(data, Measure("Crisp accuracy", rows.chance.iloc[0]), _ROLES, "Speaker")

    return charts.finish(
        corpus_panels(_by_role(tables), draw, columns=1, height=None),
        "Each speaker in the papers' two main roles",
        f"Over every order that gives her the role. {INTERVALS} Dotted line: chance.",
        "For each speaker, her final accuracy when she comes first, and her unheard accuracy when "
        "she comes last.",
    )


def order_findings(tables: Tables) -> str:
    def spread(rows: pd.DataFrame) -> str:
        means = rows.groupby("speaker").crisp.mean()
        return (
            f"{percent(means.min())} ({escape(means.idxmin())}) to {percent(means.max())} "
            f"({escape(means.idxmax())})"
        )

    def describe(rows: pd.DataFrame) -> str:
        first = select(rows, position=1).pivot(
            index=["speaker_order", "seed"], columns="block", values="crisp"
        )
        loss = (first.iloc[:, 0] - first.iloc[:, -1]).groupby("speaker_order").mean()
        roles = _by_role({"orders": rows})
        retained, unheard = (spread(select(roles, series=name)) for name in _ROLES.names)
        return (
            f"the first speaker loses more than 2 points in {(loss > 0.02).sum()} of "
            f"{len(loss)} orders. "
            f"Depending on who she is, she ends at {retained}; the unheard last speaker "
            f"reaches {unheard}."
        )

    return bullets(tables["orders"], describe)
