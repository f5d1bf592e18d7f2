"""Decides which of a corpus's words a model has. The rest are trained as `<unk>`."""

import numpy as np

from rescorer.errors import RescorerError, quote
from rescorer.io.corpus import Sentences
from rescorer.ngram.words.fields import Fields
from rescorer.ngram.words.string_index import StringIndex, spans_of
from rescorer.ngram.words.vocabulary import MARKERS, UNK
from rescorer.runtime.arrays import Array


class VocabularyBuilder:
    """Gives ids to the words of a corpus as it is read.

    A new word is added to the index, unless there is an `allowed` list that lacks it. Such a word
    becomes `<unk>`, or is an error if the vocabulary is `closed`.
    """

    def __init__(self, index: StringIndex, *, allowed: StringIndex | None, closed: bool) -> None:
        self.index, self._allowed, self._closed = index, allowed, closed

    def ids(self, batch: Sentences, fields: Fields, chosen: Array | slice) -> Array:
        """Return the word ids of the chosen fields of a batch."""
        spans = fields.spans[chosen]
        if self._allowed is None:
            ids = self.index.add(fields.data, spans)
        else:
            new = np.flatnonzero((ids := self.index.find(fields.data, spans)) < 0)
            new = new[self._allowed.find(fields.data, spans[new]) >= 0]
            ids[new] = self.index.add(fields.data, spans[new])
        if self._closed and (ids <= UNK).any():
            field = np.arange(len(fields.spans))[chosen][np.argmax(ids <= UNK)]
            raise RescorerError(
                f"{batch.where(fields.line_of(field))}: {quote(fields.text(field))} is not in the "
                "closed vocabulary. Correct the text or the word list, or leave out --closed."
            )
        return np.maximum(ids, UNK, out=ids)

    def restrict(self, counts: Array, min_count: int, max_words: int | None) -> Array:
        """Keep only the most frequent words, and return the new id of each old id.

        Ties go to the word that was seen first. A word that is dropped gets the id of `<unk>`.
        """
        words = np.argsort(-counts[len(MARKERS) :], kind="stable")[:max_words] + len(MARKERS)
        if min_count > 1:
            words = words[counts[words] >= min_count]
        if not len(words):
            raise RescorerError(f"No word occurs {min_count} times. Choose a lower --min-count.")
        kept = np.concatenate([np.arange(len(MARKERS)), np.sort(words)])
        new_ids = np.full(len(self.index), UNK, np.int32)
        old, self.index = self.index, StringIndex.empty()
        new_ids[kept] = self.index.add(old.data, spans_of(old.starts)[kept])
        return new_ids
