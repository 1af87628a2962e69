"""Correct, incorrect and undecided, with a slider for the threshold."""

import altair as alt

from ..._io.tables import select
from ...experiment.summary import THRESHOLDS
from .. import charts
from ..charts import Chart, Measure
from ..cohort import Cohort
from ..curves import speaker_changes, time_axis


def threshold_slider(cohort: Cohort) -> Chart:
    rows = select(
        cohort.summary.thresholds,
        condition=cohort.blocked,
        theta_abs=THRESHOLDS,
        theta_rel=THRESHOLDS,
    )
    rows = rows.assign(x=rows.n_trained, who=rows.speaker.map(cohort.speakers.index))
    data = rows.groupby(["who", "theta_abs", "theta_rel", "x"], as_index=False)[
        charts.OUTCOMES.names
    ].mean()
    speakers = list(range(len(cohort.speakers)))
    controls = [
        alt.param(
            "theta", 0.3, alt.binding_range(min=0, max=max(THRESHOLDS), step=0.1, name="Threshold")
        ),
        alt.param(
            "kind", "absolute", alt.binding_radio(options=["absolute", "relative"], name="Kind")
        ),
        alt.param(
            "who",
            cohort.speakers.index(cohort.last),
            alt.binding_select(options=speakers, labels=cohort.speakers, name="Speaker"),
        ),
    ]
    areas = (
        alt.Chart(charts.thin(data))
        .transform_filter(
            "datum.who == who && abs(datum.theta_abs - (kind == 'absolute' ? theta : 0)) < 0.01"
            " && abs(datum.theta_rel - (kind == 'relative' ? theta : 0)) < 0.01"
        )
        .transform_fold(list(charts.OUTCOMES.names), as_=["series", "share"])
        .transform_calculate(layer="indexof(['correct', 'undecided', 'incorrect'], datum.series)")
        .mark_area(opacity=0.85)
        .encode(
            time_axis(cohort),
            Measure("Responses").channel(alt.Y, "share"),
            charts.OUTCOMES.colour(),
            order="layer:Q",
            tooltip=[
                alt.Tooltip("series:N", title="Outcome"),
                alt.Tooltip("share:Q", format=".0%"),
            ],
        )
    )
    chance = Measure("Responses", cohort.chance).null_line(alt.Y)
    chart = alt.layer(areas, *chance, *speaker_changes(cohort, cohort.blocked)).add_params(
        *controls
    )
    return charts.finish(
        chart.properties(width=560, height=260),
        "Where the responses go",
        cohort.source_of_means + " Dotted line: chance.",
        "Stacked shares of correct, undecided and incorrect responses over training, with controls "
        "for the threshold, its kind and the speaker.",
    )
