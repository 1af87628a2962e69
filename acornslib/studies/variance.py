"""Child, item and trial variance: the model `y ~ 1 + (1 | child) + (1 | item)`, fitted by REML."""

import numpy as np
import pandas as pd
from scipy import linalg, optimize, sparse


def variance_components(y: pd.Series, child: pd.Series, item: pd.Series) -> dict[str, float]:
    """Return the intercept and the three standard deviations; NaN if the data are too few."""
    names = ["mean_logit", "child_sd", "item_sd", "trial_sd"]
    codes = [np.zeros(len(y), int), pd.factorize(child)[0], pd.factorize(item)[0]]
    sizes = [code.max() + 1 for code in codes]
    if len(y) <= sum(sizes) or not y.var() > 0:
        return dict.fromkeys(names, np.nan)
    rows, values = np.arange(len(y)), y.to_numpy()
    design = sparse.hstack([sparse.csr_array((np.ones(len(y)), (rows, code))) for code in codes])
    gram, projected = (design.T @ design).toarray(), design.T @ values
    is_random = np.diag(np.repeat([0.0, 1, 1], sizes))

    def solve(relative_sds: np.ndarray) -> tuple[float, float, float]:
        """Penalised least squares, as in lme4: the deviance, intercept and residual variance."""
        scale = np.repeat([1, *relative_sds], sizes)
        factor = linalg.cho_factor(gram * np.outer(scale, scale) + is_random)
        effects = linalg.cho_solve(factor, scale * projected)
        variance = (values @ values - effects @ (scale * projected)) / (len(y) - 1)
        deviance = 2 * np.log(np.diag(factor[0])).sum() + (len(y) - 1) * np.log(variance)
        return deviance, effects[0], variance

    best = optimize.minimize(lambda sds: solve(sds)[0], [0.5, 0.5], method="Nelder-Mead").x
    _, intercept, variance = solve(best)
    return dict(zip(names, [intercept, *np.sqrt(variance) * np.abs([*best, 1])], strict=True))
