"""Hold a study's gaze as `Looks`, which is read once and then asked about any time."""

import copy
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..checks import checked, number, optional, refuse_unknown
from ..errors import InputError, notify
from ..files.names import making_room
from ..scores.units import unit_names
from . import exclusions, options, sequence
from .exclusions import Reason, Step, take_steps
from .files.recording import read_recording
from .options import LOOKS, Gaze, Reading, Window, taking
from .samples import DISTRACTOR, NO_DATA, TARGET, TRIAL, Samples

MAX_SAMPLES = 50_000_000
MAX_BINS = 2000
MAX_ROWS = 20_000_000  # of trials times bins
_HAIR_MS = 0.001  # past an end, to take in the sample that lies on it
_KEPT_WINDOWS = 4  # whose counts are remembered, since every rule asks for the same few
_EXCLUDED = {  # the counts in a table's `attrs`, each with the settings of its steps
    "by_lab": ["keep_excluded"],
    "on_request": ["exclude", ""],
    "no_looks": ["window_ms"],
    "track_loss": ["max_track_loss"],
    "min_trials": ["min_trials", "min_total_trials"],
}


def checked_window(window_ms: Sequence[float]) -> Window:
    return checked("window_ms", window_ms, options.window)


class Looks:
    """Tells where children looked, trial by trial. Make one with `Looks.read`.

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

    def __init__(self, gaze: Gaze, reading: Reading) -> None:
        self._name, self.trials, samples, self._steps = read_recording(gaze, reading)
        self.max_track_loss, self.min_trials = reading.max_track_loss, reading.min_trials
        self.min_total_trials, self.include_end = reading.min_total_trials, reading.include_end
        self.baseline_ms = tuple(reading.baseline_ms or (-math.inf, 0))
        self.runs_on, self.span_ms = bool(samples.clocks.end_ms.isna().any()), samples.span_ms()
        self._lacks_screen = bool(reading.areas) and not reading.screen
        self._hold(samples)
        studies = self.trials.get("dataset", pd.Series("", self.trials.index)).astype(str)
        spans = sequence.spans(self._timeline, studies.fillna("").to_numpy())
        self._absent = sequence.absences(self._timeline, spans, sequence.reach_ms(samples))
        self._usual_span = spans.opens.min(), spans.closes.max()
        _require_screen(self)

    def _hold(self, samples: Samples) -> None:
        """Take these samples, and forget what was worked out for any others."""
        self._samples, self._timeline = samples, sequence.timeline(samples)
        self._reactions: pd.DataFrame | None = None
        self._counts: dict[Window, tuple[np.ndarray, np.ndarray]] = {}

    @staticmethod
    @taking(Reading)
    def read(path: Gaze, reading: Reading) -> "Looks":
        """Read files, datasets or a DataFrame. The arguments are those of `read_gaze`."""
        looks = Looks(path, reading)
        exclusions.notify_of(looks._name, looks._steps)
        return looks

    def __len__(self) -> int:
        return len(self.trials)

    def __repr__(self) -> str:
        return f"<Looks of {len(self):,} trials, from {self._name}>"

    def _only(self, steps: list[Step], is_kept: np.ndarray) -> "Looks":
        trials = self.trials[is_kept].reset_index(drop=True)
        other = altered(self, trials=trials, _absent=self._absent.select(is_kept), _steps=steps)
        other._hold(self._samples.select(is_kept))
        return other

    def _flags(self, method: str, values: Any) -> np.ndarray:
        flags = np.asarray(values)
        if flags.dtype != bool or flags.shape != (len(self),):
            raise InputError(f"{method} takes True or False for each of the {len(self):,} trials.")
        return flags

    def select(self, is_kept: Any) -> "Looks":
        """Keep some trials, as in `looks.select(looks.trials.age_months < 24)`.

        The result's `exclusions` count from the trials that you kept.
        """
        return self._only([], self._flags("select", is_kept))

    def exclude(self, is_excluded: Any, reason: str) -> "Looks":
        """Leave some trials out, and count that as a step of `exclusions`."""
        reasons = [Reason("", reason, self._flags("exclude", is_excluded))]
        return self._only(*take_steps(self.trials, reasons, self._steps))

    def usable(self, window_ms: Sequence[float]) -> "Looks":
        """Exclude trials with no look or too much track loss, then children with too few trials."""
        reasons = unusable(self, checked_window(window_ms))
        return self._only(*take_steps(self.trials, reasons, self._steps))

    def exclusions(self) -> pd.DataFrame:
        """Give a row for what was read, and one for each step that excludes trials, in order.

        Each step has a `reason`. It affected `n_trials` and `n_children`, and left `n_trials_left`
        and `n_children_left`. `lost` lists the children whose last trials it took, and `setting`
        names the option behind it.
        """
        return pd.DataFrame(take_steps(self.trials, [], self._steps)[0])

    def swapped(self) -> "Looks":
        """Give the same looks as if the distractor had been named, to find a rule's chance."""
        swaps = np.arange(len(LOOKS), dtype=np.int8)
        swaps[[TARGET, DISTRACTOR]] = DISTRACTOR, TARGET
        other = altered(self, trials=self.trials.copy(deep=False))
        other._hold(self._samples._replace(look=swaps[self._samples.look]))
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
        """Give each trial's time on `target`, `distractor`, `other` or `missing`, in ms."""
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

        Only a trial that starts on the distractor, and later reaches the target, has the times.
        `rt_ms` is that of the first sample on the target. `shift_ms` is when the child last left
        the distractor before that. `gap_ms` is `rt_ms` minus `shift_ms`.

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
        most_lost = checked("max_track_loss", max_track_loss, optional(number(0, 1)))
        looks = self if most_lost is None else altered(self, max_track_loss=most_lost)
        return trial_table(looks, checked_window(window_ms), bin_ms, {}).reset_index(drop=True)


