"""Make the `synthetic` corpus: text-to-speech on the design of the two papers.

    pip install piper-tts huggingface_hub soundfile soxr
    python data/synthetic/generate.py OUT_DIR

Piper draws fresh noise on every call, so a rerun gives an equivalent corpus and not the same
one. After replacing the shipped corpus, run `make results ONLY=labels`, then `make results`.
"""

import argparse
import csv
import hashlib
from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

VOICES = {
    "A": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "B": "en/en_US/john/medium/en_US-john-medium",
    "C": "en/en_GB/cori/high/en_GB-cori-high",
    "D": "en/en_US/norman/medium/en_US-norman-medium",
}
KEYWORDS = ["bath", "book", "bottle", "car", "daddy", "mummy", "nappy", "shoe", "telephone"]
CARRIERS = [
    "{} is over here.",
    "{}, can you see it?",
    "{} comes closer.",
    "Where is the {} now?",
    "What a nice {} that is.",
    "Is the {} here?",
    "Show the {} to me.",
    "Look at the {}.",
    "Here is a {}.",
    "Do you see the {}?",
]
N_TAKES = 8  # of each carrier: 80 tokens of each keyword by each speaker
N_TEST_TAKES = 2
RATE_HZ = 16_000
GAP_S = 0.1
OPUS_COMPRESSION = 0.945  # libsndfile's scale; about 20 kbit/s


def speak(voice: PiperVoice, text: str, length_scale: float) -> np.ndarray:
    """Return one sentence at 16 kHz, a whole number of milliseconds long."""
    chunks = list(voice.synthesize(text, SynthesisConfig(length_scale=length_scale)))
    samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
    samples = 0.7 * soxr.resample(samples, chunks[0].sample_rate, RATE_HZ)
    return np.pad(samples, (0, -len(samples) % (RATE_HZ // 1000)))


def record_speaker(speaker: str, folder: Path, rng: np.random.Generator) -> list[dict[str, str]]:
    """Write one speaker's Opus file and return its manifest rows."""
    hf_hub_download("rhasspy/piper-voices", f"{VOICES[speaker]}.onnx.json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", f"{VOICES[speaker]}.onnx"))
    rows: list[dict[str, str]] = []
    digests = set()
    gap = np.zeros(int(GAP_S * RATE_HZ), dtype=np.float32)
    with soundfile.SoundFile(
        folder / f"{speaker}.opus",
        "w",
        RATE_HZ,
        1,
        format="OGG",
        subtype="OPUS",
        compression_level=OPUS_COMPRESSION,
    ) as audio:
        position = 0
        for keyword in KEYWORDS:
            for number, carrier in enumerate(CARRIERS):
                text = carrier.format(keyword).capitalize()
                tested = rng.choice(N_TAKES, N_TEST_TAKES, replace=False)
                for take in range(N_TAKES):
                    samples = speak(voice, text, rng.uniform(0.95, 1.25))
                    digests.add(hashlib.sha256(samples.tobytes()).digest())
                    audio.write(np.concatenate([samples, gap]))
                    rows.append(
                        {
                            "path": f"{speaker}.opus",
                            "speaker": speaker,
                            "keyword": keyword,
                            "utterance": f"{speaker}-{keyword}-{number * N_TAKES + take:02}",
                            "split": "test" if take in tested else "train",
                            "start_s": f"{position / RATE_HZ:.3f}",
                            "end_s": f"{(position + len(samples)) / RATE_HZ:.3f}",
                            "text": text,
                        }
                    )
                    position += len(samples) + len(gap)
            print(speaker, keyword, flush=True)
    if len(digests) < len(rows):
        raise RuntimeError(f"Speaker {speaker} said two utterances identically.")
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the synthetic corpus with Piper.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    rows = [row for speaker in VOICES for row in record_speaker(speaker, folder, rng)]
    with (folder / "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
