"""Writes a model as KenLM's build_binary would, as a trie or as probing tables."""

import struct
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import BinaryIO

import numpy as np

from rescorer.errors import RescorerError, quote
from rescorer.ngram.kenlm.header import (
    CODEBOOK_VERSION,
    POINTER_VERSION,
    PROBING,
    QUANTISED,
    SHORT_POINTERS,
    TRIE,
    Header,
)
from rescorer.ngram.model import NgramModel
from rescorer.ngram.tables.leftward import LN_10, LOG_ZERO, Extensions, extensions
from rescorer.ngram.tables.probing import layout as probing
from rescorer.ngram.tables.probing.building import build_probing, probing_table
from rescorer.ngram.tables.trie import layout as trie
from rescorer.ngram.tables.trie.building import build_trie
from rescorer.ngram.words.murmur import hash_words, numbers_by_hash
from rescorer.ngram.words.vocabulary import BOS
from rescorer.runtime.arrays import Array
from rescorer.runtime.notes import log
from rescorer.runtime.progress import progress

_USUAL_MAX_ORDER = 6


def write_trie(model: NgramModel, stream: BinaryIO, bits: int | None) -> None:
    """Write a trie with compressed pointers, whose values are quantised if `bits` is given."""
    words, counts = _prepare(model)
    hashes = hash_words(words)
    native = numbers_by_hash(hashes)
    shape = trie.Shape(counts, bits or 0, bits or 0, trie.ANY_HIGH_BITS, base_10=True)
    data = build_trie(shape, _orders(model, native))
    if bits:
        data[:3] = CODEBOOK_VERSION, bits, bits
    for start in trie.plan(shape)[0]["start"][1:-1]:
        data[start : start + 2] = POINTER_VERSION, trie.ANY_HIGH_BITS
    stream.write(Header(TRIE + SHORT_POINTERS + (QUANTISED if bits else 0), counts).encode())
    stream.write(struct.pack("<Q", len(words) - 1) + np.sort(hashes[1:]).tobytes() + bytes(8))
    stream.write(data.data)
    _write_words(stream, (words[index] for index in np.argsort(native)))


def write_probing(model: NgramModel, stream: BinaryIO) -> None:
    words, counts = _prepare(model)
    header, native = Header(PROBING, counts), np.arange(len(words), dtype=np.int32)
    orders = _orders(model, native)
    word_slots = probing.slots_for(len(words), header.multiplier)
    stream.write(header.encode() + struct.pack("<II", 0, len(words)))
    stream.write(probing_table(hash_words(words[1:]), native[1:], word_slots).tobytes())
    tables, size = probing.plan(counts, header.multiplier)
    with progress("Writing the tables", size) as advance:
        for part in build_probing(tables, orders):
            advance(stream.write(part.ravel().view(np.uint8).data))
    _write_words(stream, words)


def _prepare(model: NgramModel) -> tuple[list[bytes], list[int]]:
    """Check that a model can be written. Return its words by id, and its counts for KenLM."""
    model.verify()
    words = model.vocabulary.strings()
    if unfit := [word for word in words if b"\0" in word]:
        raise RescorerError(
            f"{model.name} has the word {quote(unfit[0].decode(errors='replace'))}, and KenLM "
            "cannot store a NUL character. Remove those from the text, and train again."
        )
    if model.order > _USUAL_MAX_ORDER:
        log.warning(
            "KenLM reads a model of order %d only if it was compiled with KENLM_MAX_ORDER=%d.",
            model.order,
            model.order,
        )
    # KenLM needs an order of 2 or more, but an order may be empty.
    return words, [*model.tables.sizes] if model.order > 1 else [len(words), 0]


def _orders(model: NgramModel, native: Array) -> Iterator[Extensions]:
    """Yield the n-grams of each order with base-10 logs. A unigram model gets empty bigrams."""
    orders = extensions(model.tables, native, model.name)
    unigrams = next(orders)
    scores = unigrams.log_probability.copy()
    scores[BOS] = model.marker_scores.get(BOS, -np.inf)
    if model.order == 1:
        numbers, values = np.empty(0, np.int32), np.empty(0, np.float32)
        unigrams = unigrams._replace(backoff=np.full_like(unigrams.backoff, -0.0))
        orders = iter([Extensions(numbers, numbers, values, values, values > 0)])
    clipped = 0
    for ngrams in chain([unigrams._replace(log_probability=scores)], orders):
        clipped += int((ngrams.log_probability > 1e-4).sum())
        log_probability = np.minimum(_base_10(ngrams.log_probability), 0)
        yield ngrams._replace(log_probability=log_probability, backoff=_base_10(ngrams.backoff))
    if clipped:
        log.warning("KenLM holds no probability above 1, so %d of them are written as 1.", clipped)


def _base_10(logs: Array) -> Array:
    return np.maximum(logs / np.float64(LN_10), LOG_ZERO).astype(np.float32)


def _write_words(stream: BinaryIO, words: Iterable[bytes]) -> None:
    stream.write(b"\0".join([*words, b""]))
