"""`acorns plot`: a table becomes one value for each mark, and then a figure of a given size."""

import textwrap
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd
import vl_convert

from .. import plot, stats
from .._book.export import FORMATS, require_renderer, save_chart
from .._io import parameters as p
from .._io.cells import fold, same_name
from .._io.headers import find_column
from .._io.tables import read_table
from ..activations import PREFIX, read_activations
from ..errors import InputError, notify, suggest
from ..plot.source import is_numeric, label
from ..plot.style import THEME
from ..scoring import MEASURES, score

UNITS = ["child", "participant", "seed"]  # what an interval is over, if the table has one
THRESHOLDS = ["theta_abs", "theta_rel"]
_KNOWN = [*UNITS, "dataset", *THRESHOLDS, *MEASURES, "n_trained", "low", "high"]  # in any case
_EACH = "each response"
_LEAST_PX = 60  # of a panel


def _read(path: Path, names: list[str]) -> pd.DataFrame:
    if path.is_dir():
        part = path / (
            "keywords.parquet" if "keyword" in map(fold, names) else "thresholds.parquet"
        )
        if not (path / "runs.parquet").is_file() or not part.is_file():
            raise InputError(f"{path} is a folder, and not that of a finished sweep.")
        numbering = {"run", "setting"} - set(map(fold, names))
        return pd.read_parquet(part).drop(columns=list(numbering))
    table = read_table(path, required=[], optional=list(dict.fromkeys([*_KNOWN, *names])))
    if sum(str(name).lower().startswith(PREFIX) for name in table.frame) > 1:
        rows = read_activations(path)
        if not set(map(fold, names)) & {*MEASURES, *THRESHOLDS}:
            unused = [x for x in rows if x.startswith(PREFIX) and not find_column(names, x)]
            return rows.drop(columns=unused)
        wanted = [*names, *UNITS, "dataset", "condition", "n_trained", "speaker"]
        by = [column for name in wanted if (column := find_column(rows, name))]
        by += [] if "n" in names else [_EACH]  # or small groups would weigh as much as large ones
        by = [column for column in by if column not in MEASURES + THRESHOLDS]
        scores = score(rows.assign(**{_EACH: range(len(rows))}), by=by)
        return scores.drop(columns=_EACH, errors="ignore")
    return pd.DataFrame({name: table.as_given(name) for name in table.frame})


def _column(table: pd.DataFrame, name: str) -> str:
    if (found := find_column(table, name)) is None:
        raise InputError(f"There is no column {name!r}. {suggest(name, table.columns)}")
    return found


def _where(table: pd.DataFrame, name: str, value: str) -> pd.DataFrame:
    cells = table[_column(table, name)]
    if is_numeric(cells):
        wanted = cells == p.checked(name, value, p.number())
    else:
        wanted = cells.map(label).map(same_name) == same_name(value)
    if not wanted.any():
        raise InputError(f"{name} is never {value!r}. {suggest(value, map(label, cells.unique()))}")
    return table[wanted]


def _one_for_each_mark(table: pd.DataFrame, y: str, keys: list[str]) -> pd.DataFrame:
    """Settle the rows that share a mark, and say how."""

    def varies(name: str) -> bool:
        return name in table and name not in keys and table.groupby(keys)[name].nunique().max() > 1

    for name, pick in [*((theta, "min") for theta in THRESHOLDS), ("n_trained", "max")]:
        if varies(name):
            table = table[table[name] == table.groupby(keys, dropna=False)[name].transform(pick)]
            which = "lowest" if pick == "min" else "last"
            notify(f"Only the {which} {name} is drawn. Choose another with --where {name}=VALUE.")
    if not table.duplicated(keys).any():
        return table
    unit = next((x for x in UNITS if x in table and x not in keys and table[x].nunique() > 1), None)
    if "participant" in keys and unit == "child":
        unit = None
    others = [
        n for n in table if n not in {y, unit, *MEASURES, "low", "high", "fuzzy_half"} and varies(n)
    ]
    if others:
        notify(f"Each mark is a mean over rows that differ in {', '.join(others)}. See --where.")
    elif not unit:
        notify("Each mark is a mean over its rows.")
    has_one_chance = "chance" in table and "chance" not in [y, *keys] and not varies("chance")
    by = [*keys, "chance"] if has_one_chance else keys
    if not unit:
        return table.groupby(by, as_index=False, sort=False, dropna=False)[y].mean()
    notify(f"Bands and bars are 95% intervals over each {unit}'s means.")
    return stats.mean_ci(table, y, by=by, over=None if unit == "child" else unit)


def _sized(spec: dict[str, Any], wanted: Mapping[str, int | None]) -> dict[str, Any]:
    """Stretch the panels until the whole figure, with its axes and legend, has the wanted size."""
    panels, n_columns = spec.get("concat", [spec]), spec.get("columns", 1)
    counts = {"width": n_columns, "height": -(-len(panels) // n_columns)}
    for _ in range(4):  # labels move as the panels do
        vega = vl_convert.vegalite_to_vega(spec)
        svg = ElementTree.fromstring(vl_convert.vega_to_svg(vega))
        size = {side: float(svg.attrib[side]) for side in counts}
        misses = {side: px - size[side] for side, px in wanted.items() if px}
        if all(abs(miss) <= 1 for miss in misses.values()):
            return vega
        for panel in panels:
            for side, miss in misses.items():
                panel[side] = max(_LEAST_PX, panel[side] + miss / counts[side])
    if max(map(abs, misses.values())) > 4:
        raise InputError(
            f"This figure needs {size['width']:.0f} by {size['height']:.0f} pixels for its title, "
            "legend and panels. Give it more room, or shorten the title."
        )
    return vega


def draw(arguments: Namespace, where: Mapping[str, str]) -> None:
    require_renderer()
    if arguments.output.suffix.lower() not in FORMATS:
        raise InputError(f"{arguments.output} must end in .svg, .png or .pdf.")
    sides = {side: vars(arguments)[side] for side in ("width", "height")}
    size = {
        side: p.checked(f"--{side}", px, p.optional(p.whole(150, 4000)))
        for side, px in sides.items()
    }
    given = [arguments.x, arguments.y, arguments.colour, arguments.panel]
    table = _read(arguments.table, [*filter(None, given), *where])
    for name, value in where.items():
        table = _where(table, name, value)
    x, y, colour, panel = (name and _column(table, name) for name in given)
    if not is_numeric(table[y]):
        raise InputError(f"--y needs a column of numbers, and {y} holds text.")
    table = _one_for_each_mark(table, y, list(dict.fromkeys(filter(None, [x, colour, panel]))))
    if y not in ("crisp", "fuzzy", "correct", "chance"):  # nothing else has that level by chance
        table = table.drop(columns="chance", errors="ignore")
    if is_numeric(table[x]):
        chart = plot.curves(table, x=x, y=y, colour=colour, panel=panel)
    else:
        chart = plot.dots(table, x=y, y=x, colour=colour, panel=panel)
    spec = chart.to_dict() | THEME
    spec.pop("title", None)  # a paper's caption gives the key
    if arguments.title:
        n_letters = (size["width"] or 600) // 8
        spec["title"] = {"text": textwrap.wrap(label(arguments.title), n_letters)}
    save_chart(_sized(spec, size), arguments.output)
