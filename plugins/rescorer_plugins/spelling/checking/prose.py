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
from rescorer_plugins.spelling.correction.domains import words_of
from rescorer_plugins.spelling.markup.plain_text import PLAIN_TEXT

_LONE_RETURN = re.compile(r"\r(?!\n)")
_UNDECODED = re.compile("[\0\ud800-\udfff\ufffd-\uffff]")
_FOREIGN_LETTER = "ǂ"
_PART_OF_NAME = re.compile(r"[A-Z]?[a-z]{2,40}|[A-Z]{2,40}(?![a-z])")
# A file is both learned from and checked. Keeping this many characters spares a second parse.
_KEPT_LENGTH = 4_000_000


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
    def usage(self) -> Usage:
        code = Counter(" ".join(_PART_OF_NAME.findall(self.document)).lower().split())
        for word, count in self.words.items():
            for part in word.split("'"):
                if part in code:
                    code[part] -= count
        return Usage(dict(self.words), dict(+code), names_of(self.document, self._markup))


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
