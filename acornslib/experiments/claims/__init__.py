"""States the papers' 32 claims as code, and judges them on a cohort's responses."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ..learners.baselines import TEMPERED
from . import accuracy, keywords, thresholds  # noqa: F401  (each registers its claims)
from .checks import CLAIMS, NOT_TESTABLE, Check, Claim, effect, verdict
from .evidence import Evidence, NotTestable
from .sampling import Sampling

COLUMNS = [
    *("claim", "where", "text", "status", "leans_on_fit", "verdict", "effect", "note"),
    *("check", "kind", "unit", "criterion", "published", "ours", "low", "high"),
    *("learner_min", "learner_max", "published_in_range", "outcome", "met_by_chance"),
]
_SHOWN = 0.0005  # pages round to a tenth of a point, and must not contradict themselves


def _describe(check: Check, sampling: Sampling) -> dict[str, Any]:
    low, high = check.interval(sampling)
    learners, published = sampling.of_learners(check.values), check.published
    least, most = learners.min(), learners.max()
    if check.unit == "log-odds":  # only the pooled proportion has any
        least = most = float("nan")
    return {
        "check": check.label,
        "kind": check.kind,
        "unit": check.unit,
        "criterion": check.criterion(),
        "published": published,
        "ours": learners.mean(),
        "low": low,
        "high": high,
        "learner_min": least,
        "learner_max": most,
        "published_in_range": None
        if published is None
        else least - _SHOWN <= published <= most + _SHOWN,
        "outcome": check.outcome(sampling),
    }


def _for_learner(number: int, claim: Claim, learner: Mapping[str, Any]) -> Claim:
    """Mark what was fitted for this learner. The joint passes had claim 5 in view."""
    settings = learner.get("settings")
    if learner.get("learner") in TEMPERED:
        return claim._replace(status="empirical") if number == 12 else claim
    if not settings:
        status = "empirical" if claim.status == "fitted" else claim.status
        return claim._replace(status=status, leans_on_fit=False)
    is_fitted = number == 5 and settings.get("joint_iterations")
    return claim._replace(status="fitted") if is_fitted else claim


def judge_claims(evidence: Evidence | NotTestable, learner: Mapping[str, Any]) -> pd.DataFrame:
    """Return one row for each check of each claim, and one for a claim that cannot be tested.

    Args:
        evidence: Or the reason why there is none.
        learner: Its provenance: its name as `learner`, and `settings` if it is NMF.
    """
    rows = []
    for number, claim in sorted(CLAIMS.items()):
        claim = _for_learner(number, claim, learner)
        about = {"claim": number, **claim._asdict()}
        try:
            if isinstance(evidence, NotTestable):
                raise evidence
            checks, sampling = claim.test(evidence), evidence.sampling
        except NotTestable as reason:
            rows.append({**about, "verdict": NOT_TESTABLE, "note": str(reason)})
        else:
            about |= {"verdict": verdict(checks, sampling), "effect": effect(checks), "note": ""}
            rows += [about | _describe(check, sampling) for check in checks]
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.astype({"published": float, "published_in_range": "boolean"})
