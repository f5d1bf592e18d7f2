"""Gives each new word of some edits a segment, a place among the old words, and a time."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from rescorer.transcripts.segments import Segment, sharing
from rescorer.transcripts.tokens import MARKERS, Slots, split, texts_of
from rescorer.transcripts.words import Edit, Word


class Placer:
    """Places the edits of one recording, whose segments start at the indices in `breaks`."""

    def __init__(
        self, segments: Sequence[Segment], words: Sequence[Word], breaks: Sequence[int]
    ) -> None:
        self._segments, self._words, self._breaks = segments, words, [*breaks, len(words)]
        self._slots: dict[int, dict[int, list[Word | None]]] = defaultdict(dict)
        self._done = 0
        self._clock = 0.0
        """The end of the last word that is settled."""

    def place(self, edits: Iterable[Edit]) -> dict[int, Slots]:
        """Return the slots of each segment that changes, by its number."""
        for start, stop, given in edits:
            if not self._done <= start <= stop <= len(self._words):
                raise ValueError(f"The edit from {start} to {stop} is out of order or of range.")
            if start > self._done:
                self._clock = self._words[start - 1].end or 0.0
            new = [
                part
                for word in given
                for part in sharing(split(MARKERS.plain(word.text)), *word[1:])
            ]
            if start < stop:
                self._replace(range(start, stop), new)
            else:
                self._insert(start, new)
            self._done = stop
        return dict(self._slots)

    def _replace(self, old: range, new: Sequence[Word]) -> None:
        """Spread the new words evenly over the old ones, so that lines keep their lengths."""

        def first_of(index: int) -> int:
            return math.ceil((index - old.start) * len(new) / len(old))

        for number, group in groupby(old, self._segment_of):
            indices = [*group]
            first, stop = first_of(indices[0]), indices[-1] + 1
            replaced = self._words[indices[0] : stop]
            timed = self._timed(new[first : first_of(stop)], number, stop, replaced)
            for index in indices:
                share = timed[first_of(index) - first : first_of(index + 1) - first]
                self._slot(number, index)[-1:] = _spoken_by(self._words[index].speaker, share)

    def _insert(self, index: int, new: Sequence[Word]) -> None:
        """Put each word in the segment that its time falls in, or with the word before."""
        last = self._segment_of(index) if index < len(self._words) else len(self._segments) - 1
        number = self._segment_of(index - 1) if index else last if self._words else 0
        number = max(number, next(reversed(self._slots), 0))  # Never go back before an edit.
        numbers = []
        for word in new:
            number = next((n for n in range(number, last + 1) if self._holds(n, word)), number)
            numbers.append(number)
        for number, group in groupby(zip(numbers, new, strict=True), lambda pair: pair[0]):
            timed = self._timed([word for _, word in group], number, index, ())
            first, stop = self._breaks[number : number + 2]
            neighbour = max(index - 1, first)
            owner = self._words[neighbour] if first < stop else self._segments[number]
            slot = self._slot(number, neighbour)
            at = len(slot) if index > first else len(slot) - 1
            slot[at:at] = _spoken_by(owner.speaker, timed)

    def _timed(
        self, new: Sequence[Word], number: int, following: int, replaced: Sequence[Word]
    ) -> list[Word]:
        """Fit words into a segment, between the last settled word and the `following` one."""
        segment = self._segments[number]
        first, stop = self._breaks[number : number + 2]
        if (self._words[first] if first < stop else segment).start is None:
            return [word._replace(start=None, end=None) for word in new]
        next_start = self._words[following].start if following < len(self._words) else None
        limits = [time for time in (next_start, segment.end) if time is not None]
        own_end = (replaced[-1].end or 0.0) if replaced else 0.0
        latest = max(min(limits, default=math.inf), own_end, segment.start or 0.0)
        earliest = min(max(self._clock, segment.start or 0.0), latest)
        times = _clamped(new, earliest, latest)
        if times is None:
            start = max(earliest, replaced[0].start or 0.0) if replaced else earliest
            end = own_end if replaced else latest if latest < math.inf else start
            times = [(word.start, word.end) for word in sharing(texts_of(new), start, end)]
        if replaced and next_start is not None:  # The old words may overlap the next one.
            times = [(min(start, max(next_start, earliest)), end) for start, end in times]
        self._clock = times[-1][1] if times else self._clock
        return [w._replace(start=a, end=b) for w, (a, b) in zip(new, times, strict=True)]

    def _holds(self, number: int, word: Word) -> bool:
        start, end = self._segments[number].start, self._segments[number].end
        if start is None or end is None or word.start is None:
            return False
        return start <= (word.start + (word.end or word.start)) / 2 < end

    def _segment_of(self, index: int) -> int:
        return bisect_right(self._breaks, index) - 1

    def _slot(self, number: int, index: int) -> list[Word | None]:
        return self._slots[number].setdefault(index - self._breaks[number], [None])


def _clamped(words: Sequence[Word], earliest: float, latest: float) -> list[Any] | None:
    """Return the words' own times within limits, or None if a word would be left with no time."""
    times = []
    for word in words:
        if word.start is None or word.end is None:
            return None
        start, earliest = max(word.start, earliest), min(word.end, latest)
        if start >= earliest:
            return None
        times.append((start, earliest))
    return times


def _spoken_by(speaker: str | None, words: Sequence[Word]) -> list[Word]:
    """Give words this transcript's label for their speaker, where it has one."""
    return [word._replace(speaker=speaker or word.speaker) for word in words]
