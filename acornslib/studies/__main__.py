"""Rebuild the stored results: `python -m acornslib.studies [NAME ...]`, or `make results`."""

import sys

from .._io.files import write_bundle
from .._io.parameters import refuse_unknown
from ..corpora import synthetic
from ..options import FrontEnd
from ..speech.encoding import label_audio
from .calibration import Calibration
from .controls import Controls
from .frequency import Frequency
from .infants import Infants
from .multiverse import Multiverse
from .power import Power
from .presentation import Presentation
from .study import Study
from .talkers import Talkers
from .verdicts import RealSpeech, Scorecard

# Power comes last: it reads the stored Talkers and Infants.
STUDIES: list[type[Study]] = [
    *(Calibration, RealSpeech, Scorecard, Controls, Multiverse),
    *(Talkers, Presentation, Frequency, Infants, Power),
]


def main(names: list[str]) -> None:
    refuse_unknown(names, ["labels", *(study.name for study in STUDIES)], "stored result")
    if "labels" in names:  # only on request: k-means on another CPU would move every result
        write_bundle(
            synthetic.LABELS, label_audio(synthetic.load(), FrontEnd(), None), compress=True
        )
    for study in STUDIES:
        if study.name in names or not names:
            print(f"Computing {study.name}", file=sys.stderr)
            study.store()


if __name__ == "__main__":
    main(sys.argv[1:])
