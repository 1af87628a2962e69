"""Links each of the glossary's terms to its entry, where a page first uses it, and in a search."""

import re
from typing import Any

from docutils import nodes
from sphinx import addnodes

PAGE = "book/glossary"
_CITING_PAGE = "book/bibliography"  # in other people's titles, a word has other senses
_CITING_CELL = "tag_citations"
# These have an entry, but are everyday words too, and a link would often mislead.
_UNLINKED = {
    *("check", "claim", "feature", "frame", "label", "power", "round"),
    *("run", "test", "turn", "version", "window"),
}
_NOT_PROSE = (nodes.reference, nodes.literal, nodes.raw, nodes.math, nodes.thead)


def _anchors(glossary: Any) -> dict[str, str]:
    """Give each term's anchor. A heading may name several terms, with commas."""
    entries = list(glossary.findall(nodes.section))[1:]
    return {
        term: entry["ids"][0] for entry in entries for term in entry[0].astext().lower().split(", ")
    }


def index_terms(app: Any, doctree: Any) -> None:
    """Let a search find an entry by each of its terms, and by each word that it has in italics."""
    if app.env.docname != PAGE:
        return
    terms = _anchors(doctree)
    for entry in list(doctree.findall(nodes.section))[1:]:
        for words in (x for text in entry[1:] for x in text.findall(nodes.emphasis)):
            terms.setdefault(words.astext().lower(), entry["ids"][0])
    entries = [
        ("single", term.replace("\u2019", "'"), anchor, "main", None)  # as a keyboard has it
        for term, anchor in terms.items()
        if len(term) > 1
    ]
    doctree.append(addnodes.index(entries=entries))


def _is_prose(text: Any) -> bool:
    ancestors = [text.parent]
    while ancestors[-1].parent is not None:
        ancestors.append(ancestors[-1].parent)
    in_paragraph = any(isinstance(node, nodes.paragraph) for node in ancestors)
    return in_paragraph and not any(
        isinstance(node, _NOT_PROSE) or _CITING_CELL in node["classes"] for node in ancestors
    )


def link_first_uses(app: Any, doctree: Any, page: str) -> None:
    if page in (PAGE, _CITING_PAGE):
        return
    address = app.builder.get_relative_uri(page, PAGE)
    anchors, linked = _anchors(app.env.get_doctree(PAGE)), set()
    # The longest first, so that a "mixed model" is not taken for the mixed condition.
    terms = "|".join(map(re.escape, sorted(anchors.keys() - _UNLINKED, key=len, reverse=True)))
    any_term = re.compile(rf"(?<![\w-])((?a:{terms}))s?(?![\w-])", re.IGNORECASE)
    for text in [text for text in doctree.findall(nodes.Text) if _is_prose(text)]:
        words, parts, end = text.astext(), [], 0
        for match in any_term.finditer(words):
            anchor = anchors[match[1].lower()]
            if anchor not in linked:
                linked.add(anchor)
                link = nodes.reference("", match[0], refuri=f"{address}#{anchor}", internal=True)
                link["classes"].append("glossary")
                parts += [nodes.Text(words[end : match.start()]), link]
                end = match.end()
        if parts:
            text.parent.replace(text, [*parts, nodes.Text(words[end:])])
