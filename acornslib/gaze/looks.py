"""`Looks`: a study's gaze, read once, and then asked about any stretch of time.

Times are in ms from the word's onset. A stretch includes its start and, unless asked, not its end.
"""

import copy
import itertools
import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from ..checks import checked, number, refuse_unknown
from ..errors import InputError, notify
from ..files.names import making_room
from ..scores.units import unit_names
from . import exclusions, options, sequence
from .exclusions import Reason
from .files.recording import Recording, read_recording
from .options import LOOKS, Gaze, Reading, Window, taking
from .samples import DISTRACTOR, NO_DATA, TARGET, TRIAL

MAX_SAMPLES = 50_000_000
MAX_BINS = 2000
MAX_ROWS = 20_000_000  # of trials times bins
_HAIR_MS = 0.001  # past an end, to take in the sample that lies on it
_KEPT_WINDOWS = 4  # whose counts are remembered, since every rule asks for the same few


def checked_window(window_ms: Sequence[float]) -> Window:
    return checked("window_ms", window_ms, options.window)


def _bins_of(window: Window, bin_ms: float, n_trials: int) -> list[Window]:
    (start, end), bin_ms = window, checked("bin_ms", bin_ms, number(1, 60_000))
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
        runs_on: Whether some trials were cut from a session with no `end_ms`. See `reactions`.
        span_ms: The times of the earliest and the latest sample.
        max_track_loss: The share of a window that a trial may lose, and still be scored.
        min_trials: The usable trials that a child needs in a condition, to be scored in it.
        min_total_trials: The usable trials that a child needs over all conditions.
        baseline_ms: The window of the rule `baseline`.
        include_end: Whether a sample that lies on the end of a stretch is within it.

    >>> samples = pd.DataFrame({"participant": "anna", "trial": 1, "time_ms": [0, 100, 200, 300]})
    >>> samples["look"] = ["distractor", "missing", "target", "target"]
    >>> looks = Looks.read(samples, onset_ms=0)
    >>> looks.share(0, 300).item(), looks.time_on("target", 0, 400).item()
    (0.5, 200.0)
    """

    def __init__(self, recording: Recording, reading: Reading) -> None:
        self._name, self.trials, self._samples, self._steps = recording
        self.max_track_loss, self.min_trials = reading.max_track_loss, reading.min_trials
        self.min_total_trials, self.include_end = reading.min_total_trials, reading.include_end
        self.baseline_ms = tuple(reading.baseline_ms or (-math.inf, 0))
        self.runs_on = bool(self._samples.clocks.end_ms.isna().any())
        self._lacks_screen = bool(reading.areas) and not reading.screen
        self._timeline, self.span_ms = sequence.timeline(self._samples), self._samples.span_ms()
        studies = self.trials.get("dataset", pd.Series("", self.trials.index)).astype(str)
        spans = sequence.spans(self._timeline, studies.fillna("").to_numpy())
        self._absent = sequence.absences(self._timeline, spans, sequence.reach_ms(self._samples))
        self._usual_span = spans.opens.min(), spans.closes.max()
        self._keep(np.ones(len(self), bool))

    def _keep(self, is_kept: np.ndarray) -> None:
        is_even = self._timeline is self._samples
        self._samples, self._absent = self._samples.select(is_kept), self._absent.select(is_kept)
        self._timeline = self._samples if is_even else self._timeline.select(is_kept)
        self._reactions: pd.DataFrame | None = None
        self._counts: dict[Window, tuple[np.ndarray, np.ndarray]] = {}
        self.trials = self.trials[is_kept].reset_index(drop=True)

    @staticmethod
    @taking(Reading)
    def read(path: Gaze, reading: Reading) -> "Looks":
        """Read files, datasets or a DataFrame. The arguments are those of `read_gaze`."""
        looks = Looks(read_recording(path, reading), reading)
        _require_screen(looks, looks.max_track_loss)
        notify_of_exclusions(looks._name, looks.exclusions())
        return looks

    def __len__(self) -> int:
        return len(self.trials)

    def __repr__(self) -> str:
        return f"<Looks of {len(self):,} trials, from {self._name}>"

    def _like(self, is_kept: np.ndarray) -> Self:
        other = copy.copy(self)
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

    def _without(self, reasons: Sequence[Reason]) -> Self:
        steps, is_kept = exclusions.steps_of(self.trials, reasons)
        other = self._like(is_kept)
        other._steps = [*self._steps, *steps]
        return other

    def exclude(self, is_excluded: Any, reason: str) -> Self:
        """Leave some trials out, and count that as a step of `exclusions`."""
        return self._without([Reason("", reason, self._flags("exclude", is_excluded))])

    def usable(self, window_ms: Sequence[float]) -> Self:
        """Exclude trials with no look in a window, then by track loss and too few trials."""
        return self._without(unusable(self, checked_window(window_ms), self.max_track_loss))

    def exclusions(self) -> pd.DataFrame:
        """Give a row for what was read, and one for each step that excludes trials, in order.

        A step has its `reason`; `n_trials` and the `n_children` whose they were; `n_trials_left`
        and `n_children_left`; `lost`, a list of the children whose last trials it took; and the
        `setting` behind it.
        """
        return exclusions.tally(self._steps, unit_names(self.trials))

    def swapped(self) -> Self:
        """Give the same looks as if the distractor had been named: any rule's level by chance."""
        swaps = np.arange(len(LOOKS), dtype=np.int8)
        swaps[[TARGET, DISTRACTOR]] = DISTRACTOR, TARGET
        other, look = self._like(np.ones(len(self), bool)), swaps[self._samples.look]
        other._samples = self._samples._replace(look=look)
        is_even = self._timeline is self._samples
        other._timeline = other._samples if is_even else self._timeline._replace(look=look)
        return other

    def _counted(self, start: float, end: float) -> tuple[np.ndarray, np.ndarray]:
        """Count the samples of each trial and look, and the steps of its timeline."""
        if not all(isinstance(x, Real) and not np.isnan(x) for x in (start, end)):
            raise InputError(f"A start and an end are numbers of ms, not {start!r} and {end!r}.")
        end += _HAIR_MS * self.include_end
        if (start, end) not in self._counts:
            latest = list(self._counts.items())[1 - _KEPT_WINDOWS :]
            n_samples = n_steps = self._samples.counts(start, end)
            if self._timeline is not self._samples:
                n_steps = self._timeline.counts(start, end)
            absent = self._absent.counts(start, end)
            scale = (self._timeline.clocks.step_ms / self._samples.clocks.step_ms).fillna(1)
            counts = n_samples + (absent * scale.to_numpy()[:, None]).round(), n_steps + absent
            self._counts = {**dict(latest), (start, end): counts}
        return self._counts[start, end]

    def n_samples(self, look: str, start: float, end: float) -> pd.Series:
        """Count each trial's samples on `target`, `distractor`, `other` or `missing`."""
        refuse_unknown([look], LOOKS, "look")
        return pd.Series(self._counted(start, end)[0][:, LOOKS.index(look)].copy())

    def time_on(self, look: str, start: float, end: float) -> pd.Series:
        """Give those samples in ms, by each trial's own clock."""
        refuse_unknown([look], LOOKS, "look")
        n_steps = pd.Series(self._counted(start, end)[1][:, LOOKS.index(look)])
        return n_steps * self._timeline.clocks.step_ms.to_numpy()

    def share(self, start: float, end: float) -> pd.Series:
        """Give the target's share of the looks at the two pictures. It is NaN with no such look."""
        target, distractor = (self.n_samples(x, start, end) for x in ("target", "distractor"))
        return target / (target + distractor)

    def track_loss(self, start: float, end: float) -> pd.Series:
        """Give the share of the time in which the eyes were not found on the screen."""
        _, n_steps = self._counted(start, end)
        return pd.Series(n_steps[:, NO_DATA] / np.maximum(n_steps.sum(axis=1), 1))

    def reactions(self, window_ms: Sequence[float] | None = None) -> pd.DataFrame:
        """Give each trial's `first_look`, at the first sample from the onset on, and three times.

        They are for trials that start on the distractor and later reach the target. `rt_ms` is the
        first sample on the target. `shift_ms` is when the last look at the distractor before that
        ended, and `gap_ms` is the time between the two.

        Trials that were cut from a session with no `end_ms` run on into the next one. They need
        `window_ms`, and have no times if they reach the target only after it.
        """
        if self._reactions is None:
            self._reactions = sequence.reactions(self._samples, self._timeline)
        found, runs_on = self._reactions.copy(), self._samples.clocks.end_ms.isna()
        if runs_on.any():
            if window_ms is None:
                raise InputError("These trials have no end. Give reactions a window, or --end-ms.")
            is_late = found.rt_ms >= window_ms[1] + _HAIR_MS * self.include_end
            found.loc[runs_on & is_late, ["rt_ms", "shift_ms", "gap_ms"]] = np.nan
        return found

    def stretches(self) -> pd.DataFrame:
        """Give each unbroken look, in order: its `row` of `trials`, `look, start_ms, end_ms`."""
        return sequence.stretches(self._timeline)

    def samples(self) -> pd.DataFrame:
        """Give a row for each sample, as `read_looks` does."""
        if self._samples.length is not None and self._samples.length.sum() > MAX_SAMPLES:
            raise InputError(f"{self._name} expands to over {MAX_SAMPLES:,} samples. Split it.")
        _, trial, time_ms, look, _ = self._samples.expanded()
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


