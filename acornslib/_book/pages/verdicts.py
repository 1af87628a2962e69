"""The scorecard as text: in brief, claim by claim, and check by check."""

import html
from collections.abc import Iterable
from typing import Any

import pandas as pd

from ..._io.tables import select
from ...claims.checks import CLAIMS, NOT_REPLICATED, NOT_TESTABLE, REPLICATED, VERDICTS
from ...studies.verdicts import Scorecard
from ..cohort import Cohort
from ..text import Estimate, decimal, escape, listing, speech_heading, speech_label, table

SYMBOLS = dict(zip(VERDICTS, "✓◐?✗–", strict=True))
READINGS = {"default": "calibrated", "converged": "converged"}
KEY = (
    "† Fitted or arithmetic, and so left out of the tally. "
    "‡ On `synthetic` with the calibrated test, this depends on a fitted setting."
)


def _verdict(verdict: str) -> str:
    return f"{SYMBOLS[verdict]}\u00a0{verdict.removesuffix(' on this corpus')}"


def _claim(row: Any) -> str:
    return f"{row.text}{' †' * (row.status != 'empirical')}{' ‡' * bool(row.leans_on_fit)}"


def _number(value: float, unit: str) -> str:
    if unit == "log-odds":
        return decimal(value, 2)
    return decimal(100 * value) + ("%" if unit == "%" else "")


def _ours(row: Any) -> str:
    ours = Estimate(row.ours, row.low, row.high)
    return {"%": ours.full, "points": ours.points, "log-odds": ours.log_odds}[row.unit]


def _paper(row: Any) -> str:
    return "" if pd.isna(row.published) else _number(row.published, row.unit)


def tally(checks: pd.DataFrame) -> str:
    """Count the empirical claims by verdict: a column a corpus, and a number a reading."""
    claims = select(checks, status="empirical").drop_duplicates(["corpus", "reading", "claim"])
    corpora = dict(list(claims.groupby("corpus", sort=False)))

    def cell(own: pd.DataFrame, verdict: str) -> str:
        counts = (own.verdict == verdict).groupby(own.reading, sort=False).sum()
        return " / ".join(map(str, counts))

    shown = [v for v in VERDICTS if v != NOT_TESTABLE or (claims.verdict == v).any()]
    rows = ([_verdict(v), *(cell(own, v) for own in corpora.values())] for v in shown)
    readings = " / ".join(READINGS[reading] for reading in claims.reading.unique())
    return table([f"Claims ({readings})", *(escape(speech_heading(c)) for c in corpora)], rows)


def overview(checks: pd.DataFrame) -> str:
    """One row a claim, and one symbol for each corpus and reading."""
    corpora, rows = checks.corpus.unique(), []
    for number, own in checks.drop_duplicates(["corpus", "reading", "claim"]).groupby("claim"):
        cells = [" / ".join(select(own, corpus=corpus).verdict.map(SYMBOLS)) for corpus in corpora]
        rows.append([number, _claim(own.iloc[0]), *(cell.replace(" ", "\u00a0") for cell in cells)])
    key = ", ".join(map(_verdict, VERDICTS))
    return f"{table(['', 'Claim', *map(escape, corpora)], rows)}\n\n{key}. {KEY}"


def _check_rows(own: pd.DataFrame, converged: pd.DataFrame) -> Iterable[list[str]]:
    for row in own.dropna(subset="check").itertuples():
        learners = f"{_number(row.learner_min, row.unit)} to {_number(row.learner_max, row.unit)}"
        if not pd.isna(row.published):
            learners += ", with the paper's" if row.published_in_range else ", without the paper's"
        others = [
            f"{_ours(o)} {o.outcome}" for o in select(converged, check=row.check).itertuples()
        ]
        yield [
            row.check,
            _paper(row),
            row.criterion,
            f"{_ours(row)} {row.outcome}",
            learners,
            *others,
        ]


