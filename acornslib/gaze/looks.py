"""`Looks`: a study's gaze, read once, and then asked about any stretch of time.

Times are in ms from the word's onset. A stretch includes its start and, unless asked, not its end.
"""

import copy
import itertools
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from .._io import parameters as p
from .._io.names import making_room
from ..errors import InputError, notify
from . import exclusions, sequence
from .exclusions import BY_LAB, NO_LOOK, Step, children_of
from .files.labels import DISTRACTOR, LOOKS, NO_DATA, TARGET
from .files.sources import Gaze, name_of, our_names, read_samples
from .options import Exclude, Reading, SheetSource
from .samples import TRIAL, Samples

MAX_SAMPLES = 50_000_000
MAX_BINS = 2000
MAX_ROWS = 20_000_000  # of trials times bins
_HAIR_MS = 0.001  # past an end, to take in the sample that lies on it
_KEPT_WINDOWS = 4  # whose counts are remembered, since every rule asks for the same few


def checked_window(window_ms: Sequence[float]) -> tuple[float, float]:
    start, end = p.checked("window_ms", window_ms, p.several(p.number(), length=2))
    if start >= end:
        raise InputError(f"window_ms runs from {start:g} to {end:g}. It must end after it starts.")
    return start, end


def _bins_of(
    window: tuple[float, float], bin_ms: float, n_trials: int
) -> list[tuple[float, float]]:
    (start, end), bin_ms = window, p.checked("bin_ms", bin_ms, p.number(1, 60_000))
    n_bins = int(np.ceil(round((end - start) / bin_ms, 6)))
    if n_bins > MAX_BINS or n_bins * n_trials > MAX_ROWS:
        raise InputError(
            f"{n_trials:,} trials in {n_bins:,} bins are over the limit of {MAX_BINS:,} bins, and "
            f"{MAX_ROWS:,} rows. Widen bin_ms, or shorten the window."
        )
    return list(itertools.pairwise([*(start + bin_ms * np.arange(n_bins)), end]))


