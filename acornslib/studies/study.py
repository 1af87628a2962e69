"""What every study is: checked parameters, a computation, and a stored result for its defaults."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import pandas as pd

from .. import parameters as p
from ..corpora import NAMED, load_corpus
from ..encoding import encode
from ..files import shipped, write_json
from ..options import OPTIONS, Settings, sort_options
from ..parameters import Checked, option
from ..speech import Speech
from ..tables import write_table

Tables = dict[str, pd.DataFrame]
SETTINGS = tuple(field.name for field in fields(Settings))
DECIMALS = 5  # stored; more would only make the files larger


class Results(NamedTuple):
    tables: Tables
    stored: bool


def _options(given: Any) -> dict[str, Any]:
    """Keep the checked options that differ from the defaults."""
    values = sort_options(dict(given)).by_name()
    return {name: value for name, value in values.items() if value != OPTIONS[name].default}


def corpora_option(*default: str) -> Any:
    return option(default or tuple(NAMED), p.several(p.path), "Corpora: names, or manifests' paths")


def seeds_option(default: int, doc: str = "Learners in each condition") -> Any:
    return option(default, p.whole(1, 10_000), doc)


@dataclass(frozen=True, kw_only=True)
class Study(Checked):
    name: ClassVar[str]
    takes: ClassVar[Sequence[str]] = ()  # the options of a run that its user may set

    options: Mapping[str, Any] = option((), _options, "Options of a run, by name")

    def compute(self) -> Tables:
        raise NotImplementedError

    @property
    def settings(self) -> Settings:
        return sort_options(self.options).settings

    def speech(self, corpus: str) -> Speech:
        return encode(load_corpus(corpus), front_end=sort_options(self.options).front_end)

    @classmethod
    def folder(cls) -> Path:
        return shipped("data", "results", cls.name)

    @classmethod
    def command(cls) -> str:
        return f"make results ONLY={cls.name}"

    def record(self) -> dict[str, Any]:
        """Describe all that shapes the result, as it is stored beside it."""
        defaults = {name: field.default for name, field in OPTIONS.items()}
        about = {"command": self.command(), "parameters": asdict(self), "defaults": defaults}
        return json.loads(json.dumps(about))

    @classmethod
    def stored(cls) -> Tables:
        return {file.stem: pd.read_parquet(file) for file in sorted(cls.folder().glob("*.parquet"))}

    @classmethod
    def store(cls) -> None:
        study = cls()
        for name, table in study.compute().items():
            exact = [column for column in table if column in OPTIONS or column == "chance"]
            rounded = table.round(DECIMALS).assign(**{column: table[column] for column in exact})
            write_table(rounded, cls.folder() / f"{name}.parquet")
        write_json(cls.folder() / "settings.json", study.record())

    def results(self, recompute: bool = False) -> Results:
        """Read the stored result if every parameter is at its default; else compute."""
        if self == type(self)() and not recompute:
            return Results(self.stored(), stored=True)
        return Results(self.compute(), stored=False)
