"""NIST's transcripts with times: CTM, with a word on each line, and STM, with a segment."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from typing import NamedTuple

from rescorer.errors import RescorerError, quote
from rescorer.io.source import Source
from rescorer.runtime.notes import log

_TIME = r"\d+(?:\.\d*)?(?:e[-+]?\d+)?"
_START = r"\s*(?P<file>\S+)\s+(?P<channel>\S+)\s+"
_CTM = re.compile(
    rf"{_START}(?P<start>{_TIME})\s+(?P<duration>{_TIME})\s+(?P<text>\S+)"
    r"(?:\s+(?:[-+.\de]+|NA)(?:\s+\S+){0,2})?\s*"
)
_STM = re.compile(
    rf"{_START}(?P<speaker>\S+)\s+(?P<start>{_TIME})\s+(?P<end>{_TIME})"
    r"(?:\s+<(?!unk>)[^>\s]*>)?(?P<text>(?:\s.*)?)"
)
_ALTERNATIVES = re.compile(r"\{([^{}/]*)/[^{}]*\}")
_OPTIONAL = re.compile(r"(?<!\S)\(\S+\)(?!\S)")
_IGNORED = "ignore_time_segment_in_scoring"


class Segment(NamedTuple):
    """A line of either format."""

    start: float
    end: float
    text: str | None
    """The words, or None for a stretch that is not to be scored."""
    speaker: str | None
    where: str


def timed_form(source: Source) -> str | None:
    """Say whether a file starts as "CTM" or as "STM"."""
    lines = [line for line in source.sample if not line.startswith(";;")]
    for name, pattern in (("CTM", _CTM), ("STM", _STM)):
        matches = [match for match in map(pattern.fullmatch, lines) if match]
        # Whole numbers may be those of a plain text, unless the file's name says otherwise.
        is_named = f".{name.lower()}" in map(str.lower, source.path.suffixes)
        has_times = is_named or any("." in match["start"] for match in matches)
        if 2 * len(matches) > len(lines) and has_times:
            return name
    return None


def read_segments(source: Source, known: Container[str] = ()) -> dict[str, list[Segment]]:
    """Return the segments of each recording of a CTM or STM file, in the order of their times.

    A recording is named by its file, and by its channel if the file has several, or if that makes
    a `known` name.
    """
    form, channels = timed_form(source), defaultdict(list)
    for where, line in source.lines():
        if line.lstrip().startswith(";;"):
            continue
        if not (match := (_CTM if form == "CTM" else _STM).fullmatch(line)):
            raise RescorerError(f"{where}: {quote(line)} is not a line of {form}. Correct it.")
        start = float(match["start"])
        text: str | None = match["text"]
        if form == "CTM":
            end, speaker = start + float(match["duration"]), None
        else:
            end, speaker, text = (
                float(match["end"]),
                match["speaker"],
                _plain(match["text"], source.name),
            )
        channels[match["file"], match["channel"]].append(Segment(start, end, text, speaker, where))
    files = Counter(file for file, _ in channels)
    names = [
        f"{file}-{channel}" if files[file] > 1 or f"{file}-{channel}" in known else file
        for file, channel in channels
    ]
    return {
        name: sorted(rows, key=lambda row: row.start)
        for name, rows in zip(names, channels.values(), strict=True)
    }


def _plain(text: str, name: str) -> str | None:
    if text.strip().lower() == _IGNORED:
        return None
    plain = _OPTIONAL.sub("", _ALTERNATIVES.sub(lambda match: match[1].replace("@", ""), text))
    if plain != text:
        log.warning("%s: (optional) words are left out, and of { a / b } the first is taken.", name)
    return " ".join(plain.split())


def text_of(segments: Iterable[Segment]) -> str:
    return " ".join(segment.text for segment in segments if segment.text)
