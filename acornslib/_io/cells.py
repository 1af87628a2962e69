"""What a table's cells mean: text, names, numbers and flags, with faults by spreadsheet row."""

import functools
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..errors import notify

MAX_ALIKE = 200  # faults of one kind that are listed; the rest are counted
_MISSING = ["", "na", "nan", "n/a", "#n/a", "null"]
_PLAIN = r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)"
_COMMA = r"[-+]?\d*,\d+(e[-+]?\d+)?"
_SPACE = "[ \u00a0\u202f]"
_SPACED = rf"-?\d{{1,3}}({_SPACE}\d{{3}})+([.,]\d+)?"
# Patterns in which {d} stands for the decimal mark, and {t} for the thousands separator.
_GROUPED = r"-?[1-9]\d{{0,2}}([{t}]\d{{3}})+[{d}]\d+"
_SURE_DECIMAL = r"-?(0[{d}]\d+|\d+[{d}](\d\d?|\d{{4,}})|\d{{4,}}[{d}]\d+)"
_EITHER = r"-?[1-9]\d{{0,2}}[{d}]\d{{3}}"


def clean(name: object) -> str:
    """Compose accents and tidy the spaces."""
    return " ".join(unicodedata.normalize("NFC", str(name)).split())


def fold(name: object) -> str:
    """Return what two spellings of one name have in common."""
    return clean(name).casefold()


def unify(spellings: Iterable[str], what: str) -> dict[str, str]:
    """Map each spelling to the commonest of its kind (`Ball`, `ball `), with a notice."""
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    for spelling, n in Counter(spellings).items():
        kinds[fold(spelling)][spelling] = n
    chosen = {}
    for kind in kinds.values():
        best = clean(max(kind, key=lambda spelling: (kind[spelling], spelling)))
        chosen.update(dict.fromkeys(kind, best))
        if len(kind) > 1 and best:
            notify(f"{what}: {', '.join(map(repr, kind))} were read as one, {best!r}.")
    return chosen