def altered(looks: Looks, **attributes: Any) -> Looks:
    """Give a copy of the looks that has other values for some attributes."""
    other = copy.copy(looks)
    vars(other).update(attributes)
    return other


def _binned(looks: Looks, window: Window, bin_ms: float) -> list[tuple[Looks, Window]]:
    """Give each bin, with the looks to ask about it. The last ends as the window does."""
    (start, end), bin_ms = window, checked("bin_ms", bin_ms, number(1, 60_000))
    n_bins = int(np.ceil(round((end - start) / bin_ms, 6)))
    if n_bins > MAX_BINS or n_bins * len(looks) > MAX_ROWS:
        raise InputError(
            f"{len(looks):,} trials in {n_bins:,} bins are over the limit of {MAX_BINS:,} bins, "
            f"and {MAX_ROWS:,} rows. Widen bin_ms, or shorten the window."
        )
    *earlier, last = itertools.pairwise([*(start + bin_ms * np.arange(n_bins)), end])
    adjoining = altered(looks, include_end=False)  # a sample may count in only one bin
    return [*((adjoining, span) for span in earlier), (looks, last)]


def require_samples(looks: Looks, start: float, end: float) -> None:
    if len(looks) and not looks._counted(start, end)[1].any():
        first_ms, last_ms = looks.span_ms
        raise InputError(
            f"No sample lies from {start:g} to {end:g} ms after the word's onset: they run from "
            f"{first_ms:g} to {last_ms:g}. The window counts from the onset, and all times are in "
            "ms."
        )


def _require_screen(looks: Looks) -> None:
    if looks.max_track_loss < 1 and looks._lacks_screen:
        raise InputError(
            "--max-track-loss needs to know which coordinates are on the screen. Give two of its "
            "opposite corners, in the file's units: --screen X0 Y0 X1 Y1."
        )


def _notify_of_unrecorded(looks: Looks, window: Window) -> None:
    (opens, closes), step_ms = looks._usual_span, looks._samples.clocks.step_ms.max()
    if window[0] <= opens - step_ms or window[1] > closes + step_ms / 2:
        notify(
            f"Most trials run only from {opens:.0f} to {closes:.0f} ms, and the window from "
            f"{window[0]:g} to {window[1]:g}. The time beyond them is no track loss."
        )


def unusable(looks: Looks, window: Window) -> list[Reason]:
    """Give the reasons for which a window excludes trials, each with its trials."""
    _require_screen(looks)
    trials, children, most_lost = looks.trials, unit_names(looks.trials), looks.max_track_loss
    has_no_look = looks.share(*window).isna().to_numpy()
    is_lost = (looks.track_loss(*window) > most_lost).to_numpy()
    reasons = [
        Reason("window_ms", "no look at either picture in the window", has_no_look),
        Reason("max_track_loss", f"track loss over {100 * most_lost:g}% of the window", is_lost),
    ]
    cells = [children, trials.condition] if "condition" in trials else [children]
    counts = {"min_trials": (cells, " in a condition" if "condition" in trials else "")}
    if looks.min_total_trials > 1:
        counts["min_total_trials"] = [children], " in all"
    for setting, (groups, where) in counts.items():
        n_needed = getattr(looks, setting)
        text = f"fewer than {n_needed} usable trials for a child{where}"
        reasons.append(Reason(setting, text, exclusions.too_few(groups, reasons, n_needed)))
    return reasons


def trial_table(
    looks: Looks,
    window: Window,
    bin_ms: float | None,
    rules: Mapping[str, Callable[[Looks, Window], np.ndarray]],
    says_exclusions: bool = False,
) -> pd.DataFrame:
    """Give the usable trials or their bins, indexed by their row in `looks.trials`.

    Each is a response whose two activations are its samples on the pictures. Each rule adds a
    column, and takes a bin for its window.
    """
    reactions = looks.reactions(window)
    spans = [(looks, window)] if bin_ms is None else _binned(looks, window, bin_ms)
    require_samples(looks, *window)
    steps, is_kept = take_steps(looks.trials, unusable(looks, window), looks._steps)
    if bin_ms is None:
        _notify_of_unrecorded(looks, window)
    if not is_kept.any():
        raise InputError(exclusions.in_words(looks._name, steps))
    if says_exclusions:
        exclusions.notify_of(looks._name, steps)

    def measured(looks: Looks, span: Window) -> pd.DataFrame:
        own = {f"act_{x}": looks.n_samples(x, *span) for x in ("target", "distractor")}
        has_a_look = own["act_target"] + own["act_distractor"] > 0
        own["track_loss"] = looks.track_loss(*span)
        own |= {} if bin_ms is None else {"time_ms": sum(span) / 2}
        own |= {name: rule(looks, span) for name, rule in rules.items()}
        return pd.DataFrame(own)[is_kept & has_a_look]

    rows = pd.concat(itertools.starmap(measured, spans)).sort_index(kind="stable")
    table = making_room(looks.trials, [*reactions, *rules])
    table = table.assign(keyword="target", candidates="target|distractor")
    table = table.assign(act_target=0, act_distractor=0, track_loss=0, **reactions).loc[rows.index]
    table = table.assign(**{name: rows[name].to_numpy() for name in rows})
    table.attrs = {"window_ms": window, "include_end": looks.include_end, "span_ms": looks.span_ms}
    table.attrs |= {"max_track_loss": looks.max_track_loss, "n_recorded": steps[0].n_trials_left}
    for name, settings in _EXCLUDED.items():
        table.attrs[f"n_excluded_{name}"] = sum(x.n_trials for x in steps if x.setting in settings)
    return table
