"""Looking-while-listening files become one table, with a row for each sample of gaze."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from .._io import parameters as p
from .._io.cells import Table, fold
from .._io.download import Source, fetch
from .._io.files import StrPath
from .._io.tables import read_table, require_columns
from ..errors import InputError, notify, refuse, suggest

LOOKS = ["target", "distractor", "other", "missing"]
TRIAL = ["participant", "trial", "item"]
MAX_SAMPLES = 50_000_000
NAMED = {  # Ferguson, Graf & Waxman (2014), as the eyetrackingR package has them
    "eyetrackingr:word_recognition": Source(
        "eyetrackingr/word_recognition.rda",
        "https://raw.githubusercontent.com/jwdink/eyetrackingR/"
        "de7e8efda3d4d81e32de2d2a44268ba96cf6947a/data/word_recognition.rda",
        "83eb1a1983880118462963c2a70339c3000aa1eabd32c08aa0ac7245948c0438",
    )
}
_PEEKBANK = {
    "participant": "administration_id",
    "trial": "trial_id",
    "time": "t_norm",
    "aoi": "aoi",
}
_EYETRACKINGR = {
    "participant": "ParticipantName",
    "trial": "Trial",
    "time": "TimeFromTrialOnset",
    "aoi": "AOI",
}
_SHARED = {"track_loss": "TrackLoss", "target": "Target", "item": "item"}
_PEEKBANK_STEP_MS = 25  # Peekbank resamples all its data to 40 Hz


def _peekbank_looks(table: Table, column: str) -> pd.Series:
    look = table.text(column, required=False).str.lower().replace(["", "na"], "missing")
    table.flag_cells(~look.isin(LOOKS), column, f"Use one of {', '.join(LOOKS)}.")
    return look


def _eyetrackingr_looks(
    table: Table, names: Mapping[str, str], item: pd.Series, targets: Mapping[str, str]
) -> pd.Series:
    """Read the looks from one column that names the picture, or from a TRUE/FALSE one for each."""
    if targets:
        refuse(
            f"targets names no picture for {name!r}. Give every item of {table.source} one."
            for name in item.unique()
            if fold(name) not in map(fold, targets)
        )
        by_item = {fold(name): picture for name, picture in targets.items()}
        target = item.map({name: by_item[fold(name)] for name in item.unique()})
    elif names["target"] in table:
        target = table.text(names["target"])
    else:
        raise InputError(
            f"{table.source} has no column {names['target']!r}. Say which picture each item "
            "names, as in targets={'FamiliarBird': 'Animate', 'FamiliarSpoon': 'Inanimate'}."
        )
    target = target.str.lower()
    pictures = set(target) - {""}
    if names["aoi"] in table:
        aoi = table.text(names["aoi"], required=False).str.lower()
        aoi = aoi.replace(["", "na", "trackloss"], "missing")
        seen = set(aoi) - {"missing", "other"}
        refuse(f"Nobody looks at the target {x!r}. {suggest(x, seen)}" for x in pictures - seen)
        if len(seen) == 2 or "distractor" in seen:
            pictures |= seen if len(seen) == 2 else {"distractor"}
        if elsewhere := sorted(seen - pictures):
            notify(f"{table.source}: {', '.join(elsewhere)} counted as neither picture.")
    else:
        columns = {name.lower(): name for name in table.frame}
        pictures |= {"distractor"} if pictures == {"target"} else set()
        p.refuse_unknown(sorted(pictures), columns, f"column {names['aoi']!r}, nor a column")
        hits = pd.DataFrame({x: table.flags(columns[x]) for x in sorted(pictures)})
        table.flag(hits.sum(axis=1) > 1, lambda _: "a sample cannot be on two pictures at once.")
        aoi = (hits == 1).idxmax(axis=1).where((hits == 1).any(axis=1), "other")
        aoi = aoi.mask(hits.isna().all(axis=1), "missing")
    if len(pictures) < 2:
        raise InputError(f"{table.source}: cannot tell which area is the distractor.")
    lost = (aoi == "missing") | (table.flags(names["track_loss"]) == 1)
    cases = [lost, aoi == target, aoi.isin(pictures)]
    return pd.Series(np.select(cases, ["missing", "target", "distractor"], "other"), aoi.index)


def _expand_runs(table: Table, samples: pd.DataFrame) -> pd.DataFrame:
    """Turn Peekbank's run-length form, one row for each look, into one row for each sample."""
    length = table.numbers("length")
    table.flag_cells(~(length >= 1) | (length % 1 != 0), "length", "It must count samples.")
    refuse(table.faults)
    if length.sum() > MAX_SAMPLES:
        raise InputError(f"{table.source} expands to over {MAX_SAMPLES:,} samples. Split it.")
    ordered = samples.assign(length=length).sort_values("time_ms", kind="stable")
    steps = -ordered.groupby(TRIAL).time_ms.diff(-1) / ordered.length
    step_ms = steps.median() if steps.notna().any() else _PEEKBANK_STEP_MS
    table.flag_cells(
        (steps < 0.9 * step_ms).sort_index(kind="stable"), "length", "It runs into the next look."
    )
    samples = samples.loc[samples.index.repeat(length.astype(int))]
    return samples.assign(time_ms=samples.time_ms + step_ms * samples.groupby(level=0).cumcount())


