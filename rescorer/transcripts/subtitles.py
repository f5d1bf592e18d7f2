"""Subtitles in SubRip's format and in WebVTT, and the timed lines that Whisper prints."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rescorer.errors import RescorerError, at, quote
from rescorer.transcripts.lines import LineForm, Lines, Rewritten, TextForm
from rescorer.transcripts.segments import Segment, Utterance
from rescorer.transcripts.tokens import Slots, Tags, split

_CLOCK = r"(?:\d{1,4}:)?\d{1,2}:\d{1,2}(?:[.,]\d{1,6})?"
_MOMENT = rf"{_CLOCK}|\d+\.\d+"
TIMING = re.compile(rf"\s*(?P<start>{_CLOCK})\s*-->\s*(?P<end>{_CLOCK})(?:\s.*)?")
_BROKEN_TIMING = re.compile(r"\s*-?\d+:\S+\s*[-–—]+\s*>|.*-->\s*\d+:\d")
_ENTITY = r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|amp|lt|gt|quot|apos|nbsp|lrm|rlm|[a-zA-Z]{3,8});"
_TURN = r"^[-–](?= )"  # A dash at the start of a line marks another voice.
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^>]*)>|^\[(SPEAKER_\d+)\]:", re.MULTILINE)
_NAME = r"\A(?:[^\W\d_a-z][\w.'’-]*)(?: [\w.'’()-]+){0,3}:(?!\S)"
_HIGHLIGHT = re.compile(r"<u>|<\d+:\d")


def seconds_of(clock: str) -> float:
    parts = reversed(clock.replace(",", ".").split(":"))
    return round(sum(float(part) * 60**power for power, part in enumerate(parts)), 6)


class _Cue(NamedTuple):
    lines: range
    """The numbers of all its lines, with the blank ones that follow."""
    text: range


class SubRip(TextForm):
    name, has_ids, is_continuous = "srt", False, True
    _has_names = False
    markup = Tags(r"(?i:</?(?:[ibus]|font|br)(?:[\s/][^<>]*)?>)", r"\{\\[^{}]*\}", _ENTITY, _TURN)

    def utterances(self, lines: Lines) -> Iterator[Utterance]:
        rows = ["", *(line for _, line in lines)]
        timings = {n: match for n, row in enumerate(rows) if (match := self._timing(n, row))}
        firsts = [n - self._is_label(rows, n - 1) for n in timings]
        # Where most cues start with a name and a colon, as Zoom's do, those are the speakers.
        named = sum(bool(re.match(_NAME, row)) for n in timings for row in rows[n + 1 : n + 2])
        self._has_names = named > max(len(timings) / 2, 1)
        self.markup = type(self).markup.also(_NAME) if self._has_names else type(self).markup
        segments, texts = [], []
        for (number, timing), (first, stop) in zip(
            timings.items(), pairwise([*firsts, len(rows)]), strict=True
        ):
            cue = self._cue(rows, first, number, stop)
            texts.append(text := "\n".join(rows[cue.text.start : cue.text.stop]))
            segments.append(self._segment(text, cue, *map(seconds_of, timing.groups())))
        self._refuse_repeats(texts)
        yield Utterance(None, self.file, segments)

    def _timing(self, number: int, line: str) -> re.Match[str] | None:
        if ">" not in line:
            return None
        if not (match := TIMING.fullmatch(line)) and _BROKEN_TIMING.match(line):
            raise RescorerError(
                f"{at(self.file, number)}: {quote(line)} is not the time of a cue. Write it like "
                "00:01:02.500 --> 00:01:04.000."
            )
        return match

    def _is_label(self, rows: Sequence[str], number: int) -> bool:
        """Say whether the line above a cue's times is its number."""
        return rows[number].strip().isdecimal()

    def _cue(self, rows: Sequence[str], first: int, timing: int, stop: int) -> _Cue:
        """Find a cue's text. As players do, take whatever comes before the next cue."""
        last = next((n for n in range(stop - 1, timing, -1) if rows[n].strip()), timing)
        return _Cue(range(first, stop), range(timing + 1, last + 1))

    def _segment(self, text: str, cue: _Cue, start: float, end: float) -> Segment:
        segment = Segment(" ".join(self.markup.plain(text).split()), cue, start, end)
        voices = [*_VOICE.finditer(text)]
        segment.speaker = _speaker(voices[0]) if voices else None
        if self._has_names and (name := re.match(_NAME, text)):
            segment.speaker = name[0].removesuffix(":")
        if len(voices) > 1:
            words = [*segment.words()]
            for voice in voices[1:]:
                first = len(split(self.markup.plain(text[: voice.start()])))
                words[first:] = [word._replace(speaker=_speaker(voice)) for word in words[first:]]
            segment.timed_words = words
        return segment

    def _refuse_repeats(self, texts: Sequence[str]) -> None:
        """Refuse captions that show a line again for each word that they highlight."""
        if not any(map(_HIGHLIGHT.search, texts)):
            return
        shown = [{*map(str.strip, self.markup.plain(t).split("\n"))} - {""} for t in texts]
        if 2 * sum(bool(a & b) for a, b in pairwise(shown)) >= max(len(texts), 3):
            raise RescorerError(
                f"{self.file}: these captions repeat each line in several cues, so its words would "
                "count many times. Export them without rolling lines or highlighted words."
            )

    def rewritten(self, segment: Segment, slots: Slots, lines: Sequence[str]) -> Rewritten:
        cue: _Cue = segment.place
        text = self.markup.edited("\n".join(lines[cue.text.start : cue.text.stop]), slots)
        if not self.markup.plain(text).strip():
            yield cue.lines, []
        elif cue.text:
            yield (
                cue.text,
                [line for line in text.split("\n") if line.strip() not in ("", "-", "–")],
            )
        else:
            yield range(cue.text.start - 1, cue.text.start), [lines[cue.text.start - 1], text]


