"""The multiverse: shares, a specification curve to filter, and the test iterations alone."""

import altair as alt
import pandas as pd

from ...claims.checks import CLAIMS
from ...intervals import cohort_means
from ...studies.multiverse import DISTRIBUTIONS, shares
from ...studies.study import Tables
from .. import charts
from ..charts import Chart, Measure, Palette
from ..text import escape, percent, speech_label, table
from .common import INTERVALS, bullets, corpus_panels

_FIRST_SHOWN = 13


def ranges() -> str:
    def describe(distribution: dict) -> str:
        low, high = distribution.get("log_uniform") or distribution["log_uniform_below_one"]
        if "exactly" in distribution:
            return (
                f"{low} to {high}, log-uniform in its distance from 1; "
                f"{percent(distribution['share'])} at exactly 1"
            )
        return f"{low} to {high}, log-uniform"

    return table(
        ["Setting", "Drawn from"], ([f"`{name}`", describe(d)] for name, d in DISTRIBUTIONS.items())
    )


def learning(tables: Tables) -> str:
    return bullets(
        tables["settings"], lambda rows: f"{rows.learns.sum()} of {len(rows)} settings learn."
    )


def share_table(tables: Tables) -> str:
    every, rows = shares(tables), []
    corpora = every.corpus.unique()
    for number, own in every.groupby("claim"):
        cells = dict.fromkeys(corpora, "–")
        for row in own.itertuples():
            decider = f"<br>`{row.decided_by}` ({percent(row.explained)})" if row.explained else ""
            cells[row.corpus] = (
                f"**{percent(row.share_learners)}** / {percent(row.share_all)}{decider}"
            )
        rows.append([number, CLAIMS[number].text, *cells.values()])
    return table(["", "Claim", *(escape(speech_label(corpus)) for corpus in corpora)], rows)


def robust(tables: Tables, low: float, high: float) -> list[int]:
    """Return the claims whose share among learning settings lies in a range on every corpus."""
    inside = (
        shares(tables).groupby("claim").share_learners.agg(lambda s: s.between(low, high).all())
    )
    return inside.index[inside].tolist()


def specification_curve(tables: Tables) -> Chart:
    settings, names = tables["settings"], list(DISTRIBUTIONS)
    effects = tables["effects"].pivot(index=["corpus", "setting"], columns="claim", values="effect")
    numbers, corpora = effects.columns.tolist(), settings.corpus.unique().tolist()
    places = settings.groupby("corpus")[names].rank(pct=True).round(2).add_prefix("place_")
    data = (
        settings[["corpus", "setting", *names]]
        .join(places)
        .assign(learns=settings.learns.astype(int))
    )
    data = data.join(effects.add_prefix("claim_").round(3), on=["corpus", "setting"])
    data = (
        data.assign(corpus=data.corpus.map(corpora.index))
        .sort_values("setting", kind="stable")
        .head(charts.MAX_ROWS)
    )
    claim_labels = [f"{n}. {CLAIMS[n].text}" for n in numbers]
    controls = [
        alt.param(
            "claim",
            _FIRST_SHOWN if _FIRST_SHOWN in numbers else numbers[0],
            alt.binding_select(options=numbers, labels=claim_labels, name="Claim"),
        ),
        alt.param(
            "speech",
            0,
            alt.binding_select(
                options=list(range(len(corpora))),
                labels=[*map(speech_label, corpora)],
                name="Speech",
            ),
        ),
        alt.param("setting", names[0], alt.binding_select(options=names, name="Keep only")),
        alt.param(
            "third",
            -1,
            alt.binding_select(
                options=[-1, 1, 2, 3],
                labels=["any value", "its lowest third", "its middle third", "its highest third"],
                name="at",
            ),
        ),
        alt.param("learners", True, alt.binding_checkbox(name="Only settings that learn")),
    ]
    base = (
        alt.Chart()
        .transform_calculate(effect="100 * datum['claim_' + claim]")
        .transform_filter(
            "datum.corpus == speech && (datum.learns || !learners) && "
            "isValid(datum['claim_' + claim])"
            " && (third < 0 || ceil(3 * datum['place_' + setting]) == third)"
        )
        .transform_window(position="row_number()", sort=[alt.SortField("effect")])
        .encode(
            alt.X(
                "position:O",
                title="Settings, sorted by the effect",
                axis=alt.Axis(labels=False, ticks=False),
            )
        )
    )
    sides = Palette("Effect", ["on the paper's side", "against it"], ["#2a86c9", "#d55e00"])
    curve = (
        base.transform_calculate(
            series=f"datum.effect > 0 ? {sides.names[0]!r} : {sides.names[1]!r}"
        )
        .mark_bar()
        .encode(
            alt.Y("effect:Q", title="Effect (points)"),
            sides.colour(),
            tooltip=[alt.Tooltip("effect:Q", format=".1f"), *(f"{name}:Q" for name in names)],
        )
    )
    scale = alt.Scale(domain=[0, 1], range=["#f1f5fb", "#3b2a80"], interpolate="lab")
    legend = alt.Legend(values=[0, 1], labelExpr="datum.value ? 'high' : 'low'", gradientLength=90)
    stripes = (
        base.transform_fold(list(places), as_=["name", "place"])
        .transform_calculate(name="slice(datum.name, 6)")
        .mark_rect()
        .encode(
            alt.Y("name:N", title=None, sort=names),
            alt.Fill("place:Q", title="Setting", scale=scale, legend=legend),
        )
    )
    chart = alt.concat(
        curve.properties(width=500, height=190),
        stripes.properties(width=500, height=150),
        columns=1,
        data=data,
    )
    return charts.finish(
        chart.add_params(*controls).resolve_scale(color="independent", fill="independent"),
        "Specification curve",
        "Each bar is one setting. Choose the claim and the speech below; at first it is "
        f"{speech_label(corpora[0])}.",
        "The effect of one claim under every sampled setting, in order, above stripes that show "
        "each setting's values.",
    )


def iterations_chart(tables: Tables) -> Chart:
    palette = Palette("Scoring rule", ["crisp", "fuzzy"])

    def draw(rows: pd.DataFrame) -> Chart:
        data = pd.concat(
            cohort_means(rows, ["test_iterations"], m).assign(series=m) for m in palette.names
        )
        x = charts.axis("Test iterations", rows.test_iterations.unique().tolist(), type="log")
        y = Measure("Final accuracy", rows.chance.iloc[0])
        return charts.lines(
            data.rename(columns={"test_iterations": "x"}), x, y, palette, points=True
        )

    return charts.finish(
        corpus_panels(tables["iterations"], draw),
        "The same learners, tested for longer",
        f"At the end of mixed training. {INTERVALS} Dotted line: chance.",
        "Final crisp and fuzzy accuracy against the number of test iterations.",
    )


def iterations_findings(tables: Tables) -> str:
    def describe(rows: pd.DataFrame) -> str:
        means = rows.groupby("test_iterations")[["crisp", "fuzzy"]].mean()
        crisp, fuzzy = (f"{percent(means[m].min())} to {percent(means[m].max())}" for m in means)
        return f"fuzzy accuracy ranges from {fuzzy}, and crisp from {crisp}."

    return bullets(tables["iterations"], describe)
