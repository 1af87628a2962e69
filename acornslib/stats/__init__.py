"""Gives means, differences and clusters in time, for any table: a model's or children's.

Rows are first averaged within each *unit*, such as a run or a child, so that every unit counts
once. Groups come in the order in which the table first names them. `bootstrap` differs in both: it
resamples whole units and takes their rows as they are, and it sorts its groups.

If `over` is not given and the table has no `seed`, the unit is the `child`, or else the
`participant`. Names that differ only in case or spacing are one, and the level `1A+1B` pools two.
Units that do not vary give no interval and no p.
"""

from .clusters import cluster_test
from .gaps import effect_gaps
from .means import contrast, mean_ci
from .resampling import bootstrap

__all__ = ["bootstrap", "cluster_test", "contrast", "effect_gaps", "mean_ci"]