def read_looks(
    path: StrPath,
    *,
    onset_ms: float,
    targets: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Read gaze sample by sample, for time courses or several windows. See `read_gaze`.

    Returns:
        `participant, trial, item, time_ms` (from the word's onset), `look` (`target`,
        `distractor`, `other` or `missing`), and the file's columns that are constant within trials.
    """
    if isinstance(path, str) and path in NAMED:
        path = fetch(NAMED[path])
    onset_ms = p.checked("onset_ms", onset_ms, p.number())
    targets = dict(p.checked("targets", targets or None, p.optional(p.pairs(p.text))) or ())
    renamed = dict(p.checked("columns", columns or None, p.optional(p.pairs(p.text))) or ())
    p.refuse_unknown(renamed, _PEEKBANK | _SHARED, "role for a column")
    # The two layouts differ in the case of `aoi`, which the reader ignores.
    known = [*(_EYETRACKINGR | _SHARED).values(), *_PEEKBANK.values(), "length", *renamed.values()]
    table = read_table(path, required=[], optional=known)
    is_peekbank = "t_norm" in table or "administration_id" in table
    names = (_PEEKBANK if is_peekbank else _EYETRACKINGR | {"aoi": "aoi"}) | _SHARED | renamed
    needed = ["participant", "trial", "time", *renamed, *["aoi"] * is_peekbank]
    require_columns(table, [names[role] for role in needed])

    samples = pd.DataFrame({role: table.text(names[role]) for role in ("participant", "trial")})
    samples["item"] = table.names(names["item"]) if names["item"] in table else samples.trial
    samples["time_ms"] = table.numbers(names["time"]) - onset_ms
    table.flag_cells(~np.isfinite(samples.time_ms), names["time"], "Each sample needs a time.")
    table.flag_cells(
        samples.duplicated(["participant", "trial", "time_ms"]),
        names["time"],
        "That time occurs twice in one trial. Do two trials share a name?",
    )
    if is_peekbank:
        samples["look"] = _peekbank_looks(table, names["aoi"])
    else:
        samples["look"] = _eyetrackingr_looks(table, names, samples["item"], targets)
    own = {*names.values(), *samples, "length", "keyword", "candidates"}
    others = table.frame[[c for c in table.frame if c not in own and not c.startswith("act_")]]
    varies = others.groupby([samples.participant, samples.trial]).nunique(dropna=False).max() > 1
    samples = samples.assign(**{name: table.as_given(name) for name in others.columns[~varies]})
    if is_peekbank and "length" in table:
        samples = _expand_runs(table, samples)
    refuse(table.faults)
    return samples.reset_index(drop=True)
