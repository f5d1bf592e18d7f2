"""Lines and columns, in each protocol's own unit."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np

from rescorer.runtime.arrays import starts_of

# The code points from which a character takes one more unit.
_STEPS = {"utf-32": [], "utf-16": [0x10000], "utf-8": [0x80, 0x800, 0x10000]}
_LINE_END = re.compile(r"\r\n?|\n")


class Positions:
    """Converts between offsets into a text and its lines and columns.

    Offsets count code points, and columns count code units of `encoding`. All count from 0.
    """

    def __init__(self, text: str, encoding: str = "utf-32") -> None:
        ends = [*_LINE_END.finditer(text)]
        self._starts = [0, *(end.end() for end in ends)]
        self._ends = [*(end.start() for end in ends), len(text)]
        self._units: Sequence[int] = range(len(text) + 1)
        if _STEPS[encoding] and not text.isascii():
            codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
            self._units = starts_of(1 + np.searchsorted(_STEPS[encoding], codes, "right")).data

    def units(self, offset: int) -> int:
        """Count the code units before an offset."""
        return self._units[offset]

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._starts, offset) - 1
        return line, self._units[offset] - self._units[self._starts[line]]

    def offset(self, line: int, column: int) -> int:
        """Return a position's offset. One past the end of its line, or the text, gives that end."""
        if line >= len(self._starts):
            return self._ends[-1]
        start, end = self._starts[line], self._ends[line]
        return bisect_left(self._units, self._units[start] + column, start, end)
