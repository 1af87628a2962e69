"""Links each of the glossary's terms to its entry, where a page first uses it."""

import re
from typing import Any

from docutils import nodes

PAGE = "book/glossary"
_NOT_PROSE = (nodes.reference, nodes.literal, nodes.raw, nodes.math, nodes.thead)


def _terms(glossary: Any) -> dict[str, re.Pattern[str]]:
    """Give a pattern for each entry's anchor. A heading may name several terms, with commas."""
    patterns = {}
    for entry in list(glossary.findall(nodes.section))[1:]:
        terms = "|".join(map(re.escape, entry[0].astext().split(", ")))
        patterns[entry["ids"][0]] = re.compile(rf"(?<![\w-])({terms})s?(?![\w-])", re.IGNORECASE)
    return patterns


def _is_prose(text: Any) -> bool:
    ancestors = [text.parent]
    while ancestors[-1].parent is not None:
        ancestors.append(ancestors[-1].parent)
    in_paragraph = any(isinstance(node, nodes.paragraph) for node in ancestors)
    return in_paragraph and not any(isinstance(node, _NOT_PROSE) for node in ancestors)


def link_first_uses(app: Any, doctree: Any, page: str) -> None:
    if page == PAGE:
        return
    address = app.builder.get_relative_uri(page, PAGE)
    unlinked = _terms(app.env.get_doctree(PAGE))
    for text in [text for text in doctree.findall(nodes.Text) if _is_prose(text)]:
        parts, rest = [], text.astext()
        while found := [(m, anchor) for anchor, p in unlinked.items() if (m := p.search(rest))]:
            match, anchor = min(found, key=lambda each: each[0].start())
            del unlinked[anchor]
            link = nodes.reference("", match[0], refuri=f"{address}#{anchor}", internal=True)
            link["classes"].append("glossary")
            parts += [nodes.Text(rest[: match.start()]), link]
            rest = rest[match.end() :]
        if parts:
            text.parent.replace(text, [*parts, nodes.Text(rest)])
