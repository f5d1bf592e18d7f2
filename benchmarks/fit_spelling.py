"""Fits the default weights of the noisy channel and the edit costs of English, and writes them.

The edit costs come from TOEFL-Spell (Flor, Fried and Rozovskaya), Wikipedia's list of common
misspellings and aspell's test list. The other weights come from the sentences of the files that
docs/benchmarks.md credits. No word or sentence of them is kept.
"""

import json
import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np

from harness import Setup, setup
from rescorer.api import load, load_ngrams
from rescorer.io.pairs import Pair
from rescorer.plugins.contracts import Scorer
from rescorer_plugins.spelling.applications import Spelling
from rescorer_plugins.spelling.correction import tuning
from rescorer_plugins.spelling.correction.corrector import Corrector
from rescorer_plugins.spelling.correction.weights import CONTEXT, EDIT, SECOND, without_edits

SECOND_MODEL = "hf:HuggingFaceTB/SmolLM2-135M"
WITH_ERRORS = ["ewt", "holbrook", "jfleg", "wiki-realword"]
FOLDS = 5
# Every sentence of those has an error, and most sentences of real text have none.
CLEAN_COPIES = 3
# The share of `clean` that the thresholds may change, with room for chance on other text.
FALSE_ALARMS, SECOND_FALSE_ALARMS = 1.1, 1.0
# The prior is around 0, and not the present weights, so that a fit knows only its own rows.
STRENGTH = 0.1
# The data has no personal word lists, and little fast typing, in which swaps are common. Its
# annotators left doubled words, articles and most names as they were, and it has few accents, rare
# words or plural possessives. So these weights are set.
NOT_FITTED = re.compile(
    r"to_own_word|non_word_swap|doubled.*|misfit|name.*|acronym|moved_.*"
    r"|accent.*|defensible|rare|possessive_.*|plural_possessive"
)
FOLDER = Path(str(files("rescorer_plugins.spelling.noisy_channel")))
EDIT_COSTS = Path(str(files("rescorer_plugins.languages.en") / "edit_costs.json"))

Weights = dict[str, float]


def pairs_of(bench: Setup, *names: str) -> list[Pair]:
    texts = ((bench.data / f"spelling/{name}.tsv").read_text() for name in names)
    return [(a, b) for text in texts for a, b in (line.split("\t") for line in text.splitlines())]


def fold_of(pair: Pair) -> int:
    """Go by the correct text, so that a sentence has one fold in all the files that have it."""
    return zlib.crc32("".join(filter(str.isalpha, pair[1].lower())).encode()) % FOLDS


def corrector_with(weights: Mapping[str, float], others: Sequence[Scorer] = ()) -> Corrector:
    return Corrector(Spelling(), load_ngrams("en"), others, weights)


def fitter(bench: Setup, corrector: Corrector) -> Callable[[int | None], Weights]:
    """Return a function that fits the corrector's last pass, leaving out one fold or None."""
    faulty, clean = pairs_of(bench, *WITH_ERRORS), pairs_of(bench, "clean")
    examples, (proposals, choices, _) = tuning.examples_of(corrector, faulty + clean)
    ends = np.cumsum([len(source) + 2 for source, _ in faulty + clean])
    rows = ends.searchsorted(proposals.spans[choices.nodes, 0], "right")
    folds = np.array([*map(fold_of, faulty + clean)])[rows]
    counts = np.where(rows < len(faulty), 1, CLEAN_COPIES)
    is_second, present = bool(corrector.others), dict(corrector.weights)
    columns = {n: c for n, c in examples.columns.items() if n.startswith(SECOND) == is_second}
    fixed = {n: present[n] for n in columns if NOT_FITTED.fullmatch(n.removeprefix(SECOND))}

    def fit(left_out: int | None) -> Weights:
        own = examples._replace(columns=columns, counts=counts * (folds != left_out))
        strengths = np.array([1e9 if name in fixed else STRENGTH for name in columns])
        if is_second:  # It has fewer examples, so its prior is the first pass on the same rows.
            first = first_pass(left_out)
            prior = {name: first.get(name.removeprefix(SECOND), 0.0) for name in columns}
            weights = first | own.fit(prior, 10 * strengths)
        else:
            weights = present | own.fit(fixed, strengths)
        corrector.weights = weights
        results = tuning.sweep(corrector, [pair for pair in clean if fold_of(pair) != left_out])
        limit = SECOND_FALSE_ALARMS if is_second else FALSE_ALARMS
        threshold = min(t for t, each in results.items() if 100 * each[:, -1].mean() <= limit)
        return weights | {corrector.threshold_name: threshold}

    first_pass = fitter(bench, corrector_with(present)) if is_second else fit
    return fit


def write(path: Path, numbers: Mapping[str, float]) -> None:
    path.write_text(json.dumps(numbers, indent=0, sort_keys=True) + "\n")


if __name__ == "__main__":
    with setup(__doc__) as bench:
        words = pairs_of(bench, "words-toefl", "words-wikipedia", "words-aspell")
        costs = Spelling().learn(words, {})
        write(EDIT_COSTS, {name.removeprefix(EDIT): cost for name, cost in costs.items()})
        # Each fit starts from the present weights, since those decide which candidates are seen.
        for name, weights in (("weights", {CONTEXT: 0.0}), ("weights_with_context", {})):
            for _ in range(2):
                weights = fitter(bench, corrector_with(weights))(None)
            if bench.wants("second") and weights[CONTEXT]:
                weights = fitter(bench, corrector_with(weights, [load(SECOND_MODEL)]))(None)
            write(FOLDER / f"{name}.json", without_edits(weights))
