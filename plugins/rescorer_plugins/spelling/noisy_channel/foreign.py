"""Finds the sentences that are not in the lexicon's language, with a likelihood ratio test.

Each hypothesis is a mixture. The language draws most of its words from the lexicon, and the rest
are typos or come from a model of letters. Another language draws most from the model of letters,
and meets a word of the lexicon by chance or by borrowing, which favours common words less. So a
common word is evidence for the language, and one that is neither known nor a typo is against it.
"""

import math
from collections.abc import Sequence

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer_plugins.spelling.noisy_channel.deletion_index import Spelled
from rescorer_plugins.spelling.noisy_channel.error_model import MAX_LENGTH, edit_distances
from rescorer_plugins.spelling.noisy_channel.letters import spelling_costs
from rescorer_plugins.spelling.noisy_channel.lexicon import Lexicon

_OWN_SHARE, _OTHER_SHARE = 0.9, 0.3  # The share of words that come from the lexicon.
_TYPO = math.log(1e-4)  # The probability of one particular slip in a word.
_FOREIGN_LETTER = -3.0  # The evidence of a word with a letter that no word of the lexicon has.
_FOREIGN_WORD = -5.5  # The evidence of one of the orthography's `foreign_words`.
_LETTERS_PER_WORD = 5
_NEAR_MISS = 1.0  # The most evidence that a non-word can give for the language.
# A sentence with evidence below the first is foreign, and one above the second never is.
_SURELY_FOREIGN, _SURELY_NATIVE = -6.0, 2.0


def word_evidence(words: Sequence[str], numbers: Array, lexicon: Lexicon) -> Array:
    """Return the log likelihood ratio of each word, in favour of the lexicon's language.

    `numbers` has the entry of each word, or -1.
    """
    by_letters = -spelling_costs(spelled := Spelled.of(words), lexicon.letter_costs)
    by_lexicon = np.where(numbers < 0, -np.inf, lexicon.entries["frequency"][numbers])
    meant = np.logaddexp(by_lexicon, _as_typos(words, numbers, lexicon))
    borrowed = np.where(numbers < 0, -np.inf, lexicon.flattened[numbers])
    ratios = _log_mixture(meant, by_letters, _OWN_SHARE) - _log_mixture(
        borrowed, by_letters, _OTHER_SHARE
    )
    # A word that looks like a typo may as well be its cognate in another language.
    ratios = np.where(lexicon.entries["listed"][numbers], ratios, np.minimum(ratios, _NEAR_MISS))
    ratios[[*map(lexicon.orthography.foreign_words.__contains__, words)]] = _FOREIGN_WORD
    # A script without spaces makes one long token of many words.
    words_inside = np.maximum(np.diff(spelled.starts) / _LETTERS_PER_WORD, 1)
    has_own_letters = [*map(lexicon.letters.issuperset, words)]
    return np.where(has_own_letters, ratios, _FOREIGN_LETTER * words_inside)


def _as_typos(words: Sequence[str], numbers: Array, lexicon: Lexicon) -> Array:
    """Return the log probability of each non-word as one slip in its commonest neighbour."""
    texts = np.array(words, object)
    is_short = np.array([len(word) <= MAX_LENGTH for word in words], bool)
    asked = np.flatnonzero(~lexicon.entries["listed"][numbers] & is_short)
    which, found = lexicon.near("one_edit", texts[asked].tolist(), 1)
    close = edit_distances(texts[asked[which]], lexicon.words[found], 1) == 1
    commonest = np.full(len(words), -np.inf)
    np.maximum.at(commonest, asked[which[close]], lexicon.entries["frequency"][found[close]])
    return commonest + _TYPO


def _log_mixture(first: Array, second: Array, share: float) -> Array:
    return np.logaddexp(first + math.log(share), second + math.log(1 - share))


def foreign_sentences(evidence: Array, lengths: Array, paragraphs: Array, texts: Array) -> Array:
    """Mark the foreign sentences, given the total evidence, length, paragraph and text of each.

    A short sentence has little evidence either way. It counts as foreign if a neighbour in its
    paragraph is, or if most of its text is.
    """
    sure, same_paragraph = evidence < _SURELY_FOREIGN, paragraphs[1:] == paragraphs[:-1]
    beside = np.zeros(len(sure), bool)
    beside[1:] |= sure[:-1] & same_paragraph
    beside[:-1] |= sure[1:] & same_paragraph
    mostly_foreign = np.bincount(texts, np.where(sure, lengths, -lengths))[texts] > 0
    return sure | ((beside | mostly_foreign) & (evidence < _SURELY_NATIVE))
