"""Putting the table that `scorecard` returns into words."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from IPython.display import Markdown

from ..checks import checked, whole
from ..prose import escape
from .prose import estimate, folded, say, speech_heading, table
from .stored import read_stored

VERDICTS = {
    "replicated": "✓\u00a0replicated",
    "pattern only": "◐\u00a0direction only",
    "inconclusive": "?\u00a0inconclusive",
    "not replicated": "✗\u00a0not replicated",
    "not testable on this corpus": "–\u00a0not testable",
}
WORDING = yaml.safe_load(Path(__file__).with_name("claims.yml").read_bytes())
_OUTCOMES = {
    "fails": "✗\u00a0missed",
    "inconclusive": "?\u00a0too close to call",
    "holds": "✓\u00a0met",
}
_CAVEATS = {
    "fitted": "We fitted the learner to this, so the tally leaves it out.",
    "arithmetic": "This is plain arithmetic, so the tally leaves it out.",
    "met_by_chance": "Guessing can meet this, so the tally leaves it out.",
    "leans_on_fit": "This depends on the number of rounds in a test, which we fitted.",
}
_SHORTFALLS = {  # how the check of a claim that holds in direction only falls short
    "inconclusive": "The direction is right, but this number is in doubt.<br>",
    "fails": "The direction is right, but we miss this number.<br>",
}
_WHERE_OURS_LIES = {
    "holds": "",
    "inconclusive": "Our interval lies partly outside that.",
    "fails": "Our interval lies outside that.",
}
_VERSIONS = {"calibrated": "default"}


def claim_text(number: int) -> str:
    """Put one of the papers' 32 claims into words.

    >>> claim_text(4)
    'Fuzzy accuracy is lower than crisp accuracy'
    """
    return WORDING[checked("number", number, whole(1, len(WORDING)))]["claim"]


def _accepted(row: Any) -> str:
    """Word a check's criterion. The table gives a level as `30 ± 9.4`, and a bound with no unit."""
    unit = "%" if row.unit == "%" else " points"
    if row.kind == "level":
        level, tolerance = map(float, row.criterion.split(" ± "))
        return f"{level - tolerance:g} to {min(level + tolerance, 100):g}{unit}"
    return row.criterion + unit if row.kind == "bound" else row.criterion


def _texts(row: Any) -> dict[str, str]:
    marks = " †" * (row.status != "empirical") + " §" * getattr(row, "met_by_chance", False)
    marks += " ‡" * bool(row.leans_on_fit)
    words = WORDING[row.claim]
    texts = {"claim_text": words["claim"] + marks, "verdict_text": VERDICTS[row.verdict]}
    if pd.isna(row.ours):
        return texts
    check = words["checks"].get(row.check, {"measures": row.check})  # as in an earlier release
    unit = "" if row.unit == "log-odds" else row.unit

    def number(value: float) -> str:
        return estimate({"x": value, "low": np.nan, "high": np.nan}, "x", unit)

    return texts | {
        "check_text": check["measures"],
        "paper_text": check.get("paper", ""),
        "needs_text": _accepted(row),
        "ours_text": estimate(row._asdict(), "ours", unit),
        "range_text": f"{number(row.learner_min)} to {number(row.learner_max)}" if unit else "",
        "outcome_text": _OUTCOMES.get(row.outcome, "not judged"),
    }


def check_texts(checks: pd.DataFrame) -> pd.DataFrame:
    """Add columns in words to the table of `scorecard`.

    A claim has a `claim_text` and a `verdict_text`. It is marked † if it is fitted or arithmetic,
    § if a learner that guesses meets it, and ‡ if it leans on a fit. A check has a `check_text`,
    a `paper_text` if the papers give its result, `needs_text` (what we accept), `ours_text`,
    `range_text` (of single runs) and `outcome_text`.
    """
    parts = ["claim", "verdict", "check", "paper", "needs", "ours", "range", "outcome"]
    columns = [f"{part}_text" for part in parts]
    texts = pd.DataFrame(map(_texts, checks.itertuples()), checks.index, columns)
    return checks.assign(**texts.fillna(""))


