"""Defines the kinds of check, and how a claim's checks make a verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .evidence import Evidence
from .sampling import Sampling

LEAST_EFFECT = 0.02
ALIKE_WITHIN = 0.05
LEVEL_WITHIN = 0.10
VERDICTS = [
    "replicated",
    "pattern only",
    "inconclusive",
    "not replicated",
    "not testable on this corpus",
]
REPLICATED, PATTERN_ONLY, INCONCLUSIVE, NOT_REPLICATED, NOT_TESTABLE = VERDICTS
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Check:
    """A quantity that is shown and not judged. `sampling.py` describes its values."""

    label: str
    values: np.ndarray
    published: float | None = None
    unit: str = "%"  # or "points", or "log-odds"
    kind: ClassVar[str] = "context"
    level: ClassVar[float] = 0.95

    def interval(self, sampling: Sampling) -> tuple[float, float]:
        return sampling.interval(self.values, self.level)

    def criterion(self) -> str:
        return ""

    def margin(self) -> float:
        """Give how far the mean lies on the paper's side, whatever its interval."""
        return np.nan

    def region(self) -> tuple[float, float]:
        """Give the least and the greatest value for which the check holds."""
        raise NotImplementedError

    def outcome(self, sampling: Sampling) -> str:
        if self.kind == "context":
            return ""
        (low, high), (least, most) = self.interval(sampling), self.region()
        if low >= least - _ROUNDING and high <= most + _ROUNDING:
            return "holds"
        return "fails" if high < least or low > most else "inconclusive"


@dataclass(frozen=True, eq=False)
class Pattern(Check):
    """A check of a difference, which is signed so that the paper's side is positive."""

    unit: str = "points"
    kind = "pattern"

    def criterion(self) -> str:
        return f"over {100 * LEAST_EFFECT:g} points"

    def margin(self) -> float:
        return self.values.mean()

    def region(self) -> tuple[float, float]:
        return LEAST_EFFECT, np.inf


@dataclass(frozen=True, eq=False)
class Alike(Pattern):
    """A check that a difference is small, judged by its 90% interval."""

    level = 0.90

    def criterion(self) -> str:
        return f"within {100 * ALIKE_WITHIN:g} points"

    def margin(self) -> float:
        return ALIKE_WITHIN - abs(self.values.mean())

    def region(self) -> tuple[float, float]:
        return -ALIKE_WITHIN, ALIKE_WITHIN


@dataclass(frozen=True, eq=False, kw_only=True)
class Level(Check):
    """A check that a value is near the paper's: within 10 points, and half the way to its null."""

    published: float
    null: float
    kind = "level"

    def _tolerance(self) -> float:
        return min(LEVEL_WITHIN, abs(self.published - self.null) / 2)

    def criterion(self) -> str:
        return f"{100 * self.published:.0f} ± {100 * self._tolerance():.1f}"

    def margin(self) -> float:
        return self._tolerance() - abs(self.values.mean() - self.published)

    def region(self) -> tuple[float, float]:
        return self.published - self._tolerance(), self.published + self._tolerance()


@dataclass(frozen=True, eq=False, kw_only=True)
class Bound(Check):
    """A check that the whole interval meets a limit."""

    limit: float
    below: bool = False
    kind = "bound"

    def criterion(self) -> str:
        return f"{'at most' if self.below else 'at least'} {100 * self.limit:.3g}"

    def margin(self) -> float:
        return (self.values.mean() - self.limit) * (-1 if self.below else 1)

    def region(self) -> tuple[float, float]:
        return (-np.inf, self.limit) if self.below else (self.limit, np.inf)


Test = Callable[[Evidence], Sequence[Check]]


class Claim(NamedTuple):
    test: Test
    where: str  # M: the paper on measuring; T: the paper on thresholds; then the section
    text: str
    status: str = "empirical"  # for calibrated NMF. The tally omits "fitted" and "arithmetic"
    leans_on_fit: bool = False  # its level follows the fitted test_iterations
    met_by_chance: bool = False  # by random answers, bold or timid. The tally omits it too


CLAIMS: dict[int, Claim] = {}


def claim(number: int, where: str, text: str, **marks: Any) -> Callable[[Test], Test]:
    """Register a function as the test of a claim. `marks` are the other fields of `Claim`."""

    def register(test: Test) -> Test:
        CLAIMS[number] = Claim(test, where, text, **marks)
        return test

    return register


def verdict(checks: Sequence[Check], sampling: Sampling) -> str:
    """Judge a claim by its patterns, or by its levels and bounds if it has no pattern."""
    patterns = {check.outcome(sampling) for check in checks if check.kind == "pattern"}
    levels = {check.outcome(sampling) for check in checks if check.kind in ("level", "bound")}
    if "fails" in (patterns or levels):
        return NOT_REPLICATED
    if "inconclusive" in (patterns or levels):
        return INCONCLUSIVE
    return REPLICATED if levels <= {"holds"} else PATTERN_ONLY


def effect(checks: Sequence[Check]) -> float:
    """Return the weakest pattern's margin, or the weakest level's where there is no pattern."""
    judged = [check for check in checks if check.kind != "context"]
    return min(check.margin() for check in [c for c in judged if c.kind == "pattern"] or judged)
