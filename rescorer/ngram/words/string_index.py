"""Numbers byte strings in the order in which they are first seen."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np

from rescorer.ngram.words.hashing import MAX_PROBES, home_slot, mix, next_slot
from rescorer.runtime.arrays import Array, read_only, starts_of
from rescorer.runtime.kernels import LOOKAHEAD, helper, load_uint64, prefetch, tiered_kernel
from rescorer.text.joined_lines import PADDING

# `head` is the first eight bytes, so that most words are compared without a second cache miss.
# `number` counts from 1, and 0 marks a free slot.
STRING_SLOT = np.dtype([("head", "<u8"), ("length", "<u4"), ("number", "<u4")], align=True)

_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


def pack(strings: Sequence[bytes]) -> tuple[Array, Array]:
    """Convert strings to the padded data and the spans that a `StringIndex` takes."""
    starts = starts_of([len(string) for string in strings])
    data = np.frombuffer(b"".join([*strings, bytes(PADDING)]), np.uint8)
    return data, spans_of(starts)


def pack_rows(rows: Array) -> tuple[Array, Array]:
    """Like `pack`, with the bytes of each row of a matrix as one string."""
    starts = np.arange(len(rows) + 1) * rows.itemsize * rows.shape[1]
    return np.frombuffer(rows.tobytes() + bytes(PADDING), np.uint8), spans_of(starts)


def spans_of(starts: Array) -> Array:
    """Return a row of start and end for each of some strings that lie end to end."""
    return np.column_stack([starts[:-1], starts[1:]])


class StringIndex:
    """An exact hash table of strings. String i is `data[starts[i]:starts[i + 1]]`."""

    def __init__(self, data: Array, starts: Array, slots: Array) -> None:
        self.data, self.starts, self.slots = data, starts, slots
        self._size = len(starts) - 1

    @classmethod
    def empty(cls, expected: int = 0) -> Self:
        """Return an index that can take the `expected` number of strings without a rehash."""
        slots = np.zeros(2 * expected + 1, STRING_SLOT)
        return cls(np.zeros(PADDING, np.uint8), np.zeros(1, np.int64), slots)

    def __len__(self) -> int:
        return self._size

    def check_spellings(self) -> None:
        """Raise an error if this index holds only hashes, and not the strings themselves."""

    def strings(self) -> list[bytes]:
        self.check_spellings()
        data = self.data.tobytes()
        return [data[start:end] for start, end in pairwise(self.starts[: self._size + 1].tolist())]

    def texts(self, indices: Array) -> list[str]:
        self.check_spellings()
        ends = zip(self.starts[indices].tolist(), self.starts[indices + 1].tolist(), strict=True)
        data = self.data.data
        return [str(data[start:end], "utf-8", "replace") for start, end in ends]

    @property
    def nbytes(self) -> int:
        return self.data.nbytes + self.starts.nbytes + self.slots.nbytes

    def find(self, data: Array, spans: Array) -> Array:
        """Return the index of the string at each span of the padded data, or -1 if it is absent."""
        indices = np.empty(len(spans), np.int32)
        stored, starts, slots = map(read_only, (self.data, self.starts, self.slots))
        homes = np.empty(LOOKAHEAD, np.uint64)
        _find(spans, read_only(data), stored, starts[: self._size + 1], slots, homes, indices)
        return indices

    def find_texts(self, texts: Sequence[str]) -> Array:
        return self.find(*pack([text.encode(errors="replace") for text in texts]))

    def add(self, data: Array, spans: Array) -> Array:
        """Return the index of the string at each span of the padded data, adding any new ones."""
        indices = self.find(data, spans) if self._size else np.full(len(spans), -1, np.int32)
        if len(new := np.flatnonzero(indices < 0)):
            spans = spans[new]
            size = self._size + len(new)
            used = self.starts[self._size] + (spans[:, 1] - spans[:, 0]).sum()
            self.data = _at_least(self.data, used + PADDING)
            self.starts = _at_least(self.starts, size + 1)
            if 2 * size > len(self.slots):
                self._rehash(max(2 * size, 2 * len(self.slots)))
            indices[new] = self._insert(data, spans)
        return indices

    def compact(self) -> None:
        """Free the room that was kept for growth. The arrays then depend on the strings alone."""
        self.starts = self.starts[: self._size + 1].copy()
        self.data = self.data[: self.starts[-1] + PADDING].copy()
        self._rehash(3 * self._size + 1)

    def _rehash(self, capacity: int) -> None:
        starts = self.starts[: self._size + 1]
        self.slots, self._size = np.zeros(capacity, STRING_SLOT), 0
        self._insert(self.data, spans_of(starts))

    def _insert(self, data: Array, spans: Array) -> Array:
        indices = np.empty(len(spans), np.int32)
        stored = self.data, self.starts, self.slots
        self._size = _insert(spans, read_only(data), *stored, self._size, indices)
        return indices


def _at_least(array: Array, size: int) -> Array:
    """Return the array if it has at least `size` elements, and otherwise a larger copy."""
    if len(array) >= size:
        return array
    grown = np.zeros(max(size, 2 * len(array)), array.dtype)
    grown[: len(array)] = array
    return grown


@helper
def chunk(data: Array, start: Any, end: Any) -> np.uint64:
    """Read the first eight bytes of a span as one number, with zeros past the span's end."""
    return np.uint64(load_uint64(data, start) & _LOW_BYTES[min(end - start, 8)])


