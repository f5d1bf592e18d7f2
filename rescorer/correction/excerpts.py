"""Cuts long texts, and gathers short ones, into work of a bounded size."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rescorer.text.code_fences import fenced_code, without_code

_BLOCK_ENDS = "\n\n", "\n\r\n", "。", "\n", ". ", "，", " "
_SECTION_LENGTH = 1 << 17
_MAX_CODE_LENGTH = 1 << 21  # A fence that stays open for longer is taken for text.


class Excerpt(NamedTuple):
    owner: int
    """The number of the text that it is from."""
    start: int
    text: str


def sections(pieces: Iterable[str]) -> Iterator[str]:
    """A text in runs of whole lines that can be corrected apart, however it comes in pieces."""
    held, size, length = [], 0, _SECTION_LENGTH
    for piece in pieces:
        held.append(piece)
        if (size := size + len(piece)) <= length:
            continue
        text, start = "".join(held), 0
        while len(text) - start > length:
            if end := _section_end(text[start : start + length]):
                yield text[start : start + end]
                start, length = start + end, _SECTION_LENGTH
            else:
                length *= 2
        held, size = [text[start:]], len(text) - start
    yield "".join(held)


def _section_end(text: str) -> int:
    """After a late paragraph or else line, outside code. It is 0 where more text is needed."""
    marks = (
        found for mark in ("\n\n", "\n\r\n") if (found := text.rfind(mark, len(text) // 2) + 1)
    )
    end = next(marks, text.rfind("\n") + 1)
    for start, stop in fenced_code(text[:end]):
        if stop is None and (start or len(text) < _MAX_CODE_LENGTH):
            return start
    return end


def batches(texts: Sequence[str], length: int) -> Iterator[list[Excerpt]]:
    batch, size = list[Excerpt](), 0
    for owner, text in enumerate(texts):
        for start, block in _blocks(text, length):
            if size + len(block) > length:
                yield batch
                batch, size = [], 0
            batch.append(Excerpt(owner, start, block))
            size += len(block)
    if batch:
        yield batch


def _blocks(text: str, length: int) -> Iterator[tuple[int, str]]:
    offset = 0
    for section in map(without_code, sections([text])):
        for start, end in pairwise(_cuts(section, length)):
            yield offset + start, section[start:end]
        offset += len(section)


def _cuts(text: str, length: int) -> list[int]:
    """The places where the least context is lost."""
    cuts = [0]
    while len(text) - cuts[-1] > length:
        low, high = cuts[-1] + length // 2, cuts[-1] + length
        places = (text.rfind(mark, low, high) + 1 for mark in _BLOCK_ENDS)
        cuts.append(next(filter(None, places), high))
    return [*cuts, len(text)]
