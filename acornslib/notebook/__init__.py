"""What a chapter needs and an analysis does not: parameters, stored results and computed prose."""

from ..prose import escape, listing
from .chapter import Chapter, Landmarks, start
from .prose import direction, download, estimate, percent, say, speech_label, table
from .stored import read_stored
from .verdicts import check_texts, tally, verdict_table

__all__ = [
    "Chapter",
    "Landmarks",
    "check_texts",
    "direction",
    "download",
    "escape",
    "estimate",
    "listing",
    "percent",
    "read_stored",
    "say",
    "speech_label",
    "start",
    "table",
    "tally",
    "verdict_table",
]
