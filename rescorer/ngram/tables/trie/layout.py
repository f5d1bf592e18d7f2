"""Where each part of a trie lies among its bytes. KenLM's files and our compact ones share this.

An n-gram's parent is its suffix, and siblings are sorted by their first word. Each order is an
array of records, which hold that word, the log probability, the back-off weight, and a pointer to
the first child. One more record ends the array, so the children of a record end where those of
the next begin. The parts come in this order:

1. If the values are quantised: 8 bytes, then the codebooks of each order above 1.
2. The unigrams, by native number, with two floats and a 64-bit pointer each.
3. The records of each higher order.

Pointers rise along an array, so their high bits can be left out (Raj and Whittaker 2003). Then a
table before the records gives, for each value of the high bits, the first record that reaches it.
"""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from rescorer.ngram.tables.interface import MAX_ORDER
from rescorer.ngram.tables.trie.bits import MAX_BITS
from rescorer.runtime.arrays import Array

MAX_CODE_BITS = 25
ANY_HIGH_BITS = 255
CODEBOOK_HEADER_BYTES = 8

_Bits = Annotated[int, Meta(ge=0, le=MAX_CODE_BITS)]
_Count = Annotated[int, Meta(ge=0, lt=2**36)]

# A field that ends in `_at` is the offset in bits of that part of the first record.
LEVEL = np.dtype(
    [
        (name, np.int64)
        for name in (
            "size",  # The number of n-grams.
            "start",  # The byte at which this order's part begins.
            "stride",  # The bits of one record.
            "word_at",
            "word_bits",
            "probability_at",
            "probability_bits",
            "probability_codes",  # The place of the codebook among all the codes, or -1 for floats.
            "backoff_at",
            "backoff_bits",
            "backoff_codes",
            "pointer_at",
            "pointer_bits",
            "high_start",  # The byte at which the table of the pointers' high bits begins.
            "high_count",  # The length of that table, or 0 if the pointers are whole.
        )
    ],
    align=True,
)


class Shape(Struct, frozen=True):
    """All that decides the layout of a trie."""

    counts: Annotated[list[_Count], Meta(min_length=1, max_length=MAX_ORDER)]
    """The number of n-grams of each order."""
    probability_bits: _Bits = 0
    """The width of a quantised log probability, or 0 if the values are floats."""
    backoff_bits: _Bits = 0
    max_high_bits: Annotated[int, Meta(ge=0, le=ANY_HIGH_BITS)] | None = None
    """How many bits of a pointer may be left out. With None, there is no table for them."""
    base_10: bool = False
    """Whether the logs are KenLM's: to base 10, and without a probability's sign bit."""


def plan(shape: Shape) -> tuple[Array, int]:
    """Return the `LEVEL` of each order, and the size of the trie in bytes."""
    levels = np.zeros(len(shape.counts), LEVEL)
    levels["size"] = shape.counts
    codes = _plan_values(shape, levels)
    end = CODEBOOK_HEADER_BYTES + 4 * codes if shape.probability_bits else 0
    unigrams = levels[0]
    unigrams["start"], unigrams["stride"] = end, 128
    unigrams["pointer_at"], unigrams["pointer_bits"] = 8 * end + 64, MAX_BITS
    end += 16 * (shape.counts[0] + 2)
    for index, level in enumerate(levels[1:], 1):
        level["start"], level["word_bits"] = end, shape.counts[0].bit_length()
        if index + 1 < len(levels):
            end = _plan_pointers(level, shape.counts[index + 1], shape.max_high_bits)
        # KenLM has the back-off first where both are codes, and second where both are floats.
        values = ["backoff", "probability"]
        if not shape.probability_bits:
            values.reverse()
        for field in ("word", *values, "pointer"):
            level[f"{field}_at"] = 8 * end + level["stride"]
            level["stride"] += level[f"{field}_bits"]
        end += (int(level["size"] + 1) * int(level["stride"]) + 7) // 8 + 8
    return levels, end


def _plan_values(shape: Shape, levels: Array) -> int:
    """Set the widths and the codebooks of the values. Return the number of codes in all."""
    levels["probability_codes"] = levels["backoff_codes"] = -1
    levels["probability_bits"][1:] = shape.probability_bits or (31 if shape.base_10 else 32)
    levels["backoff_bits"][1:-1] = shape.backoff_bits or 32
    codes = 0
    for level in levels[1:] if shape.probability_bits else ():
        for field in ("probability", "backoff"):
            if bits := int(level[f"{field}_bits"]):
                level[f"{field}_codes"], codes = codes, codes + (1 << bits)
    return codes


def _plan_pointers(level: np.void, children: int, max_high_bits: int | None) -> int:
    """Choose how many high bits a level's pointers omit. Return the byte at which records start."""
    start, whole = int(level["start"]), children.bit_length()
    if max_high_bits is None:
        level["pointer_bits"] = whole
        return start

    def extra_bits(high_bits: int) -> int:
        return 64 * (children >> (whole - high_bits)) - high_bits * int(level["size"] + 1)

    low_bits = whole - min(range(min(whole, max_high_bits) + 1), key=extra_bits)
    high_count = (children >> low_bits) + 1
    level["pointer_bits"], level["high_count"] = low_bits, high_count
    level["high_start"] = start + -start % 8 + 8  # The table is aligned, after 8 bytes of header.
    return start + 8 * (1 + high_count) + 7
