"""Finds n-grams in a trie. These functions stay within its bytes even if those are damaged."""

from typing import Any, NamedTuple

import numpy as np

from rescorer.ngram.tables.leftward import SIGN_BIT, entry_of, first_word_of, float_of, place_of
from rescorer.ngram.tables.operations import Wanted, backoff, find, find_all, log_probability
from rescorer.ngram.tables.trie.bits import read_bits
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import LOOKAHEAD, choose, helper, load_uint64, prefetch

# In a batch, a column of `scratch` holds a search: its next guess, and the arguments of `_guess`.
_NGRAM, _GUESS, _START, _END, _LEAST, _LIMIT = range(6)


class TrieArrays(NamedTuple):
    data: Array
    levels: Array
    native: Array
    unigrams: Array
    """Each word's log probability and back-off, by our id."""
    codes: Array
    """All the codebooks, in natural logs."""
    guide: Array
    """For each order, a row that narrows the search for the high bits of a pointer.

    Its first element is a shift s. Then come the high bits of every 2**s-th record's pointer.
    """
    scale: float
    """The factor that turns a stored float into a natural log."""


@helper
def pointer(arrays: TrieArrays, order: int, place: Any) -> Any:
    """Return the place, one order up, of a record's first child."""
    level = arrays.levels[order - 1]
    width = level["pointer_bits"]
    low_bits = read_bits(arrays.data, level["pointer_at"] + place * level["stride"], width)
    if level["high_count"] == 0:
        return low_bits
    # A binary search finds the last row of the table that names this record or an earlier one.
    column = 1 + (place >> np.int64(arrays.guide[order - 1, 0]))
    least = np.int64(arrays.guide[order - 1, column])
    most = np.int64(arrays.guide[order - 1, column + 1])
    while least < most:
        middle = (least + most + 1) >> 1
        reached = load_uint64(arrays.data, level["high_start"] + 8 * middle) <= np.uint64(place)
        least, most = choose(reached, middle, least), choose(reached, most, middle - 1)
    return least << width | low_bits


@helper
def _children(arrays: TrieArrays, order: int, entry: Any) -> tuple[Any, Any]:
    """Return the place of an entry's first child, and the place after its last."""
    place = place_of(arrays.native, order, entry)
    start, end = pointer(arrays, order, place), pointer(arrays, order, place + 1)
    return start, min(end, arrays.levels[order]["size"], start + arrays.levels[0]["size"])


@helper
def _guess(word: Any, start: Any, end: Any, least: Any, limit: Any) -> Any:
    """Return where a word is likely to be, in a range of records with words from least to limit.

    Words are numbered in the order of their hashes, so those of any range are spread evenly. That
    suits interpolation search, which takes about log log n steps.
    """
    share = (np.float64(word - least) + 0.5) / np.float64(max(limit - least, 1))
    return min(start + np.int64(share * (end - start)), end - 1)


@helper
def _word(arrays: TrieArrays, level: Any, place: Any) -> Any:
    return read_bits(arrays.data, level["word_at"] + place * level["stride"], level["word_bits"])


@helper
def stored_probability(arrays: TrieArrays, level: Any, place: Any) -> Any:
    width = level["probability_bits"]
    bits = read_bits(arrays.data, level["probability_at"] + place * level["stride"], width)
    if level["probability_codes"] >= 0:
        return arrays.codes[level["probability_codes"] + bits]
    sign = SIGN_BIT if width < 32 else 0  # KenLM leaves it out, since it is always set.
    return np.float32(np.float64(float_of(bits | sign)) * arrays.scale)


@helper
def stored_backoff(arrays: TrieArrays, level: Any, place: Any) -> Any:
    width = level["backoff_bits"]
    bits = read_bits(arrays.data, level["backoff_at"] + place * level["stride"], width)
    if level["backoff_codes"] >= 0:
        return arrays.codes[level["backoff_codes"] + bits]
    return np.float32(np.float64(float_of(bits)) * arrays.scale)


@log_probability.register(TrieArrays)
def _log_probability(arrays: TrieArrays, order: int, entry: int) -> Any:
    if order == 1:
        return arrays.unigrams[entry, 0]
    place = place_of(arrays.native, order, entry)
    return stored_probability(arrays, arrays.levels[order - 1], place)


@backoff.register(TrieArrays)
def _backoff(arrays: TrieArrays, order: int, entry: int) -> Any:
    if order == 1:
        return arrays.unigrams[entry, 1]
    return stored_backoff(arrays, arrays.levels[order - 1], place_of(arrays.native, order, entry))


@find.register(TrieArrays)
def _find(arrays: TrieArrays, order: int, prefix: int, suffix: int, word: int) -> Any:
    level, first_word = arrays.levels[order - 1], first_word_of(arrays.native, order - 1, prefix)
    start, end = _children(arrays, order - 1, suffix)
    least, limit = np.int64(0), arrays.levels[0]["size"]
    while start < end:
        place = _guess(first_word, start, end, least, limit)
        there = _word(arrays, level, place)
        if there == first_word:
            return entry_of(place, first_word)
        if there < first_word:
            start, least = place + 1, there + 1
        else:
            end, limit = place, there
    return np.int64(-1)


@find_all.register(TrieArrays)
def _find_all(
    arrays: TrieArrays, order: int, wanted: Wanted, found: Array, values: Array, scratch: Array
) -> None:
    """Take one step of every pending search in each round, and prefetch the records for it."""
    prefixes, suffixes, _ = wanted
    lower, level, count = arrays.levels[order - 2], arrays.levels[order - 1], len(prefixes)
    pending = 0
    for k in range(count):
        ahead = place_of(arrays.native, order - 1, suffixes[min(k + LOOKAHEAD, count - 1)])
        prefetch(arrays.data, (lower["pointer_at"] + ahead * lower["stride"]) >> 3)
        word = first_word_of(arrays.native, order - 1, prefixes[k])
        start, end = _children(arrays, order - 1, suffixes[k])
        _keep_search(scratch, pending, k, word, start, end, 0, arrays.levels[0]["size"])
        found[k] = -1
        pending += start < end
    while pending:
        searches, pending = pending, 0
        for n in range(searches):
            ahead = scratch[_GUESS, min(n + LOOKAHEAD, searches - 1)]
            prefetch(arrays.data, (level["word_at"] + ahead * level["stride"]) >> 3)
            k, place = scratch[_NGRAM, n], scratch[_GUESS, n]
            start, end = scratch[_START, n], scratch[_END, n]
            word = first_word_of(arrays.native, order - 1, prefixes[k])
            there = _word(arrays, level, place)
            is_low = there < word
            start, end = choose(is_low, place + 1, start), choose(is_low, end, place)
            least = choose(is_low, there + 1, scratch[_LEAST, n])
            limit = choose(is_low, scratch[_LIMIT, n], there)
            _keep_search(scratch, pending, k, word, start, end, least, limit)
            found[k] = choose(there == word, entry_of(place, word), -1)
            pending += (there != word) & (start < end)
    for k in range(count):
        place = place_of(arrays.native, order, choose(found[k] < 0, 0, found[k]))
        values[k, 0] = stored_probability(arrays, level, place)
        values[k, 1] = stored_backoff(arrays, level, place)


@helper
def _keep_search(
    scratch: Array, n: Any, k: Any, word: Any, start: Any, end: Any, least: Any, limit: Any
) -> None:
    scratch[_NGRAM, n], scratch[_GUESS, n] = k, _guess(word, start, end, least, limit)
    scratch[_START, n], scratch[_END, n] = start, end
    scratch[_LEAST, n], scratch[_LIMIT, n] = least, limit
