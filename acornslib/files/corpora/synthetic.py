"""Loads `synthetic`: text-to-speech on the papers' design, which is shipped for use offline.

Its default codebooks and frame labels are shipped too, because MFCCs and k-means round
differently from one CPU to the next. `make results ONLY=labels` makes them again.
"""

from dataclasses import replace

from ..disk import shipped
from .corpus import Corpus
from .manifest import read_manifest

LABELS = shipped("data", "synthetic", "labels.zip")


def load() -> Corpus:
    corpus = read_manifest(shipped("data", "synthetic", "manifest.csv"), trusted=True)
    return replace(corpus, name="synthetic", stored_labels=LABELS)
