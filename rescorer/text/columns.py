"""Lays out text in columns, for a terminal."""

import unicodedata
from collections.abc import Sequence

from rescorer.errors import printable


def as_table(rows: Sequence[Sequence[str]], align: str) -> str:
    """Lay out rows in columns. `align` has a character for each column: < or >."""
    rows = [[*map(printable, row)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    cells = (zip(row, align, widths, strict=True) for row in rows)
    return "".join("  ".join(f"{c:{a}{w}}" for c, a, w in row).rstrip() + "\n" for row in cells)


def display_width(text: str) -> int:
    """Count the columns that a text takes. An East Asian character takes two."""
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)
