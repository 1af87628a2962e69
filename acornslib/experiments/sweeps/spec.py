"""Checks a sweep's specification, and lists the runs that it stands for."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ... import checks
from ...checks import Checked, option
from ...errors import InputError, refuse
from ...files.corpora import NAMED
from ...files.disk import StrPath
from ...files.settings import read_yaml
from ..options import CONDITIONS, OPTIONS, Options, sort_options
from ..summary import THRESHOLDS

MAX_RUNS = 1_000_000
RANGES = ("uniform", "log_uniform", "log_uniform_below_one")


class Run(NamedTuple):
    number: int
    corpus: str
    setting: int  # numbers the combinations of `varied`
    varied: dict[str, Any]
    seed: int
    options: Options


def _convert(name: str, value: Any) -> Any:
    return checks.checked(name, value, OPTIONS[name].metadata["convert"])


def _by_option(convert: Any) -> checks.Converter:
    def convert_all(given: Any) -> dict[str, Any]:
        if not isinstance(given, Mapping) and given:
            raise ValueError("a mapping from option names to values")
        checks.refuse_unknown(given or {}, OPTIONS, "option")
        return {name: convert(name, given[name]) for name in sorted(given or {})}

    return convert_all


def _levels(name: str, values: Any) -> Any:
    if name == "speaker_order" and values == "all":
        return values
    return checks.checked(name, values, checks.several(lambda value: _convert(name, value)))


def _distribution(name: str, given: Any) -> dict[str, Any]:
    kinds = [*RANGES, "choice"]
    if not isinstance(given, Mapping) or sum(kind in given for kind in kinds) != 1:
        raise InputError(f"To sample {name}, give one of {', '.join(kinds)}.")
    checks.refuse_unknown(given, [*kinds, "exactly", "share"], "key of a distribution")
    result: dict[str, Any] = {}
    if "exactly" in given or "share" in given:
        result["exactly"] = _convert(name, given.get("exactly"))
        result["share"] = checks.checked("share", given.get("share"), checks.number(0, 1))
    kind = next(kind for kind in kinds if kind in given)
    result[kind] = _levels(name, given[kind])
    if kind in RANGES:
        low, high = checks.checked(
            f"{name}'s {kind}", result[kind], checks.several(checks.number(), length=2)
        )
        if low >= high or (kind == "log_uniform" and low <= 0) or (kind == RANGES[2] and high >= 1):
            raise InputError(f"{name} cannot be sampled {kind} from {low:g} to {high:g}.")
    return result


def _draw(distribution: Mapping[str, Any], rng: np.random.Generator) -> Any:
    position, luck = rng.random(2).tolist()
    if luck < distribution.get("share", 0):
        return distribution["exactly"]
    if choices := distribution.get("choice"):
        return choices[int(position * len(choices))]
    kind = next(kind for kind in RANGES if kind in distribution)
    low, high = distribution[kind]
    whole = isinstance(low, int)
    if kind == "log_uniform_below_one":
        return 1 - (1 - low) * ((1 - high) / (1 - low)) ** position
    high += whole  # rounding down then gives the last whole number its due
    value = low + position * (high - low) if kind == "uniform" else low * (high / low) ** position
    return int(value) if whole else value


def _seeds(value: Any) -> tuple[int, ...]:
    if np.ndim(value) == 0:
        raise ValueError("a list such as [0, 1]; for a number of seeds, use n_seeds")
    return checks.several(checks.whole(0, 2**32))(value)


@dataclass(frozen=True, kw_only=True)
class Spec(Checked):
    corpus: Sequence[str] = option(
        ("synthetic",), checks.several(checks.path), "Names, or manifests"
    )
    condition: Sequence[str] = option(
        ("blocked",), checks.several(checks.one_of(*CONDITIONS)), "Presets"
    )
    n_seeds: int | None = option(
        None, checks.optional(checks.whole(1, MAX_RUNS)), "Seeds 0, 1, ..."
    )
    seeds: Sequence[int] | None = option(None, checks.optional(_seeds), "Or the seeds themselves")
    set: Mapping[str, Any] = option((), _by_option(_convert), "Options, for every run")
    grid: Mapping[str, Any] = option((), _by_option(_levels), "Options, in every combination")
    sample: Mapping[str, Any] = option((), _by_option(_distribution), "Options, drawn at random")
    n_samples: int = option(1, checks.whole(1, MAX_RUNS), "How many draws")
    sample_seed: int = option(0, checks.whole(0), "Fixes the draws")
    thresholds: Sequence[float] = option(
        THRESHOLDS, checks.several(checks.number(0, 1)), "To score at"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        names = [*self.set, *self.grid, *self.sample]
        faults = [
            f"{n} is in more than one of set, grid and sample." for n in names if names.count(n) > 1
        ]
        if self.seeds and self.n_seeds:
            faults.append("Give seeds or n_seeds, not both.")
        if self.n_samples > 1 and not self.sample:
            faults.append("n_samples is given, but there is nothing under sample.")
        if len(set(self.seeds or ())) < len(self.seeds or ()):
            faults.append("seeds holds a seed twice.")
        refuse(faults)

    def _settings(self, speakers: Sequence[str]) -> Iterator[dict[str, Any]]:
        speakers = [s for s in speakers if s not in (self.set.get("test_only_speakers") or ())]
        sizes = [
            math.factorial(len(speakers)) if v == "all" else len(v) for v in self.grid.values()
        ]
        n_seeds = self.n_seeds or len(self.seeds or [0])
        n_runs = math.prod([*sizes, self.n_samples, len(self.condition), n_seeds, len(self.corpus)])
        if n_runs > MAX_RUNS:
            raise InputError(f"This sweep has {n_runs:,} runs, over the limit of {MAX_RUNS:,}.")
        levels = [itertools.permutations(speakers) if v == "all" else v for v in self.grid.values()]
        for point, number in itertools.product(itertools.product(*levels), range(self.n_samples)):
            rng = np.random.default_rng([self.sample_seed, number])
            drawn = {name: _draw(distribution, rng) for name, distribution in self.sample.items()}
            yield dict(zip(self.grid, point, strict=True)) | drawn

    def runs(self, speakers: Mapping[str, Sequence[str]]) -> Iterator[Run]:
        """Yield the runs in a fixed order, given each corpus's trainable speakers."""
        number = itertools.count()
        for corpus in self.corpus:
            for setting, varied in enumerate(self._settings(speakers[corpus])):
                for condition in self.condition:
                    options = sort_options({**self.set, **varied}, condition)
                    for seed in self.seeds or range(self.n_seeds or 1):
                        yield Run(next(number), corpus, setting, varied, seed, options)


def with_learners(spec: Spec, names: Any) -> Spec:
    """Put one or more named learners in the grid, so that the results have a column for them."""
    if any("learner" in part for part in (spec.set, spec.grid, spec.sample)):
        raise InputError("learner is given twice. Name the sweep's learners in one place.")
    return replace(spec, grid={**spec.grid, "learner": names})


def read_spec(source: StrPath | Mapping[str, Any]) -> Spec:
    """Check a spec. In a file, the paths of manifests count from that file's folder."""
    if isinstance(source, Mapping):
        keys = [*(field.name for field in fields(Spec)), "learner"]
        checks.refuse_unknown(source, keys, "key of a sweep")
        spec = Spec(**{key: value for key, value in source.items() if key != "learner"})
        return with_learners(spec, source["learner"]) if "learner" in source else spec
    content = read_yaml(source, "corpus, n_seeds and grid")
    spec, folder = read_spec(content), Path(source).parent
    return replace(spec, corpus=[c if c in NAMED else str(folder / c) for c in spec.corpus])
