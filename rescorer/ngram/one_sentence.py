"""Scores one sentence, or one word, with a single call of compiled code.

A batch pays for its arrays and threads once. Callers that come with one sentence at a time would
spend nearly all their time on those.
"""

import struct
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rescorer.ngram.tables.interface import Tables
from rescorer.ngram.tables.operations import backoff
from rescorer.ngram.tables.recursion import advance
from rescorer.ngram.words.fields import is_space
from rescorer.ngram.words.murmur import HashedWords, murmur
from rescorer.ngram.words.string_index import StringIndex, find_string
from rescorer.ngram.words.vocabulary import BOS, EOS, UNK
from rescorer.runtime.arrays import Array, read_only
from rescorer.runtime.kernels import helper, quick_kernel
from rescorer.text.joined_lines import PADDING

WORD_ID = struct.Struct("<I")
"""A *context* is the ids of some words, from left to right, each packed in this way."""

_ID_BYTES = WORD_ID.size
_PAD = bytes(PADDING)
_NO_ROWS = np.empty((0, 3))


class _Reader(NamedTuple):
    """The vocabulary's arrays, and scratch space, which is safe since the kernels hold the GIL."""

    spellings: Array
    starts: Array
    slots: Array
    by_hash: bool
    """Whether the vocabulary holds the hashes of its words, and not their spellings."""
    markers: Array
    """The unigram log probabilities of `<unk>` and `<s>`."""
    log_zero: float
    history: Array
    hash_bytes: Array


class SentenceScorer:
    """Scores UTF-8 text whose words are separated by ASCII white space. Threads may share one.

    A marker in the text is scored like any word. `marker_scores` replace the unigram scores of
    markers, and `log_zero` is the score of an impossible word.
    """

    def __init__(
        self,
        vocabulary: StringIndex,
        tables: Tables,
        marker_scores: Mapping[int, float] | None = None,
        log_zero: float = -np.inf,
    ) -> None:
        markers = tables.unigrams()[: BOS + 1].copy()
        for marker, score in (marker_scores or {}).items():
            markers[marker] = score
        self._arrays = tables.arrays
        self._reader = _Reader(
            read_only(vocabulary.data),
            read_only(vocabulary.starts)[: len(vocabulary) + 1],
            read_only(vocabulary.slots),
            isinstance(vocabulary, HashedWords),
            np.where(markers == -np.inf, np.float32(log_zero), markers),
            float(log_zero),
            np.zeros(len(tables.sizes) - 1, np.int64),
            np.zeros(8 + PADDING, np.uint8),
        )

    @cached_property
    def _sentence(self) -> Callable[..., tuple[float, int, int]]:
        return _sentence.for_types_of(b"", True, True, _NO_ROWS, self._reader, self._arrays)

    @cached_property
    def _look_up(self) -> Callable[..., int]:
        return _look_up.for_types_of(b"", self._reader)

    def word_id(self, word: bytes) -> int:
        return self._look_up(word + _PAD, self._reader)

    def score(self, text: bytes, bos: bool, eos: bool) -> tuple[float, int, int]:
        """Return a sentence's log probability, and its numbers of words and of unknown words."""
        return self._sentence(text + _PAD, bos, eos, _NO_ROWS, self._reader, self._arrays)

    def explain(self, text: bytes, bos: bool, eos: bool) -> list[list[float]]:
        """Return each token's log probability, the order that matched, and its id."""
        rows = np.empty((len(text) // 2 + 2, 3))
        _, words, _ = self._sentence(text + _PAD, bos, eos, rows, self._reader, self._arrays)
        return rows[: words + 1 if eos else words].tolist()

    def stepper(self) -> Callable[[bytes, bytes], tuple[float, int, int, bytes]]:
        """Return a function that scores a word after a context.

        It returns what `explain` does, and the next context, which has only the words that may
        change a later score. It is a closure because attributes would take a third of its time.
        """
        reader, arrays = self._reader, self._arrays
        compiled, as_context = _step.for_types_of(b"", b"", reader, arrays), WORD_ID.pack

        def step(context: bytes, word: bytes) -> tuple[float, int, int, bytes]:
            score, order, word_id, start = compiled(context, word + _PAD, reader, arrays)
            return score, order, word_id, (context + as_context(word_id))[start:]

        return step


@helper
def _word_id(reader: _Reader, text: Any, start: Any, end: Any) -> Any:
    spellings, starts, slots = reader.spellings, reader.starts, reader.slots
    if not reader.by_hash:
        return max(find_string(text, start, end, spellings, starts, slots), UNK)
    hashed = murmur(text, start, end)
    for n in range(8):
        reader.hash_bytes[n] = hashed >> np.uint64(8 * n) & np.uint64(255)
    return max(find_string(reader.hash_bytes, 0, 8, spellings, starts, slots), UNK)


@helper
def _read(reader: _Reader, arrays: Any, length: Any, word: Any) -> tuple[Any, float]:
    """Call `advance`, but substitute the reader's scores for markers and impossible words."""
    backed_off = np.float32(0)
    if word <= BOS:
        backed_off = reader.markers[word]
        for n in range(length):
            backed_off += np.float32(backoff(arrays, n + 1, reader.history[n]))
    order, score = advance(arrays, reader.history, length, word)
    if word <= BOS and order == 1:
        score = float(backed_off)
    return order, reader.log_zero if score == -np.inf else score


@quick_kernel
def _look_up(text: bytes, reader: _Reader) -> Any:
    return _word_id(reader, text, 0, len(text) - PADDING)


@quick_kernel
def _sentence(
    text: bytes, bos: bool, eos: bool, rows: Array, reader: _Reader, arrays: Any
) -> tuple[float, int, int]:
    """Implement `score`, and fill the `rows` of `explain` if there are any."""
    depth, size = len(reader.history), len(text) - PADDING
    length = min(depth, np.int64(bos))
    if length:
        reader.history[0] = BOS
    total, words, unknown, end = 0.0, 0, 0, 0
    while True:
        start = end
        while start < size and is_space(text[start]):
            start += 1
        end = start
        while end < size and not is_space(text[end]):
            end += 1
        if start == size and not eos:
            return total, words, unknown
        word = _word_id(reader, text, start, end) if start < size else EOS
        order, score = _read(reader, arrays, length, word)
        total, length = total + score, min(order, depth)
        if len(rows):
            rows[words, 0], rows[words, 1], rows[words, 2] = score, order, word
        if start == size:
            return total, words, unknown
        words, unknown = words + 1, unknown + (word == UNK)


@quick_kernel
def _step(context: bytes, text: bytes, reader: _Reader, arrays: Any) -> tuple[float, int, Any, int]:
    """Score a word. The last result is how many leading bytes the next context can drop."""
    depth, length = len(reader.history), 0
    for start in range(0, len(context) - _ID_BYTES + 1, _ID_BYTES):
        word = 0
        for n in range(_ID_BYTES):
            word |= context[start + n] << 8 * n
        if word >= len(reader.starts) - 1:  # The context comes from another model.
            word = UNK
        length = min(advance(arrays, reader.history, length, word)[0], depth)
    word = _word_id(reader, text, 0, len(text) - PADDING)
    order, score = _read(reader, arrays, length, word)
    kept = min(order, depth)
    while kept and _is_dead_end(backoff(arrays, kept, reader.history[kept - 1])):
        kept -= 1
    return score, order, word, len(context) + _ID_BYTES * (1 - kept)


@helper
def _is_dead_end(weight: Any) -> Any:
    """Say whether a back-off is -0.0, with which `listing.mark_dead_ends` flags an n-gram."""
    return weight == 0 and np.signbit(weight)