def binned(looks: Looks, window: Window, bin_ms: float) -> list[tuple[Looks, Window]]:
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
    if len(looks) and not looks._counted(start, end)[1].any():
        first_ms, last_ms = looks.span_ms
        raise InputError(
            f"No sample lies from {start:g} to {end:g} ms after the word's onset: they run from "
            f"{first_ms:g} to {last_ms:g}. The window counts from the onset, and all times are in "
            "ms."
        )


def counted(looks: Looks, window: Window) -> pd.DataFrame:
    """Give every trial as a response whose two activations are its samples on the pictures."""
    require_samples(looks, *window)
    reactions = looks.reactions(window)
    trials = making_room(looks.trials, list(reactions))
    trials = trials.assign(keyword="target", candidates="target|distractor")
    return trials.assign(**_two_pictures(looks, *window), **reactions)


def notify_of_unrecorded(looks: Looks, window: Window) -> None:
    (opens, closes), step_ms = looks._usual_span, looks._samples.clocks.step_ms.max()
    if window[0] <= opens - step_ms or window[1] > closes + step_ms / 2:
        notify(
            f"Most trials run only from {opens:.0f} to {closes:.0f} ms, and the window from "
            f"{window[0]:g} to {window[1]:g}. The time beyond them is no track loss."
        )


