"""Cuts a stream of tokens into batches, by sequential partitioning or by random sampling."""

from collections.abc import Iterator

import numpy as np

from rescorer.ngram.words.vocabulary import EOS
from rescorer.plugins.contracts.trainer import Trainer
from rescorer.runtime.arrays import Array
from rescorer.runtime.storage.scratch import release_pages
from rescorer.runtime.threads import slices

_MIN_BATCHES = 50  # A small text gets smaller batches, so that an epoch still learns something.
# Random sampling shuffles one piece of the text at a time. A piece has `_PIECE_BLOCKS` blocks
# from all over the text, of about `_BLOCK_TOKENS` tokens each.
_PIECE_BLOCKS, _BLOCK_TOKENS = 256, 1 << 14
_PIECE_TOKENS = _PIECE_BLOCKS * _BLOCK_TOKENS


class Batches:
    """The batches of each epoch. A row is a *span* of tokens to predict, after those before it."""

    def __init__(self, tokens: Array, trainer: Trainer, seed: int) -> None:
        self._tokens, self._trainer, self._seed = tokens, trainer, seed
        self.steps = max(min(trainer.steps, len(tokens) // _MIN_BATCHES), 1)
        self._spans = len(tokens) // self.steps
        self.rows = max(min(trainer.batch, self._spans // _MIN_BATCHES), 1)

    def __len__(self) -> int:
        return self._spans // self.rows

    def of_epoch(self, epoch: int, first: int = 0) -> Iterator[Array]:
        """Yield the batches from the `first` on. A row has a window, and then a span."""
        random = np.random.default_rng([self._seed, epoch])
        # Each epoch cuts the text at other places. What then lies before its start counts as </s>.
        offset = random.integers(self.steps)
        columns = np.arange(-self._trainer.window, self.steps) - offset
        between_releases = _PIECE_TOKENS // (self.rows * self.steps) + 1
        order = self._at_random(random) if self._trainer.shuffled else self._in_order()
        for number, spans in enumerate(order):
            if number >= first:
                places = self.steps * spans[:, None] + columns
                tokens = self._tokens[np.maximum(places, 0)].astype(np.int64)
                yield np.where(places < 0, EOS, tokens)
            if number % between_releases == 0:
                release_pages()

    def _in_order(self) -> Iterator[Array]:
        """Give each row its own part of the text, which it reads from start to end."""
        return (len(self) * np.arange(self.rows) + number for number in range(len(self)))

    def _at_random(self, random: np.random.Generator) -> Iterator[Array]:
        block = max(_BLOCK_TOKENS // self.steps, 1)
        starts = random.permutation(np.arange(0, self._spans, block))
        left_over = np.empty(0, np.int64)
        for piece in slices(len(starts), _PIECE_BLOCKS):
            spans = (starts[piece, None] + np.arange(block)).ravel()
            spans = np.append(left_over, random.permutation(spans[spans < self._spans]))
            whole = len(spans) - len(spans) % self.rows
            yield from spans[:whole].reshape(-1, self.rows)
            left_over = spans[whole:]
