"""From what a user names (files, datasets or a DataFrame) to the trials of each table."""

import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ...files import download, stacks
from ...files.cells import Table
from ...files.disk import expanded
from ...files.stacks import Stack
from ...files.tables import read_table, table_of
from ..options import Gaze, SampleOptions, Source
from . import icharts, layouts, peekbank, tracker
from .layouts import DATASET, FILE, ICHART, Layout
from .parts import Part, described, with_files
from .sheets import Sheet, Sheets

EYETRACKINGR = "eyetrackingr:word_recognition"
NAMED = {
    EYETRACKINGR: download.Source(  # Ferguson, Graf & Waxman (2014), as eyetrackingR has them
        "eyetrackingr/word_recognition.rda",
        "https://raw.githubusercontent.com/jwdink/eyetrackingR/"
        "de7e8efda3d4d81e32de2d2a44268ba96cf6947a/data/word_recognition.rda",
        "83eb1a1983880118462963c2a70339c3000aa1eabd32c08aa0ac7245948c0438",
    ),
    "datawiz:pomper_saffran_2016": download.Source(  # the raw iChart, as given to Peekbank
        "datawiz/pomper_saffran_2016_raw_datawiz.txt",
        "https://raw.githubusercontent.com/peekbank/peekbank-data-import/"
        "8e611a6f3c3f800ec0a46b5035eb7514874350ca/data/pomper_saffran_2016/full_dataset/"
        "pomper_saffran_2016_raw_datawiz.txt",
        "ce5ae3156c2e4cf77b244b2cf505d8cf63a78a2708d2b1b1c0887f188227b764",
    ),
}


def listed(gaze: Gaze) -> list[Source]:
    kinds = str, os.PathLike, pd.DataFrame
    sources = list(gaze) if isinstance(gaze, list | tuple) else [gaze]
    if not sources or not all(isinstance(each, kinds) for each in sources):
        raise InputError("Gaze must be a file, a dataset's name, a DataFrame, or a list of those.")
    return expanded(sources)


def _known(options: SampleOptions) -> list[str]:
    """List the columns that must not stand twice, however they are spelt."""
    named = (name for role in options.columns for name in options.columns_of(role))
    return [*layouts.CLOCKS, "Trial", "aoi", "TrackLoss", "Target", "item", *named]


def _tables(source: Source, options: SampleOptions) -> Iterator[Table]:
    """Read a source whole, or a long file piece by piece."""
    from ...files import pieces  # its libraries are slow to import

    if isinstance(source, pd.DataFrame):
        yield table_of(source, _known(options))
        return
    path = download.fetch(NAMED[str(source)]) if str(source) in NAMED else Path(source)
    if pieces.is_long(path):
        yield from pieces.read_long(path, _known(options), layouts.HINTS)
        return
    table = read_table(path, required=[], optional=_known(options), hints=layouts.HINTS)
    if str(source) in NAMED:
        table.source = str(source)
    if str(source) == EYETRACKINGR:
        table.frame["age_months"] = table.frame["Age"]
    yield table


def _files(sources: Sequence[Source], options: SampleOptions) -> Iterator[tuple[Stack, bool]]:
    """Give each table, and whether it is a file's. iCharts with one header are parsed at once."""
    from ...files import pieces

    def chart_of(source: Source) -> list[bytes]:
        is_one_of_many = len(sources) > 1 and not isinstance(source, pd.DataFrame)
        return pieces.plain_lines(Path(source), icharts.has_frames) if is_one_of_many else []

    charts = ((source, chart_of(source)) for source in sources)
    for header, alike in itertools.groupby(charts, lambda chart: chart[1][:1]):
        files = list(alike)
        together = header and pieces.read_together(files, _known(options), layouts.HINTS)
        if together and layouts.layout_of(together, options) is ICHART:
            yield together, True
            continue
        for source, _ in files:
            for table in _tables(source, options):
                yield Stack.of(table), not isinstance(source, pd.DataFrame)


def _read_files(
    sources: Sequence[Source], options: SampleOptions, sheets: Sheets
) -> Iterator[Part]:
    """Read each run of files with the same columns as one table."""

    def kind_of(file: tuple[Stack, bool]) -> tuple[Layout, object]:
        """Give what two tables must share: an iChart's header, or else the columns of roles."""
        table, is_file = file
        layout = layouts.layout_of(table, options)
        if not is_file or len(table.files) > 1:
            return layout, object()
        roles = [x for x in layout.columns_in(table, options).values() if x in table]
        return layout, (sorted(table.frame) if layout is ICHART else roles, table.delimiter)

    for (layout, _), files in itertools.groupby(_files(sources, options), kind_of):
        if layout is ICHART:
            table = stacks.stacked([table for table, _ in files])
        else:
            table = stacks.stacked(
                [tracker.compact(*file, layout, options, sheets) for file in files]
            )
        if layout.columns_in(table, options).get("session") == FILE:
            table = with_files(table, FILE, table.files)
        if layout is ICHART:
            yield icharts.read_coded(sheets.joined(table, layout, options), options)
        else:
            yield tracker.read_tracked(table, layout, options, sheets)


def _read_dataset(name: str, options: SampleOptions, sheets: Sheets) -> Part:
    given, samples = peekbank.read_dataset(name)
    table = sheets.joined(Stack.of(Table(given, f"peekbank:{name}")), DATASET, options)
    is_filled_in = table.frame.dtypes[list(given)] == "category"
    own = {x: table.as_given(x) if is_filled_in[x] else given[x] for x in given}
    names, trial = DATASET.columns_in(table, options), np.arange(len(given))
    trials, facts = described(table, names, trial, own, list(own), options)
    trials["excluded"] = facts.is_excluded
    return Part(DATASET, trials, facts.drop(columns="row"), (), samples.select)


def read_parts(sources: Sequence[Source], options: SampleOptions) -> Iterator[Part]:
    def datasets_in(source: Source) -> list[str] | None:
        return None if isinstance(source, pd.DataFrame) else peekbank.datasets_in(str(source))

    given = {"participants": options.participants, "trials": options.trials}
    sheets = Sheets(*(x if x is None else Sheet(x, of, _known(options)) for of, x in given.items()))
    for datasets, alike in itertools.groupby(sources, datasets_in):
        if datasets is None:
            yield from _read_files(list(alike), options, sheets)
        else:
            yield from (_read_dataset(name, options, sheets) for _ in alike for name in datasets)
    for sheet in filter(None, sheets):
        sheet.notify_of_unused()
