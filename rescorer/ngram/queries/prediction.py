"""The distribution of the next word, or of a word between two contexts."""

import re
from typing import NamedTuple

import numpy as np

from rescorer.errors import RescorerError, check_count
from rescorer.ngram.backoff_scorer import BackoffScorer
from rescorer.ngram.queries.gaps import tokens_between_gaps
from rescorer.ngram.tables import recursion
from rescorer.ngram.words.vocabulary import BOS, EOS, MARKERS, UNK
from rescorer.runtime.arrays import Array, top_indices

_GAP = re.compile(r"(?<![A-Za-z0-9_])_+(?![A-Za-z0-9_])")
_SENTENCE_END = re.compile(rf"(?:[.!?。！？]\W*|{MARKERS[EOS]}\s*)\Z")


class Prediction(NamedTuple):
    word: str
    probability: float


def predict(model: BackoffScorer, text: str, top: int | None, bos: bool) -> list[Prediction]:
    """Return the likeliest words after a text, or for the one gap in it."""
    check_count("The number of words to predict", top)
    sides = _GAP.split(text)
    if len(sides) > 2:
        raise RescorerError("The text has more than one gap. Write _ for one word only.")
    # A space at the end is a token to some tokenizers, but only before a word.
    ended = len(sides) == 1 and text[-1:].isspace() and not model.backward
    tokens = tokens_between_gaps(model.tokenizer, sides + [""] * ended)
    ids = [model.encode([text], spaced=[" ".join(side)])[0].tolist() for side in tokens]
    if len(sides) == 1:
        scores = next_word_scores(model, [BOS] * bos + ids[0])
    else:
        ends = [bos, bool(_SENTENCE_END.search(sides[1][-20:]))]
        if model.backward:
            ids.reverse()
            ends.reverse()
        scores = _filler_scores(model, [BOS] * ends[0] + ids[0], ids[1] + [EOS] * ends[1])
    if top is not None:
        scores[UNK] = -np.inf
    best = top_indices(scores, top)
    probabilities = np.exp(scores[best], dtype=float).tolist()
    return list(map(Prediction, model.vocabulary.texts(best), probabilities))


def next_word_scores(model: BackoffScorer, history: list[int]) -> Array:
    """Give log P(w | history) for every word id."""
    return model.checked(recursion.next_word_scores(model.tables, history))


def _filler_scores(model: BackoffScorer, left: list[int], right: list[int]) -> Array:
    """Give log P(w | left, right) for every word id w.

    Only the factors of the sentence's probability that depend on w are computed, and the results
    are normalised over the vocabulary.
    """
    reach = model.order - 1
    left, right = left[max(len(left) - reach, 0) :], right[:reach]
    rows = np.tile(np.array([*left, UNK, *right], np.int32), (len(model.vocabulary), 1))
    rows[:, len(left)] = np.arange(len(rows))
    scores = model.checked(recursion.score_rows(model.tables, rows, 1 + len(right)))
    scores[[BOS, EOS]] = -np.inf
    total = np.logaddexp.reduce(scores)
    return scores - total if total > -np.inf else scores
