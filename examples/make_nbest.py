"""Make dev.jsonl and nbest.jsonl: a recogniser's output for the lines of sentences.txt.

The flite synthesiser (Debian: `apt install flite`) speaks each sentence in three voices, and
pocketsphinx decodes the speech. Its first pass has only the unigrams of its language model, which
leaves context to the rescorer. The two files share no sentence.
"""

import json
import math
import subprocess
import tempfile
import wave
from itertools import islice
from pathlib import Path
from typing import Any

from pocketsphinx import Decoder
from rich.progress import track

from rescorer.plugin_api import NgramModel
from rescorer_plugins.languages.en.model import EnglishModel

FOLDER = Path(__file__).parent
VOICES = ("slt", "rms", "awb")
LIST_SIZE = 10
SCORE_SHIFT = 1024  # pocketsphinx reports path scores divided by this.


def write_unigrams(model: NgramModel, path: Path) -> None:
    """Write a model without context. It has one bigram, since pocketsphinx needs an order 2."""
    values = next(model.listings()).log_probability / math.log(10)
    entries = [
        f"{max(value, -99):.4f}\t{word}\t0\n"
        for word, value in zip(model.words(), values, strict=True)
    ]
    path.write_text(
        f"\\data\\\nngram 1={len(entries)}\nngram 2=1\n\n\\1-grams:\n{''.join(entries)}\n"
        "\\2-grams:\n-9\t<s> </s>\n\n\\end\\\n"
    )


def recognise(decoder: Any, speech: Path) -> list[dict[str, Any]]:
    with wave.open(str(speech)) as audio:
        decoder.start_utt()
        decoder.process_raw(audio.readframes(audio.getnframes()), full_utt=True)
        decoder.end_utt()
    scores: dict[str, float] = {}
    for hypothesis in islice(decoder.nbest(), 200):
        # Dividing by the language weight puts the score on the scale of a log probability.
        score = math.log(hypothesis.score) * SCORE_SHIFT / decoder.config["bestpathlw"]
        scores[hypothesis.hypstr] = max(score, scores.get(hypothesis.hypstr, -math.inf))
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:LIST_SIZE]
    return [{"text": text, "scores": {"first_pass": round(scores[text], 3)}} for text in best]


def main() -> None:
    sentences = (FOLDER / "sentences.txt").read_text().splitlines()
    outputs: dict[str, list[str]] = {"nbest.jsonl": [], "dev.jsonl": []}
    with tempfile.TemporaryDirectory() as scratch:
        unigrams, speech = Path(scratch, "unigrams.arpa"), Path(scratch, "speech.wav")
        write_unigrams(EnglishModel().load("en"), unigrams)
        decoder = Decoder(lm=str(unigrams), loglevel="FATAL")
        for number, sentence in enumerate(track(sentences, "Decoding"), 1):
            for voice in VOICES:
                subprocess.run(["flite", "-voice", voice, "-t", sentence, "-o", speech], check=True)
                record = {
                    "id": f"{voice}-{number:02}",
                    "reference": sentence,
                    "candidates": recognise(decoder, speech),
                }
                outputs["nbest.jsonl" if number % 2 else "dev.jsonl"].append(json.dumps(record))
    for name, lines in outputs.items():
        (FOLDER / name).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