def _speaker(voice: re.Match[str]) -> str:
    return html.unescape(voice[1] or voice[2] or "").strip()


class WebVtt(SubRip):
    name = "vtt"
    markup = Tags(
        r"<rt>[^<]*</rt>",
        r"<(?!(?i:unk)>)[/\w][^<>]*>",
        _ENTITY,
        _TURN,
        escape=lambda text: html.escape(text, quote=False),
    )

    def _is_label(self, rows: Sequence[str], number: int) -> bool:
        starts_block = number > 1 and rows[number].strip() and not rows[number - 1].strip()
        return bool(starts_block) or super()._is_label(rows, number)

    def _cue(self, rows: Sequence[str], first: int, timing: int, stop: int) -> _Cue:
        """End the cue before any block that is a note or a style."""
        for number in range(timing + 2, stop):
            if not rows[number - 1].strip() and re.match(r"(NOTE|STYLE|REGION)\b", rows[number]):
                return super()._cue(rows, first, timing, number)
        return super()._cue(rows, first, timing, stop)


class TimedLines(LineForm):
    """Lines such as `[00:00.000 --> 00:04.000] text`, or `[0.00s -> 4.00s] text`."""

    name, has_ids, is_continuous = "timed lines", False, True
    pattern = re.compile(rf"\s*\[(?P<start>{_MOMENT})s? --?> (?P<end>{_MOMENT})s?\](?P<text>.*)")

    def utterances(self, lines: Lines) -> Iterator[Utterance]:
        segments = []
        for number, line in lines:
            if match := self.pattern.fullmatch(line):
                start, end = map(seconds_of, match.group("start", "end"))
                segments.append(Segment(match["text"].strip(), number, start, end))
            elif segments and line.strip():  # Before the first, Whisper says what it is doing.
                raise RescorerError(
                    f"{at(self.file, number)}: {quote(line)} has no times, as the lines before it "
                    "have. Remove it, or join it to one of them."
                )
        yield Utterance(None, self.file, segments)
