"""A model as other toolkits list it: rows of word ids, in any order and perhaps with gaps."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.errors import RescorerError, quote
from rescorer.ngram.tables.hashed.tables import HashTables
from rescorer.ngram.tables.interface import Ngrams, Tables
from rescorer.ngram.tables.levels import Level, link
from rescorer.ngram.words.string_index import StringIndex, pack
from rescorer.ngram.words.vocabulary import BOS, MARKERS, UNK, new_vocabulary
from rescorer.runtime.arrays import Array
from rescorer.runtime.notes import log

# This is the probability of `<unk>` or `</s>` in a model that does not list it.
MISSING_PROBABILITY = 1e-7

_UPPER_CASE_UNK = "<UNK>"
# If a context lists every word, its back-off weight is a division by zero, for which CMU's models
# have the base-10 log 99.999. Taken at its word, that would favour unknown words beyond measure.
_UNDEFINED_BACKOFF = 99.5 * math.log(10)


class Listing(NamedTuple):
    """N-grams of one order, with natural logs."""

    words: Array
    """A row of n word ids for each n-gram."""
    log_probability: Array
    backoff: Array


def with_standard_unk(
    vocabulary: StringIndex, listings: Sequence[Listing]
) -> tuple[StringIndex, Sequence[Listing], str]:
    """Make `<UNK>` the unknown word of a model that lists no `<unk>`.

    This returns the vocabulary, the listings, and the spelling that they had for the unknown word.
    """
    [upper_case] = vocabulary.find(*pack([_UPPER_CASE_UNK.encode()]))
    if upper_case < 0 or UNK in listings[0].words:
        return vocabulary, listings, MARKERS[UNK]
    words = vocabulary.texts(np.arange(len(vocabulary)))
    words[upper_case] = MARKERS[UNK]
    vocabulary, ids = new_vocabulary(words)
    return vocabulary, [each._replace(words=ids[each.words]) for each in listings], _UPPER_CASE_UNK


def tables_from_listings(
    listings: Sequence[Listing], vocabulary: StringIndex, source: str, interpolated: bool = False
) -> Tables:
    """Build tables, adding any prefix or suffix that pruning has removed.

    An added entry has the probability that backing off gives it, so no score changes. If the
    listings are `interpolated`, that probability is added to each listed one too.
    """
    listings = [_first_of_each_word(listings[0], vocabulary, source), *listings[1:]]
    levels, indices = link([listing.words for listing in listings], len(vocabulary))
    for listing, index in zip(listings, indices, strict=True):
        if (repeated := np.bincount(index)[index] > 1).any():
            words = vocabulary.texts(listing.words[repeated.argmax()])
            raise RescorerError(
                f"{source}: the {len(words)}-gram {quote(' '.join(words))} is listed twice. "
                "Remove one."
            )
    del indices
    sizes = [len(level.word) for level in levels]
    return HashTables.build(sizes, _complete(listings, levels, interpolated))


def listings_from_tables(tables: Tables) -> Iterator[Listing]:
    """Yield the listing of each order, sorted by word ids."""

    def extended(prefix: Array, word: Array) -> Array:
        return np.column_stack([words[prefix], word])

    words: Array = np.empty((1, 0), np.int32)
    for ngrams in tables.ngrams():
        words = tables.space.map(extended, ngrams.prefix, ngrams.word)
        yield Listing(words, ngrams.log_probability, ngrams.backoff)


def _first_of_each_word(unigrams: Listing, vocabulary: StringIndex, source: str) -> Listing:
    """Drop the later entries of a word that is listed more than once, which KenLM ignores too."""
    ids = unigrams.words[:, 0]
    if not len(repeated := np.flatnonzero(np.bincount(ids) > 1)):
        return unigrams
    log.warning(
        "%s lists %s%s more than once. The first entry counts.",
        source,
        quote(vocabulary.texts(repeated[:1])[0]),
        f" and {len(repeated) - 1:,} more of its words" if len(repeated) > 1 else "",
    )
    _, firsts = np.unique(ids, return_index=True)
    return Listing(*(column[firsts] for column in unigrams))


def _complete(
    listings: Sequence[Listing], levels: Sequence[Level], interpolated: bool
) -> Iterator[Ngrams]:
    """Yield each order's n-grams, with backed-off probabilities for those that `link` added."""
    size = len(levels[0].word)
    log_probability = np.full(size, math.log(MISSING_PROBABILITY), np.float32)
    backoff = np.zeros(size, np.float32)
    listed = listings[0].words[:, 0]
    log_probability[listed], backoff[listed] = listings[0].log_probability, listings[0].backoff
    log_probability[BOS] = -np.inf
    backoff[backoff > _UNDEFINED_BACKOFF] = 0
    yield Ngrams(np.zeros(size, np.int32), np.arange(size), log_probability, backoff)
    for listing, (prefix, suffix, word) in zip(listings[1:], levels[1:], strict=True):
        own, added = slice(len(listing.words)), slice(len(listing.words), None)
        given = listing.log_probability
        if interpolated:
            given = np.logaddexp(given, backoff[prefix[own]] + log_probability[suffix[own]])
        backed_off = backoff[prefix[added]] + log_probability[suffix[added]]
        log_probability = np.concatenate([given, backed_off], dtype=np.float32)
        backoff = np.concatenate([listing.backoff, np.zeros_like(backed_off)], dtype=np.float32)
        backoff[backoff > _UNDEFINED_BACKOFF] = 0
        yield Ngrams(prefix, word, log_probability, backoff)
