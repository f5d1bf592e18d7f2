"""The contract of markup: what in a document is prose, and where that prose lies."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import ClassVar, NamedTuple

# This placeholder stands for code and the like. Because it has a digit, the corrector never edits
# it, and treats it as an unknown word in the context of its neighbours.
OPAQUE = "x0"
FROZEN = -1_000_000  # The `room` of a passage that no fix may change.


class Piece(NamedTuple):
    """A run of text, or a placeholder for some markup, with its offset in the document."""

    text: str
    start: int


class Passage:
    """A paragraph of prose, joined from pieces that may be apart in the document.

    If `room` is given, a fix may make the passage at most that many characters longer. With
    the room `FROZEN` its findings are only reported.
    """

    def __init__(self, pieces: Iterable[Piece], room: int | None = None) -> None:
        self.pieces, self.room = list(pieces), room
        self.text = "".join([piece.text for piece in self.pieces])

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(piece.text) for piece in self.pieces)]

    def place(self, words: str, offset: int, document: str) -> int | None:
        """Map words at an offset in `text` to the document. Return None if markup splits them."""
        n = bisect_right(self._starts, offset, hi=len(self.pieces)) - 1
        start = self.pieces[n].start + offset - self._starts[n]
        return start if document.startswith(words, start) else None

    def nested(self, passages: Iterable["Passage"]) -> Iterator["Passage"]:
        """Take the passages that another markup finds in `text`, and place them in the document."""
        for passage in passages:
            yield Passage([p for piece in passage.pieces for p in self._cut(piece)], passage.room)

    def _cut(self, piece: Piece) -> Iterator[Piece]:
        """Place a piece of `text` in the document, cutting it wherever our own pieces meet."""
        text, start = piece
        n = bisect_right(self._starts, start, hi=len(self.pieces)) - 1
        while text:
            is_last = n + 1 == len(self.pieces)
            length = len(text) if is_last else self._starts[n + 1] - start
            yield Piece(text[:length], self.pieces[n].start + start - self._starts[n])
            text, start, n = text[length:], start + length, n + 1


class Markup(ABC):
    """Finds the prose in one kind of document, such as Markdown or the comments of a program.

    Every markup is imported for each check, so import a parser only when it is first needed.
    """

    _plugin_kind = "markup"

    name: str = ""
    """The host sets this to the plugin's name."""
    suffixes: ClassVar[Sequence[str]] = ()
    """The extensions of its files, in lower case and with the dot."""
    aliases: ClassVar[Sequence[str]] = ()
    """Its names besides the plugin's own: editors' language ids, and interpreters after `#!`."""
    is_program: ClassVar[bool] = False
    """Whether its files are programs or their settings, whose prose is in comments and strings."""

    @abstractmethod
    def passages(self, document: str) -> Iterable[Passage]:
        """Yield each paragraph, heading, list item and table cell. Leave out the rest.

        Inline code or a formula must be a piece with the text `OPAQUE`, so that its neighbours are
        not read as adjacent. A word is reported only if the document has it where its piece says.
        The document may be invalid. Its line ends are LF or CRLF, and it has no byte order mark.
        """

    def source_code(self, document: str) -> str:
        """Return the part of a document that is a program. No word that it names is ever fixed."""
        return ""

    def unread(self, document: str) -> Iterable[tuple[int, int]]:
        """Yield the spans that nobody typed or will read, such as a notebook's outputs.

        All other text outside the passages is taken for code, and checked for plain slips.
        """
        return ()

    def confirmed(self, document: str, offsets: Sequence[int]) -> Sequence[bool]:
        """Say whether each offset in a passage truly is in prose. This is asked before any fix.

        A markup that finds its passages by a quick, rough scan makes the slow, exact test here.
        """
        return [True] * len(offsets)
