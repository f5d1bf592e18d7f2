"""The prose of a document, and the words that the document uses."""

import re
import threading
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from cachetools import LRUCache, cached

from rescorer.correction.domains import words_of
from rescorer.errors import RescorerError
from rescorer.plugins.contracts import Markup
from rescorer.plugins.contracts.markup import Passage, Piece
from rescorer.text.code_fences import without_code
from rescorer.text.sentences import PARAGRAPH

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


class Prose(NamedTuple):
    passages: list[Passage]
    usage: Usage
    length: int
    """The length of the whole document."""


@cached(LRUCache(_KEPT_LENGTH, lambda prose: prose.length + 200), lock=threading.Lock())
def prose_of(document: str, markup: Markup | None) -> Prose:
    """Parse a document. Without a markup it is plain text."""
    text, mark = _cleaned(document), int(document.startswith("\ufeff"))
    try:
        passages = [*(markup.passages if markup else _plain_passages)(text[mark:])]
    except RecursionError as error:
        raise MarkupError("its markup is nested too deeply. Add it to `exclude`.") from error
    except RescorerError as error:
        raise MarkupError(str(error)) from error
    except Exception as error:  # A parser may raise anything, and must not stop the other files.
        raise MarkupError(f"its parser failed ({error!r}). Add it to `exclude`.") from error
    if mark:
        passages = [*Passage([Piece(text[mark:], mark)]).nested(passages)]
    return Prose(passages, _usage(text, passages), len(text))


def _cleaned(document: str) -> str:
    """Replace lone carriage returns and undecoded characters, without changing any offset.

    An undecoded character becomes a foreign letter, so that the corrector leaves its word alone.
    """
    return _UNDECODED.sub(_FOREIGN_LETTER, _LONE_RETURN.sub("\n", document))


def _plain_passages(document: str) -> Iterator[Passage]:
    """Yield the paragraphs, without fenced code or the indented code that `::` introduces."""
    in_code = False
    for paragraph in PARAGRAPH.finditer(without_code(document)):
        is_indented = document[paragraph.start() - 1 : paragraph.start()] in (" ", "\t")
        if not (in_code and is_indented):
            yield Passage([Piece(paragraph[0], paragraph.start())])
            in_code = paragraph[0].rstrip().endswith("::")


def _name_parts(text: str) -> Counter[str]:
    return Counter(" ".join(_PART_OF_NAME.findall(text)).lower().split())


def _usage(document: str, passages: list[Passage]) -> Usage:
    prose = words_of("\n".join([passage.text for passage in passages]))
    code = _name_parts(document)
    for word, count in prose.items():
        for part in word.split("'"):
            if part in code:
                code[part] -= count
    return Usage(dict(prose), {word: count for word, count in code.items() if count > 0})
