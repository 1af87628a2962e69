"""Hold the record of a study's analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import pandas as pd

from . import methods, results
from .plan import SETTINGS


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Study:
    """Holds what `analyse_study` ran and found, in a table for each step, and writes text from it.

    Attributes:
        settings: What it was given. `Study.SETTINGS` lists the names that it takes, and
            `Study.TABLES` those of the tables below.
        facts: One row, with the span of the recordings and what could be analysed.
        levels: Each `condition` that is compared, and the file's values that it `pools`.
        exclusions: The steps that excluded trials, as in `Looks.exclusions`.
        trials: A row for each analysed trial, with its scores. `participant` is the unit.
        means: Each `measure` in each condition, with its t test against chance.
        comparisons: The t tests between conditions, as `compare` gives them.
        time_course: As `time_course` gives it.
        switches: As `onset_contingent` gives them.
        clusters: From `stats.cluster_test`, of the first two levels or of the only one.
        correlations: Pearson's, of each column of `correlate` with accuracy and reaction time.
        checks: The planned t tests, repeated under each rule and in each window. `sign` is -1
            for a rule under which less is better.
        gaps: From `stats.effect_gaps`, for the first two levels or the only one.
    """

    SETTINGS: ClassVar[tuple[str, ...]] = SETTINGS
    TABLES: ClassVar[tuple[str, ...]]
    settings: Mapping[str, Any]
    facts: pd.DataFrame
    levels: pd.DataFrame
    exclusions: pd.DataFrame
    trials: pd.DataFrame
    means: pd.DataFrame
    comparisons: pd.DataFrame
    time_course: pd.DataFrame
    switches: pd.DataFrame
    clusters: pd.DataFrame
    correlations: pd.DataFrame
    checks: pd.DataFrame
    gaps: pd.DataFrame

    def methods(self) -> str:
        """Write the analysis for a Methods section, in Markdown."""
        return methods.write(results.Paper(self))

    def results(self) -> dict[str, str]:
        """Write the Results in Markdown: a `summary`, and a paragraph on each step by its name."""
        return results.write(results.Paper(self))


Study.TABLES = tuple(field.name for field in fields(Study) if field.name != "settings")
