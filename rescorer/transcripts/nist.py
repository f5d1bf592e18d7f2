"""NIST's forms with times, which are CTM and STM, and its notation for alternatives."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import TypeVar

from rescorer.errors import RescorerError, at, quote
from rescorer.transcripts.lines import LineForm, Lines, Rewritten, TextForm
from rescorer.transcripts.pieces import slots_of_pieces, with_pieces
from rescorer.transcripts.segments import Segment, Utterance
from rescorer.transcripts.tokens import MARKERS, Slots, is_unspaced, split, texts_of
from rescorer.transcripts.words import Word

FORMS_WITH_ALTERNATIVES = "trn", "stm", "ctm"

_TIME = r"-?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_START = r"\s*(?P<file>\S+)\s+(?P<channel>\S+)\s+"
_BRACES = {"<ALT_BEGIN>": "{", "<ALT>": "/", "<ALT_END>": "}"}
_ALTERNATIVES = re.compile(r"\{([^{}/]*)/[^{}]*\}")
_OPTIONAL = re.compile(r"(?<!\S)\(\S+\)(?!\S)")
_IGNORED = "ignore_time_segment_in_scoring"

_Row = TypeVar("_Row")


def first_alternatives(text: str) -> str:
    """Leave out (optional) words, and of `{ a / b }` keep the first. `@` stands for no word."""
    plain, count = text, text.count("{")
    while count:  # The innermost go first.
        plain, count = _ALTERNATIVES.subn(lambda match: match[1].replace("@", ""), plain)
    plain = _OPTIONAL.sub("", plain) if "(" in plain else plain
    return text if plain == text else " ".join(plain.split())


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _check_is_comment(file: str, number: int, line: str, form: str) -> None:
    if line.strip() and not line.lstrip().startswith(";;"):
        raise RescorerError(
            f"{at(file, number)}: {quote(line)} is not a line of {form}. Correct it."
        )


def _named(channels: dict[tuple[str, str], list[_Row]]) -> Iterator[tuple[str, str, list[_Row]]]:
    """Yield the id, channel and rows of each recording. The id has the channel only if it must."""
    merged: dict[tuple[str, str], tuple[str, str, list[_Row]]] = {}
    for (file, channel), rows in channels.items():
        merged.setdefault((file, channel.casefold()), (file, channel, []))[2].extend(rows)
    counts = Counter(file for file, _ in merged)
    for file, channel, rows in merged.values():
        yield f"{file}-{channel}" if counts[file] > 1 else file, channel, rows


class Stm(LineForm):
    """A segment a line: file, channel, speaker, start, end, perhaps <labels>, and the text."""

    name = "stm"
    pattern = re.compile(
        rf"(?!\s*;;){_START}(?P<speaker>\S+)\s+(?P<start>{_TIME})\s+(?P<end>{_TIME})"
        r"(?:\s+<(?!(?i:unk)>)[^<>]*>(?!\S))?(?P<text>(?:\s.*)?)"
    )

    def utterances(self, lines: Lines) -> Iterator[Utterance]:
        channels = defaultdict(list)
        for number, line in lines:
            if not (match := self.pattern.fullmatch(line)):
                _check_is_comment(self.file, number, line, "STM")
                continue
            text, start, end = match["text"].strip(), _number(match["start"]), _number(match["end"])
            segment = Segment(text, number, start, end, match["speaker"])
            if text.lower() == _IGNORED:
                segment.text, segment.is_scored = "", False
            channels[match["file"], match["channel"]].append(segment)
        for id, channel, segments in _named(channels):
            where = at(self.file, segments[0].place)
            yield Utterance(id, where, sorted(segments, key=attrgetter("start")), channel=channel)


class Ctm(TextForm):
    """A word a line: file, channel, start, duration, word, and perhaps confidence, type, speaker.

    A recording is one segment, whose place is the number and the word of each of its lines.
    """

    name = "ctm"
    pattern = re.compile(
        rf"(?!\s*;;){_START}(?P<start>{_TIME}|\*)\s+(?P<duration>{_TIME}|\*)\s+(?P<text>\S+)"
        rf"(?:\s+(?:(?P<confidence>{_TIME})|(?i:NA|<NA>|nan|\*))(?:\s+\S+(?:\s+(?P<who>\S+))?)?)?\s*"
    )

    def utterances(self, lines: Lines) -> Iterator[Utterance]:
        channels = defaultdict(list)
        for number, line in lines:
            if not (match := self.pattern.fullmatch(line)):
                _check_is_comment(self.file, number, line, "CTM")
                continue
            file, channel, start, duration, text, confidence, speaker = match.groups()
            if start == "*" or duration == "*":
                word = Word(_BRACES.get(text.upper(), text))
            else:
                begin, sure = _number(start), _number(confidence) if confidence else None
                word = Word(text, begin, round(begin + _number(duration), 6), sure, speaker)
            channels[file, channel].append((number, word))
        for id, channel, rows in _named(channels):
            yield Utterance(id, at(self.file, rows[0][0]), [_segment(rows)], channel=channel)

    def rewritten(self, segment: Segment, slots: Slots, lines: Sequence[str]) -> Rewritten:
        rows = _spoken(segment.place) or segment.place
        pieces = [MARKERS.plain(word.text) for _, word in rows]
        for index, slot in slots_of_pieces(segment.words(), slots, pieces).items():
            number = rows[index][0]
            line = lines[number]
            yield range(number, number + 1), [self._like(line, w) if w else line for w in slot]

    def _like(self, line: str, word: Word) -> str:
        """Write a word as another line is written."""
        match = self.pattern.fullmatch(line)
        assert match
        mark = "," if "," in match["start"] else "."

        def written(number: float) -> str:
            return f"{number:.3f}".removesuffix("0").replace(".", mark)

        fields = {"text": word.text}
        if word.start is not None and word.end is not None:
            duration = round(word.end, 3) - round(word.start, 3)
            fields |= {"start": written(word.start), "duration": written(duration)}
        if match["confidence"] and word.confidence is not None:
            fields["confidence"] = written(word.confidence)
        for name in sorted(fields, key=match.start, reverse=True):
            line = line[: match.start(name)] + fields[name] + line[match.end(name) :]
        return line


def _segment(rows: list[tuple[int, Word]]) -> Segment:
    """Make one segment of a recording's lines. Alternatives have an order that is not of time."""
    if all(word.start is not None for _, word in rows):
        rows.sort(key=lambda row: (row[1].start, row[0]))
    text = " ".join(word.text for _, word in rows)
    words: Sequence[Word] = [word for _, word in (_spoken(rows) if "<" in text else rows)]
    if is_unspaced(text) or any(word.start is None for word in words):
        words = with_pieces([*map(Word, split(" ".join(texts_of(words))))], words)
    return Segment(text, rows, timed_words=words)


def spoken_words(recording: Utterance) -> list[Word]:
    """Return the words of a recording of a CTM file as its lines have them, unsplit."""
    return [word for _, word in _spoken(recording.segments[0].place)]


def _spoken(rows: Sequence[tuple[int, Word]]) -> list[tuple[int, Word]]:
    return [row for row in rows if MARKERS.plain(row[1].text)]
