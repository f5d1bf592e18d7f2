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

# This placeholder stands for code and the like. Because it has a digit, the corrector never edits
# it, and treats it as an unknown word in the context of its neighbours.
OPAQUE = "x0"
_LONE_RETURN = re.compile(r"\r(?!\n)")
_UNDECODED = re.compile("[\0\ud800-\udfff\ufffd-\uffff]")
_FOREIGN_LETTER = "ǂ"


class Piece(NamedTuple):
    """A run of text, or a placeholder for some markup, with its offset in the document."""

    text: str
    start: int


class Passage:
    """A paragraph of prose, joined from pieces that may be apart in the document."""

    def __init__(self, pieces: Iterable[Piece]) -> None:
        self._pieces = list(pieces)
        self.text = "".join(piece.text for piece in self._pieces)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(piece.text) for piece in self._pieces)]

    def in_document(
        self, findings: Iterable[Finding], document: str, offset: int = 0
    ) -> Iterator[Finding]:
        """Move findings from their offsets in `text[offset:]` to their offsets in the document.

        A finding with markup inside it cannot be replaced, so it is dropped.
        """
        starts = self._starts
        for finding in findings:
            n = bisect_right(starts, offset + finding.start) - 1
            start = self._pieces[n].start + offset + finding.start - starts[n]
            if document.startswith(finding.original, start):
                yield replace(finding, start=start, end=start + len(finding.original))


def cleaned(document: str) -> str:
    """Replace lone carriage returns and undecoded characters, without changing any offset.

    An undecoded character becomes a foreign letter, so that the corrector leaves its word alone.
    """
    return _UNDECODED.sub(_FOREIGN_LETTER, _LONE_RETURN.sub("\n", document))


def plain_passages(document: str) -> Iterator[Passage]:
    """Yield the paragraphs of plain text, leaving out code and any byte order mark."""
    for paragraph in PARAGRAPH.finditer(without_code(document), document.startswith("\ufeff")):
        yield Passage([Piece(paragraph[0], paragraph.start())])
