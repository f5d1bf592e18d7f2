"""Finds the fenced blocks of code in a text."""

import re
from collections.abc import Iterator

from rescorer.text.splicing import spliced

_FENCE = re.compile(r"^\ufeff?[ \t>]*+(?P<marks>`{3,}+|~{3,}+)(?P<info>[^`\n]*+)$", re.MULTILINE)


def fenced_code(text: str) -> Iterator[tuple[int, int | None]]:
    """The start and end of each fenced block of code. The last may have no end."""
    opening = None
    for fence in _FENCE.finditer(text):
        if not opening:
            opening = fence
        elif fence["marks"].startswith(opening["marks"]) and not fence["info"].strip():
            yield opening.start(), fence.end()
            opening = None
    if opening:
        yield opening.start(), None


def without_code(text: str) -> str:
    """The text with zeros for each fenced block of code, so that all offsets stay."""
    spans = ((start, end, "0" * (end - start)) for start, end in fenced_code(text) if end)
    return spliced(text, spans)
