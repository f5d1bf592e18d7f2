"""A model of how words are spelled, which tells a plausible unknown word from noise.

It is an interpolated Witten-Bell model of letters, trained on each word of a vocabulary once, and
kept as a dense table. The space stands for both ends of a word.
"""

from typing import Any, NamedTuple

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import helper
from rescorer_plugins.speech.ctc.beam_search.alphabet import SPACE

# Symbols from `_CLASSES - 1` on, which are the rarest, share one class.
_CLASSES, _ORDER = 32, 4
_CONTEXTS = _CLASSES ** (_ORDER - 1)
WORD_START = 0
"""The context at the start of a word, which is all spaces."""


class SpellingModel(NamedTuple):
    table: Array
    """The log probability of each class after each context."""
    shares: Array
    """The log of each symbol's share of its class."""


def train_spelling(symbols: Array, starts: Array, alphabet_size: int) -> SpellingModel:
    # Enough spaces go between the words that no n-gram spans two of them.
    padded = np.insert(symbols, np.repeat(starts, _ORDER - 1), SPACE)
    classes = np.minimum(padded, _CLASSES - 1).astype(np.int64)
    windows = np.lib.stride_tricks.sliding_window_view(np.append(classes, SPACE), _ORDER)
    windows = windows[windows[:, -2:].any(axis=1)]
    ngrams = windows @ _CLASSES ** np.arange(_ORDER - 1, -1, -1)
    probabilities = np.full(_CLASSES, 1 / _CLASSES)
    for order in range(1, _ORDER + 1):
        size = _CLASSES**order
        counts = np.bincount(ngrams % size, minlength=size).reshape((_CLASSES,) * order)
        types = np.maximum(np.count_nonzero(counts, axis=-1, keepdims=True), 1)
        probabilities = (counts + types * probabilities) / (counts.sum(-1, keepdims=True) + types)
    shares = np.zeros(alphabet_size, np.float32)
    rare = 1 + np.bincount(symbols, minlength=alphabet_size)[_CLASSES - 1 :]
    shares[_CLASSES - 1 :] = np.log(rare / rare.sum())
    return SpellingModel(np.log(probabilities, dtype=np.float32).ravel(), shares)


@helper
def spell(model: SpellingModel, context: Any, symbol: Any) -> tuple[Any, Any]:
    """Return the context after a symbol, and the symbol's log probability."""
    ngram = context * _CLASSES + min(symbol, _CLASSES - 1)
    return ngram % _CONTEXTS, model.table[ngram] + model.shares[symbol]
