"""The contract test of markups."""

from collections.abc import Sequence
from contextlib import suppress

from rescorer.errors import RescorerError
from rescorer.plugins.contracts import Markup
from rescorer.plugins.registry import registry
from rescorer.testing.common import require

_AWKWARD = (
    "",
    "\n\n",
    "🙂 é Some words.\r\n\r\nMore words.",
    "# 🙂 Some words.\n// é More words.\n/* Last words. */",
    "<p>{[(`'\"Some words",
)


def check_markup(name: str, documents: Sequence[str] = ()) -> None:
    """Check that a markup says where its prose is, in your documents and in awkward ones.

    It must find some prose in each of yours. It may refuse any other with a `RescorerError`.
    """
    markup = registry().create("markup", name)
    are_valid = all(each == each.lower() and each[:1] == "." for each in markup.suffixes)
    require(are_valid, "a suffix lacks its dot, or is not in lower case")
    for document in documents:
        require(_check_pieces(markup, document), f"there is no prose in {document[:50]!r}")
    cut_off = (document[: len(document) // 2] for document in documents)
    for document in (*_AWKWARD, *cut_off):
        with suppress(RescorerError):
            _check_pieces(markup, document)


def _check_pieces(markup: Markup, document: str) -> int:
    """Check the offsets of the pieces of several words, and count them. Others may be markup."""
    pieces = [piece for passage in markup.passages(document) for piece in passage.pieces]
    require(all(0 <= piece.start <= len(document) for piece in pieces), "a piece is out of bounds")
    prose = [piece for piece in pieces if len(piece.text.split()) > 1]
    for text, start in prose:
        require(document.startswith(text.rstrip(), start), f"{text!r} is not at offset {start}")
    return len(prose)
