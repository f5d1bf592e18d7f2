"""The copies of a text in JSON: strings, and lists with an object for each word.

The tools have different names for the same few things, so one table of keys serves them all.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple, Protocol

from rescorer.transcripts.pieces import slots_of_pieces
from rescorer.transcripts.subtitles import seconds_of
from rescorer.transcripts.tokens import MARKERS, Slots, is_unspaced, split
from rescorer.transcripts.words import Word

Record = dict[str, Any]

_TICK = 1e-7
_TEXTS = "punctuated_word", "word", "Word", "displayText", "text", "content"
_CONFIDENCES = "probability", "confidence", "Confidence", "score", "conf", "p"
_SPEAKERS = (
    *("speaker", "SpeakerId", "speaker_label", "speakerLabel", "speakerTag", "speaker_tag"),
)
# The keys of a start and an end, and their unit in seconds.
_STARTS = {
    **dict.fromkeys(("start", "start_time", "startTime", "startOffset", "start_offset"), 1.0),
    **{"offsetInTicks": _TICK, "Offset": _TICK, "offsetMilliseconds": 1e-3, "offset": 1.0},
}
_ENDS = dict.fromkeys(("end", "end_time", "endTime", "endOffset", "end_offset"), 1.0)
_DURATIONS = {
    **{"durationInTicks": _TICK, "Duration": _TICK, "durationMilliseconds": 1e-3, "duration": 1.0}
}
_ISO_DURATION = re.compile(r"PT(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_SPECIAL_TOKEN = re.compile(r"\[_\w+\]|<\|[^|]*\|>")
_OUTER_MARKS = re.compile(r"^[^\w$€£]+|[^\w%]+$")


def unpunctuated(text: str) -> str:
    return _OUTER_MARKS.sub("", text)


def spoken(text: str) -> str:
    return unpunctuated(text).lower()


def times_of(record: Record) -> tuple[float | None, float | None]:
    """Return when a word or a segment starts and ends, in seconds."""
    start, end = record.get("start"), record.get("end")
    if isinstance(start, float) and isinstance(end, float) and math.isfinite(start + end):
        return start, end  # This is the usual case, and a long recording has a million.
    if pair := record.get("timestamp"):
        if isinstance(pair, list) and len(pair) == 2:
            return _seconds(pair[0]), _seconds(pair[1])
    elif isinstance(pair := record.get("offsets"), dict):
        return _seconds(pair.get("from"), 1e-3), _seconds(pair.get("to"), 1e-3)
    start, end = _time(record, _STARTS), _time(record, _ENDS)
    if end is None and start is not None and (duration := _time(record, _DURATIONS)) is not None:
        end = round(start + duration, 6)
    return start, end


def speaker_of(record: Record) -> str | None:
    return None if (speaker := _first(record, _SPEAKERS)) is None else str(speaker)


def _first(record: Record, keys: Sequence[str]) -> Any:
    for key in keys:
        if (value := record.get(key)) is not None:
            return value
    return None


def _time(record: Record, units: dict[str, float]) -> float | None:
    for key in units:
        if key in record:
            return _seconds(record[key], units[key])
    return None


def _seconds(value: Any, unit: float = 1.0) -> float | None:
    """Read a number, "1.5s", "PT1M1.5S", "00:01:01,500", or seconds and nanoseconds."""
    if isinstance(value, dict):
        value = float(value.get("seconds", 0)) + float(value.get("nanos", 0)) / 1e9
    elif isinstance(value, str) and value.replace(".", "", 1).isdecimal():
        value = float(value)
    elif isinstance(value, str):
        iso = _ISO_DURATION.fullmatch(value)
        value = seconds_of(":".join(iso.groups("0")) if iso else value.removesuffix("s"))
    if value is None or not math.isfinite(value):
        return None
    return float(value) if unit == 1 else round(value * unit, 6)


def _like(old: Any, seconds: float, unit: float = 1.0) -> Any:
    """Write a time in the notation of another."""
    seconds = round(seconds, 3)
    if isinstance(old, dict):
        whole, nanos = divmod(round(seconds * 1000) * 10**6, 10**9)
        return {"seconds": type(old.get("seconds", ""))(whole), "nanos": nanos}
    number = seconds if unit == 1 else round(seconds / unit)
    if not isinstance(old, str):
        return number
    if ":" in old:
        minutes, rest = divmod(seconds, 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{rest:06.3f}".replace(".", ",")
    return f"PT{number}S" if old.startswith("PT") else f"{number}{'s' * old.endswith('s')}"


def _set_times(record: Record, start: float, end: float) -> None:
    start, end = round(start, 3), round(end, 3)
    for units, seconds in (_STARTS, start), (_ENDS, end), (_DURATIONS, end - start):
        for key in units.keys() & record.keys():
            record[key] = _like(record[key], seconds, units[key])
    if isinstance(record.get("timestamp"), list):
        record["timestamp"][:] = start, end
    for key, unit in ("offsets", 1e-3), ("timestamps", 1.0):
        if isinstance(pair := record.get(key), dict):
            pair.update(
                {"from": _like(pair["from"], start, unit), "to": _like(pair["to"], end, unit)}
            )


class TextCopy(Protocol):
    def pieces(self) -> Sequence[Word]:
        """Return the pieces of the text, if they have times, confidences or speakers."""

    def follow(self, words: Sequence[Word], slots: Slots) -> None:
        """Make the same changes in this copy as in these words."""


class Strings(NamedTuple):
    """The strings under one key of some objects, which together hold a text."""

    holders: Sequence[Any]
    key: str | int
    spell: Callable[[str], str] = str

    def pieces(self) -> Sequence[Word]:
        return ()

    def follow(self, words: Sequence[Word], slots: Slots) -> None:
        holders = [
            h for h in self.holders if isinstance(h, list) or isinstance(h.get(self.key), str)
        ]
        parts = [split(MARKERS.plain(holder[self.key])) for holder in holders]
        for holder, own in _shares(holders, parts, words, slots):
            spelled = {index: _spelled(slot, self.spell) for index, slot in own.items()}
            holder[self.key] = MARKERS.edited(holder[self.key], spelled)


def _spelled(slot: Sequence[Word | None], spell: Callable[[str], str]) -> list[Word | None]:
    return [w and w._replace(text=spell(w.text)) for w in slot if not w or spell(w.text)]


def _shares(
    holders: Sequence[Any], parts: Sequence[Sequence[str]], words: Sequence[Word], slots: Slots
) -> Iterator[tuple[Any, Slots]]:
    """Yield each holder of pieces that must change, with the slots of its own pieces."""
    changed = slots_of_pieces(words, slots, [piece for part in parts for piece in part])
    if holders and not any(parts):
        yield holders[0], changed
    first = 0
    for holder, part in zip(holders, parts, strict=True):
        if own := {n: changed[first + n] for n in range(len(part)) if first + n in changed}:
            yield holder, own
        first += len(part)


class WordLists:
    """The lists under one key of some objects, which together have an item for each word."""

    def __init__(self, holders: Sequence[Record], key: str, spell: Callable[[str], str] = str):
        self._lists = [holder[key] for holder in holders if isinstance(holder.get(key), list)]
        self._spell = spell

    def pieces(self) -> Sequence[Word]:
        return [piece for items in self._lists for piece in map(self.piece, items) if piece.text]

    def text(self, item: Record) -> str:
        text = MARKERS.plain(_first(item, _TEXTS) or "").strip()
        return "" if text[:1] in "[<" and _SPECIAL_TOKEN.fullmatch(text) else text

    def piece(self, item: Record) -> Word:
        confidence = _first(item, _CONFIDENCES)
        return Word(
            self.text(item),
            *times_of(item),
            None if confidence is None else float(confidence),
            speaker_of(item),
        )

    def follow(self, words: Sequence[Word], slots: Slots) -> None:
        if not self._lists:
            return
        lists = [[(item, self.text(item)) for item in items] for items in self._lists]
        parts = [[text for _, text in rows if text] for rows in lists]
        for (items, rows), own in _shares(
            [*zip(self._lists, lists, strict=True)], parts, words, slots
        ):
            # Whisper marks the start of a word with a space.
            has_spaces = any((_first(i, _TEXTS) or "").startswith(" ") for i, text in rows if text)
            items.clear()
            index = 0
            for item, text in rows:
                for word in _spelled(own.get(index, [None]), self._spell) if text else [None]:
                    items += self.items(word, item, has_spaces) if word else [item]
                index += bool(text)

    def items(self, word: Word, model: Record, has_spaces: bool) -> list[Record]:
        """Make the items of a new word, with the keys and the notation of an old one."""
        item = deepcopy(model)
        space = " " if has_spaces and not is_unspaced(word.text[0]) else ""
        item |= {key: space + word.text for key in _TEXTS if key in item}
        if "punctuated_word" in item:
            item["word"] = spoken(word.text)
        if word.start is not None and word.end is not None:
            _set_times(item, word.start, word.end)
        if word.confidence is not None:
            for key in item.keys() & {*_CONFIDENCES}:
                sure = round(word.confidence, 4)
                item[key] = str(sure) if isinstance(item[key], str) else sure
        if "tokens" in item:
            item["tokens"] = []
        return [item]


class Tokens(WordLists):
    """A model's own tokens. Only its tokenizer could make new ones, so a change empties them."""

    def pieces(self) -> Sequence[Word]:
        are_objects = all(isinstance(items[0], dict) for items in self._lists if items)
        return super().pieces() if are_objects else ()

    def follow(self, words: Sequence[Word], slots: Slots) -> None:
        for items in self._lists:
            items.clear()
