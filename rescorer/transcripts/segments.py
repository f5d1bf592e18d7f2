"""What every form is read into: utterances, which are made of segments."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

from msgspec import Struct

from rescorer.transcripts.tokens import MARKERS, split
from rescorer.transcripts.words import Word


class Segment(Struct, gc=False):
    """A line, a cue, or a stretch that a recogniser gave as one."""

    text: str
    """The text without its form's tags. It still has any markers, such as <sil>."""
    place: Any = None
    """Whatever the form needs to write the segment again."""
    start: float | None = None
    end: float | None = None
    speaker: str | None = None
    timed_words: Sequence[Word] | None = None
    """The words, if the form says more about them than about the segment."""
    is_scored: bool = True

    def words(self) -> Sequence[Word]:
        if self.timed_words is not None:
            return self.timed_words
        return sharing(split(MARKERS.plain(self.text)), self.start, self.end, None, self.speaker)


class Utterance(Struct, gc=False):
    """The text of one id, a line of a file without ids, or the whole of a file of subtitles."""

    id: str | None
    where: str
    segments: Sequence[Segment]
    references: Sequence[str] = ()
    """The correct texts, if the file has them beside the recogniser's."""
    channel: str | None = None

    @property
    def text(self) -> str:
        if len(self.segments) == 1:
            return self.segments[0].text
        return " ".join(segment.text for segment in self.segments if segment.text)


def sharing(
    texts: Sequence[str],
    start: float | None,
    end: float | None,
    confidence: float | None = None,
    speaker: str | None = None,
) -> list[Word]:
    """Make words that share a stretch of time evenly."""
    times: Sequence[float | None] = [None] * (len(texts) + 1)
    if texts and start is not None and end is not None:
        step = max(end - start, 0) / len(texts)
        times = [*(start + step * n for n in range(len(texts))), max(start, end)]
    rows = zip(texts, times, times[1:], repeat(confidence), repeat(speaker), strict=False)
    return [*map(tuple.__new__, repeat(Word), rows)]  # This takes half the time of calling Word.
