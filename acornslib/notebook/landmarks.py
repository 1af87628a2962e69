"""Where the papers' figures point, and the values that the papers give there."""

from typing import NamedTuple

import pandas as pd

from ..checks import refuse_unknown


class Landmarks(NamedTuple):
    """The people and places in a design that the papers' figures refer to.

    Attributes:
        first: The first trained speaker: the papers' A. If that one is never tested, the next
            stands in, and a note on the page says so.
        last: The last one: their D.
        first_end: Where the turn of `first` ends.
        end: Where training ends.
        blocks: From `speaker_blocks`, for `plot`. None if the speakers are interleaved.
        like_papers: Whether four blocked speakers say nine keywords, so that the published
            values can be drawn beside ours.
    """

    first: str
    last: str
    first_end: int
    end: int
    blocks: pd.DataFrame | None
    like_papers: bool

    def published(self, figure: str) -> pd.DataFrame:
        """Give the values that the papers state for a figure, as `plot.curves` takes them.

        The figure is `mixed`, `blocked` or `thresholds`. There are no rows unless `like_papers`.
        """
        first, last, turn, end = self.first, self.last, self.first_end, self.end
        figures: dict[str, list[tuple[object, ...]]] = {
            "mixed": [
                ("rule", "n_trained", "score", "note"),
                ("crisp", 180, 0.8, "the mean is above this"),
                ("crisp", 540, 0.9, "every speaker above this"),
                ("fuzzy", 180, 0.3, "about this"),
                ("fuzzy", end, 0.6, "about this"),
            ],
            "blocked": [
                ("speaker", "n_trained", "crisp", "note"),
                (first, turn, 1.0, "the first speaker"),
                (first, end, 0.72, "the first speaker"),
                (last, turn, 0.4, "the last speaker"),
                (last, 1.5 * turn, 0.7, "the last speaker"),
            ],
            "thresholds": [
                ("threshold", "n_trained", "correct", "note"),
                (0.4, turn, 1.0, "the first speaker"),
                (0.5, end, 0.18, "the first speaker"),
            ],
        }
        refuse_unknown([figure], figures, "figure")
        columns, *rows = figures[figure]
        return pd.DataFrame(rows if self.like_papers else [], columns=columns)
