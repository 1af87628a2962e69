"""A notebook's parameters: those that its first cell declares, and those that papermill injects.

papermill accepts any name, and hands over `false` and `[1,2]` as text. So the names are checked
here, and each value is converted to the type that its declaration gives.
"""

import ast
import difflib
import linecache
import math
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .. import checks
from ..errors import InputError, refuse, suggest
from ..experiments.options import OPTIONS
from ..files.disk import is_file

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
    found = {}
    for node in ast.parse(cell).body:
        if isinstance(node, ast.AnnAssign) and node.value:
            is_none = ast.unparse(node.value) == "None"
            found[ast.unparse(node.target)] = Declaration(ast.unparse(node.annotation), is_none)
        elif isinstance(node, ast.Assign):
            names = [name for name in node.targets if isinstance(name, ast.Name)]
            found |= {name.id: Declaration("", True) for name in names}
    return found


def _parameter_cells() -> list[str]:
    """Find their text where Python keeps all code for its tracebacks, whoever runs the notebook."""
    texts = (
        "".join(linecache.getlines(name)) for name, x in [*linecache.cache.items()] if len(x) > 1
    )
    return [text for text in texts if text.startswith(MARK)]


def _declared_and_injected() -> tuple[dict[str, Declaration], list[str]]:
    """Tell the two apart by their annotations, which papermill never writes."""
    declared: dict[str, Declaration] = {}
    injected: list[str] = []
    for cell in map(_assignments, _parameter_cells()):
        if not declared or any(each.annotation for each in cell.values()):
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


def read_parameters(
    namespace: Mapping[str, Any], takes: Sequence[str], limits: Limits
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the notebook's own parameters, converted, and the options of a run that it sets."""
    declared, injected = _declared_and_injected()
    if not any(each.annotation for each in declared.values()):
        # A reader's cell may lack the mark: its options still count.
        at_hand = [name for name in [*takes, "options"] if name in namespace]
        declared = dict.fromkeys(at_hand, Declaration("", True)) | declared
    known = [*declared, *takes]
    refuse(f"There is no parameter {n!r}. {suggest(n, known)}" for n in injected if n not in known)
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
    # An option that is declared at its default must not outweigh a named learner's own value.
    edited = [name for name in declared if name in takes and values[name] != OPTIONS[name].default]
    options = {name: values[name] for name in edited} | others
    options |= {name: values[name] for name in injected if name in takes}
    return {name: value for name, value in values.items() if name not in takes}, options
