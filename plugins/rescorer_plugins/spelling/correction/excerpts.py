"""Cuts long texts, and gathers short ones, into work of a bounded size."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rescorer_plugins.spelling.markup.code_fences import fenced_code, without_code

_BLOCK_ENDS = "\n\n", "\n\r\n", "。", "\n", ". ", "，", " "
_SECTION_LENGTH = 1 << 17
_MAX_CODE_LENGTH = 1 << 21  # A fence that stays open for longer is taken for text.


class Excerpt(NamedTuple):
    """A part of one of several texts."""

    owner: int
    """The index of the text that the excerpt is from."""
    start: int
    text: str


def sections(pieces: Iterable[str]) -> Iterator[str]:
    """Regroup the pieces of a text into sections of whole lines, to be corrected separately.

    The sections do not depend on where the pieces were cut.
    """
    held, size, length = [], 0, _SECTION_LENGTH
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if size <= length:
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
    """Return the offset at which to end a section, or 0 if more text is needed to find one.

    A section ends at the last paragraph break in the second half of the text, or failing that at
    the last line break. If that is inside fenced code, the section ends before the code.
    """
    middle = len(text) // 2
    paragraph_end = text.rfind("\n\n", middle) + 1 or text.rfind("\n\r\n", middle) + 1
    end = paragraph_end or text.rfind("\n") + 1
    for start, stop in fenced_code(text[:end]):
        if stop is None and (start or len(text) < _MAX_CODE_LENGTH):
            return start
    return end


def batches(texts: Sequence[str], length: int) -> Iterator[list[Excerpt]]:
    """Cut the texts into blocks, and group those into batches of at most `length` characters."""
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
    """Yield the offset and the text of each block of a text, with its code blanked out."""
    offset = 0
    for section in map(without_code, sections([text])):
        for start, end in pairwise(_cuts(section, length)):
            yield offset + start, section[start:end]
        offset += len(section)


def _cuts(text: str, length: int) -> list[int]:
    """Return the bounds of blocks of at most `length`, cut where the least context is lost."""
    cuts = [0]
    while len(text) - cuts[-1] > length:
        low, high = cuts[-1] + length // 2, cuts[-1] + length
        places = (text.rfind(mark, low, high) + 1 for mark in _BLOCK_ENDS)
        cuts.append(next(filter(None, places), high))
    return [*cuts, len(text)]