@helper
def _home(data: Array, start: Any, end: Any, slots: Array) -> np.uint64:
    """Return the slot where the search for a string starts, and prefetch it."""
    hashed = mix(chunk(data, start, end) + np.uint64(end - start))
    for position in range(start + 8, end, 8):
        hashed = mix(hashed ^ chunk(data, position, end))
    home = home_slot(hashed, len(slots))
    prefetch(slots, home)
    return home


@helper
def _tails_equal(data: Array, start: Any, end: Any, stored: Array, stored_start: Any) -> bool:
    """Say whether a span equals a stored string of its length, after their first eight bytes."""
    length = end - start
    if stored_start < 0 or stored_start > len(stored) - PADDING - length:
        return False
    for offset in range(8, length, 8):
        ours = chunk(stored, stored_start + offset, stored_start + length)
        if ours != chunk(data, start + offset, end):
            return False
    return True


@helper
def _probe(
    data: Array, start: Any, end: Any, slot: Any, stored: Array, starts: Array, slots: Array
) -> Any:
    """Return the string's slot, or the free slot where it belongs, or -1 in a damaged table."""
    head, length = chunk(data, start, end), end - start
    for _ in range(MAX_PROBES):
        entry = slots[slot]
        number = np.int64(entry["number"])
        if number == 0:
            return np.int64(slot)
        if (entry["head"] == head) & (entry["length"] == length) & (number < len(starts)) and (
            length <= 8 or _tails_equal(data, start, end, stored, starts[number - 1])
        ):
            return np.int64(slot)
        slot = next_slot(slot, len(slots))
    return np.int64(-1)


@helper
def find_string(data: Any, start: Any, end: Any, stored: Array, starts: Array, slots: Array) -> Any:
    """Return the index of the string at one span, or -1, given the three arrays of an index."""
    slot = _probe(data, start, end, _home(data, start, end, slots), stored, starts, slots)
    return np.int64(slots[slot]["number"]) - 1 if slot >= 0 else np.int64(-1)


@tiered_kernel
def _find(
    spans: Array,
    data: Array,
    stored: Array,
    starts: Array,
    slots: Array,
    homes: Array,
    indices: Array,
) -> None:
    """Look up each span, whose home slot was prefetched `LOOKAHEAD` spans earlier."""
    for ahead in range(len(spans) + LOOKAHEAD):
        ring = ahead & (LOOKAHEAD - 1)
        if ahead >= LOOKAHEAD:
            i = ahead - LOOKAHEAD
            slot = _probe(data, spans[i, 0], spans[i, 1], homes[ring], stored, starts, slots)
            indices[i] = np.int64(slots[slot]["number"]) - 1 if slot >= 0 else -1
        if ahead < len(spans):
            homes[ring] = _home(data, spans[ahead, 0], spans[ahead, 1], slots)


@tiered_kernel
def _insert(
    spans: Array, data: Array, stored: Array, starts: Array, slots: Array, size: int, indices: Array
) -> int:
    """Add the spans that are new, set `indices`, and return the new number of strings."""
    for i in range(len(spans)):
        ahead = min(i + LOOKAHEAD, len(spans) - 1)
        _home(data, spans[ahead, 0], spans[ahead, 1], slots)
        start, end = spans[i, 0], spans[i, 1]
        slot = _probe(data, start, end, _home(data, start, end, slots), stored, starts, slots)
        if slot < 0:
            raise OverflowError("too many strings share a hash")
        if slots[slot]["number"] == 0:
            for offset in range(end - start):
                stored[starts[size] + offset] = data[start + offset]
            starts[size + 1] = starts[size] + end - start
            size += 1
            slots[slot]["head"] = chunk(data, start, end)
            slots[slot]["length"] = end - start
            slots[slot]["number"] = size
        indices[i] = slots[slot]["number"] - 1
    return size
