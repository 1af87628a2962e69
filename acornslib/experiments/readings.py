"""The settings of a run's learner: the model's own, and the choice of which learner has them."""

import copy
import re
from contextlib import suppress
from dataclasses import InitVar, dataclass
from typing import Any, Literal, Self

from ..checks import function_name, option
from ..errors import notify
from ..model import settings

# Three ways to read the papers, which give neither their update nor the length of their test.
READINGS: dict[str, dict[str, Any]] = {
    "calibrated": {"train_iterations": 2, "joint_iterations": 0, "test_iterations": 2},
    "converged": {"train_iterations": 2, "joint_iterations": 0, "test_iterations": "converged"},
    "joint": {"train_iterations": 8, "joint_iterations": 2, "test_iterations": "converged"},
}
BASELINES = ["naive-bayes", "nearest-centroid", "tempered-bayes", "tempered-centroid", "random"]
LEARNERS = ["nmf", *READINGS, *BASELINES]


class _Unset:
    """Marks a value that the user did not set, and that a reading may therefore replace.

    The mark is on the value so that it lasts through `dataclasses.replace`, which gives every field
    again. `dataclasses.asdict` makes deep copies, and those are plain.
    """

    def __deepcopy__(self, _: object) -> int | str:
        return int(self) if isinstance(self, int) else str(self)


class _UnsetNumber(_Unset, int):
    pass


class _UnsetWord(_Unset, str):
    pass


def _unset_by_default(name: str) -> Any:
    field = copy.copy(settings.Settings.__dataclass_fields__[name])
    field.default = _UnsetNumber(getattr(settings.Settings, name))
    return field


def _learner_name(value: Any) -> str:
    """Check the form of a learner's name. Nothing is imported until a run needs it."""
    if isinstance(value, str):
        if (built_in := re.sub("[ _]", "-", value.strip().lower())) in LEARNERS:
            return built_in
        with suppress(ValueError):
            return function_name(value)
    raise ValueError(f"{', '.join(LEARNERS)}, or module:function, with no folder in front")


@dataclass(frozen=True, kw_only=True)
class Settings(settings.Settings):
    """The learner's settings. The book's chapter on the learner gives each default's source.

    A version such as `learner="joint"` sets three options. If you also set one of them yourself,
    your value is used.

    >>> joint = Settings(learner="joint", train_iterations=2)
    >>> joint.learner, joint.train_iterations, joint.joint_iterations, joint.test_iterations
    ('nmf', 2, 2, 'converged')
    """

    train_iterations: int = _unset_by_default("train_iterations")
    test_iterations: int | Literal["converged"] = _unset_by_default("test_iterations")
    joint_iterations: int = _unset_by_default("joint_iterations")
    learner: str = option(
        "nmf",
        _learner_name,
        f"NMF, or a version of it ({', '.join(READINGS)}); a baseline ({', '.join(BASELINES)}); "
        "or module:name, of a class or a function",
    )

    _is_copy: InitVar[bool] = False  # `replace` reads this from the original, where it is true

    def __post_init__(self, _is_copy: bool) -> None:
        # Only a default or a copy is unset. `train_iterations=other.train_iterations` is a choice.
        unset = {
            name: copy.copy(value)
            for name, value in vars(self).items()
            if isinstance(value, _Unset) and (_is_copy or value is getattr(Settings, name))
        }
        object.__setattr__(self, "_is_copy", True)
        super().__post_init__()
        if reading := READINGS.get(self.learner):
            if not unset and not reading.items() <= vars(self).items():
                notify(f"{self.learner} has no effect, as you also set {', '.join(reading)}.")
            for name, value in reading.items():
                if name in unset:
                    unset[name] = (_UnsetWord if isinstance(value, str) else _UnsetNumber)(value)
            object.__setattr__(self, "learner", "nmf")
        for name, value in unset.items():
            object.__setattr__(self, name, value)

    def __deepcopy__(self, _: object) -> Self:
        return self  # it cannot change, and its marks must last
