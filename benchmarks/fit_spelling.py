"""Fits the default weights of the noisy channel and the edit costs of English, and writes both.

The edit costs come from TOEFL-Spell (Flor, Fried and Rozovskaya), Wikipedia's list of common
misspellings and aspell's test list. The other weights come from the sentences of the files that
docs/benchmarks.md credits. No word or sentence of them is kept.
"""

import json
import re
from importlib.resources import files
from pathlib import Path

from harness import Setup, setup
from rescorer.api import load, load_ngrams
from rescorer.correction import tuning
from rescorer.correction.corrector import Corrector
from rescorer.correction.weights import EDIT, SECOND, without_edits
from rescorer_plugins.applications.spelling import Spelling

SECOND_MODEL = "hf:HuggingFaceTB/SmolLM2-135M"
WITH_ERRORS = ["ewt", "holbrook", "jfleg", "wiki-realword"]
# Every sentence of those has an error, and most sentences of real text have none.
CLEAN_COPIES = 3
# The share of `clean` that the thresholds may change, with room for chance on other text.
FALSE_ALARMS, SECOND_FALSE_ALARMS = 1.7, 1.2
# The data has no personal word lists, and little fast typing, in which swaps are common. Its
# annotators left doubled words, articles and most names as they were. So these weights are set.
NOT_FITTED = re.compile(r"to_own_word|non_word_swap|doubled.*|misfit|name.*|acronym|moved_.*")
WEIGHTS = Path(str(files("rescorer.correction.noisy_channel") / "weights.json"))
EDIT_COSTS = Path(str(files("rescorer_plugins.languages.en") / "edit_costs.json"))


def pairs_of(bench: Setup, *names: str) -> list[tuning.Pair]:
    texts = ((bench.data / f"spelling/{name}.tsv").read_text() for name in names)
    return [(a, b) for text in texts for a, b in (line.split("\t") for line in text.splitlines())]


def fitted(corrector: Corrector, bench: Setup, rounds: int, limit: float) -> dict[str, float]:
    sentences = pairs_of(bench, *WITH_ERRORS, *["clean"] * CLEAN_COPIES)
    for _ in range(rounds):
        weights = tuning.fit_weights(corrector, sentences, strength=1.0)
        corrector.weights |= {
            name: w
            for name, w in weights.items()
            if not NOT_FITTED.fullmatch(name.removeprefix(SECOND))
        }
    results = tuning.sweep(corrector, pairs_of(bench, "clean"))
    threshold = min(t for t, rows in results.items() if 100 * rows[:, -1].mean() <= limit)
    return corrector.weights | {corrector.threshold_name: threshold}


def first_pass(bench: Setup) -> dict[str, float]:
    """It starts from the present weights, since those decide which candidates are seen."""
    application = Spelling()
    weights = without_edits(application.default_weights())
    weights |= application.learn(
        pairs_of(bench, "words-toefl", "words-wikipedia", "words-aspell"), {}
    )
    return fitted(Corrector(application, load_ngrams("en"), (), weights), bench, 3, FALSE_ALARMS)


def second_pass(bench: Setup, weights: dict[str, float]) -> dict[str, float]:
    first = {name: w for name, w in weights.items() if ":" not in name}
    start = {SECOND + name: w for name, w in first.items()}
    start |= {f"{SECOND}gain": 0.0, f"{SECOND}fit": 0.0}
    corrector = Corrector(Spelling(), load_ngrams("en"), [load(SECOND_MODEL)], weights)
    corrector.weights |= start
    return fitted(corrector, bench, 1, SECOND_FALSE_ALARMS)


def save(weights: dict[str, float]) -> None:
    costs = {name.removeprefix(EDIT): w for name, w in weights.items() if name.startswith(EDIT)}
    for path, numbers in {WEIGHTS: without_edits(weights), EDIT_COSTS: costs}.items():
        path.write_text(json.dumps(numbers, indent=0, sort_keys=True) + "\n")


if __name__ == "__main__":
    with setup(__doc__) as bench:
        save(second_pass(bench, first_pass(bench)))
