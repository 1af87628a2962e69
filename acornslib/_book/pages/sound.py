"""From sound to counts: one utterance, at each step of the front end."""

import base64
import functools
import io
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from IPython.display import Audio
from PIL import Image, ImageOps

from ..._io import parameters as p
from ..._io.parameters import option
from ...corpora import load_corpus
from ...corpora.audio import RATE_HZ, ClipReader
from ...corpora.corpus import Corpus
from ...errors import InputError
from ...options import FrontEnd, sort_options
from ...speech.encoding import label_frames
from ...speech.features import STREAMS, log_mel_spectra
from .. import charts
from ..charts import Chart, Palette
from ..cohort import OnCorpus
from ..text import escape, say, speech_label, table

_NO_AUDIO = "This corpus comes as frame labels, so there is nothing to hear or to see at this step."


@dataclass(frozen=True, kw_only=True)
class Sound(OnCorpus):
    utterance: str | None = option(
        None, p.optional(p.text), "The utterance to show; the first if unset"
    )

    @functools.cached_property
    def _corpus(self) -> Corpus:
        return load_corpus(self.corpus)

    @property
    def front_end(self) -> FrontEnd:
        return sort_options(self.options).front_end

    @functools.cached_property
    def index(self) -> int:
        names = self._corpus.utterances.utterance.tolist()
        if self.utterance and self.utterance not in names:
            raise InputError(
                f"There is no utterance {self.utterance!r}. The first is {names[0]!r}."
            )
        return names.index(self.utterance or names[0])

    @functools.cached_property
    def labels(self) -> np.ndarray:
        return label_frames(self._corpus, self.front_end)[0].of(self.index)

    @property
    def description(self) -> str:
        row = self._corpus.utterances.iloc[self.index]
        words = f"“{row['text']}”" if row.get("text") else f"“{row.keyword}”"
        return f"{words}, by speaker {row.speaker}: {speech_label(self.corpus)}."

    def _samples(self) -> np.ndarray:
        with ClipReader() as reader:
            return reader.read(self._corpus.clips[self.index])

    def _time_axis(self) -> alt.X:
        return charts.axis("Time (s)", domain=[0, len(self.labels) * self.front_end.hop_ms / 1000])

    def listen(self) -> Any:
        return Audio(self._samples(), rate=RATE_HZ) if self._corpus.clips else say(_NO_AUDIO)

    def spectrogram(self) -> Any:
        if not self._corpus.clips:
            return say(_NO_AUDIO)
        (decibels,) = log_mel_spectra([self._samples()], self.front_end)
        grey = np.interp(decibels[::-1], (decibels.max() - 70, decibels.max()), (0, 255))
        image, file = Image.fromarray(grey.astype(np.uint8)), io.BytesIO()
        ImageOps.colorize(image, "#10173a", "#fdf0a0", mid="#b5367a").save(file, "PNG")
        corners = {
            "x": 0,
            "x2": len(self.labels) * self.front_end.hop_ms / 1000,
            "y": 0,
            "y2": len(decibels),
            "url": f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}",
        }
        bands = alt.Y(
            "y:Q",
            title="Mel band (0 to 8 kHz)",
            scale=alt.Scale(nice=False),
            axis=alt.Axis(grid=False),
        )
        chart = alt.Chart(pd.DataFrame([corners]), width=560, height=170).mark_image(
            aspect=False, aria=False
        )
        return charts.finish(
            chart.encode(self._time_axis(), bands, x2="x2:Q", y2="y2:Q", url="url:N"),
            "The spectrogram",
            f"{self.description} Brighter is louder.",
            "A mel spectrogram of one utterance: energy by time and frequency band.",
        )

    def label_chart(self) -> Chart:
        streams = STREAMS[: self.labels.shape[1]]
        frames = pd.DataFrame(self.labels, columns=streams)
        frames["x"] = (frames.index + 0.5) * self.front_end.hop_ms / 1000
        data, palette = (
            frames.melt("x", var_name="series", value_name="label"),
            Palette("Stream", streams),
        )
        chart = alt.Chart(charts.thin(data), width=560, height=220).mark_point(
            filled=True, size=20, opacity=0.9
        )
        return charts.finish(
            chart.encode(
                self._time_axis(),
                alt.Y("label:Q", title="Label (an arbitrary number)"),
                palette.colour(),
                palette.shape(),
                tooltip=["series:N", "label:Q"],
            ),
            "The labels",
            self.description,
            "The label of each frame over time. Runs of one label mark steady sounds.",
        )

    def pair_chart(self) -> Chart:
        lag, static = self.front_end.lags[0], self.labels[:, 0]
        pairs = pd.DataFrame({"first": static[:-lag], "second": static[lag:]}).value_counts(
            sort=False
        )
        chart = alt.Chart(pairs.reset_index().head(charts.MAX_ROWS), width=560, height=280)
        return charts.finish(
            chart.mark_circle(color=charts.OTHER_COLOURS[0], opacity=0.7).encode(
                alt.X("first:Q", title="A frame's label"),
                alt.Y("second:Q", title=f"The label {lag * self.front_end.hop_ms} ms later"),
                alt.Size("count:Q", title="Count", legend=alt.Legend(tickMinStep=1)),
                tooltip=["first:Q", "second:Q", "count:Q"],
            ),
            "The co-occurrences of the static stream",
            self.description,
            "Counts of label pairs at one lag. Few pairs occur, and the larger counts lie on "
            "the diagonal.",
        )

    def counts_table(self) -> str:
        counts = self._corpus.counts_table()
        rows = ([escape(speaker), split, *row] for (speaker, split), row in counts.iterrows())
        return table(["Speaker", "Split", *map(escape, counts.columns)], rows)
