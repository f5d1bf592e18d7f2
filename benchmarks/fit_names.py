"""Fits the weights by which `revise` puts in misheard names, and cross-validates them by call.

The data's list is long, and so are its recordings. For the weights to suit other users too, the fit
also sees each call with a short list of its own, and the calls cut into short utterances.
"""

import gzip
import json
import random
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from itertools import chain
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from harness import Setup, setup, table
from rescorer.ngram.model import NgramModel
from rescorer.plugins.languages import find_language
from rescorer.plugins.loading import load_model
from rescorer.runtime.arrays import Array
from rescorer.transcripts.words import Word, with_edits
from rescorer_plugins.speech.revising import names
from rescorer_plugins.speech.revising.name_labels import Labeller
from rescorer_plugins.speech.revising.names import NameFinder, Proposals

SYSTEMS = "espnet", "microsoft", "speechmatics", "google", "amazon"
FOLDS, STRENGTH, UTTERANCE_WORDS, RANDOM_NAMES = 11, 1.0, 25, 50
# These are set by hand, since the data has no confidences, no Chinese and a list in title case.
BY_HAND = {
    "name:respelling": 4.0,
    "name:doubt": 3.0,
    "name:likely_characters": -0.6,
    "name:other_syllables": -1.2,
}


class Call(NamedTuple):
    words: list[Word]
    listed: Sequence[str]
    proposals: Proposals
    labels: Array


class Calls:
    def __init__(self, bench: Setup) -> None:
        sys.path.append(str(bench.data.resolve().parent / "tools"))
        self.scorer, self.folder = import_module("score_calls"), bench.data / "calls"
        self.normalise = cache(self.scorer.normalise)
        self.labeller = Labeller(self.normalise)
        self.names = (self.folder / "names.txt").read_text("utf-8").splitlines()
        self.references = self.texts("reference")
        self.language, self.model = find_language("en"), load_model("en")

    def texts(self, system: str) -> list[str]:
        lines = gzip.decompress((self.folder / f"{system}.txt.gz").read_bytes()).decode()
        return [line.partition(" ")[2] for line in sorted(lines.splitlines())]

    def own_lists(self) -> list[list[str]]:
        """For each call, the names that occur in it, and as many others."""
        lists, draw = [], random.Random(0)
        for reference in self.references:
            text = f" {self.normalise(reference)} "
            said = [name for name in self.names if f" {self.normalise(name)} " in text]
            lists.append([*dict.fromkeys(said + draw.sample(self.names, len(said)))])
        return lists

    def proposed(
        self,
        system: str,
        lists: Sequence[Sequence[str]] = (),
        size: int = sys.maxsize,
        has_model: bool = True,
    ) -> list[Call]:
        """Propose names in each call, which is cut into utterances of `size` words."""
        model = self.model if has_model and isinstance(self.model, NgramModel) else None
        finder = cache(lambda listed: NameFinder(listed, self.language, model))
        calls = []
        for n, text in enumerate(self.texts(system)):
            words, listed = [*map(Word, text.split())], lists[n] if lists else self.names
            starts = range(0, len(words), size)
            parts = finder(tuple(listed)).proposals([words[at : at + size] for at in starts])
            edits = [
                edit._replace(start=edit.start + at, stop=edit.stop + at)
                for at, part in zip(starts, parts, strict=True)
                for edit in part.edits
            ]
            proposals = Proposals(edits, np.concatenate([part.features for part in parts]))
            labels = self.labeller.labels(words, edits, self.references[n])
            calls.append(Call(words, listed, proposals, labels))
        return calls

    def tally(self, calls: Sequence[Call], texts: Sequence[Sequence[Word]]) -> Counter[str]:
        """Count as the scorer does."""
        total: Counter[str] = Counter()
        for call, words, reference in zip(calls, texts, self.references, strict=True):
            said, got = self.normalise(reference), self.normalise(" ".join(w.text for w in words))
            listed = {*map(self.normalise, call.listed)}
            wanted, found = (self.scorer.occurrences(text, listed) for text in (said, got))
            total.update(
                words=len(said.split()),
                errors=Levenshtein.distance(said.split(), got.split()),
                names=wanted.total(),
                found=(wanted & found).total(),
                false=(found - wanted).total(),
            )
        return total

    def row(self, calls: Sequence[Call], folds: Sequence[Mapping[str, float]]) -> list[str]:
        revised = [
            with_edits(call.words, [e for e, _ in names.chosen(call.proposals, folds[n % FOLDS])])
            for n, call in enumerate(calls)
        ]
        both = self.tally(calls, [call.words for call in calls]), self.tally(calls, revised)
        return [
            " to ".join(f"{100 * each['errors'] / each['words']:.2f}" for each in both),
            " to ".join(f"{100 * each['found'] / each['names']:.1f}" for each in both),
            *(f"{both[1][count] - both[0][count]:+}" for count in ("found", "false")),
        ]


def fitted(conditions: Sequence[Sequence[Call]], left_out: int | None) -> dict[str, float]:
    calls = (call for each in conditions for n, call in enumerate(each) if n % FOLDS != left_out)
    labelled = [(call.proposals, call.labels) for call in calls]
    return names.fitted_to_labels(labelled, dict.fromkeys(names.WEIGHTS, 0.0), STRENGTH) | BY_HAND


def main(bench: Setup) -> None:
    data = Calls(bench)
    own = data.own_lists()
    seen = {system: data.proposed(system) for system in SYSTEMS}
    seen |= {f"{system}, short lists": data.proposed(system, own) for system in SYSTEMS[:3]}
    seen["google, utterances"] = data.proposed("google", size=UTTERANCE_WORDS)
    seen["amazon, short lists, utterances"] = data.proposed("amazon", own, UTTERANCE_WORDS)
    weights = {name: round(weight, 3) for name, weight in fitted([*seen.values()], None).items()}
    names.WEIGHTS_FILE.write_text(json.dumps(weights, indent=0) + "\n")

    folds = [fitted([*seen.values()], fold) for fold in range(FOLDS)]
    drawn = [random.Random(n).sample(data.names, RANDOM_NAMES) for n in range(len(own))]
    unseen = {
        "microsoft, no model": data.proposed("microsoft", has_model=False),
        "microsoft, random names": data.proposed("microsoft", drawn),
    }
    rows = chain(seen.items(), unseen.items())
    table(
        ["Transcript", "WER", "Names found, %", "Found", "False"],
        [[title, *data.row(calls, folds)] for title, calls in rows if bench.wants(title)],
    )


if __name__ == "__main__":
    with setup(__doc__) as bench:
        main(bench)
