"""Runs a smoothing plugin over counts, in blocks that fit the processor's cache."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from rescorer.errors import RescorerError
from rescorer.ngram.counting.induced_sorting import Counts, tally
from rescorer.ngram.estimation.cutoffs import cut_off
from rescorer.ngram.tables.hashed.tables import HashTables
from rescorer.ngram.tables.interface import Ngrams, Tables
from rescorer.ngram.words.vocabulary import BOS, UNK
from rescorer.plugins.contracts.smoothing import Block, HeldOut, OrderStatistics, Smoothing
from rescorer.runtime.arrays import Array, logarithm
from rescorer.runtime.kernels import kernel, tiered_kernel
from rescorer.runtime.storage.workspace import Workspace, blocks
from rescorer.runtime.threads import thread_map

_BLOCK_SIZE = 1 << 16
_COUNTS_OF_COUNTS = 256


class Estimator:
    """Turns counts into tables. It empties the list of counts on the way, to free memory."""

    def __init__(
        self,
        orders: list[Counts],
        smoothing: Smoothing,
        space: Workspace,
        *,
        closed: bool,
        cutoffs: Sequence[int],
        held_out: Sequence[HeldOut],
    ) -> None:
        self._orders, self._smoothing, self._cutoffs = orders, smoothing, cutoffs
        self._space = space
        # Only these words can be predicted.
        self._words = np.delete(orders[0].word, [UNK, BOS] if closed else [BOS])
        self._continuations = list(thread_map(self._continuation_counts, range(len(orders))))
        statistics = thread_map(lambda k: self._statistics(k, held_out), range(len(orders)))
        self._parameters = smoothing.parameters(list(statistics))

    def tables(self) -> Tables:
        sizes = [
            sum(int((counts.count[part] > cutoff).sum()) for part in blocks(len(counts.count)))
            if cutoff
            else len(counts.count)
            for counts, cutoff in zip(self._orders, self._cutoffs, strict=True)
        ]
        return HashTables.build(sizes, self._ngrams(), self._space)

    def _ngrams(self) -> Iterator[Ngrams]:
        """Yield each order's n-grams, once the order above has given them back-off weights."""
        counts, space = self._orders.pop(0), self._space
        probabilities = self._estimate_unigrams(counts)
        new_indices = None  # These renumber the n-grams one order down, once some are cut off.
        for order, cutoff in enumerate(self._cutoffs, 1):
            prefix, word, count = counts.prefix, counts.word, counts.count
            logs = probabilities  # They become logs once the order above has used them.
            backoffs = space.zeros(len(word), np.float32)
            if self._orders:
                counts = self._orders.pop(0)
                backoffs.fill(1)
                probabilities = self._estimate_order(order + 1, counts, logs, backoffs)
                logs, backoffs = thread_map(partial(space.map, logarithm), [logs, backoffs])
            else:  # Memory peaks while the last table is filled.
                del counts, probabilities
                logs = space.map(logarithm, logs)
            if new_indices is not None:
                prefix = space.map(new_indices.take, prefix)
            ngrams = Ngrams(prefix, word, logs, backoffs)
            if cutoff:
                kept = space.map(partial(np.less, cutoff), count)
                new_indices = space.zeros(len(kept), np.int32)
                _count_before(kept, new_indices)
                ngrams = Ngrams(*(space.map(np.compress, kept, column) for column in ngrams))
            del count
            yield ngrams
            del ngrams

    def _continuation_counts(self, index: int) -> Array:
        """Count the distinct words that precede each n-gram, as Kneser-Ney needs.

        The highest order and the n-grams that start with `<s>` keep their ordinary counts.
        """
        counts = self._orders[index]
        if index + 1 == len(self._orders):
            return counts.count
        continuation = self._space.zeros(len(counts.count), counts.count.dtype)
        self._space.scatter(tally, continuation, self._orders[index + 1].suffix)
        continuation[counts.sentence_starts] = counts.count[counts.sentence_starts]
        # An n-gram that was seen had a word before it, even if a file of counts lists none.
        for part in blocks(len(continuation)):
            np.maximum(continuation[part], counts.count[part] > 0, out=continuation[part])
        return continuation

    def _statistics(self, index: int, held_out: Sequence[HeldOut]) -> OrderStatistics:
        """Gather the counts of counts of one order, from which a smoothing sets its parameters."""

        def counts_of(values: Array) -> Array:
            histogram = np.zeros(_COUNTS_OF_COUNTS, np.int32)
            tally(histogram, values if index else values[self._words])
            return histogram.astype(np.int64)

        return OrderStatistics(
            order=index + 1,
            vocabulary_size=len(self._words),
            counts_of_counts=counts_of(self._orders[index].count),
            continuation_counts_of_counts=counts_of(self._continuations[index]),
            held_out=held_out[index] if held_out else None,
        )

    def _estimate_unigrams(self, counts: Counts) -> Array:
        size = len(self._words)
        block = Block(
            order=1,
            counts=counts.count[self._words].astype(np.int64),
            continuation_counts=self._continuations.pop(0)[self._words].astype(np.int64),
            lower=np.full(size, 1 / size),
            starts_sentence=np.zeros(size, bool),
            context=np.zeros(size, np.intp),
        )
        probabilities = np.zeros(len(counts.word))
        probabilities[self._words], _ = self._estimate_block(block)
        return probabilities

    def _estimate_order(
        self, order: int, counts: Counts, lower: Array, lower_backoffs: Array
    ) -> Array:
        """Return this order's probabilities, and fill in its contexts' back-off weights."""
        continuation = self._continuations.pop(0)
        # The order above may need 1 minus a sum of these, which takes 64 bits.
        probabilities = self._space.zeros(len(counts.word), "f8" if self._orders else "f4")
        lower_of = self._space.gather(lower, counts.suffix)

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
                lower=lower_of(part),
                starts_sentence=starts_sentence,
                context=context,
            )
            probabilities[part], lower_backoffs[contexts] = self._estimate_block(block)

        # Blocks are cut where a context starts, so that each holds whole distributions.
        cuts = np.searchsorted(counts.prefix, counts.prefix[::_BLOCK_SIZE])
        list(thread_map(run, pairwise(sorted({*cuts.tolist(), len(probabilities)}))))
        return probabilities

    def _estimate_block(self, block: Block) -> tuple[Array, Array]:
        """Run the smoothing on a block, check what it returns, and apply the cutoff."""
        probabilities, backoffs = map(np.asarray, self._smoothing.estimate(block, self._parameters))
        for values, size, limit, what in (
            (probabilities, len(block.context), 1 + 1e-6, "a probability for each n-gram"),
            (backoffs, block.context[-1] + 1, 1e38, "a weight of 0 or more for each context"),
        ):
            if values.shape != (size,) or not 0 <= values.min() <= values.max() <= limit:
                raise RescorerError(
                    f"{type(self._smoothing).__name__}.estimate must return {what}, "
                    f"and at order {block.order} it did not."
                )
        if cutoff := self._cutoffs[block.order - 1]:
            return cut_off(block, probabilities, backoffs, cutoff, self._smoothing)
        return probabilities, backoffs


@kernel
def _count_before(chosen: Array, counts: Array) -> None:
    """Set `counts[i]` to the number of chosen elements before i: an exclusive prefix sum."""
    for i in range(1, len(chosen)):
        counts[i] = counts[i - 1] + chosen[i - 1]


@tiered_kernel
def _number_contexts(prefix: Array) -> tuple[Array, Array]:
    """Return each sorted prefix's number among the distinct prefixes, and those prefixes."""
    numbers, distinct = np.empty(len(prefix), np.intp), np.empty(len(prefix), np.intp)
    number, previous = -1, -1
    for i in range(len(prefix)):
        number += prefix[i] != previous
        numbers[i] = number
        distinct[number] = previous = prefix[i]
    return numbers, distinct[: number + 1]
