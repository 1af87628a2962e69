"""Planning a study."""

import numpy as np
import pandas as pd

from ...studies.infants import Infants
from ...studies.power import Power
from ...studies.study import Tables
from .. import charts
from ..charts import RULES, Chart, Measure
from ..text import decimal, percent, table

WANTED = 0.80
_MEANINGS = {
    "effect_logit": "The groups' difference",
    "mean_logit": "The lower group's mean",
    "child_sd": "SD between children",
    "item_sd": "SD between items",
    "trial_sd": "SD between trials",
    "trial_loss": "Share of trials lost",
}


def assumptions_table(study: Power, assumptions: pd.DataFrame) -> str:
    def source(name: str) -> str:
        return "The real children" if getattr(study, name) is None else "A parameter"

    rows = (
        [f"`{name}`", meaning, decimal(assumptions[name].iloc[0], 2), source(name)]
        for name, meaning in _MEANINGS.items()
    )
    return table(["Parameter", "Meaning", "Value", "Source"], rows)


def the_children() -> str:
    about = Infants.stored()["about"].iloc[0]
    return (
        f"The real children are the {about.n_children:.0f} of the [last "
        "chapter](infants.ipynb), from "
        f"Ferguson, Graf & Waxman (2014). They were {about.youngest:.0f} to "
        f"{about.oldest:.0f} months "
        f"old, and gave {about.n_trials:.0f} trials on {about.n_items:.0f} words."
    )


def power_chart(study: Power, cells: pd.DataFrame) -> Chart:
    margin = 1.96 * np.sqrt(cells.power * (1 - cells.power) / study.n_studies)
    data = cells.assign(
        x=cells.n_infants,
        series=cells.rule,
        mean=cells.power,
        low=cells.power - margin,
        high=cells.power + margin,
    )
    x = charts.axis("Infants in each group", study.n_infants, type="log")
    panels = {
        f"{n_trials} trials an infant": charts.lines(
            own, x, Measure("Power", WANTED), RULES, points=True
        )
        for n_trials, own in data.groupby("n_trials")
    }
    return charts.finish(
        charts.panels(panels),
        "Power, by scoring rule",
        f"{study.n_studies:,} simulated studies a point; bands are 95% simulation error. Dotted "
        f"line: {WANTED:.0%} power.",
        "Power against the number of infants for three scoring rules, with a panel for each "
        "number of trials.",
    )


def _needed(rows: pd.DataFrame) -> float:
    """Interpolate the group size that gives the wanted power; infinite if none tried does."""
    rows = rows.sort_values("n_infants", kind="stable")
    return float(
        np.exp(np.interp(WANTED, rows.power.cummax(), np.log(rows.n_infants), right=np.inf))
    )


def model_illustration(tables: Tables) -> str:
    cells, effect = tables["cells"], tables["assumptions"].model_effect_logit.iloc[0]
    return (
        "On real sentences (`caregiver-y2`), the model's benefit from [three talkers over "
        "one](talkers.ipynb) "
        f"is {decimal(effect, 2)} in log-odds. If infants' were the same, each group "
        "would need:\n\n" + needed_table(cells.assign(power=cells.model_power))
    )


def needed_table(cells: pd.DataFrame) -> str:
    def cell(rows: pd.DataFrame) -> str:
        needed, least = _needed(rows), rows.n_infants.min()
        if np.isinf(needed):
            return f"over {rows.n_infants.max()}"
        return f"{least} or fewer" if round(needed) <= least else f"{needed:.0f}"

    rows = (
        [n, *(cell(own[own.rule == rule]) for rule in RULES.names)]
        for n, own in cells.groupby("n_trials")
    )
    return table(["Trials an infant", *map(str.capitalize, RULES.names)], rows)


def findings(cells: pd.DataFrame) -> str:
    means = cells.groupby("rule").power.mean().sort_values(ascending=False, kind="stable")
    ranking = ", ".join(f"{rule} {percent(power)}" for rule, power in means.items())
    return (
        f"Averaged over all the designs, power is highest for the **{means.index[0]}** "
        f"rule: {ranking}."
    )


def false_positives(cells: pd.DataFrame) -> str:
    rates = cells.groupby("rule").false_positives.agg(["mean", "min", "max"])
    rows = ([rule, *(percent(value, 1) for value in row)] for rule, row in rates.iterrows())
    return table(["Rule", "False positives, mean", "Lowest cell", "Highest cell"], rows)
