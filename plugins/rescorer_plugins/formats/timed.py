"""Formats that need the time of each word, which `decode` gives."""

import html
import re
import textwrap
from collections.abc import Container, Iterable, Iterator
from typing import BinaryIO, ClassVar

from msgspec import Struct, ValidationError, convert

from rescorer import RescorerError
from rescorer.plugin_api import CandidateList, Format, log
from rescorer.text.writing import as_prose
from rescorer_plugins.formats.rows import id_of

# A subtitle has at most two lines, and ends at a pause or after some seconds.
_LINE_LENGTH, _PAUSE_SECONDS, _CUE_SECONDS = 42, 0.8, 7.0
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
        for cue in _groups(words, _breaks(item)):
            end = max(cue[-1].end, cue[0].start + 0.001)
            yield offset + cue[0].start, offset + end, _text(cue)
        seconds = item.fields.get("seconds")
        offset += seconds if isinstance(seconds, int | float) else words[-1].end if words else 0


def _breaks(item: CandidateList) -> set[int]:
    given = item.candidates[0].fields.get("breaks")
    return (
        {index for index in given if isinstance(index, int)} if isinstance(given, list) else set()
    )


def _groups(words: list[_Word], breaks: Container[int]) -> Iterator[list[_Word]]:
    """Cut words into cues. One starts at each index in `breaks`, where a segment did."""
    cue: list[_Word] = []
    for index, word in enumerate(words):
        if cue and (
            index in breaks
            or word.start - cue[-1].end > _PAUSE_SECONDS
            or word.end - cue[0].start > _CUE_SECONDS
            or len(_lines(_text([*cue, word]))) > 2
        ):
            yield cue
            cue = []
        cue.append(word)
    if cue:
        yield cue


def _text(words: list[_Word]) -> str:
    return as_prose([word.word for word in words])


def _lines(text: str) -> list[str]:
    """Wrap a text. A Chinese character is as wide as two letters."""
    is_wide = len(text.encode(errors="replace")) > 2 * len(text)
    width = _LINE_LENGTH // 2 if is_wide else _LINE_LENGTH
    return textwrap.wrap(text, width, break_on_hyphens=False)
