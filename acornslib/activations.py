"""The activations table: its columns, its rules, and reading another model's or our own."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ._io.cells import Table, clean, fold
from ._io.files import StrPath
from ._io.tables import read_table
from .errors import refuse, suggest

PREFIX = "act_"
_TEXT = ["utterance", "condition", "speaker", "participant", "item", "trial", "candidates", "split"]
_NUMBERS = ["seed", "n_trained"]
_LONG = ["candidate", "activation"]


class Matrix(NamedTuple):
    """A checked table as arrays. Keywords that a row does not offer have activation 0."""

    keywords: list[str]
    values: np.ndarray  # keywords x rows
    offered: np.ndarray  # keywords x rows
    target: np.ndarray  # each row's true keyword; -1 for a probe


def _offered(table: Table, keywords: list[str]) -> np.ndarray:
    if "candidates" not in table:
        return np.ones((len(keywords), len(table.frame)), bool)
    cells = table.text("candidates", required=False)
    codes, listings = pd.factorize(cells)
    sets = [set(listing.split("|")) if listing else set(keywords) for listing in listings]
    unknown = np.array([not each <= set(keywords) for each in sets])
    lone = np.array([len(each) < 2 for each in sets])
    table.flag_cells(unknown[codes], "candidates", f"Each needs an {PREFIX} column.")
    table.flag_cells(lone[codes], "candidates", "Name two or more, as in ball|cow.")
    return np.array([[keyword in each for each in sets] for keyword in keywords])[:, codes]


def _values(table: Table, keywords: list[str], offered: np.ndarray) -> np.ndarray:
    values = np.array([table.numbers(PREFIX + keyword) for keyword in keywords])
    values[~offered] = 0
    softmax = "If these are logits or log-probabilities, apply softmax first."
    for keyword, column in zip(keywords, values, strict=True):
        table.flag_cells(column < 0, PREFIX + keyword, softmax)
        table.flag_cells(~np.isfinite(column), PREFIX + keyword, "It must be a finite number.")
    return values


def as_matrix(table: Table) -> Matrix:
    """Check a wide table. Columns are matched to keywords by name, never by position."""
    frame = table.frame
    keywords = [c.removeprefix(PREFIX) for c in map(str, frame.columns) if c.startswith(PREFIX)]
    if "keyword" not in frame or len(keywords) < 2 or frame.empty or not frame.columns.is_unique:
        table.fault(
            None,
            f"there must be a keyword column, two or more {PREFIX}<keyword> columns (or the "
            "columns candidate and activation), no name twice, and at least one row.",
        )
        refuse(table.faults)
    for keyword in keywords:
        if "|" in keyword:
            table.fault(None, f"the keyword {keyword!r} may not hold a vertical bar.")
    offered = _offered(table, keywords)
    values = _values(table, keywords, offered)
    codes, named = pd.factorize(frame["keyword"], use_na_sentinel=False)
    target = pd.Index(keywords).get_indexer(named.astype(str))[codes]
    probe = (
        (frame["split"] == "probe").to_numpy() if "split" in frame else np.zeros(len(frame), bool)
    )
    table.flag(
        (target < 0) & ~probe,
        lambda row: (
            f"{table.quote(row, 'keyword')}, which has no {PREFIX} column. "
            + suggest(frame.at[row, "keyword"], keywords)
        ),
    )
    table.flag(
        (target >= 0) & ~probe & ~offered[target, np.arange(len(frame))],
        lambda row: f"{table.quote(row, 'keyword')}, which is not among the row's candidates.",
    )
    refuse(table.faults)
    return Matrix(keywords, values, offered, np.where(probe, -1, target))


def _widen(table: Table, frame: pd.DataFrame) -> pd.DataFrame:
    """Turn one row a candidate into one row a response, indexed by the response's first row."""
    candidate, activation = table.names("candidate"), table.numbers("activation")
    table.flag_cells(activation.isna(), "activation", "It must be a finite number.")
    frame = frame.drop(columns=_LONG)
    response = frame.groupby(list(frame), sort=False, dropna=False).ngroup()
    if response.is_unique:
        table.fault(
            None,
            "no two rows belong to one response. A response's rows must agree in every column "
            "but candidate and activation: remove the columns that differ.",
        )
    table.flag(
        pd.DataFrame({"response": response, "candidate": candidate}).duplicated(),
        lambda row: (
            f"candidate {candidate[row]!r} occurs twice in one response. Add a column that "
            "tells the responses apart, such as utterance or trial."
        ),
    )
    refuse(table.faults)
    codes, keywords = pd.factorize(candidate)
    values = np.full((response.max() + 1, len(keywords)), np.nan)
    values[response, codes] = activation
    wide = frame[~response.duplicated()]
    if np.isnan(values).any():
        wide["candidates"] = ["|".join(keywords[~np.isnan(row)]) for row in values]
    return wide.assign(**{PREFIX + name: values[:, k] for k, name in enumerate(keywords)})


def read_activations(path: StrPath) -> pd.DataFrame:
    """Read and check an activations table, ours or another model's.

    It needs a `keyword` column with the true keyword, and either one `act_<keyword>` column for
    each keyword, or the columns `candidate` and `activation`, with one row for each candidate.
    The provenance, if there is any, is in the result's `attrs`.
    """
    table = read_table(path, required=["keyword"], optional=[*_TEXT, *_NUMBERS, *_LONG])
    table.frame.columns = [
        PREFIX + clean(name[len(PREFIX) :]) if name.lower().startswith(PREFIX) else name
        for name in table.frame.columns
    ]
    activations = [name for name in table.frame.columns if name.startswith(PREFIX)]
    if len(set(map(fold, activations))) < len(activations):
        table.fault(None, f"two of the columns {', '.join(activations)} name the same keyword.")
        refuse(table.faults)

    def read(column: str) -> pd.Series:
        if column in ("keyword", "speaker"):
            return table.names(column)
        if column in _TEXT:
            return table.text(column, required=False)
        if column in _NUMBERS:
            table.numbers(column)  # these must be numbers, so that they sort and compare
        return table.frame[column] if column in activations else table.as_given(column)

    frame = pd.DataFrame({column: read(column) for column in table.frame})
    if not activations and set(_LONG) <= set(frame):
        frame = _widen(table, frame)
        activations = [name for name in frame.columns if name.startswith(PREFIX)]
    # Of two spellings, a column's and the cells', take the one with more lower case.
    spellings = {fold(name[len(PREFIX) :]): name[len(PREFIX) :] for name in activations}
    for name in frame.keyword.unique():
        if fold(name) in spellings:
            spellings[fold(name)] = max(name, spellings[fold(name)])
    respelt = [PREFIX + name for name in spellings.values()]
    frame, activations = frame.rename(columns=dict(zip(activations, respelt, strict=True))), respelt

    def respell(cell: str) -> str:
        return "|".join(spellings.get(fold(name), name) for name in cell.split("|"))

    for column in {"keyword", "candidates"} & set(frame):
        frame[column] = frame[column].map({cell: respell(cell) for cell in frame[column].unique()})
    if "split" in frame:
        frame["split"] = frame["split"].str.lower()
    table.frame = frame
    matrix = as_matrix(table)
    frame[activations] = np.where(matrix.offered, matrix.values, np.nan).T
    frame = frame.reset_index(drop=True)
    frame.attrs = table.provenance
    return frame