def _require_screen(looks: Looks, most_lost: float) -> None:
    if most_lost < 1 and looks._lacks_screen:
        raise InputError(
            "--max-track-loss needs to know which coordinates are on the screen. Give two of its "
            "opposite corners, in the file's units: --screen X0 Y0 X1 Y1."
        )


def notify_of_exclusions(name: str, steps: pd.DataFrame) -> None:
    if steps.n_trials.any():
        notify(exclusions.in_words(name, steps))


def unusable(looks: Looks, window: Window, most_lost: float) -> list[Reason]:
    """Give the reasons for which a window excludes trials, each with its trials."""
    _require_screen(looks, most_lost)
    trials, children = looks.trials, unit_names(looks.trials)
    has_no_look = looks.share(*window).isna().to_numpy()
    is_lost = (looks.track_loss(*window) > most_lost).to_numpy()
    is_usable = ~has_no_look & ~is_lost
    cells = [children, trials.condition] if "condition" in trials else [children]
    are_few = exclusions.too_few(cells, is_usable, looks.min_trials)
    cell = "a child in a condition" if "condition" in trials else "a child"
    reasons = [
        Reason("window_ms", "no look at either picture in the window", has_no_look),
        Reason("max_track_loss", f"track loss over {100 * most_lost:g}% of the window", is_lost),
        Reason("min_trials", f"fewer than {looks.min_trials} usable trials for {cell}", are_few),
    ]
    if (n_needed := looks.min_total_trials) > 1:
        are_few = exclusions.too_few([children], is_usable & ~are_few, n_needed)
        text = f"fewer than {n_needed} usable trials for a child in all"
        reasons.append(Reason("min_total_trials", text, are_few))
    return reasons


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
    most_lost = checked("max_track_loss", most_lost, number(0, 1))
    bins = [] if bin_ms is None else binned(looks, window, bin_ms)
    rows = counted(looks, window)
    steps, is_kept = exclusions.steps_of(looks.trials, unusable(looks, window, most_lost))
    kept = rows[is_kept]
    tally = exclusions.tally([*looks._steps, *steps], unit_names(looks.trials)[is_kept])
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

    def n_excluded(*settings: str) -> int:
        return int(tally.n_trials[tally.setting.isin(settings)].sum())

    kept.attrs = {
        "window_ms": window,
        "include_end": looks.include_end,
        "span_ms": looks.span_ms,
        "max_track_loss": most_lost,
        "n_recorded": int(tally.n_trials_left[0]),
        "n_excluded_by_lab": n_excluded("keep_excluded"),
        "n_excluded_on_request": n_excluded("exclude", ""),
        "n_excluded_no_looks": n_excluded("window_ms"),
        "n_excluded_track_loss": n_excluded("max_track_loss"),
        "n_excluded_min_trials": n_excluded("min_trials", "min_total_trials"),
    }
    return kept
