"""The papers' 32 claims as code, and the scorecard that judges them on a cohort's summaries."""

from typing import Any

import pandas as pd

from ..experiment.summary import Summary
from . import accuracy, keywords, thresholds  # noqa: F401  (each registers its claims)
from .checks import CLAIMS, NOT_TESTABLE, Check, effect, verdict
from .evidence import Evidence, NotTestable

COLUMNS = [
    *("claim", "where", "text", "status", "leans_on_fit", "verdict", "effect", "note"),
    *("check", "kind", "unit", "criterion", "published", "ours", "low", "high"),
    *("learner_min", "learner_max", "published_in_range", "outcome"),
]


def _describe(check: Check) -> dict[str, Any]:
    low, high = check.interval()
    least, most, published = check.values.min(), check.values.max(), check.published
    return {
        "check": check.label,
        "kind": check.kind,
        "unit": check.unit,
        "criterion": check.criterion(),
        "published": published,
        "ours": check.values.mean(),
        "low": low,
        "high": high,
        "learner_min": least,
        "learner_max": most,
        "published_in_range": None if published is None else least <= published <= most,
        "outcome": check.outcome(),
    }


def judge_claims(summary: Summary) -> pd.DataFrame:
    """Return one row for each check of each claim, and one for a claim that cannot be tested."""
    evidence, rows = Evidence(summary), []
    for number, claim in sorted(CLAIMS.items()):
        about = dict(zip(COLUMNS, (number, *claim[:-1]), strict=False))
        try:
            checks = claim.test(evidence)
        except NotTestable as reason:
            rows.append({**about, "verdict": NOT_TESTABLE, "note": str(reason)})
        else:
            about |= {"verdict": verdict(checks), "effect": effect(checks), "note": ""}
            rows += [about | _describe(check) for check in checks]
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.astype({"published": float, "published_in_range": "boolean"})
