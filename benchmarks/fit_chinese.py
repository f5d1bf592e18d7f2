"""Fits the default weights of Chinese spelling, and writes its weights.json.

They come from CSCD-NS (Hu, Meng and Zhou 2024). No sentence is kept: only how often each character
was typed for another. The figures that it prints are cross-validated.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from fit_checking import joined
from harness import Setup, setup, table
from rescorer.api import load, load_ngrams
from rescorer.io.pairs import Pair
from rescorer_plugins.languages.zh.channel import error_counts
from rescorer_plugins.languages.zh.model import MIXED
from rescorer_plugins.languages.zh.spelling import ChineseSpelling
from rescorer_plugins.spelling.correction import tuning
from rescorer_plugins.spelling.correction.corrector import Corrector, applied
from rescorer_plugins.spelling.correction.weights import SECOND, without_edits

SECOND_MODEL = "hf:google-bert/bert-base-chinese"
FOLDS = 4
THRESHOLD = 0.92
FIGURES = ["Precision", "Recall", "F1", "Correct sentences changed, %"]
OWN_WORD = {"to_own_word": 6.0}
# CSCD-NS is news in simplified characters, without headings. It has few of the listed misspellings,
# leaves many slips of function words unmarked, and has no user. So it cannot tell these weights.
NOT_FITTED = OWN_WORD | {
    "own_pair": 1.6,
    "technical": -1.5,
    "traditional": -0.7,
    "in_word_of_short_text": -0.9,
    "misspelling": 4.0,
    "particle_odds": 0.8,
    "particle_typed_usual": -0.5,
    "particle_typed_unusual": -6.5,
    "particle_of_attribute": 3.0,
    "zai_odds": 0.9,
    "zai_typed_usual": -1.2,
    "zai_typed_unusual": -5.0,
}
# These are added to the fitted weights. In other text than CSCD-NS, most wrong edits replace a real
# word, or complete a long word that the dictionary happens to have.
CAUTION = {"in_word": -1.5, "to_long_word": -1.0, "pair_known": 0.5, "change": 0.5}
WEIGHTS = Path(str(files("rescorer_plugins.languages.zh") / "weights.json"))

Row = tuple[str, str, str]
"""What was typed, what was meant, and what the corrector made of it."""


class Blank(ChineseSpelling):
    def default_weights(self) -> dict[str, float]:
        return without_edits(super().default_weights())


def pairs_of(bench: Setup, name: str) -> list[Pair]:
    lines = (bench.data / f"zh/{name}.tsv").read_text("utf-8").splitlines()
    return [(a, b) for a, b in (line.split("\t") for line in lines)]


def folds(
    pairs: Sequence[Pair], weights: Mapping[str, float], models: Sequence[str] = (MIXED,)
) -> Iterator[tuple[Corrector, Sequence[Pair]]]:
    """Give each fold the error counts of the other folds. Its own would seem infallible."""
    model, scorers = load_ngrams(models[0]), [*map(load, models[1:])]
    for fold in range(FOLDS):
        counts = error_counts([pair for n, pair in enumerate(pairs) if n % FOLDS != fold], {})
        yield Corrector(Blank(), model, scorers, {**weights, **counts}), pairs[fold::FOLDS]


def corrected(
    corrector: Corrector, pairs: Sequence[Pair], thresholds: Sequence[float]
) -> list[list[Row]]:
    """Return the pairs with their outputs, for each threshold."""
    results = corrector.correct_all([source for source, _ in pairs], min(thresholds))
    found = [*zip(pairs, results, strict=True)]
    return [[(*p, applied(p[0], each.edits, t).text) for p, each in found] for t in thresholds]


def strict(rows: Sequence[Row]) -> list[str]:
    """Return the `FIGURES`. A change is right only if it makes the whole sentence right."""
    right = sum(output == target != source for source, target, output in rows)
    proposed, wanted = (sum(row[0] != row[n] for row in rows) for n in (2, 1))
    alarms = sum(source == target != output for source, target, output in rows)
    ratios = [right / proposed, right / wanted, 2 * right / (proposed + wanted)]
    return [f"{100 * ratio:.1f}" for ratio in (*ratios, alarms / (len(rows) - wanted))]


def first_pass(pairs: Sequence[Pair]) -> dict[str, float]:
    """Fit the weights, and print what each fold gets with weights that the others gave."""
    present = Blank().default_weights()
    start = present | {name: present[name] - shift for name, shift in CAUTION.items()}
    examples = [tuning.examples_of(*fold)[0] for fold in folds(pairs, start)]

    def fitted(parts: list[tuning.Examples]) -> dict[str, float]:
        weights = start | joined(parts).fit(start, 1.0)
        cautious = {name: round(weights[name] + shift, 3) for name, shift in CAUTION.items()}
        return weights | cautious | NOT_FITTED | {"threshold": THRESHOLD}

    rows: dict[float, list[Row]] = {t: [] for t in sorted({0.7, 0.8, 0.9, THRESHOLD, 0.95})}
    for n in range(FOLDS):
        fold = [*folds(pairs, fitted(examples[:n] + examples[n + 1 :]))][n]
        for each, more in zip(rows.values(), corrected(*fold, [*rows]), strict=True):
            each += more
    table(["Threshold", *FIGURES], [[str(t), *strict(each)] for t, each in rows.items()])
    return fitted(examples)


def second_pass(pairs: Sequence[Pair], weights: Mapping[str, float]) -> dict[str, float]:
    """BERT is slow, so one fold serves. The threshold stays as it is."""
    fitted = tuning.fit_weights(*next(folds(pairs, weights, [MIXED, SECOND_MODEL])), strength=1.0)
    return {**weights, **fitted} | {SECOND + name: w for name, w in OWN_WORD.items()}


# The shipped weights of the second pass were fitted beside `zh`. `--only first` leaves them alone.
if __name__ == "__main__":
    with setup(__doc__) as bench:
        rows = pairs_of(bench, "cscd-ns")
        numbers = first_pass(rows)
        numbers = second_pass(rows, numbers) if bench.wants("second") else numbers
        ordered = dict(sorted(numbers.items())) | dict(sorted(error_counts(rows, {}).items()))
        WEIGHTS.write_text(json.dumps(ordered, indent=0, ensure_ascii=False) + "\n", "utf-8")
