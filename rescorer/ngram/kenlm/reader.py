"""Opens a KenLM binary file in place. It has a header, hashes of words, tables, and the words."""

import numpy as np
from msgspec.structs import replace

from rescorer.ngram.errors import damaged
from rescorer.ngram.kenlm.header import (
    CODEBOOK_VERSION,
    POINTER_VERSION,
    QUANTISED,
    REST_PROBING,
    SHORT_POINTERS,
    Header,
    read_header,
)
from rescorer.ngram.mapping import Content
from rescorer.ngram.settings import ModelSettings
from rescorer.ngram.stored import Stored
from rescorer.ngram.tables.leftward import LN_10
from rescorer.ngram.tables.probing import layout as probing
from rescorer.ngram.tables.probing.tables import ProbingTables
from rescorer.ngram.tables.trie import layout as trie
from rescorer.ngram.tables.trie.tables import TrieTables
from rescorer.ngram.tokenization import choose_tokenizer
from rescorer.ngram.words.murmur import HashedWords, hash_spans, hash_words
from rescorer.ngram.words.string_index import StringIndex
from rescorer.ngram.words.vocabulary import BOS, MARKERS, UNK, new_vocabulary
from rescorer.runtime.arrays import Array, read_only
from rescorer.text.joined_lines import PADDING

_WORD_SLOT = np.dtype([("hash", "<u8"), ("number", "<u4")])


class _Parts:
    """Hands out the parts of a file one after another, as views of its bytes."""

    def __init__(self, content: memoryview, path: str) -> None:
        self.path, self.rest = path, np.frombuffer(content, np.uint8)
        self._size = len(content)

    def peek(self, size: int) -> Array:
        if size > len(self.rest):
            needed = self._size - len(self.rest) + size
            raise damaged(self.path, f"{self._size:,} bytes, and it needs at least {needed:,}")
        return self.rest[:size]

    def take(self, size: int) -> Array:
        part, self.rest = self.peek(size), self.rest[size:]
        return part


def read_kenlm(path: str) -> Stored:
    """Read a small file or map a large one. Only the words and their unigrams are copied."""
    content = Content(path)
    header, parts = read_header(content.data, path), _Parts(content.data, path)
    parts.take(len(header.encode()))
    tables: TrieTables | ProbingTables
    if header.is_trie:
        hashes, shape = _sorted_hashes(parts, header), _trie_shape(parts, header)
        body = parts.take(trie.plan(shape)[1])
        vocabulary, native = _vocabulary(parts, header, hashes)
        tables = TrieTables(body, shape, native)
    else:
        hashes = _probed_hashes(parts, header)
        layout, size = probing.plan(header.counts, header.multiplier, header.kind == REST_PROBING)
        body = parts.take(size)
        vocabulary, native = _vocabulary(parts, header, hashes)
        tables = ProbingTables(body, layout, native, header.counts, path)
    settings = ModelSettings(choose_tokenizer("whitespace"))
    marker_scores = {BOS: float(tables.stored_unigrams[native[BOS], 0]) * LN_10}
    return Stored(settings, vocabulary, tables, content, marker_scores)


def _sorted_hashes(parts: _Parts, header: Header) -> Array:
    """Read the hashes of a trie's words, from number 1 on. Number 0 is `<unk>`."""
    numbers = parts.take(8 * (1 + header.counts[0])).view("<u8")
    if numbers[0] != header.counts[0] - 1:
        raise damaged(parts.path, "its numbers of words disagree")
    return numbers[1:-1]


def _probed_hashes(parts: _Parts, header: Header) -> Array:
    """Read the hashes of a probing file's words, from number 1 on. Number 0 is `<unk>`."""
    _, words = parts.take(8).view("<u4").tolist()
    slots = probing.slots_for(header.counts[0], header.multiplier)
    table = parts.take(slots * _WORD_SLOT.itemsize).view(_WORD_SLOT)
    table = table[table["hash"] > 0]
    # The header's count does not include `<unk>` if the ARPA file lacked it.
    if words - header.counts[0] not in (0, 1) or table["number"].max(initial=0) >= words:
        raise damaged(parts.path, "its numbers of words disagree")
    hashes = np.zeros(words, np.uint64)
    hashes[table["number"]] = table["hash"]
    return hashes[1:]


def _trie_shape(parts: _Parts, header: Header) -> trie.Shape:
    """Read the widths of a trie's fields, each from the start of the part that uses it."""
    shape = trie.Shape(header.counts, base_10=True)
    if header.has(QUANTISED):
        version, *bits = parts.peek(3).tolist()
        if version != CODEBOOK_VERSION or not 1 <= min(bits) <= max(bits) <= trie.MAX_CODE_BITS:
            raise damaged(parts.path, "its codebooks have an unknown form")
        shape = replace(shape, probability_bits=bits[0], backoff_bits=bits[1])
    if header.has(SHORT_POINTERS) and len(header.counts) > 2:
        bigrams_start = int(trie.plan(shape)[0][1]["start"])
        version, max_high_bits = parts.peek(bigrams_start + 2)[-2:].tolist()
        if version != POINTER_VERSION:
            raise damaged(parts.path, "its pointers have an unknown form")
        shape = replace(shape, max_high_bits=max_high_bits)
    return shape


def _vocabulary(parts: _Parts, header: Header, hashes: Array) -> tuple[StringIndex, Array]:
    """Read the words that end the file. Return them, and the native number of each of our ids.

    A marker that the file lacks gets the number of `<unk>`, as it does in KenLM.
    """
    hashes = np.concatenate([hash_words([MARKERS[UNK].encode()]), hashes])
    vocabulary: StringIndex
    if header.has_words:
        data = np.concatenate([parts.rest, np.zeros(PADDING, np.uint8)])
        ends = np.flatnonzero(parts.rest == 0)[: len(hashes)]
        if len(ends) < len(hashes):
            raise damaged(parts.path, f"it ends after {len(ends):,} of its {len(hashes):,} words")
        spans = np.column_stack([np.append(0, ends[:-1] + 1), ends])
        if (hash_spans(read_only(data), spans) != hashes).any():
            raise damaged(parts.path, "its words do not have their hashes")
        vocabulary, _ = new_vocabulary()
        ids = vocabulary.add(data, spans)
        vocabulary.compact()
    else:
        vocabulary, ids = HashedWords.of(hashes, parts.path)
    native = np.zeros(len(vocabulary), np.int32)
    listed, first_numbers = np.unique(ids, return_index=True)
    native[listed] = first_numbers
    return vocabulary, native
