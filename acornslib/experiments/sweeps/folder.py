"""Keeps a sweep's folder: its record, a file for each finished run, and the merged tables."""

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

from ... import __version__
from ...errors import InputError, refuse
from ...files.disk import read_bundle, replacing, require_version, write_bundle, write_json
from ...files.outputs import checksum_of
from ...files.tables import as_csv, write_table
from ...scores.activations import RUN_COLUMNS, labelled, read_activations
from ..options import OPTIONS
from ..summary import Summary
from .spec import Run
from .workers import Outcome

FORMAT_VERSION = 2  # 1 had no checksums and no code, which then counts as other code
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


def _looks_like_ours(file: Path) -> bool:
    """Tell whether a file is a sweep's: a table by its first columns, and JSON by its version."""
    try:
        if file.suffix == ".json":
            return "format_version" in json.loads(file.read_bytes())
        is_text = file.suffix == ".csv"
        columns = list(pd.read_csv(file, nrows=0)) if is_text else parquet.read_schema(file).names
    except (OSError, TypeError, ValueError):
        return False
    return columns[:3] == ["run", "corpus", "setting"]


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.index = path / "runs.parquet"  # written last: it marks the tables as up to date
        self.record: dict[str, Any] = {}  # what sweep.json holds, once the folder is claimed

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
                self.record = self._matching(record, ours)
            else:
                self.record = ours
                write_json(record, ours)
            for leftover in self.path.rglob(f".*.{'[0-9a-f]' * 8}.partial"):
                leftover.unlink()
            yield

    def _matching(self, record: Path, ours: dict[str, Any]) -> dict[str, Any]:
        """Read the folder's record, and refuse that of another sweep."""
        try:
            theirs = json.loads(record.read_text("utf-8"))
            require_version(record, theirs["format_version"], FORMAT_VERSION)
            parts = ["spec", "corpora"] + ["defaults"] * (not self.index.exists())
            changed = [
                k for part in parts for k, v in theirs[part].items() if ours[part].get(k) != v
            ]
            if set(theirs.get("learners", {})) != set(ours["learners"]):
                changed.append("its learner")
        except (json.JSONDecodeError, KeyError, TypeError):
            raise InputError(f"{record} is damaged, so its runs cannot be identified.") from None
        if changed:
            raise InputError(
                f"{self.path} holds another sweep, which differs in {', '.join(changed)}. "
                "Give a new folder."
            )
        return theirs

    def update_record(self, **entries: Any) -> None:
        self.record |= {"format_version": FORMAT_VERSION, **entries}
        write_json(self.path / "sweep.json", self.record)

    def tables(self, csv: bool = True) -> list[Path]:
        """List the files that `merge` writes."""
        stems = ["runs", *Summary._fields]
        texts = [*(f"{stem}.csv" for stem in stems), "runs.csv.json"] if csv else []
        return [self.path / name for name in [*(f"{stem}.parquet" for stem in stems), *texts]]

    def has_csv(self) -> bool:
        return _looks_like_ours(self.path / "runs.csv")

    def _is_as_written(self, file: Path) -> bool:
        """Tell whether a table is unchanged. Version 1 and a killed merge leave no checksum."""
        recorded = self.record.get("checksums", {}).get(file.name)
        return recorded == checksum_of(file) if recorded else _looks_like_ours(file)

    def refuse_losses(self, csv: bool) -> None:
        """Refuse to go on if `merge` would replace a user's file, or her changes to a table."""
        refuse(
            f"{file} is not as this sweep wrote it, and would be replaced. Move or rename it."
            for file in self.tables(csv)
            if file.exists() and not self._is_as_written(file)
        )

    def _summary_file(self, number: int) -> Path:
        return self.path / "runs" / f"{number:06}.zip"

    def _activations_file(self, number: int) -> Path:
        return self.path / "activations" / f"{number:06}.parquet"

    def has(self, number: int) -> bool:
        """Say whether a run is there and undamaged."""
        try:
            with zipfile.ZipFile(self._summary_file(number)) as bundle:
                return bundle.testzip() is None
        except (OSError, zipfile.BadZipFile, EOFError, RuntimeError):
            return False

    def has_activations(self, number: int) -> bool:
        return self._activations_file(number).exists()

    def outcome(self, run: Run) -> Outcome:
        """Read a finished run."""
        summary = Summary(**read_bundle(self._summary_file(run.number)))
        if not self.has_activations(run.number):
            return Outcome(run, summary)
        return Outcome(run, summary, read_activations(self._activations_file(run.number)))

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
        """Replace the tables, and record their checksums."""
        self.refuse_losses(csv)
        files, before = self.tables(csv), self.record.get("checksums", {})
        others = {name: before[name] for name in before if self.path / name not in files}
        self.update_record(checksums=others)
        self._write_tables(runs, csv)
        written = {file.name: checksum_of(file) for file in files if file.exists()}
        self.update_record(checksums=others | written)

    def _write_tables(self, runs: pd.DataFrame, csv: bool) -> None:
        """Write each table for all runs, holding only a few runs in memory."""
        done = runs[runs.error == ""]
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
            write_table(runs, self.path / "runs.csv", force=True)
        write_table(runs, self.index, force=True)
