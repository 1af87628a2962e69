"""The papers' experiment on any corpus: a cohort in both conditions, and its scorecard."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from .._io import parameters as p
from .._io.files import StrPath
from ..corpora import load_corpus
from ..errors import InputError
from ..experiment.cohort import run_each
from ..experiment.schedule import make_schedule
from ..experiment.summary import Summary, summarise
from ..options import CONDITIONS, Design, sort_options
from ..speech.encoding import encode
from . import judge_claims
from .evidence import NO_FORGETTING

_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5)  # all that claims name


def _fresh_runs(
    corpus: StrPath, n_seeds: int, options: Mapping[str, Any]
) -> Iterator[pd.DataFrame]:
    """Run the design that `options` describe, then its mixed twin, on the same seeds.

    A third set of runs repeats a blocked design with no forgetting, tested only at the end.
    """
    front_end, settings, design = sort_options(options)
    seeds = range(p.checked("n_seeds", n_seeds, p.whole(1, 1_000_000)))
    speech = encode(load_corpus(corpus), front_end=front_end)
    designs = {design.condition: design, "mixed": design.as_mixed()}
    yield from run_each(speech, designs, seeds, settings)
    if design.condition == "blocked":
        at_end = replace(design, checkpoints=make_schedule(speech, design, 0).blocks.ends[-1:])
        yield from run_each(speech, {NO_FORGETTING: at_end}, seeds, replace(settings, forgetting=1))


def _runs_in(cohort: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Split a cohort's table into the runs of its blocked and its mixed design."""
    if "conditions" not in cohort.attrs:
        raise InputError("scorecard takes a corpus, or a table as run_cohort returned it.")
    present = set(cohort.condition.unique())
    names: dict[str, str] = {}
    for name, about in cohort.attrs["conditions"].items():
        kind = Design(**about["design"]).condition
        if name in present and kind in CONDITIONS:
            if kind in names:
                raise InputError(f"{names[kind]!r} and {name!r} are both {kind}. Keep one of them.")
            names[kind] = name
    if not names:
        raise InputError("The claims need a blocked or a mixed design, and this table has neither.")
    for kind in sorted(names):
        for _, run in cohort[cohort.condition == names[kind]].groupby("seed"):
            run.attrs = cohort.attrs["conditions"][names[kind]]
            yield run.assign(condition=kind)


def scorecard(corpus: StrPath | pd.DataFrame, *, n_seeds: int = 20, **options: Any) -> pd.DataFrame:
    """Judge the papers' 32 claims on a corpus, or on runs that you already have.

    Args:
        corpus: A corpus's name, or the path of a manifest. Or a table from `run_cohort`, whose
            seeds and options are then the ones judged.
        n_seeds: Learners in each condition.
        **options: Any field of `FrontEnd`, `Settings` or `Design`. With
            `test_iterations="converged"`, the test is as the papers describe it.

    Returns:
        One row for each check of each claim, with its `verdict`, the `published` value, `ours` with
        its interval (`low`, `high`), and the range of single learners. Values are proportions.
    """
    if not isinstance(corpus, pd.DataFrame):
        runs = _fresh_runs(corpus, n_seeds, options)
    elif options:
        raise InputError(f"{', '.join(options)} cannot change runs that are already done.")
    else:
        runs = _runs_in(corpus)
    return judge_claims(Summary.concat(summarise(run, _THRESHOLDS) for run in runs))
