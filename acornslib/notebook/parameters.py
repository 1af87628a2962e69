"""Reading a notebook's parameters: those of its first cell, and those that papermill injects.

papermill accepts any name, and hands over `false` and `[1,2]` as text. So the names are checked
here, and each value is converted to the type that its declaration gives.
"""

import ast
import difflib
import itertools
import math
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from .. import checks
from ..errors import InputError, refuse
from ..experiments.options import OPTIONS
from ..files.disk import is_file, shipped

MARK = "# Parameters"  # papermill starts the cell that it injects with this, and so do we
LIMITS = {"n_seeds": (1, 10_000), "seed": (0, 10**9), "theta_abs": (0, 1), "theta_rel": (0, 1)}
_MISSPELT = 0.85  # how like a known name another must be, from 0 to 1
# A flag in a message, and the values after it: quoted text, anything but a plain word, or a unit.
_VALUE = r"""(?:"[^"]*"|[a-z_-]*[A-Z\d:=<>](?:\S*[^\s.,;)`])?|(?:s|ms|us|none)\b)"""
_FLAG = re.compile(rf"(?<![\w-])--([a-z][a-z-]+)((?:[ =]{_VALUE})*)")
_SPELLINGS = {"area": "areas", "unpaired": "paired"}

Limits = Mapping[str, tuple[float, float]]


class Declaration(NamedTuple):
    annotation: str  # empty if there is none
    is_optional: bool


def _as_yaml(name: str, given: str) -> str:
    words = re.findall(r'"[^"]*"|\S+', given)
    if name == "areas":
        return f"{{{words[0]}: [{', '.join(words[1:])}]}}"
    if name in ("columns", "codes", "targets"):
        return "{" + given.replace(":", ": ").replace(",", ", ") + "}"
    return f"[{', '.join(words)}]" if len(words) > 1 or given.startswith('"') else given


def as_settings(message: str, parameters: Container[str]) -> str:
    """Write the command's flags in a message as a settings file has them, if they are parameters.

    >>> as_settings("Give --time-unit s, or --columns time:NAME.", ["time_unit", "columns"])
    'Give time_unit: s, or columns: {time: NAME}.'
    """

    def rewritten(flag: re.Match[str]) -> str:
        name = _SPELLINGS.get(flag[1], flag[1].replace("-", "_"))
        given = {"paired": "true", "unpaired": "false"}.get(flag[1], flag[2][1:])
        if name not in parameters:
            return flag[0]
        return f"{name}: {_as_yaml(name, given)}" if given else name

    return re.sub(r"\b(\w+) \(\1\)", r"\1", _FLAG.sub(rewritten, message))


def _assignments(cell: str) -> dict[str, Declaration]:
    """List the names that a cell sets, in the order in which it last sets them."""
    found: dict[str, Declaration] = {}
    with suppress(SyntaxError):  # then it set none
        for node in ast.parse(cell).body:
            if isinstance(node, ast.AnnAssign) and node.value:
                name, is_none = ast.unparse(node.target), ast.unparse(node.value) == "None"
                found.pop(name, None)
                found[name] = Declaration(ast.unparse(node.annotation), is_none)
            elif isinstance(node, ast.Assign):
                names = [name for name in node.targets if isinstance(name, ast.Name)]
                found |= {name.id: Declaration("", True) for name in names}
    return found


def _has_types(cell: Mapping[str, Declaration]) -> bool:
    return any(each.annotation for each in cell.values())


def _cells_run(namespace: Mapping[str, Any]) -> list[str]:
    """Return the kernel's history, `In`. nbval keeps none, and leaves only the cell before."""
    history = namespace.get("In", [])
    if history != [""]:
        return history
    before = namespace["get_ipython"]().last_execution_result
    cell = before.info.raw_cell.lstrip() if before else ""
    if {"__annotations__", "__annotate__"} & {*namespace} and not _has_types(_assignments(cell)):
        raise InputError(
            "The parameters cannot be found, since this kernel keeps no history. Under nbval, put "
            f"a copy of {shipped('book', 'conftest.py')} beside the notebook."
        )
    return [cell]


def _declared_and_injected(cells: Sequence[str]) -> tuple[dict[str, Declaration], list[str]]:
    """Tell the two apart by their annotations, which papermill never writes."""
    declared: dict[str, Declaration] = {}
    injected: list[str] = []
    for cell in (_assignments(text) for text in cells if text.startswith(MARK)):
        if not declared or _has_types(cell):
            declared, injected = cell, []
        else:
            injected = [name for name in cell if not name.startswith("PAPERMILL_")]
    return declared, injected


