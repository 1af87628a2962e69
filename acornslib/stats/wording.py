"""Write the rows of tables of tests as the sentences of a paper's Results."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from ..prose import counted, decimal, escape, listing

FOR_THESE_WORDS = "significant for these words"


def p_text(p: float) -> str:
    return "*p* < 0.001" if p < 0.001 else f"*p* = {p:.3f}"


def t_text(t: float, df: float) -> str:
    return f"*t*({f'{df:.1f}'.removesuffix('.0')}) = {decimal(t, 2)}"


def span(start: float, end: float) -> str:
    return f"from {start:zg} to {end:zg} ms".replace("-", "−")


def clusters_in_words(clusters: pd.DataFrame, bin_ms: float, sides: Sequence[str]) -> Iterator[str]:
    """Word some rows of `cluster_test`. `sides` say what a positive and a negative cluster mean."""
    found = [
        f"{span(x.start - bin_ms / 2, x.end + bin_ms / 2)} ({sides[x.sum_t < 0]}; summed *t* = "
        f"{decimal(x.sum_t, 1)}, {p_text(x.p)})"
        for x in clusters.itertuples()
    ]
    yield f"It rested on {counted(len(found), 'cluster')}, {listing(found)}."
    yield "A cluster's limits do not establish when an effect starts or ends."


def _interval(row: Any, digits: int) -> str:
    return f"95% CI [{decimal(row.low, digits)}, {decimal(row.high, digits)}]"


def _p_values(test: Any, family: pd.DataFrame) -> str:
    plain, adjusted = p_text(test.p), p_text(test.p_holm)
    if family.p.count() < 2:
        return plain
    return f"{plain}, " * (test.p_holm >= 0.001) + f"Holm-adjusted {adjusted}"


def _statistics(test: Any, family: pd.DataFrame) -> str:
    return f"{t_text(test.t, test.df)}, {_p_values(test, family)}, *d* = {decimal(test.d, 2)}"


def _over_words(test: Any) -> str:
    if pd.isna(test.p_words):
        return "there were too few of them for a test over words"
    outcomes = {"significant": "the effect also held", FOR_THESE_WORDS: "the effect was not shown"}
    outcome = outcomes.get(test.verdict, "they were also compared")
    numbers = f"{t_text(test.t_words, test.df_words)}, {p_text(test.p_words)}"
    return f"{outcome} over the {test.n_words:g} words, {numbers}"


class Measure(NamedTuple):
    """Words a measure's tests. Each method takes a row, and the family that it is one of."""

    name: str
    units: str  # what was sampled, such as "children"
    digits: int = 3
    is_time: bool = False  # in ms

    def amount(self, value: float) -> str:
        return decimal(value, self.digits) + " ms" * self.is_time

    def described(self, mean: float, sd: float) -> str:
        spread = f", *SD* = {self.amount(sd)}" if pd.notna(sd) else ""
        return f"(*M* = {self.amount(mean)}{spread})"

    def against_chance(self, row: Any, family: pd.DataFrame) -> str:
        subject = f"{self.name} {self.described(row.mean, row.sd)}"
        if row.verdict == "no test":
            return f"{subject} could not be tested: the {self.units} were too few, or did not vary."
        side = "was above" if row.difference > 0 else "was below"
        side = side if row.verdict == "significant" else "did not differ significantly from"
        level = f" ({round(row.chance, 3):zg})" if pd.notna(row.chance) else ""
        return f"{subject} {side} chance{level}, {_statistics(row, family)}."

    def compared(self, test: Any, family: pd.DataFrame) -> Iterator[str]:
        first, second = (
            f"the {escape(x)} condition" for x in (test.level_first, test.level_second)
        )
        if pd.isna(test.difference):
            yield f"Too few {self.units} had data to compare {self.name} in {first} and {second}."
            return
        first += f" {self.described(test.mean_first, test.sd_first)}"
        second += f" {self.described(test.mean_second, test.sd_second)}"
        difference = self.amount(test.difference)
        if test.verdict == "no test":
            yield f"The difference in {self.name} between {first} and {second} was {difference}."
            yield f"It could not be tested: the {self.units} were too few, or did not vary."
            return
        sizes = ["shorter", "longer"] if self.is_time else ["lower", "higher"]
        finding = f"was {sizes[int(test.difference > 0)]} in {first} than in {second}"
        if test.verdict == "not significant":
            finding = f"did not differ significantly between {first} and {second}"
        scope = "for these words, " * (test.verdict == FOR_THESE_WORDS)
        yield f"{scope}{self.name} {finding}, {_statistics(test, family)}."
        design = "with data in both conditions" if test.test == "paired" else "in two groups"
        sample = f"{test.n:,} {self.units} {design}"
        yield f"The difference was {difference}, {_interval(test, self.digits)}, over {sample}."
        if pd.notna(test.n_words):
            yield f"The conditions differed in their words, and {_over_words(test)}."

    def correlated(self, fit: Any, family: pd.DataFrame, trait: str) -> str:
        if fit.verdict == "no test":
            cause = f"that needs four or more {self.units} whose values vary"
            return f"{self.name} could not be correlated with {trait}: {cause}."
        finding = "positively" if fit.r > 0 else "negatively"
        finding = finding if fit.verdict == "significant" else "not significantly"
        numbers = f"*r*({fit.n - 2}) = {decimal(fit.r, 2)}, {_interval(fit, 2)}"
        return (
            f"{self.name} was {finding} correlated with {trait}, {numbers}, "
            f"{_p_values(fit, family)}."
        )