def tally(checks: pd.DataFrame) -> Markdown:
    """Count the empirical claims by verdict, without those that a learner who guesses meets.

    Args:
        checks: From `scorecard`. A column `corpus` gives a column for each. If a column `reading`
            names several versions of the learner, every cell has a count for each.
    """
    is_chance = checks.get("met_by_chance", np.False_)  # an earlier release's table lacks it
    claims = checks[(checks.status == "empirical") & ~is_chance]
    claims = claims.assign(corpus=claims.get("corpus", ""), reading=claims.get("reading", ""))
    claims = claims.drop_duplicates(["corpus", "reading", "claim"])
    *always, untestable = VERDICTS
    shown = always + [untestable] * bool((claims.verdict == untestable).any())

    def counts(own: pd.DataFrame, verdict: str) -> str:
        return " / ".join(map(str, (own.verdict == verdict).groupby(own.reading, sort=False).sum()))

    versions = claims.reading.replace(_VERSIONS).unique()
    heading = f"Claims ({' / '.join(versions)})" if len(versions) > 1 else "Claims"
    columns = {heading: [VERDICTS[verdict] for verdict in shown]}
    for corpus, own in claims.groupby("corpus", sort=False):
        columns[speech_heading(corpus) if corpus else "Number"] = [counts(own, v) for v in shown]
    return table(pd.DataFrame(columns))


def _decisive(checks: pd.DataFrame) -> Any:
    """Pick the check that gave a claim its verdict. Where all are met, prefer a paper's number."""

    def weight(check: Any) -> tuple[bool, bool, int, bool]:
        is_met, is_direction = check.outcome == "holds", check.kind == "pattern"
        outcome = list(_OUTCOMES).index(check.outcome)
        return is_met, not (is_direction or is_met), outcome, not check.paper_text

    return min(checks[checks.outcome.isin(_OUTCOMES)].itertuples(), key=weight)


def _evidence(checks: pd.DataFrame) -> list[str]:
    if checks.ours.isna().all():
        return [f"Not checked, because {escape(checks.note.iloc[0])}."]
    check = _decisive(checks)
    paper = [f"Paper: {check.paper_text}"] if check.paper_text else []
    ours = f"Ours: **{check.ours_text}**"
    accepted = f"We accept: {check.needs_text}. {_WHERE_OURS_LIES[check.outcome]}".strip()
    opening = _SHORTFALLS.get(check.outcome, "") if check.verdict == "pattern only" else ""
    return [f"{opening}{check.check_text}.", *paper, ours, accepted]


def verdict_table(checks: pd.DataFrame, claims: Iterable[int], *, beside: str = "") -> Markdown:
    """Show the `claims` with these numbers, from the table of `scorecard`.

    Each has its verdict, and the check that decided it. All the checks follow in a folded table.
    If `beside` names a corpus of the book's scorecard, its stored verdicts stand beside these.
    """
    stored = read_stored("scorecard", "checks", optional=True) if beside else None
    texts, numbers, rows = check_texts(checks), list(claims), []
    for number in numbers:
        own = texts[texts.claim == number]
        first = own.iloc[0]
        caveats = [_CAVEATS[x] for x in _CAVEATS if first.status == x or first.get(x)]
        caveats += WORDING[number].get("caveats", [])
        claim = [f"{number}. {claim_text(number)}.", *(f"*{each}*" for each in caveats[:1])]
        verdict = [f"**{first.verdict_text}**"]
        if stored is not None:
            same = stored.query("corpus == @beside and claim == @number").groupby("reading").verdict
            others = same.first().rename(_VERSIONS).items()
            verdict += [f"{version.title()}: {VERDICTS[each]}" for version, each in others]
        rows.append(map("<br>".join, [claim, verdict, _evidence(own)]))
    columns = ["The paper's claim", "Verdict", "The deciding check"]
    headings = {"check_text": "Check", "paper_text": "Paper", "needs_text": "We accept"}
    headings |= {"ours_text": "Ours", "outcome_text": "Outcome"}
    every = texts.set_index("claim").loc[numbers].dropna(subset="ours").rename_axis("Claim")
    every = every[list(headings)].rename(columns=headings)
    return say(
        table(pd.DataFrame(rows, columns=columns), markdown=columns),
        folded("Every check of these claims", table(every)),
    )
