"""The papers' experiment on any corpus: a cohort in both conditions, and its scorecard."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from .._io.files import StrPath
from ..experiment.summary import THRESHOLDS, Summary
from ..options import sort_options
from ..sweeps import cached_summary
from . import judge_claims
from .evidence import NO_FORGETTING


def run_cohort(
    corpus: StrPath,
    n_seeds: int,
    options: Mapping[str, Any],
    thresholds: Sequence[float] = (),
) -> Summary:
    """Run the design that `options` describe, then its mixed twin, on the same seeds.

    A third set of runs repeats a blocked design with no forgetting, tested only at the end.
    """
    checked = sort_options(options)
    spec = {
        "corpus": [corpus],
        "n_seeds": n_seeds,
        "thresholds": sorted({*THRESHOLDS, *thresholds}),
    }
    own = checked.by_name()
    summaries = [cached_summary(**spec, set=own)]
    if not checked.design.mixed:
        twin = own | {"mixed": True, "block_length": None, "utterance_order": None}
        summaries.append(cached_summary(**spec, set=twin))
    if checked.design.condition == "blocked":
        end = {"forgetting": 1, "checkpoints": summaries[0].first_blocks().ends[-1:]}
        summaries.append(cached_summary(**spec, set=own | end).labelled(condition=NO_FORGETTING))
    return Summary.concat(summaries).each(lambda table: table.drop(columns=["run", "setting"]))


def scorecard(corpus: StrPath, *, n_seeds: int = 20, **options: Any) -> pd.DataFrame:
    """Judge the papers' 32 claims on a corpus.

    Args:
        corpus: A corpus's name, or the path of a manifest.
        n_seeds: Learners in each condition.
        **options: Any field of `FrontEnd`, `Settings` or `Design`. With
            `test_iterations="converged"`, the test is as the papers describe it.

    Returns:
        One row for each check of each claim, with its `verdict`, the `published` value, `ours` with
        its interval (`low`, `high`), and the range of single learners. Values are proportions.
    """
    return judge_claims(run_cohort(corpus, n_seeds, options))
