"""Many texts as the lines of one string, on which a single call does the work for all."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any


class JoinedLines(Sequence[str]):
    """The lines of a `text`, each ended by a line feed. They are split apart only if asked for."""

    def __init__(self, text: str, count: int) -> None:
        self.text, self._count = text, count

    @staticmethod
    def of(texts: Sequence[str]) -> "JoinedLines":
        """Join some texts. A line feed within one becomes a space."""
        if isinstance(texts, JoinedLines):
            return texts
        text = "\n".join([*texts, ""])
        if text.count("\n") > len(texts):
            text = "".join([each.replace("\n", " ") + "\n" for each in texts])
        return JoinedLines(text, len(texts))

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")[:-1]

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self._lines[index]

    def __iter__(self) -> Any:
        return iter(self._lines)
