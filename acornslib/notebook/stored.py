"""Stored results: tables that a chapter's own cells made, and a record of how.

A table is served only while its recipe, its input files, the stored tables upstream and the
options' defaults are the recorded ones. The record also names the library's code that made it, and
the code that last gave a sample of it again. Under any other code, the page warns.
"""

import json
import os
from pathlib import Path
from typing import Any

import pandas as pd

from ..checks import refuse_unknown
from ..errors import notify
from ..experiments.options import OPTIONS
from ..files.disk import shipped, write_json
from ..files.tables import write_table
from .recipes import Recipe, file_digest, library_digest

FORMAT_VERSION = 2
OUTPUT = "ACORNS_RESULTS_OUT"  # `make results` names a folder here, to have every table written
DECIMALS = 5  # stored; more would only make the files larger
UNCHECKED = (
    "The library has changed since this page's stored results were last checked, so they may be "
    "out of date. Set recompute to true, or check them with: make samples"
)
_upstream: set[str] = set()  # the stored tables that this notebook has asked for


def command(chapter: str) -> str:
    return f"make results ONLY={chapter}"


def table_file(name: str) -> Path:
    return shipped("data", "results", f"{name}.parquet")


def read_stored(chapter: str, table: str) -> pd.DataFrame:
    """Return a table that a chapter of the book stores, as made with its default parameters.

    A released table that its chapter no longer makes comes as it was released, with a notice.

    >>> read_stored("talkers", "learners").n_talkers.unique().tolist()
    [1, 2, 3]
    """
    results = shipped("data", "results")
    refuse_unknown([chapter], sorted(each.name for each in results.iterdir()), "stored chapter")
    retired = {file.stem: file for file in shipped("data", "retired", chapter).glob("*.parquet")}
    if table in retired:
        notify(f"{chapter} no longer makes the table {table}. This is a release's stored copy.")
        return pd.read_parquet(retired[table])
    tables = sorted(file.stem for file in (results / chapter).glob("*.parquet"))
    refuse_unknown([table], tables, "stored table")
    _upstream.add(f"{chapter}/{table}")
    return serve(chapter, table)


def serve(chapter: str, table: str) -> pd.DataFrame:
    if not is_checked(chapter):
        notify(UNCHECKED)
    return pd.read_parquet(table_file(f"{chapter}/{table}"))


def _defaults() -> dict[str, Any]:
    return json.loads(json.dumps({name: field.default for name, field in OPTIONS.items()}))


def _read_record(folder: Path) -> dict[str, Any]:
    file = folder / "settings.json"
    empty: Any = {"library": {"names": []}, "tables": {}, "defaults": {}}
    return json.loads(file.read_bytes()) if file.is_file() else empty


def record_of(chapter: str) -> dict[str, Any]:
    return _read_record(shipped("data", "results", chapter))


def has_todays_inputs(chapter: str, table: str) -> bool:
    """An option that is newer than a result does not outdate it: its default changes nothing."""
    record = record_of(chapter)
    upstream = {table_file(name): x for name, x in record["tables"][table]["upstream"].items()}
    return record["defaults"].items() <= _defaults().items() and all(
        file.is_file() and file_digest(file) == recorded for file, recorded in upstream.items()
    )


def is_current(chapter: str, table: str, recipe: Recipe) -> bool:
    recorded = record_of(chapter)["tables"].get(table)
    if os.environ.get(OUTPUT) or not recorded or recorded["uses"] != recipe.uses:
        return False
    return has_todays_inputs(chapter, table) and recorded["files"] == recipe.files()


def is_checked(chapter: str) -> bool:
    """Tell whether today's library has given this chapter's tables, or a sample of each."""
    library = record_of(chapter)["library"]
    return library_digest(library["names"]) == library.get("checked_with")


def mark_checked(chapter: str) -> None:
    record = record_of(chapter)
    record["library"]["checked_with"] = library_digest(record["library"]["names"])
    write_json(shipped("data", "results", chapter, "settings.json"), record)


def store_if_asked(chapter: str, name: str, table: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """Return the table as a reader will get it, since a later recipe may hold its values."""
    if not os.environ.get(OUTPUT):
        return table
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
