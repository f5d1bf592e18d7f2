"""Fits the default weights of Chinese spelling, and writes its weights.json.

They come from CSCD-NS (Hu, Meng and Zhou 2024). Its first rows are held out, for chinese.py.
No sentence is kept: only how often each character was typed for another.
"""

import json
from importlib.resources import files
from pathlib import Path

from harness import Setup, setup
from rescorer.api import load, load_ngrams
from rescorer.correction import tuning
from rescorer.correction.corrector import Corrector
from rescorer.correction.weights import SECOND
from rescorer_plugins.languages.zh.channel import counted
from rescorer_plugins.languages.zh.spelling import ChineseSpelling

SECOND_MODEL = "hf:google-bert/bert-base-chinese"
HELD_OUT, FITTED = 1_000, 2_200
# The share of correct sentences that the thresholds may change, with room for chance.
FALSE_ALARMS = 3.5
# BERT's fitted threshold changes over 5% of the correct held-out sentences, so it is raised.
SECOND_THRESHOLD = 0.8
NOT_FITTED = {"to_own_word": 6.0}
WEIGHTS = Path(str(files("rescorer_plugins.languages.zh") / "weights.json"))


class Blank(ChineseSpelling):
    def default_weights(self) -> dict[str, float]:
        return {n: w for n, w in super().default_weights().items() if not n.startswith("edit:")}


def pairs_of(bench: Setup, name: str) -> list[tuning.Pair]:
    lines = (bench.data / f"zh/{name}.tsv").read_text("utf-8").splitlines()
    return [(a, b) for a, b in (line.split("\t") for line in lines)]


def fitted(corrector: Corrector, pairs: list[tuning.Pair], rounds: int) -> dict[str, float]:
    for _ in range(rounds):
        corrector.weights |= tuning.fit_weights(corrector, pairs, strength=1.0) | NOT_FITTED
    results = tuning.sweep(corrector, pairs)
    threshold = tuning.best_threshold(results, FALSE_ALARMS, 0.5)
    return corrector.weights | {corrector.threshold_name: threshold}


def first_pass(pairs: list[tuning.Pair]) -> dict[str, float]:
    """The weights are fitted on other rows than the counts, which would else seem infallible."""
    corrector = Corrector(Blank(), load_ngrams("zh"), (), counted(pairs[FITTED:], {}))
    return fitted(corrector, pairs[HELD_OUT:FITTED], 3)


def second_pass(pairs: list[tuning.Pair], weights: dict[str, float]) -> dict[str, float]:
    corrector = Corrector(Blank(), load_ngrams("zh"), [load(SECOND_MODEL)], weights)
    corrector.weights |= {SECOND + name: w for name, w in weights.items() if ":" not in name}
    corrector.weights |= {f"{SECOND}gain": 0.0, f"{SECOND}fit": 0.0}
    return fitted(corrector, pairs[HELD_OUT:FITTED], 1) | {f"{SECOND}threshold": SECOND_THRESHOLD}


def save(weights: dict[str, float], pairs: list[tuning.Pair]) -> None:
    weights = weights | counted(pairs[HELD_OUT:], {})
    ordered = sorted(weights.items(), key=lambda item: (item[0].startswith("edit:"), item[0]))
    WEIGHTS.write_text(json.dumps(dict(ordered), indent=0, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    with setup(__doc__) as bench:
        rows = pairs_of(bench, "cscd-ns")
        save(second_pass(rows, first_pass(rows)), rows)
