"""Putting the table that `scorecard` returns into words."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import Markdown

from ..prose import escape
from .prose import estimate, say, speech_heading, table
from .stored import command, read_stored

SYMBOLS = {
    "replicated": "✓",
    "pattern only": "◐",
    "inconclusive": "?",
    "not replicated": "✗",
    "not testable on this corpus": "–",
}
KEY = """
    **Key.** Brackets give 95% intervals (90% for *within*), which must lie wholly where the check
    needs.

    - **✓** Every check holds.
    - **◐** The direction holds, but not at the paper's level.
    - **?** An interval lies across its limit.
    - **✗** The direction fails, or a claim that is only a level does.
    - **–** The data cannot test it.
    - **†** Fitted or arithmetic, and so left out of the tally.
    - **§** A learner that guesses meets it, so it is left out too.
    - **‡** On `synthetic`, this depends on a fitted setting.
"""
_OUTCOMES = {"holds": "met", "fails": "**not met**", "inconclusive": "**unclear**"}


def _verdict(verdict: str) -> str:
    return f"{SYMBOLS[verdict]}\u00a0{verdict.removesuffix(' on this corpus')}"


def _texts(row: Any) -> dict[str, str]:
    marks = " †" * (row.status != "empirical") + " §" * getattr(row, "met_by_chance", False)
    marks += " ‡" * bool(row.leans_on_fit)
    texts = {"claim_text": row.text + marks, "verdict_text": _verdict(row.verdict)}
    if pd.isna(row.ours):
        return texts
    unit = "" if row.unit == "log-odds" else row.unit

    def number(value: float) -> str:
        return estimate({"x": value, "low": np.nan, "high": np.nan}, "x", unit)

    check = row.check.replace(" less ", " minus ")  # the column's own values are released names
    needs = row.criterion
    if row.kind in ("level", "bound"):
        value, plus, within = needs.partition(" ± ")
        needs = f"{value}{unit if unit == '%' else ' points'}{plus}{within}{' points' * bool(plus)}"
    return texts | {
        "check_text": check.replace("where least", "where smallest"),
        "needs_text": needs,
        "paper_text": "" if pd.isna(row.published) else number(row.published),
        "ours_text": estimate(row._asdict(), "ours", unit),
        "range_text": f"{number(row.learner_min)} to {number(row.learner_max)}" if unit else "",
    }


def check_texts(checks: pd.DataFrame) -> pd.DataFrame:
    """Add columns in words to the table of `scorecard`.

    They are `claim_text`, `verdict_text`, `paper_text`, `needs_text`, `ours_text`, `range_text`
    (of single learners) and `check_text`. A claim is marked † if it is fitted or arithmetic, § if
    a learner that guesses meets it, and ‡ if it leans on a fit.
    """
    parts = ["claim", "verdict", "paper", "needs", "ours", "range", "check"]
    columns = [f"{part}_text" for part in parts]
    texts = pd.DataFrame(map(_texts, checks.itertuples()), checks.index, columns)
    return checks.assign(**texts.fillna(""))


def tally(checks: pd.DataFrame) -> Markdown:
    """Count the empirical claims by verdict, without those that a learner who guesses meets.

    Args:
        checks: From `scorecard`. A column `corpus` gives a column for each, and a column
            `reading` gives a count for each in every cell.
    """
    is_chance = checks.get("met_by_chance", np.False_)  # an earlier release's table lacks it
    claims = checks[(checks.status == "empirical") & ~is_chance]
    claims = claims.assign(corpus=claims.get("corpus", ""), reading=claims.get("reading", ""))
    claims = claims.drop_duplicates(["corpus", "reading", "claim"])
    *always, untestable = SYMBOLS
    shown = always + [untestable] * bool((claims.verdict == untestable).any())

    def counts(own: pd.DataFrame, verdict: str) -> str:
        return " / ".join(map(str, (own.verdict == verdict).groupby(own.reading, sort=False).sum()))

    readings = " / ".join(claims.reading.unique())
    columns = {f"Claims ({readings})" if readings else "Claims": [_verdict(v) for v in shown]}
    for corpus, own in claims.groupby("corpus", sort=False):
        columns[speech_heading(corpus) if corpus else "Number"] = [counts(own, v) for v in shown]
    frame = pd.DataFrame(columns)
    return table(frame, markdown=frame.columns[:1])


def _check_line(row: Any) -> str:
    paper = f" The paper has {row.paper_text}." if row.paper_text else ""
    outcome = _OUTCOMES[row.outcome]
    return f"{escape(row.check_text)}: {row.ours_text}.{paper} Needs {row.needs_text}: {outcome}."


def _stored_verdicts(corpus: str) -> dict[int, list[str]]:
    """Return the scorecard's verdicts on a corpus: calibrated, and then converged."""
    checks = read_stored("scorecard", "checks", optional=True)
    claims = checks[checks.corpus == corpus].drop_duplicates(["reading", "claim"])
    return claims.groupby("claim").verdict.agg(list).to_dict()


def verdict_table(checks: pd.DataFrame, claims: Iterable[int], *, beside: str = "") -> Markdown:
    """Show some claims of `scorecard`, each with its verdict and the checks that decided it.

    Args:
        checks: From `scorecard`.
        claims: The claims' numbers.
        beside: A corpus of the book's scorecard, whose stored verdicts are to stand beside these.
            If they are out of date, they are left out, with a notice.
    """
    stored = _stored_verdicts(beside) if beside else {}
    texts, rows = check_texts(checks), []
    for number in claims:
        own = texts[texts.claim == number]
        row = next(own.itertuples())
        lines = [_check_line(check) for check in own.itertuples() if check.outcome in _OUTCOMES]
        evidence = "<br>".join(lines) or f"Not here: {escape(row.note)}."
        verdict = f"**{row.verdict_text}**"
        if stored:
            calibrated, converged = map(_verdict, stored[number])
            verdict += f"<br>Five codebooks: {calibrated}<br>Converged: {converged}"
        rows.append([f"**{number}. {row.claim_text}**<br>{evidence}", verdict])
    columns = ["Claim, and its checks", "Verdict"]
    origin = (
        "The verdict in bold is for this page's runs, which share one draw of the codebooks. The "
        f"others cover five draws, and are stored; `{command('scorecard')}` makes them. "
    )
    return say(
        table(pd.DataFrame(rows, columns=columns), markdown=columns),
        KEY,
        f"{origin * bool(stored)}The [scorecard](scorecard.ipynb) gives the rules.",
    )
