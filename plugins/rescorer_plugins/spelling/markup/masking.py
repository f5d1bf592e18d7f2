"""Hides code from a parser that would take it for prose. Every offset stays as it was."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator

from rescorer.plugins.contracts.markup import FROZEN, Passage
from rescorer_plugins.spelling.markup.excerpts import masked
from rescorer_plugins.spelling.splicing import spliced

MASK = "\x1a"
"""ASCII's substitute character, which is neither a space nor markup to any of the parsers."""
_MASKS = re.compile(f"{MASK}+")

Span = tuple[int, int]


class Masked:
    """A document whose code is being overwritten, with the spans that may or may not be prose."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._doubtful: list[Span] = []

    def write(self, edits: Iterable[tuple[int, int, str]]) -> None:
        """Overwrite spans, which come in order. Spaces pad a replacement that is too short."""
        self.text = spliced(self.text, ((a, b, new.ljust(b - a)) for a, b, new in edits))

    def hide(self, spans: Iterable[Span]) -> None:
        """Mask spans with their line breaks, so that the parser finds no block inside them."""
        self.write((start, end, MASK * (end - start)) for start, end in _union(spans))

    def hide_matches(self, code: re.Pattern[str]) -> None:
        """Mask each match's last group, or all of a match that has none."""
        self.hide(found.span(found.lastindex or 0) for found in code.finditer(self.text))

    def rewrite(self, pattern: re.Pattern[str], new: Callable[[re.Match[str]], str]) -> None:
        self.write((*found.span(), new(found)) for found in pattern.finditer(self.text))

    def doubt(self, spans: Iterable[Span]) -> None:
        self._doubtful += spans

    def restored(self, passages: Iterable[Passage]) -> Iterator[Passage]:
        """Put placeholders for the masks, and freeze each passage that touches a doubtful span."""
        doubtful = _union(self._doubtful)
        ends = [end for _, end in doubtful]
        for passage in passages:
            if MASK in passage.text:
                pieces = [part for piece in passage.pieces for part in masked(piece, _MASKS)]
                passage = Passage(pieces, passage.room)
            if doubtful and passage.pieces:
                n, last = bisect_right(ends, passage.pieces[0].start), passage.pieces[-1]
                if n < len(ends) and doubtful[n][0] < last.start + len(last.text):
                    passage.room = FROZEN
            yield passage


def _union(spans: Iterable[Span]) -> list[Span]:
    union: list[Span] = []
    for start, end in sorted(spans):
        if union and start <= union[-1][1]:
            union[-1] = union[-1][0], max(end, union[-1][1])
        elif start < end:
            union.append((start, end))
    return union


def between(opener: str, closer: str) -> str:
    """Make a pattern for some delimited text.

    A match gives up at the next opener, so that a text of unclosed ones takes linear time.
    """
    return rf"{opener}(?>(?!{opener}|{closer})(?s:.))*+{closer}"
