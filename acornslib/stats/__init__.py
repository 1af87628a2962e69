"""Means, differences and clusters in time, for any table: a model's or children's.

Rows are first averaged within each *unit*, such as a seed or a child, so that every unit counts
once. Groups come in the order in which the table first names them. `bootstrap` differs in both: it
resamples whole units and takes their rows as they are, and it sorts its groups.
"""

from .clusters import cluster_test
from .means import contrast, mean_ci
from .resampling import bootstrap

__all__ = ["bootstrap", "cluster_test", "contrast", "mean_ci"]
