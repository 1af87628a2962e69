"""Hold what a user decides about the analysis of her study. `Reading` is about her files."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import Any

from ...checks import Checked, flag, number, one_of, option, optional, refuse_unknown, several, text
from ...errors import InputError
from ...scores.scoring import COLUMNS
from ..options import Reading, TableOptions, window
from ..rules import Rule, find_rules

_option = partial(option, doc="")  # the manual's page on studies explains each
_names = optional(several(text))


@dataclass(frozen=True)
class Plan(Checked):
    window_ms: tuple[float, float] = _option((300.0, 1800.0), window)
    between: str = _option("condition", text)
    levels: tuple[str, ...] | None = _option(None, _names)
    labels: tuple[str, ...] | None = _option(None, _names)
    correlate: tuple[str, ...] | None = _option(None, _names)
    unit: str | None = _option(None, optional(text))
    paired: bool | None = _option(None, optional(flag))
    rule: Any = _option("fuzzy", lambda rule: rule)  # noqa: RUF009
    rules: tuple[str | Rule, ...] | None = _option(None, optional(several(lambda rule: rule)))
    theta_abs: float = _option(TableOptions.theta_abs, number(0, 1))
    rt_measure: str = _option("rt_ms", one_of("rt_ms", "shift_ms"))
    rt_range_ms: tuple[float, float] = _option((400.0, 4000.0), window)
    max_gap_ms: float | None = _option(None, optional(number(0, 60_000)))
    bin_ms: float = _option(100.0, number(10, 1000))
    alpha: float = _option(0.05, number(0.001, 0.5))
    show_ids: bool = _option(False, flag)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.labels and not len(set(self.labels)) == len(self.labels) == len(self.levels or ()):
            raise InputError("labels needs a different name for each of levels.")

    @cached_property
    def functions(self) -> dict[str, Rule]:
        """Give every scoring rule by its name. The planned one comes first."""
        return find_rules([self.rule, *COLUMNS, *(self.rules or ())], self.theta_abs)


SETTINGS = tuple(field.name for kind in (Plan, Reading) for field in fields(kind))


def plan_and_reading(settings: Mapping[str, Any]) -> tuple[Plan, Reading]:
    """Part the settings into the plan and the options of `Looks.read`. None means unset."""
    refuse_unknown(settings, SETTINGS, "setting")
    given = {name: value for name, value in settings.items() if value is not None}
    own = {field.name: given.pop(field.name) for field in fields(Plan) if field.name in given}
    if "onset_ms" not in given:
        raise InputError("Give onset_ms. In Peekbank and in hand-coded files, it is 0.")
    return Plan(**own), Reading(**given)
