"""The two confusion matrices, for our learners or anyone's."""

import pandas as pd

from ...scoring import confusion
from .. import charts
from ..charts import Chart


def confusion_matrices(activations: pd.DataFrame, source: str) -> Chart:
    panels = {}
    for measure in ("crisp", "fuzzy"):
        matrix = confusion(activations, measure=measure).rename_axis(
            index="Keyword said", columns="Response"
        )
        panels[measure.capitalize()] = charts.heatmap(matrix, "Share")
    return charts.finish(
        charts.panels(panels, height=None),
        "Confusion matrices (%)",
        source,
        "Two matrices of keyword said against response: how often each keyword wins, and "
        "its mean share.",
    )
