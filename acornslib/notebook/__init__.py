"""What a chapter needs and an analysis does not: parameters, stored results and computed prose."""

from ..prose import escape, listing
from .chapter import Chapter, start
from .landmarks import Landmarks
from .prose import direction, download, estimate, folded, percent, say, speech_label, table
from .stored import read_stored
from .verdicts import check_texts, claim_text, tally, verdict_table

__all__ = [
    "Chapter",
    "Landmarks",
    "check_texts",
    "claim_text",
    "direction",
    "download",
    "escape",
    "estimate",
    "folded",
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
