"""The learner: its settings and their sources, its columns, and the calibration."""

import functools
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from ..._io import parameters as p
from ..._io.parameters import option
from ...experiment.model import Model
from ...options import OPTIONS, sort_options
from ...studies.calibration import Calibration, surface
from .. import charts
from ..charts import Chart
from ..cohort import OnCorpus
from ..text import speech_label, table

SOURCES = {
    "rank": "**Stated** in both papers",
    "label_weight": "**Cited**: related batch code gives labels and sound equal mass",
    "prior_mass": "**Chosen** in a pilot",
    "smoothing": "**Chosen** in a pilot",
    "train_iterations": "**Chosen** in a pilot: 10 or more learned later speakers worse",
    "forgetting": "**Fitted**, below",
    "test_iterations": "**Fitted**, below",
    "memory": "**Chosen**; the papers keep a few",
}


@dataclass(frozen=True, kw_only=True)
class Columns(OnCorpus):
    seed: int = option(0, p.whole(0), "The learner to look into")

    def settings_table(self) -> str:
        rows = (
            [
                f"`{name}`",
                value,
                OPTIONS[name].metadata["doc"],
                "Yours" if name in self.options else SOURCES[name],
            ]
            for name, value in asdict(self.settings).items()
        )
        return table(["Setting", "Value", "Meaning", "Source"], rows)

    @functools.cached_property
    def shares(self) -> dict[str, pd.DataFrame]:
        """Each column's make-up by keyword and by speaker, after mixed training."""
        speech = self.speech
        design = replace(
            sort_options(self.options).design, mixed=True, block_length=None, utterance_order=None
        )
        learner = Model.train(
            speech, condition=design, seed=self.seed, settings=self.settings
        ).learner
        sounds, labels = np.split(learner.components_.astype(float), [learner.n_features], axis=1)
        trained = speech.utterances.query("split == 'train'").groupby("speaker", sort=False).groups
        # A pair of labels belongs to each speaker as often as she produces it.
        produced = np.array(
            [speech.counts[np.array(rows)].mean(axis=0) for rows in trained.values()]
        )
        owned = produced / np.maximum(produced.sum(axis=0), 1e-12) @ sounds.T
        tables = {
            "Keyword": pd.DataFrame(labels.T, speech.keywords),
            "Speaker": pd.DataFrame(owned, list(trained)),
        }
        order = np.lexsort([table.to_numpy().argmax(axis=0) for table in reversed(tables.values())])
        return {
            name: (t / t.sum())[order]
            .set_axis(range(1, len(order) + 1), axis=1)
            .rename_axis(index=name, columns="Column of W, sorted")
            for name, t in tables.items()
        }

    def n_devoted(self, kind: str, share: float) -> int:
        return int((self.shares[kind].max() > share).sum())

    def chart(self) -> Chart:
        room = charts.MAX_ROWS // max(map(len, self.shares.values()))
        panels = {
            f"By {name.lower()}": charts.heatmap(
                cells.iloc[:, :room], "Share of the column", numbers=False
            )
            for name, cells in self.shares.items()
        }
        return charts.finish(
            charts.panels(panels, columns=1, height=None),
            "What the columns of W stand for",
            f"One learner, after mixed training on {speech_label(self.corpus)}.",
            "Two heat maps with a column for each column of W: its share of each keyword, and of "
            "each speaker.",
        )


def calibration() -> pd.DataFrame:
    return surface(Calibration.stored()["learners"])


def calibration_chart() -> Chart:
    errors = calibration().pivot(index="test_iterations", columns="forgetting", values="error")
    errors = errors.rename(index=str, columns="{:.3f}".format)
    return charts.finish(
        charts.heatmap(errors, "Error", top=0.3),
        "Calibration: distance from the two published numbers (points)",
        "Synthetic speech (text-to-speech). Root-mean-square error of the mean of "
        f"{Calibration().n_seeds} learners. "
        f"Lighter is closer. Stored; made by {Calibration.command()}.",
        "A grid of calibration errors by forgetting rate and test iterations.",
    )
