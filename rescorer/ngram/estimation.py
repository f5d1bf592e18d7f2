"""Runs a smoothing plugin over counts, in blocks that fit the processor's cache."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from rescorer.arrays import Array
from rescorer.contracts.smoothing import Block, OrderStatistics, Smoothing
from rescorer.errors import RescorerError
from rescorer.jit import kernel
from rescorer.ngram.counting import Counts
from rescorer.ngram.tables import Ngrams
from rescorer.ngram.vocabulary import BOS
from rescorer.parallel import thread_map

_BLOCK_SIZE = 1 << 16
_COUNTS_OF_COUNTS = 256


def estimate(orders: list[Counts], smoothing: Smoothing) -> Iterator[Ngrams]:
    """Yield the model one order at a time. The list is emptied on the way, to free memory."""
    continuations = list(thread_map(lambda k: _continuation_counts(orders, k), range(len(orders))))
    parameters = smoothing.parameters(
        list(thread_map(lambda k: _statistics(orders, continuations, k), range(len(orders))))
    )
    counts = orders.pop(0)
    probabilities = _estimate_unigrams(counts, continuations.pop(0), smoothing, parameters)
    order = 1
    while True:
        backoffs = np.ones(len(probabilities), np.float32)
        finished = counts.prefix, counts.word, probabilities, backoffs
        last = not orders
        if not last:
            order, counts = order + 1, orders.pop(0)
            probabilities = _estimate_order(
                order, counts, continuations.pop(0), probabilities, backoffs, smoothing, parameters
            )
        list(thread_map(_take_logarithm, finished[2:]))
        yield Ngrams(*finished)
        if last:
            return


def _continuation_counts(orders: list[Counts], index: int) -> Array:
    counts = orders[index]
    if index + 1 == len(orders):
        return counts.count
    continuation = np.zeros_like(counts.count)
    _tally(orders[index + 1].suffix, continuation)
    continuation[counts.sentence_starts] = counts.count[counts.sentence_starts]
    return continuation


def _statistics(orders: list[Counts], continuations: list[Array], index: int) -> OrderStatistics:
    def counts_of(values: Array) -> Array:
        histogram = np.zeros(_COUNTS_OF_COUNTS, np.int32)
        _tally(np.delete(values, BOS) if index == 0 else values, histogram)
        return histogram.astype(np.int64)

    plain, continuation = counts_of(orders[index].count), counts_of(continuations[index])
    return OrderStatistics(index + 1, len(orders[0].word) - 1, plain, continuation)


def _estimate_unigrams(
    counts: Counts, continuation: Array, smoothing: Smoothing, parameters: Any
) -> Array:
    size = len(counts.word) - 1
    block = Block(
        order=1,
        counts=np.delete(counts.count, BOS).astype(np.int64),
        continuation_counts=np.delete(continuation, BOS).astype(np.int64),
        lower=np.full(size, 1 / size),
        starts_sentence=np.zeros(size, bool),
        context=np.zeros(size, np.intp),
    )
    probabilities, _ = _estimate_block(block, smoothing, parameters)
    return np.insert(probabilities, BOS, 0).astype(np.float32)


def _estimate_order(
    order: int,
    counts: Counts,
    continuation: Array,
    lower: Array,
    lower_backoffs: Array,
    smoothing: Smoothing,
    parameters: Any,
) -> Array:
    """Return this order's probabilities, and fill in its contexts' back-off weights."""
    probabilities = np.empty(len(counts.word), np.float32)

    def run(ends: tuple[int, int]) -> None:
        part = slice(*ends)
        context, contexts = _number_contexts(counts.prefix[part])
        starts_sentence = np.zeros(len(context), bool)
        first, last = counts.sentence_starts.start, counts.sentence_starts.stop
        starts_sentence[max(first - part.start, 0) : max(last - part.start, 0)] = True
        block = Block(
            order=order,
            counts=counts.count[part].astype(np.int64),
            continuation_counts=continuation[part].astype(np.int64),
            lower=lower.take(counts.suffix[part]).astype(np.float64),
            starts_sentence=starts_sentence,
            context=context,
        )
        probabilities[part], lower_backoffs[contexts] = _estimate_block(
            block, smoothing, parameters
        )

    cuts = np.searchsorted(counts.prefix, counts.prefix[::_BLOCK_SIZE])
    list(thread_map(run, pairwise(sorted({*cuts.tolist(), len(probabilities)}))))
    return probabilities


def _estimate_block(block: Block, smoothing: Smoothing, parameters: Any) -> tuple[Array, Array]:
    probabilities, backoffs = map(np.asarray, smoothing.estimate(block, parameters))
    for values, size, limit, what in (
        (probabilities, len(block.context), 1 + 1e-6, "a probability for each n-gram"),
        (backoffs, block.context[-1] + 1, 1e38, "a finite weight of 0 or more for each context"),
    ):
        if values.shape != (size,) or not 0 <= values.min() <= values.max() <= limit:
            raise RescorerError(
                f"{type(smoothing).__name__}.estimate must return {what}, "
                f"and at order {block.order} it did not."
            )
    return probabilities, backoffs


def _take_logarithm(values: Array) -> None:
    with np.errstate(divide="ignore"):
        np.log(values, out=values)


@kernel
def _tally(values: Array, histogram: Array) -> None:
    """`bincount` in 32 bits, where the last bin also takes all higher values."""
    for value in values:
        histogram[min(value, len(histogram) - 1)] += 1


@kernel
def _number_contexts(prefix: Array) -> tuple[Array, Array]:
    """For sorted prefixes, each one's number among the distinct ones, and the distinct ones."""
    numbers, distinct = np.empty(len(prefix), np.intp), np.empty(len(prefix), np.intp)
    number, previous = -1, -1
    for i in range(len(prefix)):
        number += prefix[i] != previous
        numbers[i] = number
        distinct[number] = previous = prefix[i]
    return numbers, distinct[: number + 1]
