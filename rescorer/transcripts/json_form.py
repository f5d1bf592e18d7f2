"""Reads the utterances of JSON values, and changes their words in every copy of the text."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, islice
from typing import Any

from rescorer.errors import RescorerError, at, quote
from rescorer.transcripts.json_copies import Strings, speaker_of, times_of
from rescorer.transcripts.json_dialects import DIALECTS, JsonSegment, JsonUtterance, dialect_of
from rescorer.transcripts.pieces import with_pieces
from rescorer.transcripts.segments import Segment, Utterance
from rescorer.transcripts.tokens import Slots
from rescorer.transcripts.words import Word

Values = Iterable[tuple[str, Any]]
"""Some values, each with its place as messages name it."""

_STREAMS = "segments", "vosk", "azure", "deepgram", "google"
"""The dialects in which the values, one after another, make one recording."""
_SPACE = re.compile(r"[\s\ufeff]*")
_DECODER = json.JSONDecoder()  # Unlike msgspec it takes NaN, which Whisper may write.
_LOOK_AHEAD = 10
MISSHAPEN = LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError
"""The errors that come of a value which lacks the shape of its dialect."""


def misshapen(where: str, dialect: str, error: Exception) -> RescorerError:
    problem = f"there is no `{error.args[0]}`" if isinstance(error, KeyError) else error
    return RescorerError(
        f"{where}: {problem}, so this cannot be read as {dialect}. Give the JSON as its recogniser "
        'wrote it, or an object with a "text".'
    )


def values_in(text: str, file: str, line: int = 1) -> Iterator[tuple[str, Any, slice]]:
    """Yield the place, the value and the extent of each JSON value in a text."""
    decode, start, end = _DECODER.raw_decode, 0, 0
    while (following := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, start = line + text.count("\n", start, following), following
        try:
            value, end = decode(text, start)
        except (ValueError, RecursionError) as error:
            position = min(getattr(error, "pos", start), len(text.rstrip()))
            line += text.count("\n", start, position)
            near = text[max(position - 20, 0) : position + 20].strip()
            raise RescorerError(
                f"{at(file, line)}: not valid JSON near {quote(near)}. "
                "Repair it; if the file is cut off, copy it again."
            ) from error
        yield at(file, line), value, slice(start, end)


def written_like(old: str, value: Any) -> str:
    """Write a value with the indentation, line ends and escapes of the text that it replaces."""
    indented = re.match(r"[{[](\r?\n)([ \t]*)", old)
    is_compact = not indented and '": ' not in old
    text = json.dumps(
        value,
        ensure_ascii=old.isascii() and "\\u" in old,
        indent=indented[2] if indented else None,
        separators=(",", ":") if is_compact else None,
    )
    return text.replace("\n", indented[1]) if indented else text


class JsonForm:
    """The utterances of some JSON values, to be read once. An array is several values.

    A segment's place is its `JsonUtterance`, its number there, and the number of its value.
    """

    def __init__(
        self, values: Values, stem: str, is_reference: bool, with_times: bool = True
    ) -> None:
        self._stem, self._is_reference, self._with_times = stem, is_reference, with_times
        records = _records(values)
        ahead = [*islice(records, _LOOK_AHEAD)]
        self._records = chain(ahead, records)
        # A stream may start with a message that has no text, or with silence.
        names = [name for _, record, _ in ahead if (name := dialect_of(record))]
        if ahead and not names:
            raise RescorerError(
                f"{ahead[0][0]}: this JSON is no transcript that is known. Give that of Whisper, "
                'Amazon, AssemblyAI, Azure, Deepgram, Google or Vosk, or objects with an "id" and '
                'a "text".'
            )
        # Some values of these two dialects have no more than a `text`.
        self.name = next((n for n in ("vosk", "nemo") if n in names), [*names, "segments"][0])
        self._is_stream = self.name in _STREAMS
        self._is_single = len(ahead) == 1 and self.name != "jsonl"
        self._utterances = self._merged() if self._is_stream else self._read()
        self._first = [*islice(self._utterances, 1)]
        self.has_ids = any(utterance.id is not None for utterance in self._first)
        self.is_continuous = not self.has_ids and (self._is_stream or self._is_single)

    def utterances(self) -> Iterator[Utterance]:
        for utterance in chain(self._first, self._utterances):
            if self.has_ids and utterance.id is None:
                raise RescorerError(f"{utterance.where}: no id. Give it one, as the others have.")
            yield utterance

    def _read(self) -> Iterator[Utterance]:
        for where, record, number in self._records:
            try:
                for found in DIALECTS[self.name](record, self._is_reference):
                    utterance = _utterance(found, where, number)
                    if self._with_times:
                        _time_words(utterance.segments, found)
                    yield utterance
            except RescorerError as error:
                raise RescorerError(f"{where}: {error}") from error
            except MISSHAPEN as error:
                raise misshapen(where, self.name, error) from error

    def _merged(self) -> Iterator[Utterance]:
        """Join the utterances of each channel. Several channels get ids, as they do in CTM."""
        merged: dict[tuple[str | None, str | None], list[Utterance]] = {}
        for utterance in self._read():
            merged.setdefault((utterance.id, utterance.channel), []).append(utterance)
        for (id, channel), parts in merged.items():
            has_others = sum(id == other for other, _ in merged) > 1
            segments = [segment for part in parts for segment in part.segments]
            name = f"{id or self._stem}-{channel}" if has_others else id
            yield Utterance(name, parts[0].where, segments, channel=channel)


def _records(values: Values) -> Iterator[tuple[str, Any, int]]:
    for number, (where, value) in enumerate(values):
        if isinstance(value, list):
            yield from ((f"{where}, item {n}", item, number) for n, item in enumerate(value, 1))
        else:
            yield where, value, number


def _utterance(found: JsonUtterance, where: str, value_number: int) -> Utterance:
    segments = [_segment(each, (found, n, value_number)) for n, each in enumerate(found.segments)]
    for text in found.references:
        if not isinstance(text, str):
            raise TypeError("a reference is not a string")
    id = None if found.id is None else str(found.id)
    channel = None if found.channel is None else str(found.channel)
    return Utterance(id, where, segments, found.references, channel)


def _time_words(segments: Sequence[Segment], found: JsonUtterance) -> None:
    """Give the words of some segments whatever the copies of their text say about them."""
    for segment, following in zip(segments, [*segments[1:], None], strict=False):
        if segment.end is None and segment.start is not None:  # The audio stopped in a word.
            segment.end = following.start if following else segment.start
    for segment, each in zip(segments, found.segments, strict=True):
        for copy in each.copies:
            if pieces := copy.pieces():
                segment.timed_words = with_pieces(segment.words(), pieces)
    for copy in found.copies:
        if pieces := copy.pieces():
            own = [segment.words() for segment in segments]
            words = iter(with_pieces([*chain(*own)], pieces))
            for segment, old in zip(segments, own, strict=True):
                segment.timed_words = [*islice(words, len(old))]


def _segment(found: JsonSegment, place: object) -> Segment:
    if not isinstance(text := found.holder[found.key], str):
        raise TypeError("a text is not a string")
    if not found.about:
        return Segment(text.strip(), place)
    return Segment(text.strip(), place, *times_of(found.about), speaker_of(found.about))


def edited_values(
    values: Values, is_reference: bool, segments: Sequence[Segment], changes: Mapping[int, Slots]
) -> set[int]:
    """Change some values in place, and return the numbers of those that changed.

    The `segments` were read from another copy of these values, which stays as it is.
    """
    form = JsonForm(values, "", is_reference, with_times=False)
    places = [segment.place for utterance in form.utterances() for segment in utterance.segments]
    firsts = {index - places[index][1] for index in changes}
    for first in firsts:
        found: JsonUtterance = places[first][0]
        words = [segment.words() for segment in segments[first : first + len(found.segments)]]
        slots = [changes.get(first + number, {}) for number in range(len(words))]
        for each, old, own in zip(found.segments, words, slots, strict=True):
            for copy in (Strings([each.holder], each.key), *each.copies) if own else ():
                copy.follow(old, own)
        all_words, whole = [*chain(*words)], _as_one(words, slots)
        for copy in found.copies:
            copy.follow(all_words, whole)
        if found.after_edit:
            found.after_edit()
    return {places[first][2] for first in firsts}


def _as_one(words: Sequence[Sequence[Word]], slots: Sequence[Slots]) -> Slots:
    """Number the slots of some segments as if those were one."""
    whole: dict[int, list[Word | None]] = {}
    for first, old, own in zip(accumulate(map(len, words), initial=0), words, slots, strict=False):
        for index, slot in own.items():
            if old or not first:
                whole.setdefault(first + index, [None])[-1:] = slot
            else:  # An empty segment's new words go after the word before it.
                whole.setdefault(first - 1, [None]).extend(filter(None, slot))
    return whole
