"""Reads and checks a table of activations, our own or another model's."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..checks import words_in
from ..errors import InputError, notify, refuse, suggest
from ..files.cells import AS_WRITTEN, Table, clean, fold
from ..files.disk import StrPath, expanded
from ..files.names import stacked, tidied
from ..files.tables import read_table

PREFIX, LOGIT = "act_", "logit_"
PREFIXES = (PREFIX, LOGIT)
LONG = {PREFIX: "activation", LOGIT: "logit"}  # the one column that a long table has in their place
INACTIVE = {PREFIX: 0.0, LOGIT: -np.inf}
MAX_JOINED_ROWS = 20_000_000
RUN_COLUMNS = ["condition", "seed", "error"]  # of a sweep's runs: those that label no activations
_TEXT = ["utterance", "condition", "speaker", "participant", "item", "trial", "candidates", "split"]
_UNITS = ["child", "dataset"]
_NUMBERS = ["seed", "n_trained"]


class Matrix(NamedTuple):
    """Holds a checked table as arrays. A keyword that a row does not offer is not active there."""

    prefix: str  # which says whether the values are activations or logits
    keywords: list[str]
    values: np.ndarray  # keywords x rows
    offered: np.ndarray  # keywords x rows
    said: np.ndarray  # keywords x rows: the true ones. A probe has none


def _columns_of(frame: pd.DataFrame, prefix: str) -> list[str]:
    return [name for name in map(str, frame.columns) if name.startswith(prefix)]


def _prefix_of(frame: pd.DataFrame, source: str) -> str:
    """Tell from the columns' names whether a table holds activations or logits."""
    long = {prefix: [x] for prefix, x in LONG.items() if "candidate" in frame and x in frame}
    activations, logits = (_columns_of(frame, x) or long.get(x) for x in PREFIXES)
    if activations and logits:
        raise InputError(
            f"{source}: the column {activations[0]} holds activations, and {logits[0]} holds "
            "logits. Keep one kind, or rename a column that is neither."
        )
    return LOGIT if logits else PREFIX


def _offered(table: Table, prefix: str, keywords: list[str]) -> np.ndarray:
    if "candidates" not in table:
        return np.ones((len(keywords), len(table.frame)), bool)
    cells = table.text("candidates", required=False)
    codes, listings = pd.factorize(cells)
    sets = [set(listing.split("|")) if listing else set(keywords) for listing in listings]
    unknown = np.array([not each <= set(keywords) for each in sets])
    lone = np.array([len(each) < 2 for each in sets])
    table.flag_cells(unknown[codes], "candidates", f"Each needs its own {prefix} column.")
    table.flag_cells(lone[codes], "candidates", "Name two or more, as in ball|cow.")
    return np.array([[keyword in each for each in sets] for keyword in keywords])[:, codes]


def _values(table: Table, prefix: str, keywords: list[str], offered: np.ndarray) -> np.ndarray:
    values = np.array([table.numbers(prefix + keyword) for keyword in keywords])
    np.copyto(values, INACTIVE[prefix], where=~offered)
    for keyword, column in zip(keywords, values, strict=True):
        table.flag_cells(~(column < np.inf), prefix + keyword, "It must be a finite number.")
    if prefix == PREFIX and len(negative := np.argwhere(values.T < 0)):
        row, column = table.frame.index[negative[0, 0]], prefix + keywords[negative[0, 1]]
        table.fault(
            row,
            f"{table.quote(row, column)}. No activation may be negative ({len(negative):,} in "
            "all). If these are logits or log-probabilities, name the columns logit_<keyword>, "
            "or a long table's column logit.",
        )
    return values


def _said(table: Table, prefix: str, keywords: list[str], offered: np.ndarray) -> np.ndarray:
    frame = table.frame
    codes, cells = pd.factorize(frame["keyword"], use_na_sentinel=False)
    named = [words_in(str(cell)) or [str(cell)] for cell in cells]
    unknown = [[word for word in words if word not in keywords] for words in named]
    is_scored = frame["split"].ne("probe").to_numpy(bool) if "split" in frame else True

    def lacks_a_column(row: Any) -> str:
        word = unknown[codes[frame.index.get_loc(row)]][0]
        which = f"whose {word!r}" if "|" in str(frame.at[row, "keyword"]) else "which"
        advice = suggest(word, keywords)
        return f"{table.quote(row, 'keyword')}, {which} has no {prefix} column. {advice}"

    table.flag(np.array(list(map(bool, unknown)))[codes] & is_scored, lacks_a_column)
    said = np.array([[keyword in words for words in named] for keyword in keywords])[:, codes]
    said &= is_scored
    table.flag(
        (said & ~offered).any(axis=0),
        lambda row: f"{table.quote(row, 'keyword')}, which is not among the row's candidates.",
    )
    return said


