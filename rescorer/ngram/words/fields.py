"""Splits UTF-8 text into lines and fields without making a string for each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import helper, kernel, tiered_kernel
from rescorer.text.joined_lines import PADDING, JoinedLines

_POWERS_OF_TEN = 10.0 ** np.arange(19)
_TAB, _LINE_FEED, _RETURN, _SPACE, _MINUS, _POINT, _ZERO, _NINE = b"\t\n\r -.09"


class Fields(NamedTuple):
    """The fields of a text, which are the runs of bytes between ASCII white space."""

    data: Array
    spans: Array
    """Each field's start and end in `data`."""
    lines: Array
    """Line i has the fields from `lines[i]` to `lines[i + 1]`."""

    def text(self, field: int) -> str:
        start, end = self.spans[field]
        return self.data[start:end].tobytes().decode()

    def decimals(self, fields: Array) -> Array:
        """Parse these fields as numbers, with NaN for any that is not of the plain form -1.25."""
        return _parse_decimals(self.data, self.spans[fields])

    def line_of(self, field: int) -> int:
        return int(np.searchsorted(self.lines, field, "right")) - 1


def split_text(text: str) -> Fields:
    """Split text in which every line ends in a line feed."""
    return split_lines(JoinedLines(text))


def split_lines(lines: Sequence[str]) -> Fields:
    """Split each string as one line, whatever line feeds it holds."""
    joined = JoinedLines.of(lines)
    size = len(joined.data) - PADDING
    edges, starts = np.empty(size + 1, np.int64), np.zeros(len(joined) + 1, np.int64)
    _find_edges(joined.data[:size], edges, starts)
    return Fields(joined.data, edges[: 2 * starts[-1]].reshape(-1, 2), starts)


@helper
def is_space(byte: Any) -> Any:
    return (byte == _SPACE) | ((byte >= _TAB) & (byte <= _RETURN))


@tiered_kernel
def _find_edges(data: Array, edges: Array, lines: Array) -> None:
    """Write each field's start and end to `edges`, and each line's first field to `lines`."""
    # Storing always, and advancing only at an edge, spares a mispredicted branch for each field.
    count, line = np.uint64(0), 0
    was_space = True
    for position in range(len(data)):
        byte = data[position]
        space = is_space(byte)
        edges[count] = position
        count += np.uint64(space != was_space)
        was_space = space
        if byte == _LINE_FEED:
            line += 1
            lines[line] = count >> np.uint64(1)


@kernel
def _parse_decimals(data: Array, spans: Array) -> Array:
    values = np.empty(len(spans))
    for i in range(len(spans)):
        start, end = spans[i, 0], spans[i, 1]
        negative = data[start] == _MINUS
        digits, mantissa, point, plain = 0, np.int64(0), -1, True
        for position in range(start + negative, end):
            if _ZERO <= data[position] <= _NINE and digits < 18:
                digits, mantissa = digits + 1, 10 * mantissa + np.int64(data[position]) - _ZERO
            elif data[position] == _POINT and point < 0:
                point = digits
            else:
                plain = False
        value = mantissa / _POWERS_OF_TEN[digits - point if point >= 0 else 0]
        values[i] = (-value if negative else value) if plain and digits else np.nan
    return values
