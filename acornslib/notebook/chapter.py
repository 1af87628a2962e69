"""The start of every chapter, and the object through which it reaches its options."""

import io
import os
import sys
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from IPython.display import Markdown, display

from ..errors import InputError, Notice, notify
from ..experiments.options import Design, changed, sort_options
from ..prose import escape, listing
from . import stored
from .interpretation import LEFT_OUT, UNTRUE, interpreted_run
from .landmarks import Landmarks
from .parameters import Limits, as_settings, read_parameters
from .prose import say, speech_heading, speech_label
from .recipes import Recipe
from .renderer import enable_renderer

if TYPE_CHECKING:
    from ..experiments.speech import Speech


def _blocks(speech: "Speech", design: Design) -> pd.DataFrame:
    from ..experiments.order import speaker_blocks  # a chapter on tables loads no audio code

    return speaker_blocks(speech, condition=design)


class Chapter:
    """What `start` returns.

    Attributes:
        front_end: The `FrontEnd` that the parameters describe.
        settings: Their `Settings`.
        design: Their `Design`.
        options: The options that differ from their defaults, by name.
        notices: Those that the page has shown so far, for an answer that must repeat them.
        is_default: Whether this is the book's own run, which `interpret` may describe. It is
            false once you change a parameter, or the code behind a stored table.
    """

    def __init__(self, name: str, options: Mapping[str, Any], namespace: Mapping[str, Any]) -> None:
        self._name, self._namespace = name, namespace
        self._origins: set[str] = set()  # what the page has said of where its results come from
        self.notices: list[str] = []
        self.is_default, self._is_as_expected = True, True
        _show_notices(self.notices, namespace)
        self.front_end, self.settings, self.design = sort_options(options)

    @property
    def options(self) -> dict[str, Any]:
        return changed(self.front_end, self.settings, self.design)

    @property
    def has_nmf(self) -> bool:
        """Whether the learner is NMF or a subclass of it, and so has patterns and forgetting."""
        from ..experiments.learners.choice import Choice  # a chapter on tables loads no compiler

        return Choice.of(self.settings).is_nmf

    def __repr__(self) -> str:
        return f"<Chapter {self._name!r}: {self.options}>"

    def _changes(self) -> str:
        """Give a sentence to append, with its space, if any option is not at its default."""
        shown = (f"{name} = {textwrap.shorten(str(x), 80)}" for name, x in self.options.items())
        return f" Changed from the defaults: {escape('; '.join(shown))}." if self.options else ""

    def expect(self, *conditions: Any) -> None:
        """State what must be true for the next `interpret`. An array must be true throughout."""
        self._is_as_expected &= all(np.size(each) and np.all(each) for each in conditions)

    def interpret(self, text: str) -> None:
        """Show sentences about the default run, unless an `expect` before them has failed.

        Call both under `if chapter.is_default:`. A failure is said on the page, and the book's
        tests then fail.
        """
        if self.is_default:
            display(say(text if self._is_as_expected else f"> **Note.** {UNTRUE}"))
        self._is_as_expected = True

    def design_for(self, speech: "Speech") -> Design:
        """Return `design`, with the end of each block added to any `checkpoints` that it lists."""
        if not self.design.checkpoints:
            return self.design
        ends = _blocks(speech, self.design).end
        return replace(self.design, checkpoints=sorted({*self.design.checkpoints, *ends}))

    @staticmethod
    def landmarks(speech: "Speech", design: Design) -> Landmarks:
        """Find a design's first and last speaker, and the ends of its blocks."""
        blocks, is_blocked = _blocks(speech, design), design.condition == "blocked"
        tested = speech.utterances.query("split == 'test'").speaker.unique().tolist()
        in_order = [speaker for speaker in blocks.speaker if speaker in tested] or tested
        first, last, ends = in_order[0], in_order[-1], blocks.set_index("speaker").end
        for role, heard, shown in (("first", ends.index[0], first), ("last", ends.index[-1], last)):
            if heard != shown:
                notify(
                    f"{heard} is heard {role}, but has no test utterances. This page shows {shown} "
                    f"instead, who is not the papers' {role} speaker."
                )
        like_papers = is_blocked and (len(in_order), len(ends), len(speech.keywords)) == (4, 4, 9)
        first_end, end = int(ends.get(first, ends.iloc[0])), int(ends.iloc[-1])
        return Landmarks(first, last, first_end, end, blocks if is_blocked else None, like_papers)

    def describe(self, speech: "Speech", design: Design | None = None) -> Markdown:
        """Say which speech is heard, in which order, and which options were changed."""
        about = f"{escape(speech_label(speech.name))}, with {len(speech.keywords)} keywords"
        if design:
            blocks = _blocks(speech, design)
            order = listing(map(escape, blocks.speaker))
            about += f" and {blocks.end.iloc[-1]:,} training utterances. "
            if len(blocks) == 1:
                about += f"Only {order} is heard, so nothing on changes of speaker applies"
            elif design.condition == "blocked":
                about += f"Speakers are heard in the order {order}"
            else:
                about += f'The design "{design.condition}", with {order}, stands in for blocked'
        return say(f"> **Speech:** {about}.{self._changes()}")

    def stored(
        self, name: str, make: Callable[..., Any], *, corpora: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Return the table that `make()` gives, from the book's store if that is up to date.

        It is computed afresh if `recompute` is true, or if you change `make`, any function, class
        or value of the notebook that `make` uses, a file that they name, or the library's code
        that computes it. The page says so once.

        Args:
            name: What the table is stored as.
            make: A function of the notebook that returns a table, or yields its parts.
            corpora: If given, `make(corpus)` is called for each. The rows then get the columns
                `corpus`, and `speech`, which is a heading for it.
        """
        is_storing = bool(os.environ.get(stored.OUTPUT))
        by_text = not is_storing and stored.record_of(self._name)["format_version"] == 2
        recipe = Recipe(self._namespace, make, corpora or [], by_text)
        is_asked_anew = is_storing or self._namespace.get("recompute")
        is_recorded = not is_storing and stored.is_recorded(self._name, name, recipe)
        self.is_default &= is_recorded
        if is_asked_anew or not is_recorded:
            changes = self._changes()
            self._say_once(f"Results that are not stored were computed for this page.{changes}")
            table = self._compute(make, corpora)
        elif why := stored.why_outdated(self._name):
            outdated = f"The stored results of {self._name} are out of date, because {why}."
            if self._say_once(f"{outdated} So they were computed for this page."):
                _to_terminal(f"{outdated} Computing them afresh.")
            advice = f"\n{outdated} So they had to be computed. {stored.WITHOUT_DATA}"
            table = self._compute(make, corpora, advice)
        else:
            self._say_once(
                "To save time, some of this page's results are **stored** with the book. "
                f"The command `{stored.command(self._name)}` computes them again."
            )
            table = pd.read_parquet(stored.table_file(f"{self._name}/{name}"))
        if is_storing:
            table = stored.store(self._name, name, table, recipe)
        if corpora is not None and len(table):
            return table.assign(speech=table.corpus.map(speech_heading))
        return table

    def _say_once(self, origin: str) -> bool:
        """Say where results come from, and tell whether that was news."""
        is_new = origin not in self._origins
        if is_new:
            self._origins.add(origin)
            display(say(f"<small>{origin}</small>"))
        return is_new

    def _compute(self, make: Any, corpora: Sequence[str] | None, advice: str = "") -> pd.DataFrame:
        try:
            return _joined(make()) if corpora is None else _for_each(make, corpora)
        except InputError as error:
            error.args = (as_settings(str(error), self._namespace) + advice,)
            raise


def _joined(made: Any) -> pd.DataFrame:
    parts = [made] if isinstance(made, pd.DataFrame) else list(made)
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _for_each(make: Callable[[str], Any], corpora: Sequence[str]) -> pd.DataFrame:
    sources = {Path(source).name: source for source in corpora}
    if len(sources) < len(corpora):
        raise InputError("Two of the corpora have the same name. Rename one manifest.")
    tables = {name: _joined(make(source)) for name, source in sources.items()}
    return _joined(table.assign(corpus=name) for name, table in tables.items() if len(table))


def _to_terminal(text: str) -> None:
    """Write past the notebook, which would keep whatever a kernel prints."""
    try:
        terminal = sys.stderr.fileno()  # a kernel that captures its stderr gives the original here
    except io.UnsupportedOperation:
        terminal = 2
    os.write(terminal, f"acorns: warning: {text}\n".encode(errors="replace"))


def _show_notices(shown: list[str], namespace: Mapping[str, Any]) -> None:
    """Show each notice once: on the page, or in the terminal if the page may name no child."""
    usual = getattr(warnings.showwarning, "usual", warnings.showwarning)
    told: set[str] = set()

    def show(message: Any, category: Any, *rest: Any, **more: Any) -> None:
        if not issubclass(category, Notice):
            usual(message, category, *rest, **more)
        elif (text := as_settings(str(message), namespace)) not in told:
            told.add(text)
            if namespace.get("show_ids", True):
                shown.append(text)
                display(say(f"> **Note.** {escape(text)}"))
            else:
                _to_terminal(text)

    show.usual = usual  # type: ignore[attr-defined]
    warnings.showwarning = show


def start(
    namespace: dict[str, Any],
    name: str = "",
    *,
    takes: Sequence[type] = (),
    fixed: Sequence[str] = (),
    limits: Limits | None = None,
) -> Chapter:
    """Check a notebook's parameters, and make its charts and notices show without a network.

    The parameters are the variables of the cell that starts with `# Parameters`. One with a type,
    as in `ratios: list[float] = [1, 2]`, is converted to that type in place. A name that papermill
    sets and the notebook does not know is an error.

    An option that has a type, stands above `options` and is left at its default gives way to a
    named `learner`. An option on any other line of the cell outweighs that learner's own value.

    Notices may name children and files. So while a parameter `show_ids` is false, they go to the
    terminal instead, and a report withholds each parameter whose comment ends in `(private)`.

    Args:
        namespace: The notebook's `globals()`.
        name: The chapter's name, by which its stored results and its defaults are found.
        takes: Which of `FrontEnd`, `Settings` and `Design` the parameters may change. Their
            options are then accepted by name, declared or not, and in a parameter `options`.
        fixed: Options of those classes that the chapter sets itself, and so refuses.
        limits: The least and the greatest value of numeric parameters, by name.
    """
    enable_renderer()
    names = [field.name for kind in takes for field in fields(kind) if field.name not in fixed]
    own, options = read_parameters(namespace, names, limits or {})
    namespace.update(own)
    chapter = Chapter(name, options, namespace)
    published = interpreted_run(name)
    is_changed = any(own.get(key, value) != value for key, value in published.items())
    chapter.is_default = not (is_changed or chapter.options)
    if published and not chapter.is_default:
        display(say(f"> **Note.** {LEFT_OUT}"))
    return chapter
