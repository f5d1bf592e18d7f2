"""Puts in the listed names that a recogniser misheard, as logistic regression judges them."""

import json
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts import Language
from rescorer.ranking.logistic_regression import logistic_regression, softmax
from rescorer.runtime.arrays import Array
from rescorer.text.spacing import words_or_characters
from rescorer.transcripts.words import Edit, Word
from rescorer_plugins.speech.listed_words import marks_around
from rescorer_plugins.speech.revising.name_candidates import Candidate, candidates
from rescorer_plugins.speech.revising.name_features import Evidence, Surprisals, surprisals
from rescorer_plugins.speech.revising.name_labels import NO_DIFFERENCE, RIGHT
from rescorer_plugins.speech.revising.name_list import NameList
from rescorer_plugins.speech.revising.name_search import Speech, matches

WEIGHTS_FILE = Path(__file__).with_name("name_weights.json")
WEIGHTS: Mapping[str, float] = json.loads(WEIGHTS_FILE.read_bytes())
"""The default weight of each feature, which benchmarks/fit_names.py fits."""
_COLUMNS = [name.removeprefix("name:") for name in WEIGHTS]

# This is under a half, since a wrong name often replaces words that were wrong anyway.
LEAST_PROBABILITY = 0.35


class Proposals(NamedTuple):
    edits: list[Edit]
    features: Array
    """A row for each edit, with the columns of `WEIGHTS`."""


class NameFinder:
    def __init__(
        self, phrases: Sequence[str], language: Language, model: NgramModel | None
    ) -> None:
        self._names = NameList(phrases, language, model)

    def proposals(self, recordings: Sequence[Sequence[Word]]) -> list[Proposals]:
        """Return each recording's possible edits, which may overlap."""
        speech = Speech(recordings)
        found = candidates(speech, matches(speech, self._names), self._names)
        scored = [*zip(found, surprisals(speech, found, self._names), strict=True)]
        starts, places = speech.starts.tolist(), [each.match.start for each in found]
        cuts = [bisect_left(places, start) for start in starts]
        return [
            self._in_recording(speech, range(*bounds), dict(scored[first:after]))
            for bounds, (first, after) in zip(pairwise(starts), pairwise(cuts), strict=True)
        ]

    def _in_recording(
        self, speech: Speech, places: range, found: dict[Candidate, Surprisals]
    ) -> Proposals:
        evidence = Evidence(speech, places, found, self._names)
        edits, rows = [], []
        for each in found:
            spelling = self._names.respelled(each.heard, each.name) if each.is_exact else each.name
            if spelling != each.heard:
                features = {"respelling": 1.0} if each.is_exact else evidence.features(each)
                rows.append([features.get(name, 0) for name in _COLUMNS])
                edits.append(_edit(each, spelling, speech, places.start))
        return Proposals(edits, np.array(rows, float).reshape(-1, len(WEIGHTS)))


def _edit(each: Candidate, spelling: str, speech: Speech, offset: int) -> Edit:
    """Write a name among the marks of its span, in a recording that starts at `offset`."""
    start, stop = each.match.start, each.match.stop
    if spelling.islower() and each.heard[0].isupper() and not speech.follows[start]:
        spelling = spelling[0].upper() + spelling[1:]  # It starts a sentence.
    texts = words_or_characters(spelling)
    before, after = marks_around(spelling, each.opening, each.ending + each.closing)
    texts[0] = before + texts[0]
    texts[-1] += after
    words = [Word(text, speaker=speech.words[start].speaker) for text in texts]
    return Edit(start - offset, stop - offset, words)


def chosen(proposals: Proposals, weights: Mapping[str, float]) -> list[tuple[Edit, float]]:
    """Return the likeliest edits that do not overlap, in order, each with its probability."""
    odds = proposals.features @ [weights[name] for name in WEIGHTS]
    probabilities = softmax(odds, np.arange(len(odds)))
    gains = (probabilities - LEAST_PROBABILITY) * [len(edit.words) for edit in proposals.edits]
    kept, taken = [], set[int]()
    for n in sorted(np.flatnonzero(gains > 0).tolist(), key=lambda n: -gains[n]):
        edit = proposals.edits[n]
        if taken.isdisjoint(places := range(edit.start, edit.stop)):
            kept.append((edit, float(probabilities[n])))
            taken.update(places)
    return sorted(kept, key=lambda pair: pair[0].start)


def fitted_to_labels(
    labelled: Sequence[tuple[Proposals, Array]], prior: Mapping[str, float], strength: float
) -> dict[str, float]:
    features = np.concatenate([np.zeros((0, len(WEIGHTS))), *(p.features for p, _ in labelled)])
    labels = np.concatenate([np.zeros(0), *(each for _, each in labelled)])
    counts, centre = labels != NO_DIFFERENCE, np.array([prior[name] for name in WEIGHTS], float)
    weights = logistic_regression(features[counts], labels[counts] == RIGHT, centre, strength)
    return dict(zip(WEIGHTS, weights.tolist(), strict=True))
