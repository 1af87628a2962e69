"""The one reader and writer of tables: manifests, activations and gaze.

A table reads the same however a spreadsheet or R saved it. Cells start as text, so that speaker
`01` and keyword `NA` survive; only an empty cell is missing. Faults are collected with their
spreadsheet row, for the caller to report together.
"""

import csv
import gzip
import io
import itertools
import json
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, notify, refuse, suggest
from .cells import Table
from .files import StrPath, replacing, require_version, write_json

FORMAT_VERSION = 1
TABLE_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".xlsx", ".parquet")
MAX_BYTES = 1_000_000_000
_HEADER_WITHIN = 50  # rows
_METADATA_KEY = b"acornslib"
_NUMBER = r"[-+]?\d*\.?\d+([eE][-+]?\d+)?"


def _key(name: str) -> str:
    return re.sub(r"[\s.]+", "_", unicodedata.normalize("NFC", name).strip()).casefold()


def _decode(path: Path) -> str:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} unpacks to over {MAX_BYTES:,} bytes. Split it.")
    try:
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252")
    if "\0" in text:
        raise ValueError("it is not text")
    return text


def _find_header(rows: Iterable[Sequence[str]], wanted: set[str]) -> tuple[int, int]:
    """Return how many wanted names the best of the first rows holds, and its position."""
    found = [
        len(wanted & {_key(cell) for cell in r}) for r in itertools.islice(rows, _HEADER_WITHIN)
    ]
    return (max(found), found.index(max(found))) if found else (0, 0)


def _text_rows(path: Path, wanted: set[str]) -> tuple[list[list[str]], str]:
    text = _decode(path)

    def rows(source: str, delimiter: str, strict: bool = False) -> Any:
        file = io.StringIO(source, newline="")
        return csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=strict)

    head = text[:100_000]
    delimiter = max(",;\t", key=lambda d: (_find_header(rows(head, d), wanted)[0], head.count(d)))
    found: list[list[str]] = []
    try:
        found.extend(rows(text, delimiter, strict=True))
    except csv.Error as error:
        raise InputError(
            f"{path}, row {len(found) + 1}: {error}. Is a quotation mark unmatched?"
        ) from None
    return found, delimiter


def _sheet_rows(path: Path, wanted: set[str]) -> list[list[str]]:
    with warnings.catch_warnings(action="ignore"):  # openpyxl's, about styles
        book = pd.read_excel(path, sheet_name=None, header=None, dtype=str, na_filter=False)
    sheets = {name: sheet.fillna("").to_numpy().tolist() for name, sheet in book.items()}
    best = max(sheets, key=lambda name: _find_header(sheets[name], wanted)[0])
    if sum(map(bool, sheets.values())) > 1:
        notify(f"{path} has several sheets. Only {best!r} was read.")
    return sheets[best]


def _from_rows(path: Path, rows: list[list[str]], wanted: set[str]) -> pd.DataFrame:
    """Put the rows below the header in a frame, whose index is the spreadsheet row."""
    if not any(map(any, rows)):
        raise InputError(f"{path} is empty.")
    at = _find_header(rows, wanted)[1]
    header = [cell.strip() for cell in rows[at]]
    body = {n: row for n, row in enumerate(rows[at + 1 :], at + 2) if "".join(row).strip()}
    if repeats := [n for n, row in body.items() if row == rows[at]]:
        notify(f"{path}: the header, repeated in rows {repeats}, was read once.")
        body = {n: row for n, row in body.items() if row != rows[at]}
    frame = pd.DataFrame(list(body.values()), index=list(body), dtype=str).fillna("")
    if frame.shape[1] == len(header) + 1 and frame[0].str.isdigit().all() and frame[0].is_unique:
        header.insert(0, "")  # R's write.table gives its row numbers no place in the header
    header += [""] * (frame.shape[1] - len(header))
    frame = frame.reindex(columns=range(len(header)), fill_value="")
    refuse(
        f"{path}, row {n}: {cell!r} stands in a column with no name. Name the column; or is "
        "there a decimal comma, or a comma in a cell without quotes?"
        for i, name in enumerate(header)
        if not name and not (i == 0 and frame[0].str.isdigit().all())
        for n, cell in frame[i][frame[i].str.strip() != ""].items()
    )
    frame = frame.set_axis(header, axis=1).loc[:, [bool(name) for name in header]]
    return frame.apply(lambda cells: cells.str.replace(r"^'('*[-=+@])", r"\1", regex=True))


def _read_frame(path: Path, wanted: set[str]) -> tuple[pd.DataFrame, str, dict[str, Any]]:
    """Return the cells, the delimiter if there was one, and the provenance."""
    suffix, delimiter = path.suffix.lower(), ""
    if suffix == ".parquet":
        from pyarrow import parquet

        if parquet.read_metadata(path).num_rows > MAX_BYTES // 20:
            raise InputError(f"{path} has over {MAX_BYTES // 20:,} rows. Split it.")
        table = parquet.read_table(path)
        about = json.loads((table.schema.metadata or {}).get(_METADATA_KEY, "{}"))
        frame = table.to_pandas()
        frame = frame.reset_index(drop=not any(frame.index.names))
        return frame.set_axis(frame.index + 2), delimiter, about
    if suffix in (".rda", ".rdata"):
        import rdata

        (frame,) = rdata.read_rda(path, default_encoding="utf-8").values()
        return frame.set_axis(range(2, len(frame) + 2)), delimiter, {}
    if suffix == ".xlsx":
        rows = _sheet_rows(path, wanted)
    else:
        rows, delimiter = _text_rows(path, wanted)
    return _from_rows(path, rows, wanted), delimiter, _read_sidecar(path)


