"""Reads settings and sweep files, in YAML as people type it.

What YAML forbids or misreads, and yet has one meaning, is respelt first: a tab or a non-breaking
space, a Windows path in double quotes, and a pattern such as `*.csv`. Every value stays text, so
that speaker 01 and keyword no survive.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from ..errors import InputError, refuse
from .disk import StrPath
from .grids import as_utf8

_MAX_BYTES = 100_000_000
_SPACE = r"[^\S\n]"
_BETWEEN_VALUES = re.compile(
    rf"(?:^|(?<=[-:,\[{{])){_SPACE}+|(?<!{_SPACE}){_SPACE}+(?=[:#,\]}}]|$)", re.MULTILINE
)
_DOUBLE_QUOTED = re.compile(r'((?:^|[-:,\[{]) *)"([^"\n]*\\[^"\n]*)"', re.MULTILINE)
_ESCAPED = re.compile(r"([^\\]|\\([\\/]|x[89A-Fa-f][0-9A-Fa-f]|u[0-9A-Fa-f]{4}|U0[0-9A-F]{7}|$))*")


def _quoted(value: str) -> str:
    return "'{}'".format(value.replace("'", "''"))


def _with_plain_spaces(path: Path, text: str) -> str:
    indents = re.findall(rf"^({_SPACE}*)[^\s#]", text, re.MULTILINE)
    has_spaces = any(indent.strip("\t") for indent in indents)
    if has_spaces and (tabbed := re.search(rf"^{_SPACE}*\t{_SPACE}*[^\s#]", text, re.MULTILINE)):
        line = text.count("\n", 0, tabbed.start()) + 1
        raise InputError(
            f"{path}, line {line}: this is indented with a tab, and the file also indents with "
            "spaces. Use spaces alone."
        )
    return _BETWEEN_VALUES.sub(lambda spaces: " " * len(spaces[0]), text)


def _with_backslashes(text: str) -> str:
    """Keep `"C:\\new"` as it is. Only a program's escapes, of letters and of `\\`, are escapes."""
    return _DOUBLE_QUOTED.sub(
        lambda x: x[0] if _ESCAPED.fullmatch(x[2]) else x[1] + _quoted(x[2]), text
    )


def _with_pattern_quoted(text: str, at: int) -> str:
    """Quote the value that starts at a position. In brackets, it ends with the next comma."""
    before = re.sub(r"#.*|'.*?'|\".*?\"", "", text[:at])
    is_listed = sum(map(before.count, "[{")) > sum(map(before.count, "]}"))
    ending = r" *([,\]}]| #|$)" if is_listed else r" *( #|$)"
    value = re.split(ending, text[at:], maxsplit=1, flags=re.MULTILINE)[0]
    return text[:at] + _quoted(value) + text[at + len(value) :]


def _fault(path: Path, text: str, at: int, problem: str) -> InputError:
    line = text.count("\n", 0, min(at, len(text.rstrip())))
    typed = text.split("\n")[line].strip()
    return InputError(
        f"{path}, line {line + 1}: {typed!r} is not valid YAML ({problem}). Write `name: value` "
        "with a space after the colon, indent lines of one level alike, and put a value that "
        "holds signs in single quotes."
    )


def _composed(path: Path, text: str) -> Any:
    while True:
        try:
            return yaml.compose(text, yaml.BaseLoader)
        except yaml.reader.ReaderError as error:
            raise _fault(path, text, error.position, "it holds a control character") from None
        except yaml.MarkedYAMLError as error:
            is_of_one_value = error.context and "block" not in error.context
            mark: Any = (is_of_one_value and error.context_mark) or error.problem_mark
            if "alias" not in f"{error.context} {error.problem}" or text[mark.index] != "*":
                raise _fault(path, text, mark.index, str(error.problem)) from None
            text = _with_pattern_quoted(text, mark.index)


def _repeats(path: Path, node: Any) -> Iterator[str]:
    """Yield a fault for each repeated name. YAML alone would let its last value win."""
    names = []
    for key, value in node.value if node.id == "mapping" else []:
        if key.value in names:
            line = key.start_mark.line + 1
            yield f"{path} has {key.value!r} twice (line {line}). Give it once, or a list."
        names.append(key.value)
        yield from _repeats(path, value)


def read_yaml(source: StrPath, example: str) -> dict[str, Any]:
    """Read a file of names and values, as a person typed it."""
    path = Path(source)
    try:
        text = re.sub("\r\n?", "\n", as_utf8(path, _MAX_BYTES, is_private=True).decode())
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{path} is not plain text. Save it from a text editor.") from None
    text = _with_backslashes(_with_plain_spaces(path, text))
    root = _composed(path, text)
    if root is None or root.id != "mapping":
        raise InputError(f"{source} must hold keys such as {example}, as in `name: value`.")
    try:
        content = yaml.BaseLoader("").construct_document(root)
    except yaml.MarkedYAMLError as error:  # as for `{{name}}`, whose key is a mapping
        mark: Any = error.problem_mark
        raise _fault(path, text, mark.index, str(error.problem)) from None
    refuse(_repeats(path, root))
    return content
