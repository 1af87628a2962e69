"""Read what a user names (files, datasets or a DataFrame) into the trials of each table."""

import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError, notify
from ...files import download, stacks
from ...files.batches import read_tables
from ...files.cells import Table
from ...files.disk import expanded
from ...files.groups import with_files
from ...files.joins import Sheet
from ..options import Gaze, SampleOptions, Source
from . import icharts, layouts, peekbank, tracker
from .layouts import DATASET, FILE, HINTS, ICHART, GazeTable, gaze_table
from .parts import Part, described
from .sheets import joined, sheets_of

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


def _files(sources: Sequence[Source], options: SampleOptions) -> Iterator[GazeTable]:
    """Give each source's tables. iCharts with one header are parsed at once."""

    def is_chart(headings: list[str]) -> bool:
        return layouts.is_wide(headings) and layouts.layout_of(headings, options) is ICHART

    known = layouts.known_columns(options)
    for table, is_file in read_tables(sources, NAMED, known, HINTS, is_chart):
        if table.source == EYETRACKINGR:
            table.frame["age_months"] = table.frame["Age"]
        yield gaze_table(table, options, is_file)


def _kind_of(table: GazeTable) -> object:
    """Give what tables share if they are read as one: an iChart's header, or the roles' columns."""
    if not table.is_file or len(table.files) > 1:
        return object()
    roles = [name for name in table.roles.values() if name in table]
    return table.layout, sorted(table.frame) if table.layout is ICHART else roles, table.delimiter


def _read_alike(tables: Iterator[GazeTable], sheets: Sequence[Sheet]) -> Part:
    """Read some tables of one kind as one."""
    each: list[Any] = [x if x.layout is ICHART else tracker.compact(x, sheets) for x in tables]
    table: Any = stacks.stacked(each)
    if table.roles.get("session") == FILE:
        table = with_files(table, FILE, table.files)
    if table.layout is ICHART:
        return icharts.read_coded(joined(table, sheets))
    return tracker.read_tracked(table, sheets)


def _read_dataset(name: str, options: SampleOptions, sheets: Sequence[Sheet]) -> Part:
    given, samples = peekbank.read_dataset(name)
    table = gaze_table(Table(given, f"peekbank:{name}"), options, False)
    table = joined(replace(table, layout=DATASET), sheets)
    is_filled_in = table.frame.dtypes[list(given)] == "category"
    own = {x: table.as_given(x) if is_filled_in[x] else given[x] for x in given}
    trials, facts = described(table, np.arange(len(given)), own, list(own))
    trials["excluded"] = facts.is_excluded
    return Part(DATASET, trials, facts.drop(columns="row"), (), samples.select)


def read_parts(sources: Sequence[Source], options: SampleOptions) -> Iterator[Part]:
    """Give the trials of each dataset, and of each run of files with the same columns."""
    sheets = sheets_of(options)
    for datasets, alike in itertools.groupby(sources, peekbank.datasets_in):
        if datasets is None:
            for _, tables in itertools.groupby(_files(list(alike), options), _kind_of):
                yield _read_alike(tables, sheets)
        else:
            yield from (_read_dataset(name, options, sheets) for _ in alike for name in datasets)
    for sheet in sheets:
        if unused := sheet.unused():
            notify(f"{sheet.read().source}: no looks match {unused}.")