def _read_sidecar(path: Path) -> dict[str, Any]:
    sidecar = Path(f"{path}.json")
    try:
        return dict(json.loads(sidecar.read_text("utf-8"))) if sidecar.is_file() else {}
    except (ValueError, TypeError):
        raise InputError(f"{sidecar} is damaged. The table reads without it: remove it.") from None


def read_table(path: StrPath, *, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """Read a table. The named columns get the spelling given here; the rest keep their own."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes. Split it.")
    known = {_key(name): name for name in (*required, *optional)}
    try:
        frame, delimiter, provenance = _read_frame(path, set(known))
    except InputError:
        raise
    except (ValueError, EOFError, KeyError, OSError, NotImplementedError, zipfile.error) as error:
        raise InputError(
            f"{path} cannot be read as a table ({error}). Save it as CSV or .xlsx."
        ) from error
    require_version(path, provenance.get("format_version", 1), FORMAT_VERSION)
    frame.columns = [known.get(_key(name), str(name).strip()) for name in frame.columns]
    refuse(
        f"{path} has two columns named {n!r}." for n in frame.columns[frame.columns.duplicated()]
    )
    frame.attrs = {}
    table = Table(frame, str(path), delimiter, provenance)
    require_columns(table, required)
    if frame.empty:
        raise InputError(f"{path} has a header and no rows.")
    return table


def require_columns(table: Table, names: Iterable[str]) -> None:
    refuse(
        f"{table.source} has no column {name!r}. {suggest(name, table.frame.columns)}"
        for name in names
        if name not in table
    )


def as_csv(frame: pd.DataFrame, target: Any, **options: Any) -> None:
    """Write CSV in which no text can run as a spreadsheet formula. `read_table` undoes that."""

    def guard(cells: pd.Series) -> pd.Series:
        if pd.api.types.is_numeric_dtype(cells):
            return cells
        cells = cells.astype(str)
        risky = cells.str.match("'*[-=+@]") & ~cells.str.fullmatch(_NUMBER)
        return cells.mask(risky, "'" + cells) if risky.any() else cells

    guarded = pd.DataFrame({name: guard(frame[name]) for name in frame}, copy=False)
    guarded.to_csv(target, index=False, lineterminator="\n", **options)


def check_output(path: StrPath) -> Path:
    """Refuse a name that cannot be written, before the work that would fill it."""
    if not str(path).lower().endswith((".csv", ".csv.gz", ".parquet")):
        raise InputError(f"The output {path} must end in .csv, .csv.gz or .parquet.")
    return Path(path)


def write_table(frame: pd.DataFrame, path: StrPath) -> None:
    """Write any table whole or not at all, as `.csv`, `.csv.gz` or `.parquet`.

    `frame.attrs` is kept as its provenance, with the format's version: in Parquet's metadata, or
    in `FILE.json` beside a CSV. The index is not written.
    """
    path = check_output(path)
    about = {**frame.attrs, "format_version": FORMAT_VERSION}
    frame = frame.copy(deep=False)
    frame.attrs = {}
    with replacing(path) as partial:
        if path.suffix.lower() == ".parquet":
            import pyarrow
            from pyarrow import parquet

            table = pyarrow.Table.from_pandas(frame, preserve_index=False)
            table = table.replace_schema_metadata({_METADATA_KEY: json.dumps(about)})
            parquet.write_table(table, partial, compression="zstd")
        else:
            as_csv(frame, partial, compression="gzip" if path.suffix.lower() == ".gz" else None)
            write_json(f"{path}.json", about)


def select(table: pd.DataFrame, **labels: Any) -> pd.DataFrame:
    """Keep the rows whose columns have the given value, or one of the given list."""
    keep = np.ones(len(table), bool)
    for column, value in labels.items():
        keep &= table[column].isin(value if isinstance(value, list | tuple) else [value]).to_numpy()
    return table[keep]


def column_names(table: pd.DataFrame, names: str | Iterable[str]) -> list[str]:
    """Check that a user's table has a column, or each of several, and list them."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"This takes a DataFrame, not {type(table).__name__}.")
    if table.empty:
        raise InputError("The table has no rows.")
    names = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    refuse(f"There is no column {n!r}. {suggest(n, table)}" for n in names if n not in table)
    refuse(f"Two columns are named {n!r}." for n in names if (table.columns == n).sum() > 1)
    return names


def require_numbers(table: pd.DataFrame, name: str) -> None:
    column_names(table, name)
    if not pd.api.types.is_numeric_dtype(table[name]):
        raise InputError(f"The column {name!r} must hold numbers, and holds {table[name].dtype}.")
