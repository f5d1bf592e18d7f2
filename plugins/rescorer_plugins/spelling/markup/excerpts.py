"""Cuts out text that one markup holds in another, such as a comment, for the inner one to read."""

import re
from collections.abc import Iterator, Sequence

from rescorer.plugins.contracts.markup import OPAQUE, Passage, Piece

_LINE = re.compile(r".*\n|.+")


def lines_of(text: str, start: int, end: int) -> list[Piece]:
    return [Piece(line[0], line.start()) for line in _LINE.finditer(text, start, end)]


def tail(line: Piece, length: int) -> Piece:
    """Drop the first characters of a line."""
    return Piece(line.text[length:], line.start + length)


def indentation(line: Piece) -> int:
    return len(line.text) - len(line.text.lstrip(" \t"))


def dedented(lines: Sequence[Piece]) -> list[Piece]:
    """Remove the indentation that the lines share."""
    shared = min((indentation(line) for line in lines if line.text.strip()), default=0)
    return [tail(line, min(shared, indentation(line))) for line in lines]


def body_of(text: str, start: int, end: int) -> Passage:
    """Cut out a block whose first line follows some marker, and whose other lines are indented."""
    return Passage(unhung(lines_of(text, start, end)))


def unhung(lines: Sequence[Piece]) -> list[Piece]:
    """Remove a hanging indent: all of the first line's indentation, and what the others share."""
    return [tail(first, indentation(first)) for first in lines[:1]] + dedented(lines[1:])


def masked(line: Piece, code: re.Pattern[str]) -> Iterator[Piece]:
    """Put a placeholder in the place of each match of a pattern."""
    done = 0
    for found in code.finditer(line.text):
        if done < found.start():
            yield Piece(line.text[done : found.start()], line.start + done)
        yield Piece(OPAQUE, line.start + found.start())
        done = found.end()
    if done < len(line.text):
        yield tail(line, done)


def normal_label(label: str) -> str:
    """Return the form in which a link's label is compared with its definition."""
    return " ".join(label.casefold().split())
