"""A model as other toolkits list it: rows of word ids, in any order and perhaps with gaps."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.errors import RescorerError, quote
from rescorer.ngram.tables.hashed.tables import HashTables
from rescorer.ngram.tables.interface import Ngrams, Tables
from rescorer.ngram.tables.levels import Level, link
from rescorer.ngram.words.string_index import StringIndex
from rescorer.ngram.words.vocabulary import BOS
from rescorer.runtime.arrays import Array

# This is the probability of `<unk>` or `</s>` in a model that does not list it.
MISSING_PROBABILITY = 1e-7


class Listing(NamedTuple):
    """N-grams of one order, with natural logs."""

    words: Array
    """A row of n word ids for each n-gram."""
    log_probability: Array
    backoff: Array


def tables_from_listings(
    listings: Sequence[Listing], vocabulary: StringIndex, source: str
) -> Tables:
    """Build tables, adding any prefix or suffix that pruning has removed.

    An added entry has the probability that backing off gives it, so no score changes.
    """
    levels, indices = link([listing.words for listing in listings], len(vocabulary))
    for listing, index in zip(listings, indices, strict=True):
        if (repeated := np.bincount(index)[index] > 1).any():
            words = vocabulary.texts(listing.words[repeated.argmax()])
            raise RescorerError(
                f"{source}: the {len(words)}-gram {quote(' '.join(words))} is listed twice. "
                "Remove one."
            )
    del indices
    return HashTables.build([len(level.word) for level in levels], _complete(listings, levels))


def listings_from_tables(tables: Tables) -> Iterator[Listing]:
    """Yield the listing of each order, sorted by word ids."""

    def extended(prefix: Array, word: Array) -> Array:
        return np.column_stack([words[prefix], word])

    words: Array = np.empty((1, 0), np.int32)
    for ngrams in tables.ngrams():
        words = tables.space.map(extended, ngrams.prefix, ngrams.word)
        yield Listing(words, ngrams.log_probability, ngrams.backoff)


def _complete(listings: Sequence[Listing], levels: Sequence[Level]) -> Iterator[Ngrams]:
    """Yield each order's n-grams, with backed-off probabilities for those that `link` added."""
    size = len(levels[0].word)
    log_probability = np.full(size, math.log(MISSING_PROBABILITY), np.float32)
    backoff = np.zeros(size, np.float32)
    listed = listings[0].words[:, 0]
    log_probability[listed], backoff[listed] = listings[0].log_probability, listings[0].backoff
    log_probability[BOS] = -np.inf
    yield Ngrams(np.zeros(size, np.int32), np.arange(size), log_probability, backoff)
    for listing, (prefix, suffix, word) in zip(listings[1:], levels[1:], strict=True):
        added = slice(len(listing.words), None)
        backed_off = backoff[prefix[added]] + log_probability[suffix[added]]
        log_probability = np.concatenate([listing.log_probability, backed_off], dtype=np.float32)
        backoff = np.concatenate([listing.backoff, np.zeros_like(backed_off)], dtype=np.float32)
        yield Ngrams(prefix, word, log_probability, backoff)
