"""Cuts long texts, and gathers short ones, into work of a bounded size."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rescorer.prose import without_code

_BLOCK_ENDS = "\n\n", "\n\r\n", "。", "\n", ". ", "，", " "


class Block(NamedTuple):
    owner: int
    """The number of the text that it is from."""
    start: int
    text: str


def batches(texts: Sequence[str], length: int) -> Iterator[list[Block]]:
    batch, size = list[Block](), 0
    for owner, text in enumerate(map(without_code, texts)):
        for start, end in pairwise(_cuts(text, length)):
            if size + end - start > length:
                yield batch
                batch, size = [], 0
            batch.append(Block(owner, start, text[start:end]))
            size += end - start
    if batch:
        yield batch


def _cuts(text: str, length: int) -> list[int]:
    """The places where the least context is lost."""
    cuts = [0]
    while len(text) - cuts[-1] > length:
        low, high = cuts[-1] + length // 2, cuts[-1] + length
        places = (text.rfind(mark, low, high) + 1 for mark in _BLOCK_ENDS)
        cuts.append(next(filter(None, places), high))
    return [*cuts, len(text)]
