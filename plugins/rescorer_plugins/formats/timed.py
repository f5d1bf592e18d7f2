"""Formats that need the time of each word, which `decode` gives."""

import html
import re
import textwrap
from collections.abc import Container, Iterable, Iterator
from itertools import accumulate, pairwise, zip_longest
from typing import BinaryIO, ClassVar

from msgspec import Struct, ValidationError, convert

from rescorer import RescorerError
from rescorer.plugin_api import CandidateList, Format, log
from rescorer.text.sentences import sentence_spans
from rescorer.text.writing import as_prose
from rescorer_plugins.formats.rows import id_of

# A subtitle has at most two lines, and ends at a pause or after some seconds.
_LINE_LENGTH, _PAUSE_SECONDS, _CUE_SECONDS = 42, 0.8, 7.0
_CLAUSE_ENDS = tuple(",;:，、；：")
# Whisper counts a pause as part of the word before it, so a cue need not wait for that word's end.
_LAST_WORD_SECONDS = 1.0
# These formats have no escapes for control characters, nor for a file name's undecodable bytes.
_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class _Word(Struct):
    word: str
    start: float
    end: float
    confidence: float = 1.0

    def __post_init__(self) -> None:
        self.word = _writable(" ".join(self.word.split()))


def _writable(text: str) -> str:
    return _UNWRITABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def _words(item: CandidateList) -> list[_Word]:
    winner = item.candidates[0]
    try:
        return convert(winner.fields.get("words", None if winner.text.strip() else []), list[_Word])
    except ValidationError:
        raise RescorerError(
            f"{item.where}: this format needs the times of words, and there are none here. They "
            "come from `rescorer decode`, on lattices with times or on CTC output. For that, give "
            "--frame-seconds (0.02 for wav2vec2), or the network's folder or name as --labels."
        ) from None


class Ctm(Format):
    """To write: a line for each word, with its start, duration and confidence, as NIST defines."""

    def write(self, lists: Iterable[CandidateList], stream: BinaryIO) -> None:
        for place, item in enumerate(lists):
            for word in _words(item):
                times = f"{word.start:.2f} {round(word.end, 2) - round(word.start, 2):.2f}"
                name, text = _writable(id_of(item, place)), word.word.replace(" ", "_")
                stream.write(f"{name} 1 {times} {text} {word.confidence:.2f}\n".encode())


class Srt(Format):
    """To write: subtitles in SubRip's format."""

    _header: ClassVar[str] = ""
    _decimal_mark: ClassVar[str] = ","

    def write(self, lists: Iterable[CandidateList], stream: BinaryIO) -> None:
        stream.write(self._header.encode())
        for number, (start, end, text) in enumerate(_cues(lists), 1):
            lines = "\n".join(map(self._escaped, _lines(text)))
            times = f"{self._time(start)} --> {self._time(end)}"
            stream.write(f"{number}\n{times}\n{lines}\n\n".encode())

    def _escaped(self, line: str) -> str:
        """SubRip has no escapes, so replace the brackets that a player would take for a tag."""
        return line.translate({ord("<"): "‹", ord(">"): "›"})

    def _time(self, seconds: float) -> str:
        whole, thousandths = divmod(round(seconds * 1000), 1000)
        clock = f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}"
        return f"{clock}{self._decimal_mark}{thousandths:03}"


class WebVtt(Srt):
    """To write: subtitles in WebVTT, for browsers."""

    _header, _decimal_mark = "WEBVTT\n\n", "."

    def _escaped(self, line: str) -> str:
        return html.escape(line, quote=False)


