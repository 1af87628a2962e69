"""A run reduced to the tables of scores that a sweep keeps."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Self

import pandas as pd

from ..model.schedule import Blocks
from ..scores.scoring import judge, tabulate

THRESHOLDS = tuple(tenths / 10 for tenths in range(10))


class Summary(NamedTuple):
    """Four tidy tables, which may hold many runs.

    A keyword's test tokens are dealt alternately into two halves, so that the best keyword can
    be chosen on half 0 and measured on half 1.
    """

    keywords: pd.DataFrame  # checkpoint x speaker x keyword; `fuzzy_half` is over half 1
    thresholds: pd.DataFrame  # checkpoint x speaker x threshold, one kind of threshold at a time
    tokens: pd.DataFrame  # single responses, at a few checkpoints
    blocks: pd.DataFrame  # the trained speakers in order, and where their blocks end

    @classmethod
    def concat(cls, summaries: Iterable[Self]) -> Self:
        return cls(*(pd.concat(each, ignore_index=True) for each in zip(*summaries, strict=True)))

    def each(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> Self:
        return type(self)(*map(change, self))

    def labelled(self, **labels: Any) -> Self:
        """Put constant columns in front of every table."""
        return self.each(
            lambda table: table.assign(**labels)[list(dict.fromkeys([*labels, *table]))]
        )


def _token_checkpoints(blocks: Blocks) -> list[int]:
    """Return where claims look at single tokens: block ends, and half-way through block 2."""
    return sorted({*blocks.ends, blocks.at(min(1, len(blocks.ends) - 1), 1 / 2)})


def summarise(activations: pd.DataFrame, thresholds: Sequence[float] = THRESHOLDS) -> Summary:
    """Reduce one run's activations to a `Summary`."""
    blocks = Blocks(**activations.attrs["blocks"])
    judged = judge(activations)
    rows = judged.rows[["n_trained", "speaker", "keyword", "utterance"]]
    rows.attrs = {}
    judged = judged._replace(rows=rows)
    by = ["n_trained", "speaker", "keyword"]
    cells = rows.groupby(by)
    tokens = rows.assign(half=cells.cumcount() % 2, crisp=judged.crisp, fuzzy=judged.fuzzy)
    keywords = tabulate(judged, by, [(0.0, 0.0)])[[*by, "n", "chance", "crisp", "fuzzy"]]
    halves = tokens.fuzzy.where(tokens.half == 1).groupby(cells.ngroup())
    pairs = [(theta, 0.0) for theta in thresholds] + [(0.0, theta) for theta in thresholds]
    if (judged.target < 0).any():  # thresholds need one keyword
        pairs = []
    return Summary(
        keywords.assign(fuzzy_half=halves.mean().to_numpy()),
        tabulate(judged, by[:2], dict.fromkeys([(0.0, 0.0), *pairs])),
        tokens[tokens.n_trained.isin(_token_checkpoints(blocks))].reset_index(drop=True),
        pd.DataFrame({"speaker": blocks.speakers, "end": blocks.ends}),
    ).labelled(condition=activations.condition.iloc[0], seed=activations.seed.iloc[0])
