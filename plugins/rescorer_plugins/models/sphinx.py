"""The binary trie of CMU Sphinx. Its layout is in docs/formats.md."""

import math
from typing import Any

import numpy as np

from rescorer import RescorerError
from rescorer.ngram.tables.interface import MAX_ORDER
from rescorer.ngram.tables.listing import Listing
from rescorer.ngram.words.vocabulary import new_vocabulary
from rescorer.plugin_api import Array, ModelSource, NgramModel, reading

_MAGIC = b"Trie Language Model"
# Sphinx's logs are to the base 1.0001.
_TO_NATURAL_LOG = np.float32(math.log(1.0001))
_MAX_LOG_PROBABILITY = 10  # Rounding may lift a probability to 1.001.
_MAX_BACKOFF = 2.303e6  # This is the log of 1e100, the largest weight that ARPA files allow.
_CODE_BITS = 16
_UNIGRAM = np.dtype([("log_probability", "<f4"), ("backoff", "<f4"), ("next", "<u4")])


class Sphinx(ModelSource):
    """CMU Sphinx binary models (.lm.bin), to read."""

    def matches_file(self, head: bytes) -> bool:
        return head.startswith(_MAGIC)

    def load(self, source: str) -> NgramModel:
        return read_sphinx(source)


def read_sphinx(path: str) -> NgramModel:
    with reading(path) as stream:
        cursor = _Cursor(stream.read())
    try:
        words, listings = _read_trie(cursor)
    except ValueError as error:
        raise RescorerError(
            f"{path}: the Sphinx model is cut off or damaged ({error}). Copy it again."
        ) from error
    vocabulary, ids = new_vocabulary(words)
    listings = [listing._replace(words=ids[listing.words]) for listing in listings]
    return NgramModel.from_listings(vocabulary, listings, path)


class _Cursor:
    """Reads arrays from a file's content one after another, starting after the magic string."""

    def __init__(self, content: bytes) -> None:
        self._content, self._offset = content, len(_MAGIC)

    def take(self, dtype: Any, count: int) -> Array:
        size = np.dtype(dtype).itemsize * count
        if not 0 <= size <= len(self._content) - self._offset:
            raise ValueError("it ends too early")
        self._offset += size
        return np.frombuffer(self._content, dtype, count, self._offset - size)

    def take_packed(self, stated: int, used: int, widths: list[int]) -> list[Array]:
        """Read `used` bit-packed entries, and return a column for each of the `widths` in bits.

        The block that holds them has room for `stated` + 1 entries.
        """
        packed = self.take("u1", ((stated + 1) * sum(widths) + 7) // 8 + 8)
        # A 64-bit window starts at each byte, so that any field can be read with one shift.
        windows: Array = np.ndarray((len(packed) - 7,), "<u8", packed, strides=(1,))
        bits = np.arange(used, dtype=np.uint64) * np.uint64(sum(widths))
        columns = []
        for width in widths:
            columns.append((windows[bits >> 3] >> (bits & 7) & (1 << width) - 1).astype(np.int64))
            bits += np.uint64(width)
        return columns


def _read_trie(cursor: _Cursor) -> tuple[list[str], list[Listing]]:
    counts = cursor.take("<u4", int(cursor.take("u1", 1)[0])).tolist()
    if not 1 <= len(counts) <= MAX_ORDER:
        raise ValueError(f"its order is {len(counts)}")
    if len(counts) > 1:
        cursor.take("<i4", 1)  # Skip the kind of quantisation, since there is only one.
        # Each middle order has a codebook of probabilities and one of back-off weights. The last
        # order has only probabilities.
        codebooks = cursor.take("<f4", (2 * len(counts) - 3) << _CODE_BITS)
        codebooks = codebooks.reshape(-1, 1 << _CODE_BITS)
    unigrams = cursor.take(_UNIGRAM, counts[0] + 1)
    rows = np.arange(counts[0], dtype=np.int32)[:, None]
    listings = [_listing(rows, unigrams["log_probability"][:-1], unigrams["backoff"][:-1])]
    pointers = unigrams["next"].astype(np.int64)
    for order, stated in enumerate(counts[1:], 2):
        # The header may overstate a count, so the pointers decide.
        size, children = int(pointers[-1]), np.diff(pointers)
        if pointers[0] != 0 or size > stated or (children < 0).any():
            raise ValueError(f"the pointers to order {order} are out of order")
        word_bits = counts[0].bit_length()
        if order < len(counts):
            widths = [word_bits, _CODE_BITS, _CODE_BITS, counts[order].bit_length()]
            word, backoff, probability, pointers = cursor.take_packed(stated, size + 1, widths)
            backoff = codebooks[2 * order - 3][backoff[:size]]
        else:
            word, probability = cursor.take_packed(stated, size, [word_bits, _CODE_BITS])
            backoff = np.zeros(size, np.float32)
        if word[:size].max(initial=0) >= counts[0]:
            raise ValueError(f"order {order} has a word that does not exist")
        # The trie is keyed last word first, so each level adds a word on the left.
        rows = np.column_stack([word[:size].astype(np.int32), np.repeat(rows, children, axis=0)])
        listings.append(_listing(rows, codebooks[2 * order - 4][probability[:size]], backoff))
    text = cursor.take("u1", int(cursor.take("<i4", 1)[0])).tobytes()
    words = text.decode().split("\0")[:-1]
    if len(words) != counts[0]:
        raise ValueError("its words and unigrams differ in number")
    return words, listings


def _listing(rows: Array, log_probability: Array, backoff: Array) -> Listing:
    if not ((log_probability <= _MAX_LOG_PROBABILITY).all() and (backoff <= _MAX_BACKOFF).all()):
        raise ValueError("a probability is above 1, or is not a number")
    return Listing(rows, log_probability * _TO_NATURAL_LOG, backoff * _TO_NATURAL_LOG)
