"""Reads a table's cells as text, names, numbers or flags, and lists faults by spreadsheet row.

A column of a million cells seldom has more than a few different ones, so each is read only once.
"""

import functools
import re
import string
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow

from ..checks import words_in
from ..errors import notify, refuse

MAX_ALIKE = 200  # faults of one kind that are listed; the rest are counted
MISSING = ["", "na", "nan", "n/a", "#n/a", "null"]
_NO_NUMBER = ["", "NA", "."]  # as R, SPSS and EyeLink write a missing number
# These columns hold no names, or are tidied apart.
AS_WRITTEN = {"utterance", "text", "path", "file", "keyword", "candidates"}
UNREADABLE = "\ue000"  # starts a cell whose value is not known; the cause follows
TRUTHS = {
    **dict.fromkeys(["true", "t", "1", "1.0", "1,0", "yes"], 1.0),
    **dict.fromkeys(["false", "f", "0", "0.0", "0,0", "no"], 0.0),
}
_AS_ASCII = str.maketrans("−－．０１２３４５６７８９", "--.0123456789")  # noqa: RUF001
_PLAIN = r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf(inity)?)"
_COMMA = r"[-+]?\d*,\d+(e[-+]?\d+)?"
_SPACE = "[ \u00a0\u202f]"
_SPACED = rf"-?\d{{1,3}}({_SPACE}\d{{3}})+([.,]\d+)?"
# Patterns in which {d} stands for the decimal mark, and {t} for the thousands separator.
_GROUPED = r"-?[1-9]\d{{0,2}}([{t}]\d{{3}})+[{d}]\d+"
_SURE_DECIMAL = r"-?(0?[{d}]\d+|\d+[{d}](\d\d?|\d{{4,}}|\d+[eE][-+]?\d+)|\d{{4,}}[{d}]\d+)"
_EITHER = r"-?[1-9]\d{{0,2}}[{d}]\d{{3}}"
_USUAL_MARKS = {",": ".", "\t": ".", ";": ",", "": "."}  # of decimals, for each delimiter
_WHICH_MARK = (
    "Is that mark for decimals or for thousands? Save the numbers without thousands separators, "
    "or as .xlsx."
)


def clean(name: object) -> str:
    """Compose accents and tidy the spaces."""
    return " ".join(unicodedata.normalize("NFC", str(name)).split())


def fold(name: object) -> str:
    """Return what two spellings of one name have in common."""
    return clean(name).casefold()


