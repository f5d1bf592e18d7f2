"""A model as other toolkits list it: rows of word ids, in any order and perhaps with gaps."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.errors import RescorerError, quote
from rescorer.ngram.errors import damaged
from rescorer.ngram.tables.hashed.tables import HashTables
from rescorer.ngram.tables.interface import Ngrams, Tables
from rescorer.ngram.tables.levels import Level, link, sort_keys, unigram_level
from rescorer.ngram.words.string_index import StringIndex
from rescorer.ngram.words.vocabulary import BOS, MARKERS, UNK, new_vocabulary
from rescorer.runtime.arrays import Array
from rescorer.runtime.notes import log

# This is the probability of `<unk>` or `</s>` in a model that does not list it.
MISSING_PROBABILITY = 1e-7

_KENLM_MISSING_UNK = -100 * math.log(10)
_UPPER_CASE_UNK = "<UNK>"
# If a context lists every word, its back-off weight is a division by zero, for which CMU's models
# have the base-10 log 99.999. Used as it stands, that would give unknown words enormous scores.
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
    [upper_case] = vocabulary.find_texts([_UPPER_CASE_UNK])
    if upper_case < 0 or UNK in listings[0].words:
        return vocabulary, listings, MARKERS[UNK]
    words = vocabulary.texts(np.arange(len(vocabulary)))
    words[upper_case] = MARKERS[UNK]
    vocabulary, ids = new_vocabulary(words)
    return vocabulary, [each._replace(words=ids[each.words]) for each in listings], _UPPER_CASE_UNK


def marker_scores(unigrams: Listing) -> dict[int, float]:
    """Return the unigram scores that KenLM gives `<unk>` and `<s>`, which may differ from ours."""

    def listed(marker: int, default: float) -> float:
        return float(next(iter(unigrams.log_probability[unigrams.words[:, 0] == marker]), default))

    unknown = listed(UNK, _KENLM_MISSING_UNK)
    return {UNK: unknown, BOS: listed(BOS, unknown)}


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


def linked(tables: Tables, name: str) -> Iterator[tuple[Level, Ngrams]]:
    """Yield the n-grams of each order, sorted by word ids, with the links to their suffixes."""
    level = None
    for ngrams in tables.ngrams():
        if level is None:
            level = unigram_level(len(ngrams.word))
        else:
            wanted = sort_keys(level.suffix[ngrams.prefix], ngrams.word)
            keys = sort_keys(level.prefix, level.word)
            suffix = np.searchsorted(keys, wanted).astype(np.int32)
            if suffix.max(initial=-1) == len(keys) or (keys[suffix] != wanted).any():
                raise damaged(name, "an n-gram lacks its suffix")
            level = Level(ngrams.prefix, suffix, ngrams.word)
            del wanted, keys
        yield level, ngrams


def without_undefined(backoff: Array) -> Array:
    """Set each undefined back-off weight to 1, whose log is 0."""
    return np.where(backoff > _UNDEFINED_BACKOFF, np.float32(0), backoff)


def mark_dead_ends(backoff: Array, prefixes: Array) -> Array:
    """Write -0.0 as the log back-off of each n-gram that has 0 there and is not in `prefixes`.

    Such an n-gram cannot change the score of a later word. KenLM marks it in this way, and leaves
    it out of its states, so that more of them are equal.
    """
    zeros = np.full(len(backoff), -0.0, np.float32)
    zeros[prefixes] = 0.0
    return np.where(backoff == 0, zeros, backoff)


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

    def final(backoff: Array, order: int) -> Array:
        prefixes = levels[order].prefix if order < len(levels) else np.empty(0, np.int32)
        return mark_dead_ends(without_undefined(backoff), prefixes)

    size = len(levels[0].word)
    log_probability = np.full(size, math.log(MISSING_PROBABILITY), np.float32)
    backoff = np.zeros(size, np.float32)
    listed = listings[0].words[:, 0]
    log_probability[listed], backoff[listed] = listings[0].log_probability, listings[0].backoff
    log_probability[BOS] = -np.inf
    backoff = final(backoff, 1)
    yield Ngrams(np.zeros(size, np.int32), np.arange(size), log_probability, backoff)
    for listing, (prefix, suffix, word) in zip(listings[1:], levels[1:], strict=True):
        own, added = slice(len(listing.words)), slice(len(listing.words), None)
        given = listing.log_probability
        if interpolated:
            given = np.logaddexp(given, backoff[prefix[own]] + log_probability[suffix[own]])
        backed_off = backoff[prefix[added]] + log_probability[suffix[added]]
        log_probability = np.concatenate([given, backed_off], dtype=np.float32)
        backoff = np.concatenate([listing.backoff, np.zeros_like(backed_off)], dtype=np.float32)
        backoff = final(backoff, listing.words.shape[1])
        yield Ngrams(prefix, word, log_probability, backoff)
