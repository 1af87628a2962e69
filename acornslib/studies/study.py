"""What every study is: checked parameters, a computation, and a stored result for its defaults."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from .._io import parameters as p
from .._io.files import shipped, write_json
from .._io.parameters import option
from .._io.tables import write_table
from ..corpora import NAMED, load_corpus
from ..options import OPTIONS, Analysis, Settings, sort_options
from ..speech.counts import Speech
from ..speech.encoding import encode

Tables = dict[str, pd.DataFrame]
SETTINGS = tuple(field.name for field in fields(Settings))
DECIMALS = 5  # stored; more would only make the files larger


def _corpora(given: Any) -> tuple[str, ...]:
    is_file = isinstance(given, str | Path) and Path(given).is_file()  # whatever its name holds
    return p.several(p.path)([given] if is_file else given)


def corpus_option(*default: str) -> Any:
    return option(
        default or tuple(NAMED), _corpora, "A corpus's name or a manifest's path, or a list"
    )


def seeds_option(default: int, doc: str = "Learners in each condition") -> Any:
    return option(default, p.whole(1, 10_000), doc)


@dataclass(frozen=True, kw_only=True)
class Study(Analysis):
    name: ClassVar[str]

    recompute: bool = option(
        False, p.flag, "Compute afresh even if every parameter is at its default"
    )

    def compute(self) -> Tables:
        raise NotImplementedError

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

    @property
    def is_stored(self) -> bool:
        return self == type(self)()

    def results(self) -> Tables:
        return self.stored() if self.is_stored else self.compute()
