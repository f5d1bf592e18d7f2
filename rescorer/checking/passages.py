"""The prose of a document, as paragraphs that know their place in it."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from rescorer.checking.findings import Finding
from rescorer.text.code_fences import without_code
from rescorer.text.sentences import PARAGRAPH

# The corrector leaves alone whatever touches a digit, and takes it for an unknown word.
OPAQUE = "x0"
_LONE_RETURN = re.compile(r"\r(?!\n)")
_UNDECODED = re.compile("[\0\ud800-\udfff\ufffd-\uffff]")
_FOREIGN_LETTER = "ǂ"


class Piece(NamedTuple):
    """Text, or what stands for some markup, and where that starts in the document."""

    text: str
    start: int


class Passage:
    def __init__(self, pieces: Iterable[Piece]) -> None:
        self._pieces = list(pieces)
        self.text = "".join(piece.text for piece in self._pieces)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(piece.text) for piece in self._pieces)]

    def in_document(
        self, findings: Iterable[Finding], document: str, offset: int = 0
    ) -> Iterator[Finding]:
        """Findings in `text[offset:]`. A word with markup in it cannot be replaced, and is lost."""
        starts = self._starts
        for finding in findings:
            n = bisect_right(starts, offset + finding.start) - 1
            start = self._pieces[n].start + offset + finding.start - starts[n]
            if document.startswith(finding.original, start):
                yield replace(finding, start=start, end=start + len(finding.original))


def cleaned(document: str) -> str:
    """Of the same length. A word with a character that was not decoded is left alone."""
    return _UNDECODED.sub(_FOREIGN_LETTER, _LONE_RETURN.sub("\n", document))


def plain_passages(document: str) -> Iterator[Passage]:
    for paragraph in PARAGRAPH.finditer(without_code(document), document.startswith("\ufeff")):
        yield Passage([Piece(paragraph[0], paragraph.start())])
