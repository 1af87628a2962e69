"""`caregiver-y2`: real sentences from year 2 of the ACORNS Caregiver corpus, as frame labels.

The corpus is by Altosaar et al. (2010), and these files are from Räsänen & Rasilo (2015), whose
repository states no licence. There is one stream of 64 labels, and no audio.

The speakers share a script, so the split is by sentence, once for all of them. Otherwise a
"new" speaker's test sentences would have been trained word for word in other voices.
"""

import numpy as np
import pandas as pd

from .._io.download import Source, fetch
from .corpus import CORE, Corpus, FrameLabels

_REPOSITORY = (
    "https://raw.githubusercontent.com/SPEECHCOG/jointmodel_2015/"
    "0fd8ac83feb361d520bb25e0d5f776f9bbbe65df"
)
FRAMES = Source(
    "caregiver-y2/all_talkers_cg_cb64.mat",
    f"{_REPOSITORY}/demo/all_talkers_cg_cb64.mat",
    "71868705f88072b998517d93f7fbc42bd1d8440201c8d60fc0993e51aa57c773",
)
TRANSCRIPTS = Source(
    "caregiver-y2/annoinfo.mat",
    f"{_REPOSITORY}/exp6/data/annoinfo.mat",
    "59435f3d298145703798cfb091a08cc115d652f3f45ac7d283d2dff1c9965f8d",
)
KEYWORDS = {"ball", "banana", "bottle", "car", "cat", "cow", "duck", "fish", "toy"}
N_TRAIN, N_TEST = 60, 20
N_LABELS, FRAME_S = 64, 0.01


def _sentences(filenames: np.ndarray, word_numbers: np.ndarray, words: np.ndarray) -> pd.DataFrame:
    """List the sentences of two or more words that hold exactly one keyword."""
    rows = {}
    for row, (filename, numbers) in enumerate(zip(filenames, word_numbers, strict=True)):
        said = [word for word in words[numbers[numbers > 0] - 1] if word not in ("#h", "<sil>")]
        keywords = [word for word in said if word in KEYWORDS]
        if len(said) >= 2 and len(keywords) == 1:
            *_, speaker, name = filename.split("/")
            rows[row] = name.removesuffix(".wav"), speaker, keywords[0], " ".join(said)
    return pd.DataFrame.from_dict(rows, "index", columns=[*CORE[:3], "text"])


def _split(sentences: pd.DataFrame) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    chosen = []
    for _, rows in sentences.groupby("keyword"):
        times_said = pd.crosstab(rows.text, rows.speaker)
        once_by_all = times_said.index[(times_said == 1).all(axis=1)]
        tested = rows.text.isin(rng.choice(once_by_all, N_TEST, replace=False))
        trained = rows[~tested].groupby("speaker").sample(N_TRAIN, random_state=rng)
        chosen += [rows[tested].assign(split="test"), trained.assign(split="train")]
    return pd.concat(chosen).sort_index(kind="stable")[[*CORE, "text"]]


def load() -> Corpus:
    from scipy.io import loadmat

    files = [fetch(FRAMES), fetch(TRANSCRIPTS)]
    frames, transcripts = (loadmat(file, squeeze_me=True, struct_as_record=False) for file in files)
    notes = transcripts["annoinfo"]
    utterances = _split(_sentences(frames["filenames"], notes.wordtag, notes.wordtag_list))
    sequences = frames["data"][utterances.index]
    lengths = np.array([len(sequence) for sequence in sequences])
    labels = FrameLabels(np.concatenate(sequences).astype(int)[:, None] - 1, lengths, [N_LABELS])
    return Corpus(
        "caregiver-y2",
        utterances.reset_index(drop=True),
        lengths * FRAME_S,
        labels=labels,
        sources=files,
    )
