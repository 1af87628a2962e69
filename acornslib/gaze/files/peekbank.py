"""Read Peekbank 2026.1 (Zettersten et al. 2023): its datasets, their sources, and vocabularies.

The files are downloaded on first use. `peekbank.sha256` lists them, as `sha256sum` does.
"""

import functools
import gc
import itertools
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...checks import refuse_unknown
from ...files.download import Source, fetch
from ..samples import Samples

STEP_MS = 25.0  # Peekbank resamples all its data to 40 Hz
_ADDRESS = (
    "https://raw.githubusercontent.com/peekbank/peekbank-datapage/"
    "400acc8de980df117c50cb3195b188a3442fa056/slices"
)
_FORM_LENGTHS = {  # the words on each CDI form; the short ones from Fenson et al. (2000)
    "English (American)": {"ws": 680, "wg": 396, "wsshort": 100, "wgshort": 89},
    "Spanish (Mexican)": {"ws": 680, "wg": 428},
    "French (Quebecois)": {"ws": 664, "wg": 408},
    "Dutch": {"wg": 441},
    "Norwegian": {"wg": 395},
}


@functools.cache
def sources() -> dict[str, Source]:
    lines = Path(__file__).with_suffix(".sha256").read_text("utf-8").splitlines()
    return {
        file: Source(f"peekbank/{file}", f"{_ADDRESS}/{file}", sha256)
        for sha256, file in map(str.split, lines)
    }


def _load(file: str) -> Any:
    text, was_collecting = fetch(sources()[file]).read_bytes(), gc.isenabled()
    gc.disable()  # a million small lists would set off the collector again and again
    try:
        return json.loads(text)
    finally:
        if was_collecting:
            gc.enable()


def datasets_in(source: object) -> list[str] | None:
    """List the datasets that `peekbank` or `peekbank:NAME` means. Any other source gives None."""
    text = "" if isinstance(source, pd.DataFrame) else str(source)
    prefix, colon, name = (part.strip() for part in text.lower().partition(":"))
    if prefix != "peekbank" or Path(text).is_file():
        return None
    known = [Path(file).stem for file in sources() if file.startswith("datasets/")]
    if not colon:
        return known
    refuse_unknown([name], known, "Peekbank dataset")
    return [name]


def read_dataset(name: str) -> tuple[pd.DataFrame, Samples]:
    data = _load(f"datasets/{name}.json")
    visits = pd.DataFrame(data["admins"], columns=["participant", "age_months", "child"])
    shown = pd.DataFrame(data["trials"], columns=["trial", "position", "type", "excluded"])
    types = pd.DataFrame(
        data["trial_types"], columns=["type", "item", "distractor", "condition", "vanilla", "novel"]
    )
    runs = pd.DataFrame(data["runs"], columns=["participant", "trial", "start_ms", "looks"])
    trials = runs.merge(visits, how="left").merge(shown, how="left").merge(types, how="left")
    names = ["participant", "trial", "item", "child", "dataset", "condition", "distractor"]
    flags = ["vanilla", "novel", "excluded"]
    trials = trials.assign(dataset=name).astype(dict.fromkeys(names, str))
    trials = trials.fillna(dict.fromkeys(names, "") | dict.fromkeys(flags, 0))
    trials = trials.astype({"age_months": float, **dict.fromkeys(flags, bool)})
    trials = trials[[*names[:5], "age_months", *names[5:], "position", *flags]]

    trial = np.repeat(np.arange(len(runs)), runs.looks.map(len))
    # Peekbank numbers the looks in the order of `LOOKS`.
    look, length = np.array(list(itertools.chain.from_iterable(runs.looks))).T
    n_earlier = pd.Series(length).groupby(trial).cumsum().to_numpy() - length
    time_ms = runs.start_ms.to_numpy()[trial] + STEP_MS * n_earlier
    clocks = pd.DataFrame({"step_ms": STEP_MS, "is_even": True}, trials.index)
    return trials, Samples(clocks, trial.astype(np.int32), time_ms, look.astype(np.int8), length)


def peekbank_datasets() -> pd.DataFrame:
    """List Peekbank's datasets, so that you can choose among them and credit those that you use.

    Returns:
        `dataset`, `citation`, `n_children`, `n_trials`, and the ages in months of the `youngest`
        and the `oldest`.
    """
    names = {"name": "dataset", "cite": "citation", "n_subjects": "n_children"}
    names |= {"n_trials": "n_trials", "age_min": "youngest", "age_max": "oldest"}
    return pd.DataFrame(_load("manifest.json")["datasets"])[list(names)].rename(columns=names)


def peekbank_vocabulary() -> pd.DataFrame:
    """Give the parents' reports (CDI) of the words that Peekbank's children say or understand.

    Returns:
        A row for each report, with `dataset` and `child` as in `read_gaze`, `age_months`, `measure`
        (`production` or `comprehension`), `form`, `language`, `n_words`, and `form_length`, the
        number of words on the form. A bilingual child has a report in each language. Reports
        of more words than their form has are left out: they name the wrong form.
    """
    data = _load("cdi.json")
    names = {"dataset": "dataset", "subject_id": "child", "age": "age_months", "measure": "measure"}
    names |= {"instrument_type": "form", "language": "language", "rawscore": "n_words"}
    reports = pd.DataFrame(data["rows"], columns=data["columns"])[list(names)].rename(columns=names)
    forms = zip(reports.language, reports.form, strict=True)
    reports = reports.astype({"child": str, "age_months": float}).assign(
        measure=reports.measure.map({"prod": "production", "comp": "comprehension"}),
        form_length=[_FORM_LENGTHS[language][form] for language, form in forms],
    )
    return reports[~(reports.n_words > reports.form_length)].reset_index(drop=True)
