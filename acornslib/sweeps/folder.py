"""A sweep's folder: what made it, one file for each finished run, and the merged tables."""

import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow
from filelock import FileLock, Timeout
from pyarrow import parquet

from .. import __version__
from .._io.files import read_bundle, replacing, require_version, write_bundle, write_json
from .._io.tables import as_csv, write_table
from ..activations import RUN_COLUMNS, labelled
from ..errors import InputError, notify
from ..experiment.summary import Summary
from ..options import OPTIONS
from .spec import Run
from .workers import Outcome

FORMAT_VERSION = 1
_RUNS_AT_ONCE = 20


def runs_table(runs: Iterable[Run], errors: dict[int, str]) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "run": run.number,
            "corpus": Path(run.corpus).name,
            "setting": run.setting,
            **run.varied,
            "condition": run.options.design.condition,
            "seed": run.seed,
            "error": errors.get(run.number, ""),
        }
        for run in runs
    )
    for name in table.columns[table.dtypes == "object"]:  # lists, or numbers mixed with words
        table[name] = [
            ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
            for value in table[name]
        ]
    return table


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.index = path / "runs.parquet"  # written last: it marks the tables as up to date

    @contextmanager
    def claimed(self, identity: dict[str, Any]) -> Iterator[None]:
        """Hold the folder for one sweep, unless it belongs to another."""
        record = self.path / "sweep.json"
        self.path.mkdir(parents=True, exist_ok=True)
        if any(not f.name.startswith(".") for f in self.path.iterdir()) and not record.exists():
            raise InputError(f"{self.path} holds other files. Give a new or empty folder.")
        try:
            lock = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout:
            raise InputError(f"Another sweep is writing to {self.path}.") from None
        with lock:
            defaults = {name: field.default for name, field in OPTIONS.items()}
            ours = {"format_version": FORMAT_VERSION, "acornslib": __version__, **identity}
            ours = json.loads(json.dumps({**ours, "defaults": defaults}))
            if record.exists():
                self._compare(record, ours)
            else:
                write_json(record, ours)
            for leftover in self.path.rglob(".*.partial"):
                leftover.unlink()
            yield

    def _compare(self, record: Path, ours: dict[str, Any]) -> None:
        try:
            theirs = json.loads(record.read_text("utf-8"))
            require_version(record, theirs["format_version"], FORMAT_VERSION)
            parts = ["spec", "corpora"] + ["defaults"] * (not self.index.exists())
            changed = [
                k for part in parts for k, v in theirs[part].items() if ours[part].get(k) != v
            ]
            if theirs.get("learners", {}) != ours["learners"]:
                changed.append("the code or the parameters of its learner")
        except (json.JSONDecodeError, KeyError, TypeError):
            raise InputError(f"{record} is damaged, so its runs cannot be identified.") from None
        if changed:
            raise InputError(
                f"{self.path} holds another sweep, which differs in {', '.join(changed)}. "
                "Give a new folder."
            )
        if theirs["acornslib"] != __version__:
            notify(f"{self.path} was started by acornslib {theirs['acornslib']}.")

    def tables(self) -> list[Path]:
        names = ["runs", *Summary._fields]
        return [self.path / f"{name}.{kind}" for name in names for kind in ("parquet", "csv")]

    def _summary_file(self, number: int) -> Path:
        return self.path / "runs" / f"{number:06}.zip"

    def _activations_file(self, number: int) -> Path:
        return self.path / "activations" / f"{number:06}.parquet"

    def has(self, number: int, with_activations: bool) -> bool:
        """Say whether a run is there and undamaged."""
        try:
            with zipfile.ZipFile(self._summary_file(number)) as bundle:
                intact = bundle.testzip() is None
        except (OSError, zipfile.BadZipFile, EOFError, RuntimeError):
            return False
        return intact and (not with_activations or self._activations_file(number).exists())

    def add(self, outcome: Outcome, labels: Mapping[str, Any]) -> None:
        """Keep a run. `labels` is its row of the runs table."""
        self.index.unlink(missing_ok=True)
        if outcome.activations is not None:
            own = {name: labels[name] for name in labels if name not in RUN_COLUMNS}
            table = labelled(outcome.activations, own)
            write_table(table, self._activations_file(outcome.run.number))
        if outcome.summary:
            write_bundle(self._summary_file(outcome.run.number), outcome.summary._asdict())

    def read(self, runs: pd.DataFrame) -> Summary:
        """Join the summaries of some rows of the runs table, each labelled by its row."""
        return Summary.concat(
            Summary(**read_bundle(self._summary_file(labels["run"]))).labelled(**labels)
            for labels in runs.drop(columns="error").to_dict("records")
        )

    def merge(self, runs: pd.DataFrame, csv: bool) -> None:
        """Write each table for all runs, holding only a few runs in memory."""
        done = runs[runs.error == ""]
        csv = csv or (self.path / "runs.csv").exists()
        with ExitStack() as stack:
            writers, texts = {}, {}
            for start in range(0, len(done), _RUNS_AT_ONCE):
                for name, rows in self.read(done[start : start + _RUNS_AT_ONCE])._asdict().items():
                    table = pyarrow.Table.from_pandas(rows, preserve_index=False)
                    if not start:
                        path = stack.enter_context(replacing(self.path / f"{name}.parquet"))
                        writers[name] = stack.enter_context(
                            parquet.ParquetWriter(path, table.schema)
                        )
                        if csv:
                            texts[name] = stack.enter_context(replacing(self.path / f"{name}.csv"))
                    writers[name].write_table(table)
                    if csv:
                        as_csv(rows, texts[name], mode="a", header=not start)
        if csv:
            write_table(runs, self.path / "runs.csv")
        write_table(runs, self.index)
