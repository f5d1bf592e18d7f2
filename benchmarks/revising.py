"""`rescorer revise` on Earnings-21: its accuracy beside SCTK's rover, its speed and its growth.

`--only fit` fits the default weights of the vote, and writes them to the package.
"""

import gzip
import json
import runpy
import subprocess
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

import rescorer
from harness import Setup, measure, setup, table
from rescorer.plugins.languages import find_language
from rescorer.plugins.normaliser import Normaliser
from rescorer.ranking.tuning import cross_validation
from rescorer.transcripts.reading import Transcript, read_transcript
from rescorer_plugins.speech.calibration import Calibration
from rescorer_plugins.speech.revising.reviser import Judges, Reviser
from rescorer_plugins.speech.revising.risk import Choices
from rescorer_plugins.speech.revising.voting import DEFAULTS_FILE, Settings

SYSTEMS = "espnet", "microsoft", "speechmatics", "google", "amazon"
FITTED = SYSTEMS, SYSTEMS[:3], SYSTEMS[:1:-1], SYSTEMS[:2], SYSTEMS[2:4], SYSTEMS[::-4]
FOLDS, STRENGTH = 4, 10.0
# These are set and not fitted. The calls have no confidences, and their systems are about equally
# good, whereas a user's first transcript is often far better than the others.
SET = {"confidence": 1.0, "first": 1.0, "trust": 2.5}
ENGLISH = find_language("en")
WHISPER = cache(Normaliser("whisper", ENGLISH))


def path(bench: Setup, name: str) -> Path:
    return bench.data / f"calls/{name}.txt.gz"


@cache
def transcript(bench: Setup, name: str) -> Transcript:
    return read_transcript(path(bench, name))


@cache
def reviser(bench: Setup, names: Sequence[str], has_model: bool) -> Reviser:
    judges = Judges(ENGLISH, {"en": rescorer.load("en")} if has_model else {}, None)
    transcripts = [transcript(bench, name) for name in names]
    return Reviser(transcripts, [transcript(bench, "reference")], judges)


@cache
def examples(bench: Setup, has_model: bool) -> tuple[Choices, np.ndarray]:
    """Return the choices of several sets of systems, and the call of each."""
    votes = [reviser(bench, names, has_model).vote for names in FITTED]
    parts, calls = zip(*(vote.labelled(WHISPER) for vote in votes), strict=True)
    names = [name for name in votes[0].features if name not in SET and "transcript:" not in name]
    return Choices.concatenate(parts, names), np.concatenate(calls)


def fitted(choices: Choices) -> Settings:
    settings = Settings({}, Calibration()).fitted(choices, STRENGTH)
    return settings._replace(weights={**settings.weights, **SET})


def fit(bench: Setup) -> None:
    content = {}
    for key, has_model in ("with", True), ("without", False):
        weights, calibration = fitted(examples(bench, has_model)[0])
        families = {name.removesuffix(":en"): weight for name, weight in weights.items()}
        content[key] = {"weights": families, "calibration": calibration}
    DEFAULTS_FILE.write_text(json.dumps(content, indent=2) + "\n")


@cache
def held_out(bench: Setup, has_model: bool) -> list[Settings]:
    """Return settings for each call, which were fitted on the other folds."""
    choices, calls = examples(bench, has_model)
    folds = cross_validation(len(transcript(bench, "reference").recordings), FOLDS)
    settings = [(fitted(choices.select(np.isin(calls, rest))), len(part)) for rest, part in folds]
    return [each for each, count in settings for _ in range(count)]


@cache
def scorer(bench: Setup) -> dict[str, Any]:
    """Load the scorer, and let it remember the references that it has normalised."""
    score = runpy.run_path(str(bench.data.parent / "tools/score_calls.py"))["score"]
    score.__globals__["read"] = cache(score.__globals__["read"])
    return score.__globals__


def wer(bench: Setup, texts: Mapping[str, str]) -> str:
    normal = {call: scorer(bench)["normalise"](text) for call, text in texts.items()}
    return f"{scorer(bench)['score'](bench.data / 'calls', normal)['wer']:.2f}"


def texts_of(transcript: Transcript) -> dict[str, str]:
    return {id: " ".join(w.text for w in words) for id, words in transcript.recordings.items()}