@dataclass
class Table:
    """Cells indexed by spreadsheet row. Each reading of a column adds to `faults`."""

    frame: pd.DataFrame
    source: str
    delimiter: str = ""
    provenance: dict[str, Any] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    _flagged: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))

    def __contains__(self, column: str) -> bool:
        return column in self.frame

    def fault(self, row: object, message: str) -> None:
        """Record a fault of one row, or of the whole table if `row` is None."""
        self.faults.append(f"{self.source}{'' if row is None else f', row {row}'}: {message}")

    def flag(self, wrong: Any, describe: Callable[[Any], str]) -> None:
        """Record a fault for each row where `wrong` is true."""
        rows = self.frame.index[np.asarray(wrong, bool)]
        for row in rows[:MAX_ALIKE]:
            self.fault(row, describe(row))
        if len(rows) > MAX_ALIKE:
            self.fault(None, f"{len(rows) - MAX_ALIKE:,} more rows have the same fault.")

    def flag_cells(self, wrong: Any, column: str, advice: str) -> None:
        """Like `flag`, but quoting the cell. Only a cell's first fault is recorded."""
        if (wrong := np.asarray(wrong, bool)).any():
            rows = self.frame.index[wrong].difference(self._flagged[column])
            self._flagged[column] += rows.tolist()
            self.flag(self.frame.index.isin(rows), lambda r: f"{self.quote(r, column)}. {advice}")

    def _raw(self, column: str) -> pd.Series:
        if column not in self:
            return pd.Series("", self.frame.index, dtype=str)
        cells = self.frame[column]
        if pd.api.types.is_float_dtype(cells) and (cells.dropna() % 1 == 0).all():
            return cells.astype(str).fillna("").str.removesuffix(".0")
        return cells.astype(object).astype(str).fillna("")

    def text(self, column: str, *, required: bool = True) -> pd.Series:
        cells = self._raw(column).str.strip()
        if required:
            self.flag(cells == "", lambda _: f"{column} is empty. Fill it in, or remove the row.")
        return cells

    def names(self, column: str) -> pd.Series:
        """Read identifiers, merging those that differ only in case, spacing or composition."""
        self.text(column)
        cells = self._raw(column)
        return cells.map(unify(cells.tolist(), f"{self.source}, {column}")).astype(str)

    @functools.cached_property
    def _spellings(self) -> pd.Series:
        columns = self.frame.select_dtypes(exclude="number")
        distinct = (pd.Series(columns[name].unique(), dtype=str) for name in columns)
        return pd.concat(distinct).str.strip()

    def _meaning_of(self, mark: str) -> str:
        """Decide what the mark in 1.234 or 1,234 is for, from the table's other cells."""
        other = ".,".replace(mark, "")

        def uses(pattern: str, decimal: str) -> bool:
            thousands = ".,".replace(decimal, "")
            return self._spellings.str.fullmatch(pattern.format(d=decimal, t=thousands)).any()

        if uses(_SURE_DECIMAL, mark) or uses(_GROUPED, mark):
            return "unclear" if uses(_GROUPED, other) else "decimals"
        if uses(_GROUPED, other):
            return "thousands"
        usual = mark == "." or self.delimiter == ";"
        return "decimals" if usual and not uses(_SURE_DECIMAL, other) else "unclear"

    def _parse(self, column: str) -> tuple[pd.Series, pd.Series, pd.Series]:
        """Return the numbers, which cells are no number, and which could be two numbers."""
        cells = self.text(column, required=False).str.lower().str.replace("−", "-")
        if (spaced := cells.str.fullmatch(_SPACED)).any():
            cells = cells.mask(spaced, cells.str.replace(_SPACE, "", regex=True))
        ambiguous = pd.Series(False, cells.index)
        # In .xlsx and Parquet, a point is ours: it comes from a cell that holds a number.
        for mark, other in (",.", ".,") if self.delimiter else (",.",):
            grouped = cells.str.fullmatch(_GROUPED.format(d=other, t=mark))
            if (either := cells.str.fullmatch(_EITHER.format(d=mark))).any():
                meaning = self._meaning_of(mark)
                ambiguous |= either & (meaning == "unclear")
                grouped |= either & (meaning == "thousands")
            if grouped.any():
                cells = cells.mask(grouped, cells.str.replace(mark, ""))
        cells = cells.mask(cells.str.fullmatch(_COMMA), cells.str.replace(",", "."))
        numeric = cells.str.fullmatch(_PLAIN)
        values = cells.where(numeric).astype("float64[pyarrow]").astype(float)
        return values, ~numeric & ~cells.isin(_MISSING), ambiguous

    def numbers(self, column: str) -> pd.Series:
        """Read numbers with a decimal point or comma. Missing and faulty cells become NaN."""
        if column in self and self.frame[column].dtype.kind in "iuf":
            return self.frame[column].astype(float)
        values, unreadable, ambiguous = self._parse(column)
        self.flag_cells(unreadable, column, "It must be a plain number.")
        self.flag_cells(
            ambiguous,
            column,
            "Is that mark for decimals or for thousands? Save the numbers without thousands "
            "separators, or as .xlsx.",
        )
        return values

    def quote(self, row: object, column: str) -> str:
        cell = self.frame.at[row, column]
        return f"{column} is {cell!r}" if isinstance(cell, str) else f"{column} is {cell}"

    def flags(self, column: str) -> pd.Series:
        """Read TRUE/FALSE or 1/0 as 1.0 and 0.0, and NA as NaN."""
        cells = self.text(column, required=False).str.lower()
        truths = dict.fromkeys(["true", "t", "1", "1.0", "1,0", "yes"], 1.0)
        truths |= dict.fromkeys(["false", "f", "0", "0.0", "0,0", "no"], 0.0)
        self.flag_cells(
            ~cells.isin([*truths, *_MISSING]), column, "Use TRUE and FALSE, or 1 and 0."
        )
        return cells.map(truths).astype(float)

    def as_given(self, column: str) -> pd.Series:
        """Read a column of the user's own: as numbers if that loses nothing, else as text."""
        if self.frame[column].dtype.kind in "iufb":
            return self.frame[column]
        cells = self.text(column, required=False)
        values, unreadable, ambiguous = self._parse(column)
        lossy = unreadable | ambiguous | cells.str.match(r"0\d|\+|\d{16}")
        if lossy.any() or values.isna().all() or values.nunique() < cells[values.notna()].nunique():
            return cells
        return values.astype(int) if ((values % 1 == 0) & (values.abs() < 1e15)).all() else values
