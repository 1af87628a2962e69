"""How often the cluster test errs. The chapter `power` describes this simulation, and quotes it."""

import numpy as np
import pandas as pd
import pytest
import scipy

from acornslib.notebook import estimate
from acornslib.stats import cluster_test

from ..notebooks import NOTEBOOKS

N_STUDIES = 1000


def simulate_looks(rng, liking, first_infant):
    shape = len(liking), 6, 20
    starts_anew = np.where(rng.random(shape) < 0.2, np.arange(20), 0)
    looks = np.where(rng.random(shape) < 0.2, np.nan, rng.random(shape) < liking[:, None, None])
    looks = np.take_along_axis(looks, np.maximum.accumulate(starts_anew, axis=2), axis=2)
    infant, _, time = np.indices(shape).reshape(3, -1)
    columns = {"infant": infant + first_infant, "time_ms": 100 * time, "look": looks.ravel()}
    return pd.DataFrame(columns).dropna()


def null_study(study, is_paired):
    """Say whether it finds a significant cluster, and whether any significant bin."""
    rng = np.random.default_rng([study, is_paired])
    liking, others = rng.beta(12, 6, (2, 20))
    first = simulate_looks(rng, liking, 0)
    second = simulate_looks(rng, liking, 0) if is_paired else simulate_looks(rng, others, 20)
    looks = pd.concat([first.assign(condition="a"), second.assign(condition="b")])
    options = {"levels": ["a", "b"], "over": "infant", "n_resamples": 499, "seed": study}
    clusters = cluster_test(looks, "look", between="condition", **options)
    return (clusters.p <= 0.05).any(), len(clusters) > 0


def rate(n_found):
    span = scipy.stats.binomtest(n_found, N_STUDIES).proportion_ci(method="wilson")
    return {"rate": n_found / N_STUDIES, "low": span.low, "high": span.high}


@pytest.mark.slow
@pytest.mark.parametrize("design", ["two groups", "within infants"])
def test_it_errs_in_one_study_of_twenty_as_the_book_says(design):
    found = [null_study(study, design == "within infants") for study in range(N_STUDIES)]
    cluster, any_bin = map(rate, np.sum(found, axis=0))
    assert cluster["low"] < 0.05 < cluster["high"]
    row = f"| {design} | {estimate(cluster, 'rate')} | {estimate(any_bin, 'rate')} |"
    assert row in NOTEBOOKS["your-infants"].read_text("utf-8")
