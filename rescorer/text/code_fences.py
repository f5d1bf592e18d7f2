"""Finds the fenced blocks of code in a text."""

import re
from collections.abc import Iterator

from rescorer.text.splicing import spliced

_FENCE = re.compile(r"^\ufeff?[ \t>]*+(?P<marks>`{3,}+|~{3,}+)(?P<info>[^`\n]*+)$", re.MULTILINE)


def fenced_code(text: str) -> Iterator[tuple[int, int | None]]:
    """Yield the start and end of each fenced block of code. An unclosed block's end is None."""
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
    """Overwrite each closed block of fenced code with zeros, so that all offsets stay valid."""
    spans = ((start, end, "0" * (end - start)) for start, end in fenced_code(text) if end)
    return spliced(text, spans)
