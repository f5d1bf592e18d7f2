"""KenLM's probing tables as a form of `Tables`."""

from collections.abc import Iterator

import numpy as np

from rescorer.errors import RescorerError
from rescorer.ngram.tables.interface import Ngrams, Successors, Tables
from rescorer.ngram.tables.leftward import LN_10, are_valid, natural_unigrams
from rescorer.ngram.tables.probing.layout import ProbingArrays
from rescorer.runtime.arrays import Array, read_only


class ProbingTables(Tables):
    """The tables in the bytes `data` of the file at `path`. They cannot list their n-grams."""

    form = "kenlm-probing"

    def __init__(
        self, data: Array, tables: Array, native: Array, counts: list[int], path: str
    ) -> None:
        self.sizes, self.nbytes, self._path = (len(native), *counts[1:]), data.nbytes, path
        _, stride, slots = tables[0].tolist()
        self.stored_unigrams = data[: stride * slots].view("<f4").reshape(slots, -1)[:, :2].copy()
        """Each word's log probability and back-off to base 10, by native number."""
        self.stored_unigrams[:, 0] = -np.abs(self.stored_unigrams[:, 0])
        unigrams = natural_unigrams(self.stored_unigrams[native], LN_10)
        self.arrays = ProbingArrays(*map(read_only, (data, tables, native, unigrams)))

    def unigrams(self) -> Array:
        return self.arrays.unigrams[:, 0].copy()

    def successors(self, order: int, contexts: Array) -> Successors:
        raise self._cannot_list()

    def words_after(self, word: int) -> Array:
        raise self._cannot_list()

    def ngrams(self) -> Iterator[Ngrams]:
        raise self._cannot_list()

    def is_sound(self) -> bool:
        """Check the unigrams. The higher orders hold only hashes, which cannot be checked."""
        return are_valid(*self.arrays.unigrams.T)

    def _cannot_list(self) -> RescorerError:
        return RescorerError(
            f"{self._path}: a KenLM probing file keeps only hashes of its n-grams, so it can score "
            "text but cannot list them, which this needs. Give the ARPA file that it was built "
            "from, or a trie of that."
        )