def _text(value: Any) -> str:
    return checks.path(value) if is_file(value) else checks.text(value)


def _list_of(convert: checks.Converter, length: int | None = None) -> checks.Converter:
    """A file's name is one item, whatever commas it holds."""
    return lambda value: list(checks.several(convert, length)([value] if is_file(value) else value))


def _mapping_of(convert: checks.Converter) -> checks.Converter:
    return lambda value: dict(checks.pairs(convert)(value))


def _unchanged(value: Any) -> Any:
    return value


def _converter(declaration: Declaration, limits: tuple[float, float] | None) -> checks.Converter:
    low, high = limits or (-math.inf, math.inf)
    number, whole = (
        checks.number(low, high),
        checks.whole(int(max(low, -(10**9))), int(min(high, 10**9))),
    )
    converters = {
        "bool": checks.flag,
        "int": whole,
        "float": number,
        "str": _text,
        "list": _list_of(_unchanged),
        "list[int]": _list_of(whole),
        "list[float]": _list_of(number),
        "list[str]": _list_of(_text),
        "tuple[float, float]": _list_of(number, length=2),
        "dict": _mapping_of(_unchanged),
        "dict[str, str]": _mapping_of(checks.text),
    }
    if declaration.annotation not in converters:
        return _unchanged
    convert = converters[declaration.annotation]
    return checks.optional(convert) if declaration.is_optional else convert


def _slips(
    declared: Mapping[str, Declaration],
    values: Mapping[str, Any],
    converters: Mapping[str, checks.Converter],
    takes: Sequence[str],
) -> Iterator[str]:
    """A reader may add variables of her own. Find those that were surely meant as parameters."""
    typed = [name for name, declaration in declared.items() if declaration.annotation]
    for name in (name for name in declared if name not in takes):
        if name in OPTIONS and name not in typed:
            yield f"This chapter does not take the option {name!r}."
        known = takes if name in typed else [*typed, *takes]
        for meant in difflib.get_close_matches(name, known, n=1, cutoff=_MISSPELT):
            try:
                converters[meant](values[name])
            except (ValueError, TypeError):
                continue  # as in `ranks = [20, 70]`
            yield (
                f"There is no parameter {name!r}. Did you mean {meant!r}? "
                "If it is a variable of your own, give it a name that differs more."
            )


def _left_at_default(declared: Mapping[str, Declaration], values: Mapping[str, Any]) -> set[str]:
    """Find the options that a chapter only shows. They must not outweigh a named learner's values.

    A chapter declares them with a type, above `options`. Any other line is the reader's choice.
    """
    above = itertools.takewhile(lambda name: name != "options", declared)
    shown = (name for name in above if name in OPTIONS and declared[name].annotation)
    return {name for name in shown if values[name] == OPTIONS[name].default}


def read_parameters(
    namespace: Mapping[str, Any], takes: Sequence[str], limits: Limits
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the notebook's own parameters, converted, and the options of a run that it sets."""
    declared, injected = _declared_and_injected(_cells_run(namespace))
    if not _has_types(declared):
        # A reader's cell may lack the mark: its options still count.
        at_hand = [name for name in [*takes, "options"] if name in namespace]
        declared = dict.fromkeys(at_hand, Declaration("object", True)) | declared
    checks.refuse_unknown(injected, [*declared, *takes])
    refuse(
        f"{name} was withheld from this notebook. Put its value in place of the three dots."
        for name in injected
        if namespace[name] is ...
    )
    limits = {**LIMITS, **limits}
    converters = {name: _converter(each, limits.get(name)) for name, each in declared.items()}
    converters |= {name: OPTIONS[name].metadata["convert"] for name in takes}

    values, faults = {}, list(_slips(declared, namespace, converters, takes))
    for name in [*declared, *injected]:
        try:
            values[name] = checks.checked(name, namespace[name], converters[name])
        except InputError as error:
            faults.append(str(error))
    refuse(faults)

    others = (values.get("options") or {}) if takes else {}
    checks.refuse_unknown(others, takes, "option")
    untouched = _left_at_default(declared, values)
    options = {name: values[name] for name in declared if name in takes and name not in untouched}
    options |= others
    options |= {name: values[name] for name in injected if name in takes}
    return {name: value for name, value in values.items() if name not in takes}, options
