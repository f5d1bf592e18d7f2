"""The words of a recording, and changes to them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Word(NamedTuple):
    """A word as it is written, with its case and punctuation, or one Chinese character."""

    text: str
    start: float | None = None
    """The time in seconds. Where only a segment has times, its words share them out evenly."""
    end: float | None = None
    confidence: float | None = None
    """The recogniser's probability that the word is right."""
    speaker: str | None = None


class Edit(NamedTuple):
    """Puts `words` in place of those of a recording from `start` up to `stop`."""

    start: int
    stop: int
    words: Sequence[Word]

    def moved(self, offset: int) -> "Edit":
        return Edit(self.start + offset, self.stop + offset, self.words)


def with_edits(words: Sequence[Word], edits: Iterable[Edit]) -> list[Word]:
    """Make some edits, which must be in order and must not overlap."""
    result: list[Word] = []
    done = 0
    for edit in edits:
        result += [*words[done : edit.start], *edit.words]
        done = edit.stop
    return [*result, *words[done:]]
