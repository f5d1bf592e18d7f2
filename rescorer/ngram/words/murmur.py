"""The hash by which KenLM knows a word: Austin Appleby's MurmurHash64A, with the seed 0."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from rescorer.errors import RescorerError
from rescorer.ngram.words.string_index import StringIndex, chunk, pack, pack_rows
from rescorer.ngram.words.vocabulary import MARKERS
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import helper, kernel

_FACTOR, _SHIFT = np.uint64(0xC6A4A7935BD1E995), np.uint64(47)


@helper
def murmur(data: Array, start: Any, end: Any) -> Any:
    """Hash a span of padded data."""
    hashed = np.uint64(end - start) * _FACTOR
    for position in range(start, end, 8):
        block = chunk(data, position, end)
        if end - position >= 8:  # Only whole blocks are mixed.
            block *= _FACTOR
            block = (block ^ block >> _SHIFT) * _FACTOR
        hashed = (hashed ^ block) * _FACTOR
    hashed = (hashed ^ hashed >> _SHIFT) * _FACTOR
    return hashed ^ hashed >> _SHIFT


@kernel
def hash_spans(data: Array, spans: Array) -> Array:
    hashes = np.empty(len(spans), np.uint64)
    for n in range(len(spans)):
        hashes[n] = murmur(data, spans[n, 0], spans[n, 1])
    return hashes


def hash_words(words: Sequence[bytes]) -> Array:
    return hash_spans(*pack(words))


def numbers_by_hash(hashes: Array) -> Array:
    """Number words, given by id, as a trie does: `<unk>` is 0, and the rest follow by hash."""
    native = np.zeros(len(hashes), np.int32)
    native[1 + np.argsort(hashes[1:])] = np.arange(1, len(hashes))
    return native


class HashedWords(StringIndex):
    """The vocabulary of a KenLM file that omits its words. It indexes each word's 8-byte hash."""

    path: str

    @classmethod
    def of(cls, hashes: Array, path: str) -> tuple[Self, Array]:
        """Return a vocabulary of the markers and these hashes, and the id of each given hash."""
        index, markers = StringIndex.empty(), hash_words([marker.encode() for marker in MARKERS])
        ids = index.add(*pack_rows(np.concatenate([markers, hashes])[:, None]))
        index.compact()
        vocabulary = cls(index.data, index.starts, index.slots)
        vocabulary.path = path
        return vocabulary, ids[len(MARKERS) :]

    def find(self, data: Array, spans: Array) -> Array:
        return super().find(*pack_rows(hash_spans(data, spans)[:, None]))

    def check_spellings(self) -> None:
        raise RescorerError(
            f"{self.path}: the file was built without its words (build_binary -v), so it can score "
            "text but cannot name a word, which this needs. Build it again without -v, or give "
            "its ARPA file."
        )