def details(checks: pd.DataFrame) -> str:
    """Every check of every claim, folded away by corpus."""
    parts = []
    for corpus, of_corpus in checks.groupby("corpus", sort=False):
        header = ["Check", "Paper", "Needs", "Ours", "Single learners"]
        header += ["Ours, converged"] * (of_corpus.reading.nunique() > 1)
        parts.append(
            "<details class='answer'><summary>Every check on "
            f"{html.escape(speech_label(corpus))}</summary>"
        )
        for number, both in of_corpus.groupby("claim"):
            own, first = select(both, reading="default"), both.iloc[0]
            verdicts = [
                f"{_verdict(r.verdict)} ({READINGS[r.reading]})"
                for r in both.drop_duplicates("reading").itertuples()
            ]
            parts.append(
                f"**{number}. {_claim(first)}** ({first['where']}): {'; '.join(verdicts)}."
            )
            rows = list(_check_rows(own, select(both, reading="converged")))
            parts.append(table(header, rows) if rows else f"It cannot be tested, for {first.note}.")
        parts.append("</details>")
    return "\n\n".join(parts)


def _decisiveness(row: Any) -> int:
    """Rank a claim's checks in the order in which they decide its verdict."""
    if row.outcome == "fails":
        return 0 if row.kind == "pattern" else 2
    return 1 if row.outcome == "inconclusive" else 3


def chapter_verdicts(cohort: Cohort, numbers: Iterable[int]) -> str:
    """End a replication chapter: each claim's first check, and its verdict under both readings."""
    stored = select(Scorecard.stored()["checks"], corpus=cohort.corpus, reading="converged")
    comparable = not stored.empty and not cohort.options and cohort.n_seeds == Scorecard().n_seeds
    rows = []
    for number in numbers:
        own = select(cohort.checks, claim=number)
        row = min(own.itertuples(), key=_decisiveness)
        evidence = f"Not here: {row.note}."
        if row.verdict != NOT_TESTABLE:
            paper = f"; the paper has {_paper(row)}" if _paper(row) else ""
            evidence = f"{row.check}: {_ours(row)}{paper}. Needs {row.criterion}."
        verdict = f"**{_verdict(row.verdict)}**"
        if comparable:
            verdict += f"<br>Converged: {_verdict(select(stored, claim=number).verdict.iloc[0])}"
        rows.append([f"**{number}. {_claim(row)}**<br>{evidence}", verdict])
    note = f" The converged verdicts are stored; `{Scorecard.command()}` makes them."
    return (
        f"{table(['Claim, and its deciding check', 'Verdict'], rows)}\n\n{KEY}{note * comparable} "
        "The [scorecard](scorecard.ipynb) gives the rules and every check."
    )


def unanimous(checks: pd.DataFrame, verdict: str) -> list[int]:
    """Return the empirical claims that get one verdict on every corpus, under every reading."""
    agree = (
        select(checks, status="empirical")
        .groupby("claim")
        .verdict.agg(lambda v: (v == verdict).all())
    )
    return agree.index[agree].tolist()


def in_words(checks: pd.DataFrame, verdict: str) -> str:
    return (
        "\n".join(f"- {CLAIMS[number].text}." for number in unanimous(checks, verdict)) or "None."
    )


def agreement(checks: pd.DataFrame) -> str:
    """Say which claims get the same verdict everywhere, and which turn on the test."""
    lines = [
        f"- Replicated throughout: {listing(unanimous(checks, REPLICATED))}.",
        f"- Failed throughout: {listing(unanimous(checks, NOT_REPLICATED))}.",
    ]
    for corpus, own in checks.groupby("corpus", sort=False):
        if own.reading.nunique() > 1:
            differs = own.groupby("claim").verdict.nunique() > 1
            changed = listing(differs.index[differs])
            lines.append(f"- Changed by convergence, on {escape(speech_label(corpus))}: {changed}.")
    return "\n".join(lines)
