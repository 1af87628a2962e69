"""`acorns plot`: a table becomes one value for each mark, and then a figure of a given size."""

import textwrap
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd
import vl_convert

from .. import checks, plot, stats
from .._book.export import FORMATS, require_renderer, save_chart
from ..errors import InputError, notify, suggest
from ..files.cells import fold, same_name
from ..files.headers import find_column
from ..files.tables import read_table
from ..plot.source import PER_CENT, is_numeric, label
from ..plot.style import THEME
from ..scores.activations import PREFIX, read_activations
from ..scores.scoring import MEASURES, is_proportion, score
from ..scores.units import with_units
from .comparison import as_given, has_activations

UNITS = ["child", "participant", "seed"]  # what an interval is over, if the table has one
THRESHOLDS = ["theta_abs", "theta_rel"]
_KNOWN = [*UNITS, "dataset", *THRESHOLDS, *MEASURES, "n_trained", "low", "high"]  # in any case
_EACH = "each response"
_LEAST_VALUES = 3  # of x, for a scatter; two are groups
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
    if has_activations(table):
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
    return as_given(table)


def _column(table: pd.DataFrame, name: str) -> str:
    if (found := find_column(table, name)) is None:
        raise InputError(f"There is no column {name!r}. {suggest(name, table.columns)}")
    return found


def _where(table: pd.DataFrame, name: str, value: str) -> pd.DataFrame:
    cells = table[_column(table, name)]
    if is_numeric(cells):
        wanted = cells == checks.checked(name, value, checks.number())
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
    settled = {y, unit, *MEASURES, "low", "high", "fuzzy_half"}
    settled |= {"participant"} if unit == "child" else set()
    others = [name for name in table if name not in settled and varies(name)]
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


def _whose_measure(table: pd.DataFrame, x: str) -> str | None:
    """Name the unit that has one value of `x`, if `x` tells children or visits apart."""
    if is_numeric(table[x]) and x not in UNITS and table[x].nunique() >= _LEAST_VALUES:
        for unit in (unit for unit in ("child", "participant") if unit in table):
            if table.groupby(unit)[x].nunique().max() == 1:
                return unit
    return None


def _one_for_each_unit(table: pd.DataFrame, x: str, y: str, keys: list[str]) -> pd.DataFrame:
    """Give the means that are a scatter's dots."""
    if not is_numeric(table[x]) or x == y:
        raise InputError(f"A scatter needs two columns of numbers, and --x is {x}.")
    is_of_visits = _whose_measure(table, x) == "participant"
    table, over = with_units(table, "participant" if is_of_visits else "seed")
    by = list(dict.fromkeys([*over, *keys]))
    by += ["chance"] * ("chance" in table and table.chance.nunique() == 1)
    means = table.groupby(by, as_index=False, sort=False, dropna=False)[[x, y]].mean()
    is_whole = means[[x, y]].notna().all(axis=1)
    left_out = f" Left out for lacking {x} or {y}: {(~is_whole).sum()}." * (not is_whole.all())
    notify(
        f"A dot is one {over[-1]}'s mean, and the band is the fitted line's 95% interval.{left_out}"
    )
    return means[is_whole]


def _axes(arguments: Namespace, table: pd.DataFrame, x: str, y: str) -> dict[str, Any]:
    """Her title stands as she gave it, so an axis is in per cent only if that says so."""
    titles = {x: arguments.x_title, y: arguments.y_title}
    limits = {x: arguments.x_limits, y: arguments.y_limits}
    limits = {
        n: checks.checked("A limit", ends, checks.several(checks.number()))
        for n, ends in limits.items()
        if ends
    }
    unit = None
    if is_proportion(table[y]) and titles[y] and not PER_CENT.search(titles[y]):
        unit, limits = "", {y: (0, 1)} | limits
    elif is_proportion(table[y]) and y in limits and limits[y][1] > 2:  # as the axis shows them
        limits[y] = [end / 100 for end in limits[y]]
    titles = {name: label(title) for name, title in titles.items() if title is not None}
    return {"titles": titles, "limits": limits, "unit": unit}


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
        side: checks.checked(f"--{side}", px, checks.optional(checks.whole(150, 4000)))
        for side, px in sides.items()
    }
    given = [arguments.x, arguments.y, arguments.colour, arguments.panel]
    table = _read(arguments.table, [*filter(None, given), *where])
    for name, value in where.items():
        table = _where(table, name, value)
    x, y, colour, panel = (name and _column(table, name) for name in given)
    if not is_numeric(table[y]):
        raise InputError(f"--y needs a column of numbers, and {y} holds text.")
    is_scatter = bool(_whose_measure(table, x)) if arguments.scatter is None else arguments.scatter
    series = list(dict.fromkeys(filter(None, [colour, panel])))
    if is_scatter:
        table = _one_for_each_unit(table, x, y, series)
    else:
        table = _one_for_each_mark(table, y, list(dict.fromkeys([x, *series])))
    if y not in ("crisp", "fuzzy", "correct", "chance"):  # nothing else has that level by chance
        table = table.drop(columns="chance", errors="ignore")
    options = {"colour": colour, "panel": panel, **_axes(arguments, table, x, y)}
    if is_numeric(table[x]):
        chart = (plot.scatter if is_scatter else plot.curves)(table, x=x, y=y, **options)
    else:
        chart = plot.dots(table, x=y, y=x, **options)
    spec = chart.to_dict() | THEME
    spec.pop("title", None)  # a paper's caption gives the key
    if arguments.title:
        n_letters = (size["width"] or 600) // 8
        spec["title"] = {"text": textwrap.wrap(label(arguments.title), n_letters)}
    save_chart(_sized(spec, size), arguments.output)
