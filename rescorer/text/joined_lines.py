"""Many texts as the lines of one string, on which a single call does the work for all."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Kernels read eight bytes at a time, so every buffer has this many spare bytes at its end.
PADDING = 8
_LINE_FEED = ord("\n")


class JoinedLines(Sequence[str]):
    """The lines of a `text`, each ended by a line feed. They are split apart only if asked for."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.data = np.frombuffer((text + "\0" * PADDING).encode(errors="replace"), np.uint8)
        """The text in UTF-8, with `PADDING` after it."""
        self.ends: NDArray[Any] = np.flatnonzero(self.data == _LINE_FEED)
        """The place in `data` of each line feed."""

    @staticmethod
    def of(texts: Sequence[str]) -> "JoinedLines":
        """Join some texts. A line feed within one becomes a space."""
        if isinstance(texts, JoinedLines):
            return texts
        lines = JoinedLines("\n".join([*texts, ""]))
        if len(lines) == len(texts):
            return lines
        return JoinedLines.of([text.replace("\n", " ") for text in texts])

    def has_digits(self) -> bool:
        return bool((self.data - np.uint8(ord("0")) < 10).any())  # A lower byte wraps around.

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")[:-1]

    def __eq__(self, other: object) -> bool:
        """Compare as the list that this stands in for."""
        return isinstance(other, list | JoinedLines) and self._lines == [*other]

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, index: Any) -> Any:
        return self._lines[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._lines)
