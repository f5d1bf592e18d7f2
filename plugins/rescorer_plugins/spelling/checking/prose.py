"""The prose of a document, and the words that the document uses."""

import re
import threading
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from cachetools import LRUCache, cached

from rescorer.errors import RescorerError
from rescorer.plugins.contracts import Markup
from rescorer.plugins.contracts.markup import Passage, Piece
from rescorer_plugins.spelling.checking.names import names_of
from rescorer_plugins.spelling.checking.zones import Zone, Zones
from rescorer_plugins.spelling.correction.domains import words_of
from rescorer_plugins.spelling.markup.masking import MASK, Masked, Span
from rescorer_plugins.spelling.markup.plain_text import PLAIN_TEXT
from rescorer_plugins.spelling.markup.strings import string_passages, strings_in

_LONE_RETURN = re.compile(r"\r(?!\n)")
_UNDECODED = re.compile("[\0\ud800-\udfff\ufffd-\uffff]")
_FOREIGN_LETTER = "ǂ"
SHORTEST = 4
"""A shorter word is checked only in a sentence, since it is one slip away from too many others."""
PART_OF_NAME = re.compile(r"[A-Z]?[a-z]{2,40}|[A-Z]{2,40}(?![a-z])")
# A file is both learned from and checked. Keeping this many characters spares a second parse.
_KEPT_LENGTH = 12_000_000


class MarkupError(RescorerError):
    """A document could not be parsed. The message does not name it."""


class Usage(NamedTuple):
    """How often a document has each word, in lower case."""

    prose: dict[str, int]
    code: dict[str, int]
    """The words outside the prose, where `maxRetries` counts as `max` and `retries`."""
    names: dict[str, int]
    """The whole names in its code."""


class Prose:
    def __init__(self, document: str, markup: Markup, passages: list[Passage]) -> None:
        self.document, self._markup, self.passages = document, markup, passages

    @cached_property
    def words(self) -> Counter[str]:
        return words_of("\n".join([passage.text for passage in self.passages]))

    @cached_property
    def parts(self) -> Counter[str]:
        """The words of the whole document, where `maxRetries` counts as `max` and `retries`."""
        return Counter(" ".join(PART_OF_NAME.findall(self._typed)).lower().split())

    @cached_property
    def _typed(self) -> str:
        return _blanked(self.document, self._unread)

    @cached_property
    def _unread(self) -> list[Span]:
        mark = int(self.document.startswith("\ufeff"))
        return [(a + mark, b + mark) for a, b in self._markup.unread(self.document[mark:])]

    @cached_property
    def _prose_spans(self) -> list[tuple[int, int, Zone]]:
        return sorted(
            (start, start + len(text), Zone.PROSE if passage.room is None else Zone.FROZEN)
            for passage in self.passages
            for text, start in passage.pieces
            if len(text) >= SHORTEST and self.document.startswith(text, start)
        )

    @cached_property
    def _strings(self) -> tuple[list[Span], list[Passage]]:
        if not self._markup.is_program:
            return [], []
        code = _blanked(self.document, [(start, end) for start, end, _ in self._prose_spans])
        # A string with some prose blanked out of it is a docstring, or a part of a comment.
        spans = [(a, b) for a, b in strings_in(code) if b - a >= SHORTEST and MASK not in code[a:b]]
        return spans, [passage for span in spans for passage in string_passages(code, *span)]

    @property
    def strings(self) -> list[Passage]:
        """The paragraphs of a program's strings that read as prose."""
        return self._strings[1]

    def zones(self) -> Zones:
        strings = ((*span, Zone.STRING) for span in self._strings[0])
        return Zones.of([*self._prose_spans, *strings, *((*s, Zone.UNREAD) for s in self._unread)])

    @cached_property
    def usage(self) -> Usage:
        prose = self.words + words_of("\n".join([passage.text for passage in self.strings]))
        code = self.parts.copy()
        for word, count in prose.items():
            for part in word.split("'"):
                if part in code:
                    code[part] -= count
        return Usage(dict(prose), dict(+code), names_of(self.document, self._markup))


def _blanked(text: str, spans: list[Span]) -> str:
    masked = Masked(text)
    masked.hide(spans)
    return masked.text


@cached(LRUCache(_KEPT_LENGTH, lambda prose: len(prose.document) + 200), lock=threading.Lock())
def prose_of(document: str, markup: Markup | None) -> Prose:
    """Parse a document. Without a markup it is plain text."""
    text, mark = _cleaned(document), int(document.startswith("\ufeff"))
    markup = markup or PLAIN_TEXT
    try:
        passages = [*markup.passages(text[mark:])]
    except RecursionError as error:
        raise MarkupError("its markup is nested too deeply. Add it to `exclude`.") from error
    except RescorerError as error:
        raise MarkupError(str(error)) from error
    except Exception as error:  # A parser may raise anything, and must not stop the other files.
        raise MarkupError(f"its parser failed ({error!r}). Add it to `exclude`.") from error
    if mark:
        passages = [*Passage([Piece(text[mark:], mark)]).nested(passages)]
    return Prose(text, markup, passages)


def _cleaned(document: str) -> str:
    """Replace lone carriage returns and undecoded characters, without changing any offset.

    An undecoded character becomes a foreign letter, so that the corrector leaves its word alone.
    """
    return _UNDECODED.sub(_FOREIGN_LETTER, _LONE_RETURN.sub("\n", document))
