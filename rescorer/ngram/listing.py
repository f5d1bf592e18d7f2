"""A model as other toolkits list it: rows of word ids, in any order and perhaps with gaps."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.arrays import Array
from rescorer.errors import RescorerError, quote
from rescorer.ngram.fields import PADDING
from rescorer.ngram.strings import StringIndex
from rescorer.ngram.tables import Ngrams, Tables
from rescorer.ngram.vocabulary import BOS
from rescorer.parallel import slices
from rescorer.reporting import progress

# What `<unk>` or `</s>` gets in a model that does not list it.
MISSING_PROBABILITY = 1e-7

_BATCH_ROWS = 1 << 18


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
    links = _link(listings, vocabulary, source)
    sizes = [len(vocabulary), *(len(word) for _, _, word in links)]
    return Tables.build(sizes, _complete(listings, links, len(vocabulary)))


def listings_from_tables(tables: Tables) -> Iterator[Listing]:
    words = np.empty((1, 0), np.int32)
    for ngrams in tables.ngrams():
        words = np.column_stack([words[ngrams.prefix], ngrams.word])
        yield Listing(words, ngrams.log_probability, ngrams.backoff)


def _link(
    listings: Sequence[Listing], vocabulary: StringIndex, source: str
) -> list[tuple[Array, Array, Array]]:
    """Each n-gram's prefix, suffix and last word, from order 2 up. Added ones come last."""
    links: list[tuple[Array, Array, Array]] = []
    rows = np.empty((0, len(listings) + 1), np.int32)
    with progress("Linking n-grams", len(listings)) as advance:
        for order in range(len(listings), 0, -1):
            listed = listings[order - 1].words
            index = StringIndex.empty()
            numbers = _add_rows(index, listed)
            if len(index) < len(listed):
                row = listed[np.argmax(numbers != np.arange(len(numbers)))]
                ngram = " ".join(vocabulary[word].decode() for word in row)
                raise RescorerError(
                    f"{source}: the {order}-gram {quote(ngram)} is listed twice. Remove one."
                )
            if order == 1:
                prefix, suffix = rows[:, 0].copy(), rows[:, 1]
            else:
                prefix, suffix = _add_rows(index, rows[:, :-1]), _add_rows(index, rows[:, 1:])
            links.insert(0, (prefix, suffix, rows[:, -1].copy()))
            rows = index.data[: 4 * order * len(index)].view(np.int32).reshape(-1, order)
            advance(1)
    return links[:-1]


def _add_rows(index: StringIndex, rows: Array) -> Array:
    """Number rows by treating each one's bytes as a string."""
    numbers = np.empty(len(rows), np.int32)
    for part in slices(len(rows), _BATCH_ROWS):
        data = np.frombuffer(rows[part].astype(np.int32).tobytes() + bytes(PADDING), np.uint8)
        starts = np.arange(part.stop - part.start + 1) * 4 * rows.shape[1]
        numbers[part] = index.add(data, np.column_stack([starts[:-1], starts[1:]]))
    return numbers


def _complete(
    listings: Sequence[Listing], links: Sequence[tuple[Array, Array, Array]], size: int
) -> Iterator[Ngrams]:
    log_probability = np.full(size, math.log(MISSING_PROBABILITY), np.float32)
    backoff = np.zeros(size, np.float32)
    listed = listings[0].words[:, 0]
    log_probability[listed], backoff[listed] = listings[0].log_probability, listings[0].backoff
    log_probability[BOS] = -np.inf
    yield Ngrams(np.zeros(size, np.int32), np.arange(size), log_probability, backoff)
    for listing, (prefix, suffix, word) in zip(listings[1:], links, strict=True):
        added = slice(len(listing.words), None)
        backed_off = backoff[prefix[added]] + log_probability[suffix[added]]
        log_probability = np.concatenate([listing.log_probability, backed_off], dtype=np.float32)
        backoff = np.concatenate([listing.backoff, np.zeros_like(backed_off)], dtype=np.float32)
        yield Ngrams(prefix, word, log_probability, backoff)
