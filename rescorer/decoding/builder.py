"""Builds a lattice from arcs that come in any order."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from rescorer.decoding.lattice import NO_WORD, Lattice
from rescorer.decoding.validation import integers
from rescorer.errors import RescorerError
from rescorer.runtime.arrays import Array


class LatticeBuilder:
    """Collects arcs, which are numbered from 0 as they are added."""

    def __init__(self) -> None:
        no_nodes = np.empty(0, np.int64)
        self._origins, self._targets = [no_nodes], [no_nodes]
        self._words: list[Array] = []
        self._scores: list[Array] = [np.empty(0, np.float32)]

    def add(
        self, origin: int, target: int, words: Sequence[int] | Array, score: float = 0.0
    ) -> None:
        """Add one arc, with the ids of its words."""
        self.add_all([origin], [target], np.array([words]), score)

    def add_all(
        self, origins: ArrayLike, targets: ArrayLike, words: ArrayLike, scores: ArrayLike = 0.0
    ) -> None:
        """Add many arcs at once, which is much quicker. `words` has an id or a row per arc."""
        origins, targets = integers("origins", origins), integers("targets", targets)
        rows, scores = integers("words", words, (1, 2), np.int32), np.asarray(scores, np.float32)
        scores = scores if scores.ndim else scores.repeat(len(origins))
        if not len(origins) == len(targets) == len(rows) == len(scores):
            raise RescorerError("The arcs' origins, targets, words and scores differ in number.")
        self._origins.append(origins)
        self._targets.append(targets)
        self._words.append(rows if rows.ndim == 2 else rows[:, None])
        self._scores.append(scores)

    def build(self, sentences: ArrayLike) -> tuple[Lattice, Array]:
        """Return the lattice, and for each of its arcs the number that it got when added.

        `sentences` has the first node of each sentence, and then the end node of the last one.
        """
        sentences, origins = integers("sentences", sentences), np.concatenate(self._origins)
        first, last = sentences[:1].sum(), sentences.max(initial=0)
        if len(outside := origins[(origins < first) | (origins >= last)]):
            raise RescorerError(
                f"An arc leaves the node {outside[0]}, which is in no sentence. Give `build` the "
                "first node of each sentence, and then the node at which the last one ends."
            )
        added = origins.argsort(kind="stable")
        arcs = origins[added].searchsorted(np.arange(last + 1))
        targets, scores = np.concatenate(self._targets), np.concatenate(self._scores)
        words = self._padded_words(len(origins))
        return Lattice(sentences, arcs, targets[added], words[added], scores[added]), added

    def _padded_words(self, count: int) -> Array:
        """Return the words of all `count` arcs as rows of one width, padded with `NO_WORD`."""
        width = max((rows.shape[1] for rows in self._words), default=1)
        words, done = np.full((count, width), NO_WORD, np.int32), 0
        for rows in self._words:
            words[done : done + len(rows), : rows.shape[1]] = rows
            done += len(rows)
        return words