class Looks:
    """Where children looked, trial by trial. Make one with `Looks.read`.

    Times are in ms from the word's onset, and a stretch of time includes its start but not its
    end, unless `include_end`. A method that gives a number for each trial gives a Series in the
    order of `trials`.

    Attributes:
        trials: A row for each trial that the lab kept, with the source's columns.
        span_ms: The times of the earliest and the latest sample.
        max_track_loss: The share of a window that a trial may lose, and still be scored.
        min_trials: The usable trials that a child needs in a condition, to be scored in it.
        include_end: Whether a sample that lies on the end of a stretch is within it.

    >>> samples = pd.DataFrame({"participant": "anna", "trial": 1, "time_ms": [0, 100, 200, 300]})
    >>> samples["look"] = ["distractor", "missing", "target", "target"]
    >>> looks = Looks.read(samples, onset_ms=0)
    >>> looks.share(0, 300).item(), looks.time_on("target", 0, 400).item()
    (0.5, 200.0)
    """

    def __init__(self, samples: Samples, name: str, reading: Reading) -> None:
        self._step_ms = sequence.steps_ms(samples)
        self._absent = sequence.absences(samples, self._step_ms)
        self._samples, self._name, self.span_ms = samples, name, samples.span_ms
        self.max_track_loss, self.min_trials = reading.max_track_loss, reading.min_trials
        self.include_end = reading.include_end
        self.trials, self._steps = samples.trials, list[Step]()
        reasons = {BY_LAB: np.broadcast_to(samples.is_excluded, len(self))}
        reasons |= exclusions.by_columns(self.trials, reading.exclude, our_names(reading))
        self._steps, is_kept = self._steps_after(reasons)
        self._keep(is_kept)

    def _steps_after(self, reasons: Mapping[str, np.ndarray]) -> tuple[list[Step], np.ndarray]:
        """Count each trial under the first reason that it has, and tell which trials have none."""
        steps, is_kept = [*self._steps], np.ones(len(self), bool)
        children = children_of(self.trials)
        for reason, is_out in reasons.items():
            steps.append(Step(reason, children[is_kept & is_out]))
            is_kept &= ~is_out
        return steps, is_kept

    def _keep(self, is_kept: np.ndarray) -> None:
        self._samples, self._absent = self._samples.select(is_kept), self._absent.select(is_kept)
        self._step_ms = self._step_ms[is_kept]
        self._reactions: pd.DataFrame | None = None
        self._counts: dict[tuple[float, float], np.ndarray] = {}
        self.trials = self._samples.trials.copy(deep=False)

    @classmethod
    def read(
        cls,
        path: Gaze,
        *,
        onset_ms: float | str,
        targets: Mapping[str, str] | None = None,
        max_track_loss: float = 1.0,
        columns: Mapping[str, str] | None = None,
        codes: Mapping[str, str] | None = None,
        time_unit: str | None = None,
        keep_excluded: bool = False,
        keep_notes: Sequence[str] | None = None,
        trials: SheetSource | None = None,
        participants: SheetSource | None = None,
        areas: Mapping[str, Sequence[float]] | None = None,
        lost: float | Sequence[float] | None = None,
        mirror: bool = False,
        exclude: Exclude | None = None,
        min_trials: int = 1,
        include_end: bool = False,
    ) -> Self:
        """Read files, datasets or a DataFrame. The arguments are those of `read_gaze`."""
        reading = Reading.among(locals())
        looks = cls(read_samples(path, reading), name_of(path), reading)
        notify_of_exclusions(looks._name, looks.exclusions())
        return looks

    def __len__(self) -> int:
        return len(self.trials)

    def __repr__(self) -> str:
        return f"<Looks of {len(self):,} trials, from {self._name}>"

    def _like(self, is_kept: np.ndarray, **changes: Any) -> Self:
        other = copy.copy(self)
        other._samples = self._samples._replace(trials=self.trials, **changes)
        other._keep(is_kept)
        return other

    def _flags(self, method: str, values: Any) -> np.ndarray:
        flags = np.asarray(values)
        if flags.dtype != bool or flags.shape != (len(self),):
            raise InputError(f"{method} takes True or False for each of the {len(self):,} trials.")
        return flags

    def select(self, is_kept: Any) -> Self:
        """Keep some trials, as in `looks.select(looks.trials.age_months < 24)`.

        Its `exclusions` start afresh from those.
        """
        other = self._like(self._flags("select", is_kept))
        other._steps = []
        return other

    def _without(self, reasons: Mapping[str, np.ndarray]) -> Self:
        steps, is_kept = self._steps_after(reasons)
        other = self._like(is_kept)
        other._steps = steps
        return other

    def exclude(self, is_excluded: Any, reason: str) -> Self:
        """Leave some trials out, and count that as a step of `exclusions`."""
        return self._without({reason: self._flags("exclude", is_excluded)})

    def usable(self, window_ms: Sequence[float]) -> Self:
        """Exclude trials with no look in a window, then by `max_track_loss` and `min_trials`."""
        return self._without(unusable(self, checked_window(window_ms), self.max_track_loss))

    def exclusions(self) -> pd.DataFrame:
        """Give a row for what was read, and one for each step that excludes trials, in order.

        A step has its `reason`; `n_trials` and the `n_children` whose they were; `n_trials_left`
        and `n_children_left`; and `lost`, a list of the children whose last trials it took.
        """
        return exclusions.tally(self._steps, children_of(self.trials))

    def swapped(self) -> Self:
        """Give the same looks as if the distractor had been named: any rule's level by chance."""
        other = np.arange(len(LOOKS), dtype=np.int8)
        other[[TARGET, DISTRACTOR]] = DISTRACTOR, TARGET
        return self._like(np.ones(len(self), bool), look=other[self._samples.look])

    def _counted(self, start: float, end: float) -> np.ndarray:
        if not all(isinstance(x, Real) and not np.isnan(x) for x in (start, end)):
            raise InputError(f"A start and an end are numbers of ms, not {start!r} and {end!r}.")
        end += _HAIR_MS * self.include_end
        if (start, end) not in self._counts:
            latest = list(self._counts.items())[1 - _KEPT_WINDOWS :]
            counts = self._samples.counts(start, end) + self._absent.counts(start, end)
            self._counts = {**dict(latest), (start, end): counts}
        return self._counts[start, end]

    def n_samples(self, look: str, start: float, end: float) -> pd.Series:
        """Count each trial's samples on `target`, `distractor`, `other` or `missing`."""
        p.refuse_unknown([look], LOOKS, "look")
        return pd.Series(self._counted(start, end)[:, LOOKS.index(look)].copy())

    def time_on(self, look: str, start: float, end: float) -> pd.Series:
        """Give those samples in ms, by each trial's own rate of sampling."""
        return self.n_samples(look, start, end) * self._step_ms

    def share(self, start: float, end: float) -> pd.Series:
        """Give the target's share of the looks at the two pictures. It is NaN with no such look."""
        target, distractor = (self.n_samples(x, start, end) for x in ("target", "distractor"))
        return target / (target + distractor)

    def track_loss(self, start: float, end: float) -> pd.Series:
        """Give the share of each trial's samples that are missing, marked as such or absent."""
        counts = self._counted(start, end)
        return pd.Series(counts[:, NO_DATA] / np.maximum(counts.sum(axis=1), 1))

    def reactions(self) -> pd.DataFrame:
        """Give each trial's `first_look`, at the first sample from the onset on, and three times.

        They are for trials that start on the distractor and later reach the target. `rt_ms` is the
        first sample on the target. `shift_ms` is the first after the last one on the distractor,
        before that landing. `gap_ms` is the time between the two.
        """
        if self._reactions is None:
            self._reactions = sequence.reactions(self._samples, self._step_ms)
        return self._reactions.copy()

    def stretches(self) -> pd.DataFrame:
        """Give each unbroken look, in order: its `row` of `trials`, `look, start_ms, end_ms`."""
        return sequence.stretches(self._samples, self._step_ms)

    def samples(self) -> pd.DataFrame:
        """Give a row for each sample, as `read_looks` does."""
        if self._samples.length is not None and self._samples.length.sum() > MAX_SAMPLES:
            raise InputError(f"{self._name} expands to over {MAX_SAMPLES:,} samples. Split it.")
        trial, time_ms, look = self._samples.expanded()
        trials = self.trials.astype(dict.fromkeys(self.trials.select_dtypes("str"), "category"))
        rows = pd.DataFrame({name: trials[name].array.take(trial) for name in trials}, copy=False)
        rows.insert(len(TRIAL), "time_ms", time_ms)
        rows.insert(len(TRIAL) + 1, "look", pd.Categorical.from_codes(look, LOOKS))
        return rows

    def activations(
        self,
        window_ms: Sequence[float],
        *,
        bin_ms: float | None = None,
        max_track_loss: float | None = None,
    ) -> pd.DataFrame:
        """Give the table of `read_gaze`: a row for each usable trial, or for each of its bins.

        `attrs` counts the trials that were left out. `max_track_loss` replaces that of `read`.
        """
        return trial_table(self, window_ms, bin_ms, max_track_loss).reset_index(drop=True)


