"""A model's words, and sentences as arrays of their ids."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rescorer.ngram.words.string_index import StringIndex, pack
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import helper, tiered_kernel

MARKERS = ("<unk>", "<s>", "</s>")
UNK, BOS, EOS = range(3)


def new_vocabulary(words: Sequence[str] = ()) -> tuple[StringIndex, Array]:
    """Return a vocabulary of the markers and these words, and the id of each given word."""
    vocabulary = StringIndex.empty()
    ids = vocabulary.add(*pack([word.encode() for word in (*MARKERS, *words)]))
    return vocabulary, ids[len(MARKERS) :]


@helper
def without_markers(ids: Array, start: Any, end: Any) -> tuple[Any, Any]:
    """Narrow a line's range to leave out the `<s>` and `</s>` that some corpora put around it."""
    if start < end and ids[start] == BOS:
        start += 1
    if start < end and ids[end - 1] == EOS:
        end -= 1
    return start, end


@tiered_kernel
def frame_for_training(ids: Array, lines: Array, backward: bool) -> tuple[Array, int]:
    """Return the tokens of all lines that have words, with each line framed as `<s> ... </s>`.

    The second result is the position in `ids` of the first marker in mid-line, or -1 if there is
    none. Framing stops at such a marker.
    """
    tokens = np.empty(len(ids) + 2 * len(lines), np.int32)
    count = 0
    for line in range(len(lines) - 1):
        start, end = without_markers(ids, lines[line], lines[line + 1])
        if start == end:
            continue
        tokens[count] = BOS
        for i in range(start, end):
            if ids[i] == BOS or ids[i] == EOS:
                return tokens[:count], i
            tokens[count + (end - i if backward else 1 + i - start)] = ids[i]
        count += end - start + 2
        tokens[count - 1] = EOS
    return tokens[:count], -1


def frame_for_scoring(ids: Array, lines: Array, eos: bool, backward: bool) -> tuple[Array, Array]:
    """Return the tokens to predict, and each line's start. A marker in mid-line becomes `UNK`."""
    tokens = np.empty(len(ids) + len(lines), np.int32)
    starts = np.zeros(len(lines), np.int64)
    _frame(ids, lines, eos, backward, tokens, starts)
    return tokens[: starts[-1]], starts


@tiered_kernel
def _frame(
    ids: Array, lines: Array, eos: bool, backward: bool, tokens: Array, starts: Array
) -> None:
    count = 0
    for line in range(len(lines) - 1):
        start, end = without_markers(ids, lines[line], lines[line + 1])
        for i in range(start, end):
            word = ids[start + end - 1 - i if backward else i]
            tokens[count] = word if word > EOS else UNK
            count += 1
        if eos:
            tokens[count] = EOS
            count += 1
        starts[line + 1] = count
