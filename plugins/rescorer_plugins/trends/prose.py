"""Takes the markup out of a document, so that only its prose is counted."""

import re
from collections.abc import Iterator

from rescorer.errors import RescorerError
from rescorer.plugins.contracts import Markup
from rescorer.plugins.contracts.markup import OPAQUE, Piece
from rescorer.plugins.markups import markup_named

_TAG = r"</[a-z][\w:-]*+>|<br\s*+/?>|<!doctype\s|<\?xml\s"
_HTML = re.compile(rf"{_TAG}|&(?:amp|lt|gt|quot|nbsp|[lr][sd]quo|#x?[\da-f]++);", re.IGNORECASE)
_PLACEHOLDER = re.compile(f"{OPAQUE}0*")
_SPACE = re.compile(r"\s+")


def markup_of_file(suffix: str, head: str) -> Markup | None:
    """Choose by the extension. Failing that, a file that starts with tags is HTML."""
    starts_with_tag = head.lstrip("\ufeff \t\r\n").startswith("<")
    return markup_named(suffix) or (markup_of_field(head) if starts_with_tag else None)


def markup_of_field(text: str) -> Markup | None:
    """Feeds and exports of blogs have HTML in their fields, with nothing to say so."""
    return markup_named("html") if ("<" in text or "&" in text) and _HTML.search(text) else None


def prose(name: str, document: str, markup: Markup) -> Iterator[str]:
    """Yield the passages of a document. No phrase runs from one into the next."""
    try:
        passages = [*markup.passages(document)]
    except Exception as error:  # A parser may raise anything.
        raise RescorerError(
            f"{name}: cannot be read as {markup.name} ({error}). Convert it to plain text."
        ) from error
    for passage in passages:
        yield "".join([_countable(piece, document) for piece in passage.pieces])


def _countable(piece: Piece, document: str) -> str:
    """Make line breaks in the source plain spaces, and let a placeholder for code end a phrase."""
    if document.startswith(piece.text, piece.start):
        return _SPACE.sub(" ", piece.text)
    return _PLACEHOLDER.sub("\n\n", piece.text)
