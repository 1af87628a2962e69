"""A run's options by name, as `--set`, papermill and sweeps give them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from ..checks import Checked, checked, one_of, option, optional, refuse_unknown, several, text
from ..errors import InputError, refuse
from ..files.tables import TABLE_SUFFIXES, read_table
from ..model import settings
from ..model.settings import FrontEnd
from .readings import Settings


def _is_table(value: Any) -> bool:
    return isinstance(value, str | Path) and str(value).lower().endswith(TABLE_SUFFIXES)


def files_in(values: Mapping[str, Any]) -> list[Path]:
    """Return the files that options, as a user gave them, are read from."""
    return [Path(value) for value in values.values() if _is_table(value)]


def _utterance_list(value: Any) -> tuple[str, ...]:
    if _is_table(value):
        table = read_table(value, required=["utterance"])
        value = table.text("utterance").tolist()
        refuse(table.faults)
    return several(text)(value)


@dataclass(frozen=True, kw_only=True)
class Design(settings.Design):
    """What the learner hears, in which order, and when it is tested.

    `Design()` is the papers' blocked condition, and `Design(mixed=True)` their mixed one. This is
    the model's own `Design` with one more option, `utterance_order`, which may name a file.

    >>> Design(block_length=9, test_only_speakers=["D"]).condition
    'blocks of 9'
    """

    utterance_order: Sequence[str] | None = option(
        None,
        optional(_utterance_list),
        "The exact utterances to train on: a list, or a table with an utterance column",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        ordering = ["mixed", "block_length", "speaker_order", "speaker_shares", "n_train"]
        refuse(
            f"utterance_order and {name} both decide the training order. Give one."
            for name in [*ordering, "test_only_speakers"]
            if self.utterance_order and getattr(self, name)
        )

    @property
    def condition(self) -> str:
        """What the activations' `condition` column calls this design."""
        if self.utterance_order:
            return "listed"
        if self.block_length:
            return f"blocks of {self.block_length}"
        return "mixed" if self.mixed else "blocked"

    def as_mixed(self) -> Self:
        """Return the same design, but with the speakers shuffled throughout."""
        return replace(self, mixed=True, block_length=None, utterance_order=None)


CONDITIONS = ("blocked", "mixed")
OPTIONS = {field.name: field for kind in (FrontEnd, Settings, Design) for field in fields(kind)}


def as_design(condition: str | settings.Design) -> Design:
    """Turn a condition's name, or the model's own `Design`, into a run's `Design`."""
    if isinstance(condition, settings.Design):
        return condition if isinstance(condition, Design) else Design(**vars(condition))
    return Design(mixed=checked("condition", condition, one_of(*CONDITIONS)) == "mixed")


class Options(NamedTuple):
    """All the options of a run, in their three classes."""

    front_end: FrontEnd
    settings: Settings
    design: Design


def sort_options(values: Mapping[str, Any], condition: str = "blocked") -> Options:
    """Check options that are given by name, and hand each to its class."""
    refuse_unknown(values, OPTIONS, "option")
    parts: list[Any] = []
    faults = []
    values = {"mixed": as_design(condition).mixed, **values}
    for kind in (FrontEnd, Settings, Design):
        try:
            parts.append(kind(**{f.name: values[f.name] for f in fields(kind) if f.name in values}))
        except InputError as error:
            faults.append(str(error))
    refuse(faults)
    return Options(*parts)


def changed(*parts: Checked) -> dict[str, Any]:
    """Return the options that differ from their defaults, by name."""
    values = {field.name: getattr(part, field.name) for part in parts for field in fields(part)}
    return {name: value for name, value in values.items() if value != OPTIONS[name].default}
