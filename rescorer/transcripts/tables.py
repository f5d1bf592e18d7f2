"""Tables with a header, and those without one whose rows are an id and a text."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from rescorer.errors import RescorerError, at, quote
from rescorer.transcripts.lines import Lines, Rewritten, TextForm
from rescorer.transcripts.segments import Segment, Utterance
from rescorer.transcripts.subtitles import seconds_of
from rescorer.transcripts.tokens import MARKERS, Slots

DELIMITERS = "\t,;|"
ID_NAMES = "id|utt|utterance|(utt|utterance|sent|sentence|segment|list)_?id"
# Each role has its usual names, with the surest first.
_NAMES = {
    "id": ("id", r"(audio|wav)?_?(file)?_?(name|path)|file|audio|wav|key|recording", ID_NAMES),
    "hypothesis": ("hyp|hypothesis|pred_text|prediction|candidate",),
    "text": ("text", "transcript|transcription|sentence"),
    "reference": ("ref|reference|ground_truth",),
    "start": ("start(_time)?",),
    "end": ("end(_time)?",),
    "speaker": ("speaker(_id)?",),
}
_SLOWEST = 5  # No one takes so many seconds for a character, nor so few milliseconds.
_TEXTS = "hypothesis", "text", "reference"


def column_name(cell: str) -> str:
    return "_".join(cell.lower().replace("-", " ").split())


def _roles(names: Sequence[str]) -> dict[str, int]:
    roles: dict[str, int] = {}
    for role, patterns in _NAMES.items():
        found = [i for p in patterns for i, name in enumerate(names) if re.fullmatch(p, name)]
        if found:
            roles[role] = found[0]
    return roles


class TextTable(TextForm):
    """A row for each id or, with the columns start and end, for each segment.

    A segment's place is the numbers of the lines of its row.
    """

    name = "table"

    def __init__(
        self,
        file: str,
        delimiter: str,
        is_reference: bool = False,
        header_line: int = 0,
        names: Sequence[str] = ("id", "text"),
    ) -> None:
        super().__init__(file)
        self._delimiter, self._header_line, self._names = delimiter, header_line, names
        self._roles = roles = _roles(names)
        texts = [roles[role] for role in _TEXTS if role in roles]
        self._text = texts[-1] if is_reference else texts[0]
        self._reference = texts[-1] if texts[-1] != self._text else None
        self._is_timed = {"start", "end"} <= roles.keys()
        self.has_ids = "id" in roles
        self.is_continuous = self._is_timed and not self.has_ids
        mark = re.escape(delimiter)
        self._cell = re.compile(rf' *"((?>[^"]+|"")*+)" *(?={mark}|\Z)|[^{mark}]*')
        self._unclosed = re.compile(r' *"(?>[^"]+|"")*+\Z')

    @classmethod
    def with_header(
        cls, file: str, head: str, is_reference: bool, is_named: bool
    ) -> "TextTable | None":
        """Find a header: a line that names a column of text and, unless `is_named`, one more."""
        for number, line in enumerate(head.split("\n", 50)[:-1], 1):
            for delimiter in sorted(DELIMITERS, key=lambda mark: mark not in line):
                names = [column_name(cell.strip('" ')) for cell in line[:10_000].split(delimiter)]
                roles = _roles(names).keys()
                is_telling = len(roles) > 1 and (number == 1 or f"{delimiter} " not in line)
                if roles & {*_TEXTS} and (is_telling or (is_named and number == 1)):
                    return cls(file, delimiter, is_reference, number, names)
        return None

    def utterances(self, lines: Lines) -> Iterator[Utterance]:
        rows = self._rows(islice(lines, self._header_line, None))
        if not self._is_timed:
            yield from (self._utterance(numbers, cells) for numbers, cells in rows)
            return
        recordings: dict[str | None, list[Utterance]] = {}
        for utterance in self._timed([*rows]):
            recordings.setdefault(utterance.id, []).append(utterance)
        for id, parts in recordings.items():
            references = [
                " ".join(each) for each in zip(*(p.references for p in parts), strict=True)
            ]
            yield Utterance(id, parts[0].where, [part.segments[0] for part in parts], references)

    def _timed(self, rows: Sequence[tuple[range, list[str]]]) -> Iterator[Utterance]:
        times = [self._times(*row) for row in rows]
        # Whisper and whisper.cpp write milliseconds, and nothing but their size says so.
        length = sum(len(cells[self._text]) for _, cells in rows)
        unit = 1000 if sum(end - start for start, end in times) > _SLOWEST * length > 0 else 1
        for row, (start, end) in zip(rows, times, strict=True):
            utterance = self._utterance(*row)
            utterance.segments[0].start, utterance.segments[0].end = start / unit, end / unit
            yield utterance

    def _times(self, numbers: range, cells: Sequence[str]) -> tuple[float, float]:
        written = [cells[self._roles[role]] for role in ("start", "end")]
        with suppress(ValueError, OverflowError):
            start, end = map(seconds_of, written)
            if 0 <= start <= end < math.inf:
                return start, end
        raise RescorerError(
            f"{at(self.file, numbers.start)}: {quote(' to '.join(written))} is not a stretch of "
            "time. Give a start and an end in seconds, like 2.5."
        )

    def _utterance(self, numbers: range, cells: Sequence[str]) -> Utterance:
        where = at(self.file, numbers.start)
        id, speaker = (
            cells[self._roles[r]] if r in self._roles else None for r in ("id", "speaker")
        )
        if id == "" or (id and id.lower() in ("total", "sum") and not cells[self._text]):
            raise RescorerError(f"{where}: no id. Give every row one, or remove the row.")
        references = () if self._reference is None else (cells[self._reference],)
        segment = Segment(cells[self._text], numbers, speaker=speaker or None)
        return Utterance(id, where, (segment,), references)

    def _rows(self, lines: Lines) -> Iterator[tuple[range, list[str]]]:
        """Yield the numbers of the lines of each row, and its cells."""
        lines, width = iter(lines), len(self._names)
        for first, row in lines:
            last = first
            while self._is_unfinished(row):
                if (following := next(lines, None)) is None:
                    raise RescorerError(
                        f'{at(self.file, first)}: a cell starts with " and has no end. Put a cell '
                        'that has " in quotes, and double each " inside it.'
                    )
                last, row = following[0], f"{row}\n{following[1]}"
            cells = [_content(cell).strip() for cell in self._cells(row)]
            if not any(cells) or [*map(column_name, cells[:width])] == [*self._names]:
                continue
            # LJSpeech has a third column, and no header.
            may_be_wider = not self._header_line and self._delimiter == "|"
            if len(cells) <= max(self._roles.values()) or (any(cells[width:]) and not may_be_wider):
                raise RescorerError(
                    f"{at(self.file, first)}: {quote(row, 40)} has {len(cells)} cells, and the "
                    f"table {width} columns. Remove a row that is no text, and put a cell that has "
                    f"{self._delimiter!r} in quotes."
                )
            yield range(first, last + 1), cells

    def _is_unfinished(self, row: str) -> bool:
        """Say whether a cell goes on in the next line. With tabs or bars, quotes need not pair."""
        return (
            self._delimiter in ",;"
            and '"' in row
            and any(self._unclosed.match(row, cell.start()) for cell in self._cells(row))
        )

    def _cells(self, row: str) -> Iterator[re.Match[str]]:
        position = 0
        while position <= len(row) and (cell := self._cell.match(row, position)):
            yield cell
            position = cell.end() + 1

    def rewritten(self, segment: Segment, slots: Slots, lines: Sequence[str]) -> Rewritten:
        row = "\n".join(lines[segment.place.start : segment.place.stop])
        cell = [*self._cells(row)][self._text]
        text = MARKERS.edited(_content(cell), slots)
        is_misread = '"' in text and (self._delimiter in ",;" or self._cell.fullmatch(text)[1])  # type: ignore[index]
        if cell[1] is not None or self._delimiter in text or is_misread:
            text = '"' + text.replace('"', '""') + '"'
        yield segment.place, (row[: cell.start()] + text + row[cell.end() :]).split("\n")


def _content(cell: re.Match[str]) -> str:
    return cell[0] if cell[1] is None else cell[1].replace('""', '"')