def voted(bench: Setup, names: Sequence[str], has_model: bool) -> str:
    draft = reviser(bench, names, has_model).voted(held_out(bench, has_model))
    return wer(bench, texts_of(draft.transcript))


def rover(bench: Setup, names: Sequence[str]) -> str:
    """Vote on normalised words, without times. rover's memory grows with the square of its input,
    so each call is cut at phrases that all the transcripts share."""
    systems = [texts_of(transcript(bench, name)) for name in names]
    calls = {call: _cut([WHISPER(system[call]) for system in systems]) for call in systems[0]}
    return wer(
        bench, {k: " ".join(_rover(bench.scratch, each) for each in v) for k, v in calls.items()}
    )


def _rover(folder: Path, texts: Sequence[str]) -> str:
    options: list[object] = ["-o", result := folder / "rover.ctm", "-m", "meth1", "-a", 1, "-c", 0]
    for n, words in enumerate(map(str.split, texts)):
        lines = (f"a 1 {k / 100:.2f} 0.01 {word} 1.0\n" for k, word in enumerate(words))
        (ctm := folder / f"{n}.ctm").write_text("".join(lines))
        options += "-h", ctm, "ctm"
    subprocess.run(["sctk", "rover", *map(str, options)], check=True, capture_output=True)
    return " ".join(line.split()[4] for line in result.read_text().splitlines())


def _cut(texts: list[str]) -> list[list[str]]:
    parts, words = [], texts[0].split()
    for start in range(100, len(words) - 100, 50):
        phrase = f" {' '.join(words[start : start + 4])} "
        places = [text.find(phrase) for text in texts]
        if min(places) > 0 and all(text.count(phrase) == 1 for text in texts):
            parts.append([text[:place] for text, place in zip(texts, places, strict=True)])
            texts = [text[place:] for text, place in zip(texts, places, strict=True)]
    return [*parts, texts]


def accuracy(bench: Setup) -> None:
    table(
        ["Transcripts", "rover", "`revise -m none`", "`revise`"],
        [
            [len(names), rover(bench, names), voted(bench, names, False), voted(bench, names, True)]
            for names in (SYSTEMS[:2], SYSTEMS[:3], SYSTEMS)
        ],
    )


def pairs(bench: Setup) -> None:
    alone = {name: wer(bench, texts_of(transcript(bench, name))) for name in SYSTEMS}
    rows = []
    for names in combinations(SYSTEMS, 2):
        orders = (voted(bench, order, True) for order in (names, names[::-1]))
        rows.append([", ".join(names), alone[names[0]], *orders])
        reviser.cache_clear()
    table(["Transcripts", "The better alone", "The better first", "The worse first"], rows)


def speed(bench: Setup) -> None:
    """The calls take some twenty hours, so half of them as one line are a recording of ten."""

    def joined(name: str, words: int) -> Path:
        lines = gzip.decompress(path(bench, name).read_bytes()).decode().splitlines()
        sizes = np.cumsum([*map(len, transcript(bench, "reference").recordings.values())])
        own = lines[: int(sizes.searchsorted(words)) + 1]
        file = bench.scratch / f"{name}-{words}.txt"
        file.write_text(" ".join(line.partition(" ")[2] for line in own) + "\n")
        return file

    inputs = {
        "All the calls": [path(bench, name) for name in SYSTEMS],
        "One short recording": [joined(name, 8_000) for name in SYSTEMS],
        "One long recording": [joined(name, 90_000) for name in SYSTEMS],
    }
    options = ["--words", bench.data / "calls/names.txt", "-o", bench.scratch / "revised.txt"]
    commands = {job: ["rescorer", "revise", *files, *options] for job, files in inputs.items()}
    measure({"warm-up": commands["One short recording"]}, 1)
    rows = []
    for job, (seconds, peak, _) in measure(commands, bench.runs).items():
        words = sum(map(len, read_transcript(inputs[job][0]).recordings.values()))
        rows.append([job, f"{words:,}", f"{seconds:.1f}", f"{peak / 1e6:.0f}"])
    table(["Five transcripts, with the names", "Words", "Seconds", "Peak MB"], rows)


if __name__ == "__main__":
    with setup(__doc__) as bench:
        for part in (speed, fit, accuracy, pairs):
            if bench.wants(part.__name__) and (bench.only or part is not fit):
                part(bench)
