"""The forms that have a text on each line: plain lines, Kaldi's `text` and trn."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import ClassVar

from rescorer.errors import RescorerError, at
from rescorer.transcripts.segments import Segment, Utterance
from rescorer.transcripts.tokens import MARKERS, Slots

Lines = Iterable[tuple[int, str]]
"""Each line of a file with its number, from 1."""
Rewritten = Iterator[tuple[range, list[str]]]
"""The numbers of some lines, and the lines that take their place."""


class TextForm(ABC):
    """A way to write a transcript in a text file, with the name of one such file."""

    name: ClassVar[str]
    has_ids = True
    is_continuous = False
    """Whether the file is one recording, whose segments need not be those of any other file."""

    def __init__(self, file: str) -> None:
        self.file = file

    @abstractmethod
    def utterances(self, lines: Lines) -> Iterator[Utterance]: ...

    @abstractmethod
    def rewritten(self, segment: Segment, slots: Slots, lines: Sequence[str]) -> Rewritten:
        """Change a segment's words. `lines` has all the lines of the file, by their numbers."""


class LineForm(TextForm):
    """A form whose lines match a pattern with the group `text`. A segment's place is its line."""

    pattern: ClassVar[re.Pattern[str]]

    def utterances(self, lines: Lines) -> Iterator[Utterance]:
        for number, line in lines:
            if match := self.pattern.fullmatch(line):
                segment = Segment(match["text"].strip(), number)
                yield Utterance(match["id"], at(self.file, number), (segment,))
            elif line.strip() and not line.startswith(";;"):
                raise RescorerError(
                    f"{at(self.file, number)}: no id. End the line like the others, with (ID)."
                )

    def rewritten(self, segment: Segment, slots: Slots, lines: Sequence[str]) -> Rewritten:
        line = lines[segment.place]
        match = self.pattern.fullmatch(line)
        assert match
        before, after = line[: match.start("text")], line[match.end("text") :]
        text = MARKERS.edited(match["text"], slots)
        if text and not segment.text:  # An empty text has no spaces to set it off.
            text = f"{' ' * bool(before)}{text}{' ' * bool(after)}"
        yield range(segment.place, segment.place + 1), [before + text + after]


class PlainLines(LineForm):
    name, has_ids = "text", False
    pattern = re.compile("(?P<text>.*)")

    def utterances(self, lines: Lines) -> Iterator[Utterance]:
        for number, line in lines:
            yield Utterance(None, at(self.file, number), (Segment(line.strip(), number),))


class KaldiText(LineForm):
    name = "kaldi"
    pattern = re.compile(r"\s*(?P<id>\S+)(?P<text>.*)")

    def __init__(self, file: str, has_header: bool = False) -> None:
        super().__init__(file)
        self._has_header = has_header

    def utterances(self, lines: Lines) -> Iterator[Utterance]:
        return islice(super().utterances(lines), self._has_header, None)


class TrnLines(LineForm):
    name = "trn"
    pattern = re.compile(r"(?P<text>.*)\((?P<id>[^\s()]+)(?: -?\d+)?\)\s*")
