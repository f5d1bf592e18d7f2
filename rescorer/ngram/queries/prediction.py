"""The distribution of the next word, or of a word between two contexts."""

import re
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from rescorer.errors import RescorerError, check_count
from rescorer.ngram.queries.gaps import tokens_between_gaps
from rescorer.ngram.vocabulary_scorer import VocabularyScorer
from rescorer.ngram.words.vocabulary import BOS, EOS, MARKERS, UNK
from rescorer.plugins.contracts.prediction import Prediction
from rescorer.runtime.arrays import Array, top_indices

_GAP = re.compile(r"(?<![A-Za-z0-9_])_+(?![A-Za-z0-9_])")
_SENTENCE_END = re.compile(rf"(?:[.!?。！？]\W*|{MARKERS[EOS]}\s*)\Z")


class Predictor(Protocol):
    """A model's state in one text. Each method returns a new array of logs, by word id."""

    def read(self, ids: Sequence[int]) -> Array:
        """Append ids to the history, which `<s>` may start, and return log P(w | history)."""

    def filled_sentences(self, left: list[int], right: list[int]) -> Array:
        """Return log P(left w right), up to a constant. The history must still be empty."""


def predict(
    model: VocabularyScorer, predictor: Predictor, text: str, top: int | None, bos: bool
) -> list[Prediction]:
    """Return the likeliest words after a text, or for the one gap in it."""
    check_count("The number of words to predict", top)
    sides = _GAP.split(text)
    if len(sides) > 2:
        raise RescorerError("The text has more than one gap. Write _ for one word only.")
    # A space at the end is a token to some tokenizers, but only before a word.
    ends_in_space = len(sides) == 1 and text[-1:].isspace() and not model.backward
    tokens = tokens_between_gaps(model.tokenizer, [*sides, ""] if ends_in_space else sides)
    ids = [model.encode([text], spaced=[" ".join(side)])[0].tolist() for side in tokens]
    if len(sides) == 1:
        scores = predictor.read([BOS, *ids[0]] if bos else ids[0])
    else:
        (left, right), eos = ids, bool(_SENTENCE_END.search(sides[1][-20:]))
        if model.backward:
            left, right, bos, eos = right, left, eos, bos
        scores = predictor.filled_sentences(
            [BOS, *left] if bos else left, [*right, EOS] if eos else right
        )
        scores[[BOS, EOS]] = -np.inf
        if (total := np.logaddexp.reduce(scores)) > -np.inf:
            scores -= total
    if top is not None:
        scores[UNK] = -np.inf
    best = top_indices(scores, top)
    probabilities = np.exp(scores[best], dtype=float).tolist()
    return list(map(Prediction, model.vocabulary.texts(best), probabilities))