def as_matrix(table: Table) -> Matrix:
    """Check a wide table. Columns are matched to keywords by name, never by position."""
    frame, prefix = table.frame, _prefix_of(table.frame, table.source)
    keywords = [name.removeprefix(prefix) for name in _columns_of(frame, prefix)]
    if "keyword" not in frame or len(keywords) < 2 or frame.empty or not frame.columns.is_unique:
        table.fault(
            None,
            "there must be a keyword column, two or more act_<keyword> or logit_<keyword> columns "
            "(or candidate, with activation or logit), no name twice, and at least one row.",
        )
        refuse(table.faults)
    for keyword in keywords:
        if "|" in keyword:
            table.fault(None, f"the keyword {keyword!r} may not hold a vertical bar.")
    offered = _offered(table, prefix, keywords)
    values = _values(table, prefix, keywords, offered)
    said = _said(table, prefix, keywords, offered)
    refuse(table.faults)
    return Matrix(prefix, keywords, values, offered, said)


def _widen(table: Table, frame: pd.DataFrame, prefix: str) -> pd.DataFrame:
    """Turn one row a candidate into one row a response, indexed by the response's first row."""
    candidate, activation = table.names("candidate"), table.numbers(LONG[prefix])
    table.flag_cells(~(activation < np.inf), LONG[prefix], "It must be a finite number.")
    frame = frame.drop(columns=["candidate", LONG[prefix]])
    response = frame.groupby(list(frame), sort=False, dropna=False).ngroup()
    if response.is_unique:
        table.fault(
            None,
            "no two rows belong to one response. A response's rows must agree in every column "
            f"but candidate and {LONG[prefix]}: remove the columns that differ.",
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
    return wide.assign(**{prefix + name: values[:, k] for k, name in enumerate(keywords)})


def _respelt(cells: pd.Series, spellings: Mapping[str, str]) -> pd.Series:
    """Give each keyword in cells such as `Ball|cow` the spelling chosen for its folded form."""

    def respell(cell: str) -> str:
        return "|".join(spellings.get(fold(name), name) for name in cell.split("|"))

    codes, distinct = cells.factorize()
    return pd.Series(distinct.map(respell).array.take(codes), cells.index)


def _tidy_heading(name: str) -> str:
    kind, _, keyword = name.partition("_")
    return f"{kind.lower()}_{clean(keyword)}" if name.lower().startswith(PREFIXES) else name


def _read_file(path: StrPath) -> pd.DataFrame:
    known = [*_TEXT, *_UNITS, *_NUMBERS, "candidate", *LONG.values()]
    table = read_table(path, required=["keyword"], optional=known)
    table.frame.columns = table.frame.columns.map(_tidy_heading)
    # A run that an earlier release stored may have a corpus's column that is named like a logit.
    if "corpus_digest" in table.provenance and _columns_of(table.frame, PREFIX):
        for name in _columns_of(table.frame, LOGIT):
            if name.replace(LOGIT, PREFIX, 1) not in table.frame:
                notify(f"{path}: the corpus's column {name} is read as corpus_{name}.")
                table.frame.columns = table.frame.rename(columns={name: f"corpus_{name}"}).columns
    prefix = _prefix_of(table.frame, table.source)
    activations = _columns_of(table.frame, prefix)
    if len(set(map(fold, activations))) < len(activations):
        table.fault(None, f"two of the columns {', '.join(activations)} name the same keyword.")
        refuse(table.faults)

    def read(column: str) -> pd.Series:
        if column == "keyword":
            return table.keywords(column)
        if column in _TEXT:
            as_text = table.text if column in AS_WRITTEN else table.names
            return as_text(column, required=column == "speaker")
        cells = table.frame[column] if column in activations else table.as_given(column)
        if column in _NUMBERS and cells.dtype.kind not in "iuf":
            table.numbers(column)  # these must be numbers, so that they sort and compare
        return cells

    frame = pd.DataFrame({column: read(column) for column in table.frame})
    if not activations and {"candidate", LONG[prefix]} <= set(frame):
        frame = _widen(table, frame, prefix)
        activations = _columns_of(frame, prefix)
    # Of two spellings, a column's and the cells', take the one with more lower case.
    spellings = {fold(name[len(prefix) :]): name[len(prefix) :] for name in activations}
    for name in {word for cell in frame.keyword.unique() for word in words_in(cell)}:
        if fold(name) in spellings:
            spellings[fold(name)] = max(name, spellings[fold(name)])
    respelt = [prefix + name for name in spellings.values()]
    frame, activations = frame.rename(columns=dict(zip(activations, respelt, strict=True))), respelt
    for column in {"keyword", "candidates"} & set(frame):
        frame[column] = _respelt(frame[column], spellings)
    if "split" in frame:
        frame["split"] = frame["split"].str.lower()
    numeric = frame.select_dtypes("number").columns
    table.converted = [x for _, x in table.frame.select_dtypes("str").items() if x.name in numeric]
    table.frame = frame
    matrix = as_matrix(table)
    np.copyto(matrix.values, np.nan, where=~matrix.offered)
    frame = frame.assign(**dict(zip(activations, matrix.values, strict=True)))
    frame = frame.reset_index(drop=True)
    frame.attrs = table.provenance
    return frame


def labelled(activations: pd.DataFrame, labels: Mapping[str, Any]) -> pd.DataFrame:
    """Put constant columns in front. One of the user's own with such a name gets `_given`."""
    table = activations.rename(columns={name: f"{name}_given" for name in labels})
    return table.assign(**labels)[[*labels, *table]]


def _sweep_runs(folder: Path) -> dict[Path, dict[str, Any]]:
    """Return the activations file of each finished run of a sweep, with what sets it apart."""
    if not (folder / "sweep.json").is_file():
        raise InputError(f"{folder} is a folder, and not a sweep's. Name the tables in it.")
    if not (folder / "runs.parquet").is_file():
        raise InputError(f"The sweep in {folder} is not finished. Run it again, to resume it.")
    runs = pd.read_parquet(folder / "runs.parquet")
    if n_failed := (runs.error != "").sum():
        notify(f"{folder}: {n_failed} of {len(runs)} runs failed, and have no activations.")
    done = runs[runs.error == ""].drop(columns=RUN_COLUMNS).to_dict("records")
    files = {folder / "activations" / f"{run['run']:06}.parquet": run for run in done}
    if not files or not all(file.is_file() for file in files):
        raise InputError(f"{folder} lacks activations. Run the sweep again with --activations.")
    return files


def _read_sweep(folder: Path) -> pd.DataFrame:
    def runs() -> Iterator[pd.DataFrame]:
        for file, labels in _sweep_runs(folder).items():
            table = _read_file(file)  # it has its labels, unless the first release wrote it
            yield table if list(table)[: len(labels)] == list(labels) else labelled(table, labels)

    return _join(runs(), ["corpus", "setting"])


def _join(tables: Iterable[pd.DataFrame], over: list[str]) -> pd.DataFrame:
    """Stack tables. Where their keywords differ, each row's candidates are its own table's."""
    parts: list[pd.DataFrame] = []
    spellings: dict[str, str] = {}
    shared: dict[str, Any] = {}  # the provenance on which all the tables agree
    for table in tables:
        agreed = {key: x for key, x in shared.items() if table.attrs.get(key) == x}
        shared = agreed if parts else table.attrs
        if len(table) + sum(map(len, parts)) > MAX_JOINED_ROWS:
            raise InputError(f"Together these have over {MAX_JOINED_ROWS:,} rows. Take fewer.")
        prefix = _prefix_of(table, "")
        keywords = [name.removeprefix(prefix) for name in _columns_of(table, prefix)]
        spellings = {fold(name): name for name in keywords} | spellings
        over = [*over, *table.attrs.get("joined_over", [])]
        columns = {prefix + name: prefix + spellings[fold(name)] for name in keywords}
        table = table.rename(columns=columns)
        offered = table.get("candidates", pd.Series("", table.index)).replace(
            "", "|".join(keywords)
        )
        table["keyword"] = _respelt(table.keyword, spellings)
        table["candidates"] = _respelt(offered, spellings)
        table.attrs = {}
        parts.append(table)
    joined = stacked(parts)
    _prefix_of(joined, "In these tables together")
    joined = tidied(joined, joined.columns)
    if all(len(each.split("|")) == len(spellings) for each in joined.candidates.unique()):
        del joined["candidates"]
    joined.attrs = shared | {"joined_over": list(dict.fromkeys(over))}
    return joined


def read_activations(path: StrPath | Sequence[StrPath]) -> pd.DataFrame:
    """Read and check an activations table, ours or another model's.

    It needs a `keyword` column with the true keyword (or several: `ball|cow`), and either
    one `act_<keyword>` column for each keyword, or the columns `candidate` and `activation`, with
    one row for each candidate. Logits and log-probabilities go in `logit_<keyword>` columns
    instead, or in `logit`. The provenance, if there is any, is in the result's `attrs`.

    Args:
        path: A file. Or the folder of a sweep that kept its activations: the rows then have `run`,
            `corpus`, `setting` and the options that it varied. Or a list of files or folders,
            whose rows are then told apart by a column `file`.
    """
    paths = expanded(map(Path, [path] if isinstance(path, str | os.PathLike) else path))
    if not paths or len({each.resolve() for each in paths}) < len(paths):
        raise InputError("Name one or more tables of activations, each once.")
    tables = (_read_sweep(each) if each.is_dir() else _read_file(each) for each in paths)
    if len(paths) == 1:
        return next(tables)
    pairs = zip(tables, paths, strict=True)
    return _join((labelled(table, {"file": str(each)}) for table, each in pairs), ["file"])
