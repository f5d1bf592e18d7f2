"""Files of n-gram counts, as SRILM and Web 1T have them: the words, then the count."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rescorer.errors import RescorerError, quote
from rescorer.io.corpus import Sentences
from rescorer.ngram.counting.induced_sorting import Counts
from rescorer.ngram.counting.vocabulary_builder import VocabularyBuilder
from rescorer.ngram.tables.interface import MAX_ORDER
from rescorer.ngram.tables.levels import link, select, sort_keys
from rescorer.ngram.words.fields import split_lines
from rescorer.ngram.words.vocabulary import BOS, EOS
from rescorer.runtime.arrays import Array

MAX_COUNT = 10**15
_MARKER = re.compile("</?S>|<UNK>")
# This matches numbers that would be misread: a year after the n-gram, or a separator of thousands.
_OTHER_NUMBERS = re.compile(r"\S \S*\t\d+\t\d|\t\d+ \d{3}\s*\Z|\s\d{1,3}\.000\s*\Z")


class CountRows(NamedTuple):
    """N-grams of one order as they were listed: in any order, and perhaps more than once."""

    words: Array
    counts: Array


def read_counts(
    batches: Iterable[Sentences], vocabulary: VocabularyBuilder, backward: bool
) -> list[CountRows]:
    """Read the n-grams of each order, up to the highest order that is listed."""
    parts = defaultdict[int, list[CountRows]](list)
    for batch in batches:
        for counted in _parse(batch, vocabulary):
            parts[counted.words.shape[1]].append(counted)
    if not parts:
        raise RescorerError(f"{batch.source}: no n-grams. Give lines like `red fox<TAB>2`.")
    orders = []
    for order in range(1, max(parts) + 1):
        empty = CountRows(np.empty((0, order), np.int32), np.empty(0))
        words, count = map(np.concatenate, zip(empty, *parts.pop(order, ()), strict=True))
        if backward:
            words = np.where((words == BOS) | (words == EOS), BOS + EOS - words, words)[:, ::-1]
        orders.append(CountRows(words, count))
    return orders


def _parse(batch: Sentences, vocabulary: VocabularyBuilder) -> Iterable[CountRows]:
    """Yield the n-grams of a batch of lines, an order at a time, or refuse a malformed line."""
    fields = split_lines([_MARKER.sub(lambda m: m[0].lower(), line) for line in batch.lines])
    lengths = np.diff(fields.lines) - 1

    def refuse(lines: Array, problem: str) -> None:
        if len(lines):
            raise RescorerError(
                f"{batch.where(lines[0])}: {quote(batch.lines[lines[0]])} {problem}."
            )

    refuse(
        np.flatnonzero([bool(_OTHER_NUMBERS.search(line)) for line in batch.lines]),
        "must end in one count, of digits alone. Remove other columns and separators",
    )
    lines = np.flatnonzero(lengths >= 0)
    counts = fields.decimals(fields.lines[lines + 1] - 1)
    whole = (counts >= 0) & (counts <= MAX_COUNT) & (counts == np.floor(counts))
    refuse(
        lines[~whole | (lengths[lines] == 0) | (lengths[lines] > MAX_ORDER)],
        "is not an n-gram and a whole count. Write it like `red fox<TAB>2`, or remove it",
    )
    lines, counts = lines[counts > 0], counts[counts > 0]
    for order in np.unique(lengths[lines]):
        these = lengths[lines] == order
        chosen = (fields.lines[lines[these], None] + np.arange(order)).ravel()
        words = vocabulary.ids(batch, fields, chosen).reshape(-1, order)
        refuse(
            lines[these][((words[:, 1:] == BOS) | (words[:, :-1] == EOS)).any(axis=1)],
            "has a marker inside it. Count each sentence with one <s> and one </s>",
        )
        yield CountRows(words, counts[these])


def complete_counts(orders: Sequence[CountRows], vocabulary_size: int) -> list[Counts]:
    """Merge repeated n-grams, add missing prefixes and suffixes, and sort the counts.

    An n-gram's count is raised to the sum over its extensions by one word, on either side.
    """
    levels, indices = link([order.words for order in orders], vocabulary_size)
    totals = [
        np.bincount(index, order.counts, len(level.word))
        for level, index, order in zip(levels, indices, orders, strict=True)
    ]
    for n in range(len(levels) - 1, 0, -1):
        for shorter in (levels[n].prefix, levels[n].suffix):
            extensions = np.bincount(shorter, totals[n], len(totals[n - 1]))
            totals[n - 1] = np.maximum(totals[n - 1], extensions)
    rankings, places = [], np.zeros(1, np.int64)
    for level in levels:
        rankings.append(np.argsort(sort_keys(places[level.prefix], level.word)))
        places = np.argsort(rankings[-1])
    counts: list[Counts] = []
    starts = slice(BOS, BOS + 1)
    for level, total, ranking in zip(select(levels, rankings), totals, rankings, strict=True):
        if counts:
            starts = slice(*np.searchsorted(level.prefix, [starts.start, starts.stop]).tolist())
        counts.append(Counts(*level, total[ranking].astype(np.int64), starts))
    return counts