def _cues(lists: Iterable[CandidateList]) -> Iterator[tuple[float, float, str]]:
    """Yield the start, the end and the text of each subtitle."""
    offset = 0.0
    for place, item in enumerate(lists):
        if place == 1:
            log.warning("Subtitles have one clock, so the utterances are laid end to end.")
        words = _words(item)
        cues = [*_groups(words, _breaks(item))]
        for cue, following in zip_longest(cues, cues[1:]):
            start, end = cue[0].start, min(cue[-1].end, cue[0].start + _CUE_SECONDS)
            if following and following[0].start > cue[-1].start:  # It must not cover this cue.
                end = min(end, following[0].start)
            yield offset + start, offset + max(end, start + 0.001), _text(cue)
        seconds = item.fields.get("seconds")
        offset += seconds if isinstance(seconds, int | float) else words[-1].end if words else 0


def _breaks(item: CandidateList) -> set[int]:
    given = item.candidates[0].fields.get("breaks")
    return (
        {index for index in given if isinstance(index, int)} if isinstance(given, list) else set()
    )


def _groups(words: list[_Word], breaks: Container[int]) -> Iterator[list[_Word]]:
    """Cut words into cues. One starts after a pause, and at each index in `breaks`."""
    start = 0
    for index, (before, word) in enumerate(pairwise(words), 1):
        if index in breaks or word.start - before.end > _PAUSE_SECONDS:
            yield from _cheapest_cues(words[start:index])
            start = index
    yield from _cheapest_cues(words[start:])


def _cheapest_cues(words: list[_Word]) -> list[list[_Word]]:
    """Choose all the cuts together, as Knuth and Plass break a paragraph into lines.

    A cue costs the square of its unused room, so that no word is left alone.
    """
    lengths = [0, *accumulate(max(_width(word.word), len(word.word) + 1) for word in words)]
    best = [(0.0, 0)]  # For each number of words: their least cost, and their last cue's start.
    earliest = 0
    for end in range(1, len(words) + 1):
        while earliest < end - 1 and not _fits(words[earliest:end]):
            earliest += 1
        cut = _cut_cost(words[end - 1], words[end]) if end < len(words) else 0
        options = []
        for start in range(earliest, end):
            unused = 1 - (lengths[end] - lengths[start]) / (2 * _LINE_LENGTH)
            options.append((best[start][0] + unused**2 + cut, start))
        best.append(min(options))
    cues, end = [], len(words)
    while end:
        start = best[end][1]
        cues.append(words[start:end])
        end = start
    return cues[::-1]


def _fits(cue: list[_Word]) -> bool:
    end = min(cue[-1].end, cue[-1].start + _LAST_WORD_SECONDS)
    return end - cue[0].start <= _CUE_SECONDS and len(_wrapped(_text(cue))) <= 2


def _cut_cost(before: _Word, after: _Word) -> float:
    """A cut is best after a sentence, then after a clause or a breath, and worst inside a name."""
    if len([*sentence_spans(f"{before.word} {after.word}")]) > 1:
        return 0
    if before.word.endswith(_CLAUSE_ENDS):
        return 0.5
    is_in_name = before.word[:1].isupper() and after.word[:1].isupper()
    return 1 + is_in_name - max(after.start - before.end, 0) / _PAUSE_SECONDS


def _text(words: list[_Word]) -> str:
    return as_prose([word.word for word in words])


def _width(text: str) -> int:
    """A Chinese character is as wide as two letters."""
    is_wide = len(text.encode(errors="replace")) > 2 * len(text)
    return len(text) * (2 if is_wide else 1)


def _wrapped(text: str, width: int = _LINE_LENGTH) -> list[str]:
    characters = width // 2 if _width(text) > len(text) else width
    return textwrap.wrap(text, characters, break_on_hyphens=False)


def _lines(text: str) -> list[str]:
    """Wrap a text into lines of about one length, without cutting a word to that end."""
    lines = _wrapped(text)
    if len(lines) != 2:
        return lines
    for width in range(_width(text) // 2, _LINE_LENGTH):
        narrower = _wrapped(text, width)
        if len(narrower) == 2 and (" ".join(narrower) == text or " ".join(lines) != text):
            return narrower
    return lines
