"""Word error rates of ASR rescoring with the default model."""

import gzip
import json
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from harness import Setup, run, setup, table
from rescorer.plugin_api import Array

SETS = [
    "librispeech-dev-clean",
    "librispeech-dev-other",
    "atis",
    "commonvoice-rankonly",
    "tedlium3-rankonly",
]
WRITTEN = "whisper-tiny-en"
"""These lists have case, digits and punctuation, so they are measured by Whisper's normaliser."""
SEEDS = range(3)

# Each row is the weights of margin, copies, dropped_letters, lm:en and oov:en.
GRID = np.array(
    [
        (1, copies, -letter * lm, lm, -unknown * lm)
        for copies, letter, lm, unknown in product(
            (0.25, 0.5, 1), (1, 2, 3), (0.04, 0.07, 0.1), (0, 4, 8)
        )
    ]
)
FEATURES = "margin", "copies", "dropped_letters", "lm:en", "oov:en"


def rescore(bench: Setup, lists: Path, *options: object) -> Any:
    output = bench.scratch / "out.jsonl"
    return json.loads(run("rescorer", "rescore", lists, *options, "-o", output, "--json").output)


def halves(bench: Setup, lists: Path) -> tuple[Path, Path]:
    lines = gzip.decompress(lists.read_bytes()).splitlines(keepends=True)
    first, second = bench.scratch / "first.jsonl", bench.scratch / "second.jsonl"
    first.write_bytes(b"".join(lines[: len(lines) // 2]))
    second.write_bytes(b"".join(lines[len(lines) // 2 :]))
    return first, second


def cross_validated(bench: Setup, lists: Path) -> float:
    """The WER of the whole file, where each half is rescored with weights from the other."""
    first, second = halves(bench, lists)
    errors = words = 0
    for test, dev in ((first, second), (second, first)):
        size = sum(len(json.loads(line)["reference"].split()) for line in test.open())
        errors += rescore(bench, test, "--tune", dev)["rescored"] * size
        words += size
    return errors / words


def tuned(bench: Setup) -> None:
    rows = []
    for name in SETS:
        lists = bench.lists(f"asr-{name}")
        itself = rescore(bench, lists, "--tune", lists)
        figures = [
            itself["first_pass"],
            cross_validated(bench, lists),
            itself["rescored"],
            itself["oracle"],
        ]
        rows.append([name, *(f"{figure:.2f}" for figure in figures)])
    table(["Lists", "First pass", "Held out", "Tuned on itself", "Oracle"], rows)
    clean, other = (bench.lists(f"asr-{name}") for name in SETS[:2])
    across = rescore(bench, other, "--tune", clean)["rescored"]
    print(f"dev-other, tuned on dev-clean: {across:.2f}")


def untuned_errors(bench: Setup, name: str, normalise: Callable[[str], str]) -> Array:
    """Count a set's words, and its errors in the first pass, by default, and with each of GRID."""
    bench_lists, output = bench.lists(f"asr-{name}"), bench.scratch / "out.jsonl"
    run("rescorer", "rescore", bench_lists, "-o", output)
    totals = np.zeros(3 + len(GRID))
    for record in map(json.loads, output.open()):
        winner, reference = record["candidates"][0], normalise(record["reference"]).split()
        candidates = sorted(record["candidates"], key=lambda each: each["features"]["rank"])
        texts = [normalise(each["text"]).split() for each in candidates]
        errors = np.array([Levenshtein.distance(text, reference) for text in texts])
        values = np.array([[each["features"][f] for f in FEATURES] for each in candidates])
        chosen = [0, int(winner["features"]["rank"]), *(values @ GRID.T).argmax(axis=0)]
        totals += [len(reference), *errors[chosen]]
    return totals


def untuned(bench: Setup) -> None:
    """Measure the default weights, and for each set the weights that the other sets would choose.

    Those are the ones with the best mean gain, among all that harm none of the other sets.
    """
    from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

    normalisers = dict.fromkeys(SETS, str) | {WRITTEN: EnglishTextNormalizer({})}
    counts = np.array([untuned_errors(bench, *each) for each in normalisers.items()])
    words, first_pass, by_default, by_grid = counts[:, 0], counts[:, 1], counts[:, 2], counts[:, 3:]
    rows = []
    for n, name in enumerate(normalisers):
        ratios = np.delete(by_grid / first_pass[:, None], n, axis=0)
        chosen = np.argmin(ratios.mean(axis=0) + (ratios.max(axis=0) > 1))
        errors = first_pass[n], by_default[n], by_grid[n, chosen]
        rows.append([name, *(f"{100 * count / words[n]:.2f} ({count:,.0f})" for count in errors)])
    table(["WER (errors)", "First pass", "Default weights", "Chosen on the other sets"], rows)


def over_seeds(bench: Setup, lists: Path, *options: object) -> str:
    """The WER with the default seed, and the mean and the range over all of SEEDS."""
    found = [rescore(bench, lists, *options, "--seed", seed)["rescored"] for seed in SEEDS]
    return f"{found[0]:.2f} ({np.mean(found):.2f}, {min(found):.2f} to {max(found):.2f})"


def context(bench: Setup) -> None:
    clean, other = (bench.lists(f"asr-{name}") for name in SETS[:2])
    both = ["--documents-from-ids", "--recombine"]
    parts = both[:0], both[:1], both[1:], both
    rows = [
        [
            f"`{' '.join(options)}`" if options else "Neither",
            f"{rescore(bench, other, *options)['rescored']:.2f}",
            over_seeds(bench, other, "--tune", clean, *options),
        ]
        for options in parts
    ]
    table(["dev-other", "Untuned", "Tuned on dev-clean (mean, range)"], rows)


def mixtures(bench: Setup) -> None:
    rows = []
    for name in (*SETS, WRITTEN):
        lists, normalise = bench.lists(f"asr-{name}"), ["--normalise=whisper"] * (name == WRITTEN)
        results = [
            rescore(bench, lists, *normalise, *tuning, *mixing)
            for tuning in ([], ["--folds", 5])
            for mixing in ([], ["--recombine"])
        ]
        figures = [each["rescored"] for each in results] + [each["oracle"] for each in results[:2]]
        rows.append([name, *(f"{figure:.2f}" for figure in figures)])
    table(["Lists", "Untuned", "Mixed", "Five folds", "Mixed", "Oracle", "Mixed"], rows)


def names(bench: Setup) -> None:
    given = bench.lists(f"asr-{WRITTEN}"), "--normalise", "whisper"
    listed = "--words", bench.data / "speech/names.txt"
    before, after = (rescore(bench, *given, *each)["rescored"] for each in ((), listed))
    print(f"{WRITTEN}, untuned: {before:.2f}, and with the names {after:.2f}")


if __name__ == "__main__":
    with setup(__doc__) as bench:
        for part in (untuned, tuned, context, mixtures, names):
            if bench.wants(part.__name__):
                part(bench)
