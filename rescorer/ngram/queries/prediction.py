"""The distribution of the next word, or of a word between two contexts."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rescorer.errors import RescorerError, check_count
from rescorer.ngram.queries.gaps import tokens_between_gaps
from rescorer.ngram.tables.hashed import key_of, split_keys
from rescorer.ngram.tables.scoring import score_rows
from rescorer.ngram.words.vocabulary import BOS, EOS, MARKERS, UNK
from rescorer.runtime.arrays import Array, top_indices

if TYPE_CHECKING:
    from rescorer.ngram.model import NgramModel

_GAP = re.compile(r"(?<![A-Za-z0-9_])_+(?![A-Za-z0-9_])")
_SENTENCE_END = re.compile(rf"(?:[.!?。！？]\W*|{MARKERS[EOS]}\s*)\Z")


class Prediction(NamedTuple):
    word: str
    probability: float


def predict(model: "NgramModel", text: str, top: int | None, bos: bool) -> list[Prediction]:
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


def next_word_scores(model: "NgramModel", history: Sequence[int]) -> Array:
    """log P(w | history) for every word id, by the back-off formula from order 1 up."""
    tables = model.tables
    scores = model.checked(model.unigrams())
    for order in range(2, min(len(tables.sizes), len(history) + 1) + 1):
        if order == 2:  # Only the words that have an entry at one order can have one at the next.
            ends = np.array([key_of(history[-1], 0), key_of(history[-1] + 1, 0)])
            _, words = split_keys(model.bigram_keys[slice(*model.bigram_keys.searchsorted(ends))])
            words = words[words.view(np.uint32) < len(scores)]  # A damaged table may have others.
        context = tables.slot_of(history[1 - order :])
        if context < 0:
            break
        scores += model.checked(tables.table(order - 1)["backoff"][context : context + 1])
        found, values = tables.find(order, context, words)
        words = words[found >= 0]
        scores[words] = values[found >= 0]
    return model.checked(scores)


def _filler_scores(model: "NgramModel", left: list[int], right: list[int]) -> Array:
    """log P(w | left, right), from the factors of the sentence's probability that depend on w."""
    reach = model.order - 1
    left, right = left[max(len(left) - reach, 0) :], right[:reach]
    rows = np.tile(np.array([*left, UNK, *right], np.int32), (len(model.vocabulary), 1))
    rows[:, len(left)] = np.arange(len(rows))
    scores = model.checked(score_rows(model.tables, rows, 1 + len(right)))
    scores[[BOS, EOS]] = -np.inf
    total = np.logaddexp.reduce(scores)
    return scores - total if total > -np.inf else scores