def without_ends(looks: Looks) -> Looks:
    """Give the looks for stretches that adjoin, since a sample may count in only one of those."""
    other = copy.copy(looks)
    other.include_end = False
    return other


def binned(
    looks: Looks, window: tuple[float, float], bin_ms: float
) -> list[tuple[Looks, tuple[float, float]]]:
    """Give each bin, with the looks to ask about it. The last ends as the window does."""
    *earlier, last = _bins_of(window, bin_ms, len(looks))
    adjoining = without_ends(looks)
    return [*((adjoining, span) for span in earlier), (looks, last)]


def _two_pictures(looks: Looks, start: float, end: float) -> pd.DataFrame:
    counts = {f"act_{x}": looks.n_samples(x, start, end) for x in ("target", "distractor")}
    return pd.DataFrame(counts).assign(track_loss=looks.track_loss(start, end))


def _with_a_look(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows.act_target + rows.act_distractor > 0]


def require_samples(looks: Looks, start: float, end: float) -> None:
    if len(looks) and not looks._counted(start, end).any():
        first_ms, last_ms = looks.span_ms
        raise InputError(
            f"No sample lies from {start:g} to {end:g} ms after the word's onset: they run from "
            f"{first_ms:g} to {last_ms:g}. The window counts from the onset, and all times are in "
            "ms."
        )


