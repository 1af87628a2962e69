"""Stored results: tables that a chapter's own cells made, and a record of how.

A table is served only while all that made it is as recorded: its recipe, its input files, the
stored tables upstream, the options' defaults, and the library's code that computes it.
"""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from ..checks import refuse_unknown
from ..errors import InputError, notify, refuse
from ..experiments.options import OPTIONS
from ..files.disk import require_version, shipped, write_json
from ..files.tables import write_table
from ..prose import listing
from .fingerprints import library_digest
from .recipes import Recipe, file_digest, synthetic_digest

FORMAT_VERSION = 3
OUTPUT = "ACORNS_RESULTS_OUT"  # `make results` names a folder here, to have every table written
DECIMALS = 5  # stored; more would only make the files larger
CODE_CHANGED = "the library's code that computes them has changed"
WITHOUT_DATA = (
    "Most chapters need the real data for that. Without them, you can still run a chapter on your "
    "own data, or on synthetic speech: give it --set corpus=synthetic in acorns report. To keep "
    "the stored results, undo your change, and try it as a learner or a rule of your own instead."
)
_upstream: set[str] = set()  # the stored tables that this notebook has asked for


def command(chapter: str) -> str:
    return f"make results ONLY={chapter}"


def table_file(name: str) -> Path:
    return shipped("data", "results", f"{name}.parquet")


def stored_chapters() -> list[str]:
    return sorted(each.name for each in shipped("data", "results").iterdir() if each.is_dir())


def read_stored(chapter: str, table: str, *, optional: bool = False) -> pd.DataFrame:
    """Return a table that a chapter of the book stores, as made with its default parameters.

    A table that is out of date, because the code that computes it has changed, is an error. If it
    is `optional`, you get its columns with no rows instead, and a notice.

    >>> read_stored("talkers", "learners").n_talkers.unique().tolist()
    [1, 2, 3]
    """
    refuse_unknown([chapter], stored_chapters(), "stored chapter")
    tables = sorted(file.stem for file in shipped("data", "results", chapter).glob("*.parquet"))
    refuse_unknown([table], tables, "stored table")
    rows = pd.read_parquet(table_file(f"{chapter}/{table}"))
    if optional and not os.environ.get(OUTPUT) and (why := why_outdated(chapter)):
        notify(f"The stored results of {chapter} are left out, because {why}.")
        return rows.head(0)
    refuse_outdated([chapter])
    _upstream.add(f"{chapter}/{table}")
    return rows


def _defaults() -> dict[str, Any]:
    return json.loads(json.dumps({name: field.default for name, field in OPTIONS.items()}))


def _read_record(folder: Path) -> dict[str, Any]:
    """Read a record of any format. Format 1 has no number, and lacks the library."""
    file = folder / "settings.json"
    record = json.loads(file.read_bytes()) if file.is_file() else {}
    record = {"format_version": 1, "library": {"names": []}, "tables": {}} | record
    require_version(file, record["format_version"], FORMAT_VERSION)
    return record


def record_of(chapter: str) -> dict[str, Any]:
    return _read_record(shipped("data", "results", chapter))


def _inputs(chapter: str, kind: str) -> dict[str, str]:
    """Return the digests of the `files`, or the tables `upstream`, of all a chapter's tables."""
    tables = record_of(chapter)["tables"].values()
    return {name: x for table in tables for name, x in table.get(kind, {}).items()}


def upstream_chapters(chapter: str) -> list[str]:
    """List the chapters from whose stored tables this one's were made."""
    return sorted({name.partition("/")[0] for name in _inputs(chapter, "upstream")})


def why_outdated(chapter: str) -> str:
    """Say why a chapter's stored tables may not be served. The text is empty if they may."""
    record = record_of(chapter)
    if record["format_version"] == 1:
        return "their record does not say which code computed them"
    if not record["defaults"].items() <= _defaults().items():  # a new option changes nothing
        return "the default of an option has changed"
    synthetic = _inputs(chapter, "files").get("synthetic")
    if synthetic and synthetic != synthetic_digest():
        return "the synthetic corpus has changed"
    for name, recorded in _inputs(chapter, "upstream").items():
        if not table_file(name).is_file() or file_digest(table_file(name)) != recorded:
            return f"the table {name}, which they were made from, has changed"
    if library_digest(record["library"]["names"]) != record["library"]["checked_with"]:
        return CODE_CHANGED  # after the others, since a sample can settle this one alone
    return next(filter(None, map(why_outdated, upstream_chapters(chapter))), "")


def with_upstream(chapters: Iterable[str]) -> list[str]:
    """List some chapters, each after those from whose tables its own were made."""
    listed = (x for name in chapters for x in [*with_upstream(upstream_chapters(name)), name])
    return list(dict.fromkeys(listed))


def refuse_outdated(chapters: Iterable[str]) -> None:
    """Stop if any of these chapters' tables are out of date, and give the commands to run."""
    outdated: dict[str, list[str]] = {}
    for name in with_upstream(chapters):
        if why := why_outdated(name):
            outdated.setdefault(why, []).append(name)
    lines = []
    for why, names in outdated.items():
        only = f'ONLY="{" ".join(names)}"'
        lines.append(f"The stored results of {listing(names)} are out of date, because {why}.")
        if why == CODE_CHANGED:
            lines.append(f"To check that they still hold: make samples {only}")
        lines.append(f"To make them again: make results {only}")
    if lines:
        refuse([*lines, f"Run that in a copy of the repository. {WITHOUT_DATA}"])


def is_recorded(chapter: str, table: str, recipe: Recipe) -> bool:
    """Tell whether a table was stored from this recipe."""
    recorded = record_of(chapter)["tables"].get(table, {})
    return recorded.get("uses") == recipe.uses and recorded["files"] == recipe.files()


def mark_checked(chapter: str) -> None:
    """Record that today's code has given a sample of each of a chapter's tables again."""
    record = record_of(chapter)
    record["library"]["checked_with"] = library_digest(record["library"]["names"])
    write_json(shipped("data", "results", chapter, "settings.json"), record)


def store(chapter: str, name: str, table: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """Write a table and its record. Return it rounded, since a later recipe may hold it."""
    if own := recipe.own_modules():
        raise InputError(
            f"The table {name} cannot be stored. It uses {listing(sorted(own))}, whose code can "
            "change unseen. Put that code in the notebook."
        )
    folder = Path(os.environ[OUTPUT], chapter)
    scores = [column for column in table if column not in OPTIONS and column != "chance"]
    rounded = table.round(dict.fromkeys(scores, DECIMALS))
    rounded.attrs = {}
    write_table(rounded, folder / f"{name}.parquet")

    earlier = _read_record(folder)
    names = sorted({*earlier["library"]["names"], *recipe.public_names()})
    upstream = {each: file_digest(table_file(each)) for each in sorted(_upstream)}
    made_of = {"uses": recipe.uses, "files": recipe.files(), "upstream": upstream}
    record = {
        "format_version": FORMAT_VERSION,
        "command": command(chapter),
        "library": {
            "names": names,
            **dict.fromkeys(["made_with", "checked_with"], library_digest(names)),
        },
        "tables": earlier["tables"] | {name: made_of},
        "defaults": _defaults(),
    }
    write_json(folder / "settings.json", record)
    return rounded
