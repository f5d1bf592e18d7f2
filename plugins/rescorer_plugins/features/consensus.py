from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from rescorer.plugin_api import Array, Batch, CandidateList, Feature, progress
from rescorer.runtime.threads import slices
from rescorer.text.spacing import words_or_characters
from rescorer_plugins.metrics.chrf import f_score, pairwise_statistics

_MAX_VOTERS = 200  # This bound keeps the time linear in the length of a list.


class Consensus(Feature):
    """Minimum Bayes risk: the mean chrF, or minus the word edits, against its list's candidates."""

    def __init__(self, by: Literal["words", "chrf"] = "words") -> None:
        self._name = f"consensus:{by}"
        self._agreement = _minus_edits if by == "words" else _chrf

    def columns(self, lists: Sequence[CandidateList]) -> dict[str, Array]:
        batch, parts = Batch.of(lists), []
        with progress("Comparing candidates", len(lists)) as advance:
            for start, end in pairwise(batch.starts.tolist()):
                texts = batch.texts[start:end]
                voters = texts[:_MAX_VOTERS]
                for part in slices(len(texts), 1_000):
                    parts.append(self._agreement(texts[part], voters).mean(axis=1))
                advance(1)
        return {self._name: np.concatenate(parts)}


def _chrf(texts: Sequence[str], voters: Sequence[str]) -> Array:
    return f_score(pairwise_statistics(texts, voters))


def _minus_edits(texts: Sequence[str], voters: Sequence[str]) -> Array:
    words = ([words_or_characters(text) for text in side] for side in (texts, voters))
    return -cdist(*words, scorer=Levenshtein.distance, dtype=np.int32)