def same_name(name: object) -> str:
    """Fold a name, and drop the `.0` with which some programs save a whole number."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", fold(name).translate(_AS_ASCII))


def bare(name: object) -> str:
    """Return what `ball`, `ball.` and a full-width `ball` have in common. They may be meant."""
    return unicodedata.normalize("NFKC", fold(name)).strip(string.punctuation + " ")


def unify(counts: Iterable[tuple[str, int]], what: str) -> dict[str, str]:
    """Map each counted spelling to the commonest of its kind (`Ball`, `ball `), with a notice."""
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    for spelling, n in counts:
        kinds[same_name(spelling)][spelling] += n
    chosen = {}
    for kind in kinds.values():
        best = clean(
            max(kind, key=lambda spelling: (spelling[-2:] != ".0", kind[spelling], spelling))
        )
        chosen.update(dict.fromkeys(kind, best))
        if len(kind) > 1 and best:
            notify(f"{what}: {', '.join(map(repr, kind))} were read as one, {best!r}.")
    alike = defaultdict(list)
    for name in dict.fromkeys(chosen.values()):
        alike[bare(name)].append(name)
    for names in (names for letters, names in alike.items() if letters and len(names) > 1):
        notify(f"{what}: {names} differ only in punctuation or width, and were kept apart.")
    return chosen


def recode(labels: pd.Categorical, new: Sequence[str]) -> pd.Categorical:
    """Give each category a new name. Those that get the same one are merged."""
    codes, names = pd.factorize(pd.Index(new, dtype=str))
    return pd.Categorical.from_codes(codes.astype(labels.codes.dtype)[labels.codes], names)


def _marks_in(cells: pd.Series, pattern: str) -> set[str]:
    """Give the decimal marks with which some cell fits a pattern."""
    return {d for d, t in (".,", ",.") if cells.str.fullmatch(pattern.format(d=d, t=t)).any()}


def _decimal_marks(cells: pd.Series) -> set[str]:
    """Give the marks that some cell shows to be for decimals, as `0.214` and `1.020,5` do."""
    return _marks_in(cells, f"{_SURE_DECIMAL}|{_GROUPED}")


@dataclass
class Table:
    """Holds cells by spreadsheet row, and reads their columns. Each reading adds to `faults`."""

    frame: pd.DataFrame
    source: str
    delimiter: str = ""
    provenance: dict[str, Any] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    origins: dict[str, "Origin"] = field(default_factory=dict)  # of the columns that were joined on
    is_ours: bool = False  # as we wrote it: a point is for decimals, and a comma is text
    converted: list[pd.Series] = field(default_factory=list)  # cells that `frame` no longer holds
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
        """Record a fault for each wrong cell, and quote it. Only a cell's first fault counts."""
        wrong = np.asarray(wrong, bool)
        if column in self.origins:
            self._blame(wrong, column, advice)
        elif wrong.any():
            rows = self.frame.index[wrong].difference(self._flagged[column])
            self._flagged[column] += rows.tolist()
            self.flag(self.frame.index.isin(rows), lambda r: f"{self.quote(r, column)}. {advice}")

    def _blame(self, wrong: np.ndarray, column: str, advice: str) -> None:
        """Name a joined cell's fault where it can be mended."""
        sheet, name, positions = self.origins[column]
        if wrong.any():
            own = Table(sheet.frame, sheet.source, faults=self.faults)
            own.flag_cells(np.isin(np.arange(len(own.frame)), positions[wrong]), name, advice)

    def _raw(self, column: str) -> pd.Categorical:
        if column not in self:
            return pd.Categorical.from_codes(np.zeros(len(self.frame), np.int8), [""])
        codes, values = self.frame[column].factorize(use_na_sentinel=False)
        codes = codes.astype(np.min_scalar_type(-len(values)))
        texts = values if values.dtype == "str" else values.astype(object).astype(str)
        spellings = texts.fillna("")
        if pd.api.types.is_float_dtype(values) and (values.dropna() % 1 == 0).all():
            spellings = spellings.str.removesuffix(".0")
        return recode(pd.Categorical.from_codes(codes, range(len(values))), spellings)

    def labels(self, column: str, *, required: bool = True, merge: bool = False) -> pd.Categorical:
        """Read text. `merge` joins names that differ only in case, spacing or composition."""
        raw = self._raw(column)
        spellings = raw.categories.str.lstrip(" ") if merge else raw.categories.str.strip()
        if merge:
            counts = zip(spellings, np.bincount(raw.codes).tolist(), strict=True)
            spellings = spellings.map(unify(counts, f"{self.source}, {column}"))
        labels = recode(raw, spellings)
        if required and column in self.origins:
            self._blame(labels == "", column, "Fill it in.")
        elif required:
            self.flag(labels == "", lambda _: f"{column} is empty. Fill it in, or remove the row.")
        return labels

    def labels_of_all(self, columns: Sequence[str]) -> pd.Categorical:
        """Read columns of text one below another, which is far quicker than one by one."""
        block = self.frame[list(columns)]
        if not (block.dtypes == "str").all():  # each has its own way to write a number
            each = [self.labels(name, required=False) for name in columns]
            return pd.api.types.union_categoricals(each)
        cells = pd.concat([column for _, column in block.items()], ignore_index=True)
        return Table(cells.to_frame("cells"), self.source).labels("cells", required=False)

    def _as_text(self, labels: pd.Categorical) -> pd.Series:
        return pd.Series(labels.categories.array.take(labels.codes), self.frame.index, dtype=str)

    def text(self, column: str, *, required: bool = True) -> pd.Series:
        if not required and column in self and self.frame[column].dtype == "str":
            return self.frame[column].str.strip().fillna("")
        return self._as_text(self.labels(column, required=required))

    def names(self, column: str, *, required: bool = True) -> pd.Series:
        """Read identifiers, merging those that differ only in case, spacing or composition."""
        return self._as_text(self.labels(column, required=required, merge=True))

    def keywords(self, column: str) -> pd.Series:
        """Read names, of which a cell may hold several: `Cow | ball` becomes `ball|cow`."""
        raw = self._raw(column)
        if not any("|" in cell for cell in raw.categories):
            return self.names(column)
        cells = [words_in(cell.strip()) for cell in raw.categories]
        counted = zip(cells, np.bincount(raw.codes).tolist(), strict=True)
        counts = [(word, n) for words, n in counted for word in words]
        chosen = unify(counts, f"{self.source}, {column}")
        labels = recode(
            raw, ["|".join(sorted(set(map(chosen.__getitem__, each)))) for each in cells]
        )
        self.flag(labels == "", lambda _: f"{column} is empty. Fill it in, or remove the row.")
        return self._as_text(labels)

    @functools.cached_property
    def _spellings(self) -> pd.Series:
        columns = [cells for _, cells in self.frame.select_dtypes(exclude="number").items()]
        distinct = (pd.Series(cells.unique(), dtype=str) for cells in [*columns, *self.converted])
        return pd.concat(distinct).str.strip()

    @functools.cached_property
    def _has_commas(self) -> bool:
        columns = self.frame.select_dtypes(include=["str", "category"])
        texts = (x.cat.categories if x.dtype == "category" else x for _, x in columns.items())
        return any(x.astype(str).str.contains(",", regex=False).any() for x in texts)

    def _has_plain_points(self, column: pd.Series) -> bool:
        """Tell whether a column's points are for decimals, with no need of a cell to show it."""
        if not self.delimiter:  # a workbook's number is never spelt 1.020: only its text is
            return not column.str.contains(r"\.\d\d0$").any()
        return self.is_ours or (self.delimiter == "," and not self._has_commas)

    def _meaning_of(self, mark: str, column: pd.Series) -> str:
        """Decide what the mark in 1.234 or 1,234 is for: from its column, or else its table."""
        if mark == "." and self._has_plain_points(column):
            return "decimals"
        marks = _decimal_marks(column)
        if not marks and (self.delimiter or mark == ","):  # a workbook's other points may be ours
            marks = _decimal_marks(self._spellings)
        if mark in marks:
            return "decimals" if len(marks) == 1 else "unclear"
        if marks:
            is_grouping = mark == self.delimiter or _marks_in(self._spellings, _GROUPED) == marks
            return "thousands" if is_grouping else "unclear"
        # Beside 850, the two meanings of 1.020 would put the column in different orders.
        is_mixed = self.delimiter != "," and column.str.fullmatch(r"-?[1-9]\d\d?").any()
        is_usual = mark == _USUAL_MARKS.get(self.delimiter)
        return "decimals" if is_usual and not is_mixed else "unclear"

    def _with_points(self, column: pd.Series) -> tuple[pd.Series, pd.Series]:
        """Spell numbers with a decimal point and no grouping. Say which could be two numbers."""
        cells, ambiguous = column, pd.Series(False, column.index)
        if (spaced := cells.str.fullmatch(_SPACED)).any():
            cells = cells.mask(spaced, cells.str.replace(_SPACE, "", regex=True))
        for mark, other in (",.", ".,"):
            grouped = cells.str.fullmatch(_GROUPED.format(d=other, t=mark))
            if mark == "." and not self.delimiter:  # beside 1.234,5, is 2.125 a number's cell?
                grouped[:] = False
            if (either := cells.str.fullmatch(_EITHER.format(d=mark))).any():
                meaning = self._meaning_of(mark, column)
                ambiguous |= either & (meaning == "unclear")
                grouped |= either & (meaning == "thousands")
            if grouped.any():
                cells = cells.mask(grouped, cells.str.replace(mark, ""))
        return cells.mask(cells.str.fullmatch(_COMMA), cells.str.replace(",", ".")), ambiguous

    def _parse(self, spellings: pd.Index) -> tuple[pd.Series, pd.Series, pd.Series]:
        """Return the numbers, which cells are no number, and which could be two numbers."""
        cells = pd.Series(spellings).str.lower().str.translate(_AS_ASCII)
        ambiguous = pd.Series(False, cells.index)
        if not self.is_ours:
            cells, ambiguous = self._with_points(cells)
        numeric = cells.str.fullmatch(_PLAIN)
        values = cells.where(numeric).astype("float64[pyarrow]").astype(float)
        return values, ~numeric & ~cells.isin([*MISSING, *_NO_NUMBER]), ambiguous

    def _home_of(self, column: str) -> "Table":
        """Give the table whose other cells say what a column's decimal mark is."""
        return self.origins[column].table if column in self.origins else self

    def _plain_numbers(self, column: str) -> np.ndarray | None:
        """Convert a whole column at once, if no cell of it leaves room for doubt."""
        cells = self.frame.get(column)
        if cells is None or cells.dtype != "str":
            return None
        is_short = cells.str.len() <= len("-123.456")
        if is_short.any():
            short = pd.Series(cells[is_short].unique())
            is_open = short.str.fullmatch(_EITHER.format(d=".")).any() and not _decimal_marks(short)
            if is_open and not self._home_of(column)._has_plain_points(short):
                return None
            if short.isin(_NO_NUMBER).any():
                cells = cells.mask(cells.isin(_NO_NUMBER))
        try:
            return np.asarray(pyarrow.array(cells).cast(pyarrow.float64()))
        except pyarrow.ArrowInvalid:
            return None

    def numbers(self, column: str) -> pd.Series:
        """Read numbers with a decimal point or comma. Missing and faulty cells become NaN."""
        if column in self and self.frame[column].dtype.kind in "iuf":
            return self.frame[column].astype(float)
        if (plain := self._plain_numbers(column)) is not None:
            return pd.Series(plain, self.frame.index, copy=False)
        labels = self.labels(column, required=False)
        values, unreadable, ambiguous = (
            each.to_numpy()[labels.codes]
            for each in self._home_of(column)._parse(labels.categories)
        )
        self.flag_cells(unreadable, column, "It must be a plain number.")
        self.flag_cells(ambiguous, column, _WHICH_MARK)
        return pd.Series(values, self.frame.index)

    def why_no_numbers(self, column: str) -> str:
        """Quote a column's first cell that is not plainly a number, with advice if there is any."""
        cells = self.labels(column, required=False).categories
        _, unreadable, ambiguous = self._parse(cells)
        if unreadable.any():
            return f"{cells[unreadable.argmax()]!r}."
        if ambiguous.any():
            return f"{cells[ambiguous.argmax()]!r}. {_WHICH_MARK}"
        return "text. Does some row hold a unit or a remark?"

    def quote(self, row: object, column: str) -> str:
        cell = self.frame[column].iloc[np.argmax(self.frame.index == row)]
        return f"{column} is {cell.strip()!r}" if isinstance(cell, str) else f"{column} is {cell}"

    def flags(self, column: str, unset: Sequence[str] = ()) -> np.ndarray:
        """Read TRUE/FALSE or 1/0 as 1.0 and 0.0, and NA or what is in `unset` as NaN."""
        labels = self.labels(column, required=False)
        words = labels.categories.str.lower()
        unknown = ~words.isin([*TRUTHS, *MISSING, *unset])
        self.flag_cells(unknown[labels.codes], column, "Use TRUE and FALSE, or 1 and 0.")
        return words.map(TRUTHS).to_numpy(np.float32)[labels.codes]

    def as_given(self, column: str, rows: np.ndarray | None = None) -> pd.Series:
        """Read a column of the user's own: as numbers if that loses nothing, else as text.

        `rows` keeps only some rows, by position. An unclear `1.020` is refused, since it cannot be
        passed on as text: in a table that we write, it would be a decimal.
        """
        positions = slice(None) if rows is None else rows
        if self.frame[column].dtype.kind in "iufb":
            return self.frame[column].iloc[positions]
        labels = self.labels(column, required=False)[positions]
        spellings = labels.categories
        if column not in AS_WRITTEN and len(set(map(same_name, spellings))) < len(spellings):
            labels = self.labels(column, required=False, merge=True)[positions]
        if rows is not None:
            labels = labels.remove_unused_categories()
        cells = pd.Series(labels.categories)
        values, unreadable, ambiguous = self._home_of(column)._parse(labels.categories)
        lossy = unreadable | cells.str.match(r"0\d|\+|\d{16}")
        unclear = cells[ambiguous & cells.str.contains(".", regex=False)]
        if len(unclear) and not unreadable.any() and column not in AS_WRITTEN:
            self.flag_cells(self.text(column, required=False).isin(unclear), column, _WHICH_MARK)
            refuse(self.faults)
        if (lossy | ambiguous).any() or values.isna().all() or values.nunique() < values.count():
            values = cells
        elif ((values % 1 == 0) & (values.abs() < 1e15)).all():
            values = values.astype(int)
        return pd.Series(values.array.take(labels.codes), self.frame.index[positions])


class Origin(NamedTuple):
    """Says where a joined column's cells stand: `positions` has a row of `table` for each."""

    table: Table
    column: str
    positions: np.ndarray
