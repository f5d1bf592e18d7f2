"""The contract test of markups."""

from collections.abc import Sequence
from contextlib import suppress

from rescorer.errors import RescorerError
from rescorer.plugins.contracts import Markup
from rescorer.plugins.registry import registry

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
    assert all(each == each.lower() and each[:1] == "." for each in markup.suffixes), (
        "a suffix lacks its dot, or is not in lower case"
    )
    for document in documents:
        assert _placed_words(markup, document), f"there is no prose in {document[:50]!r}"
    cut_off = (document[: len(document) // 2] for document in documents)
    for document in (*_AWKWARD, *cut_off):
        with suppress(RescorerError):
            _placed_words(markup, document)


def _placed_words(markup: Markup, document: str) -> int:
    """Count the pieces that have several words, which cannot be placeholders, and check each."""
    pieces = [piece for passage in markup.passages(document) for piece in passage.pieces]
    assert all(0 <= piece.start <= len(document) for piece in pieces), "a piece is out of bounds"
    prose = [piece for piece in pieces if len(piece.text.split()) > 1]
    for text, start in prose:
        assert document.startswith(text.rstrip(), start), f"{text!r} is not at offset {start}"
    return len(prose)