def counted(looks: Looks, window: tuple[float, float]) -> pd.DataFrame:
    """Give every trial as a response whose two activations are its samples on the pictures."""
    require_samples(looks, *window)
    reactions = looks.reactions()
    trials = making_room(looks.trials, list(reactions))
    trials = trials.assign(keyword="target", candidates="target|distractor")
    return trials.assign(**_two_pictures(looks, *window), **reactions)


def notify_of_unrecorded(looks: Looks, window: tuple[float, float]) -> None:
    (first_ms, last_ms), step_ms = looks.span_ms, np.nan_to_num(looks._step_ms).max(initial=0)
    if window[0] <= first_ms - step_ms or window[1] > last_ms + 1.5 * step_ms:
        notify(
            f"The samples run only from {first_ms:g} to {last_ms:g} ms, and the window from "
            f"{window[0]:g} to {window[1]:g}. What no trial has is no track loss."
        )


def notify_of_exclusions(name: str, steps: pd.DataFrame) -> None:
    if steps.n_trials.any():
        notify(exclusions.in_words(name, steps))


def unusable(looks: Looks, window: tuple[float, float], most_lost: float) -> dict[str, np.ndarray]:
    """Give the three reasons for which a window excludes trials, each with its trials."""
    has_no_look = looks.share(*window).isna().to_numpy()
    is_lost = (looks.track_loss(*window) > most_lost).to_numpy()
    are_few = exclusions.too_few(looks.trials, ~has_no_look & ~is_lost, looks.min_trials)
    cell = "a child in a condition" if "condition" in looks.trials else "a child"
    return {
        NO_LOOK: has_no_look,
        f"track loss over {100 * most_lost:g}% of the window": is_lost,
        f"fewer than {looks.min_trials} usable trials for {cell}": are_few,
    }


def trial_table(
    looks: Looks,
    window_ms: Sequence[float],
    bin_ms: float | None,
    max_track_loss: float | None,
    says_exclusions: bool = False,
) -> pd.DataFrame:
    """Give the usable trials or their bins, indexed by their row in `looks.trials`."""
    window = checked_window(window_ms)
    most_lost = looks.max_track_loss if max_track_loss is None else max_track_loss
    most_lost = p.checked("max_track_loss", most_lost, p.number(0, 1))
    bins = [] if bin_ms is None else binned(looks, window, bin_ms)
    rows = counted(looks, window)
    steps, is_kept = looks._steps_after(unusable(looks, window, most_lost))
    kept, tally = rows[is_kept], exclusions.tally(steps, children_of(looks.trials)[is_kept])
    if not bins:
        notify_of_unrecorded(looks, window)
    if kept.empty:
        raise InputError(exclusions.in_words(looks._name, tally))
    if says_exclusions:
        notify_of_exclusions(looks._name, tally)
    if bins:
        parts = (
            _with_a_look(_two_pictures(each, *span)[is_kept]).assign(time_ms=sum(span) / 2)
            for each, span in bins
        )
        counts = pd.concat(parts).sort_index(kind="stable")
        kept = kept.loc[counts.index].assign(**{name: counts[name].to_numpy() for name in counts})
    *earlier, n_no_looks, n_lost, n_few = tally.n_trials.tolist()
    n_by_lab = int(tally.n_trials[tally.reason == BY_LAB].sum())
    kept.attrs = {
        "window_ms": window,
        "include_end": looks.include_end,
        "span_ms": looks.span_ms,
        "max_track_loss": most_lost,
        "n_recorded": int(tally.n_trials_left[0]),
        "n_excluded_by_lab": n_by_lab,
        "n_excluded_on_request": sum(earlier) - n_by_lab,
        "n_excluded_no_looks": n_no_looks,
        "n_excluded_track_loss": n_lost,
        "n_excluded_min_trials": n_few,
    }
    return kept
