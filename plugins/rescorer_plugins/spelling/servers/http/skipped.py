"""Finds the lines that a check leaves out, so that a client can show them."""

import re

from rescorer_plugins.spelling.checking.documents import Document
from rescorer_plugins.spelling.checking.prose import prose_of

_LINE = re.compile(r"[^\r\n]+")
_LETTER = re.compile(r"[^\W\d_]")


def skipped_lines(document: Document) -> list[tuple[int, int]]:
    """Return the span of each line that has letters, none of which are in the prose."""
    text = document.text
    read = [""] * len(text)
    for passage in prose_of(text, document.markup).passages:
        for piece in passage.pieces:
            read[piece.start : piece.start + len(piece.text)] = piece.text
    return [
        line.span()
        for line in _LINE.finditer(text)
        if _LETTER.search(line[0])
        and not any(read[each.start()] == each[0] for each in _LETTER.finditer(text, *line.span()))
    ]
