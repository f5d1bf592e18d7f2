"""Files with a text for each utterance: Kaldi's `text`, trn, JSON, CTM, STM or plain lines."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import msgspec

from rescorer.errors import RescorerError, quote
from rescorer.io.source import Source
from rescorer.ranking.inputs.timed_text import read_segments, text_of, timed_form
from rescorer.text import scripts

_TRN = re.compile(r"(?P<text>.*)\((?P<id>[^\s()]+)(?: -?\d+)?\)\s*")
_KALDI = re.compile(r"\s*(?P<id>\S+)(?P<text>.*)")
# A first word with these is an amount, or a whole sentence in Chinese, even if it has a digit.
_IN_PROSE = re.compile(rf"[$€£%]|\d,\d|{scripts.UNSPACED}{{4}}|\d{scripts.UNSPACED}")

# A parser takes a line and its location, and returns the line's id, if it has one, and its text.
_LineParser = Callable[[str, str], tuple[object, str]]


class Transcript(NamedTuple):
    id: str
    text: str
    where: str


class Transcripts:
    """The texts of a file, to be taken by id. Only texts that come out of order stay in memory.

    The file's format is recognised from its first lines, helped by `expected`, which is an id that
    the file should have. `kaldi` forces Kaldi's format. In a file without ids, a line's id is its
    number from 0.
    """

    def __init__(self, source: Source, expected: object = None, kaldi: bool = False) -> None:
        self.name = source.name
        sample = source.sample
        if not kaldi and timed_form(source):
            self.has_ids, self._unread = True, _by_recording(source)
        else:
            self._parse = _line_parser(sample, expected, kaldi)
            first_id = self._parse(sample[0], self.name)[0] if self._parse and sample else None
            self.has_ids, self._unread = kaldi or first_id is not None, self._read(source)
        self._waiting: dict[str, Transcript] = {}

    def pop(self, id: str) -> Transcript | None:
        """Take the transcript with this id, reading on as far as necessary."""
        while id not in self._waiting and (found := next(self._unread, None)):
            if self._waiting.setdefault(found.id, found) is not found:
                raise RescorerError(
                    f"{found.where}: the id {quote(found.id)} is repeated. Keep one."
                )
        return self._waiting.pop(id, None)

    def __iter__(self) -> Iterator[Transcript]:
        """Yield the transcripts that `pop` has not taken."""
        yield from self._waiting.values()
        yield from self._unread

    def _read(self, source: Source) -> Iterator[Transcript]:
        for number, (where, line) in enumerate(source.lines(blank=not self._parse)):
            id, text = self._parse(line, where) if self._parse else (None, line)
            yield Transcript(str(id if self.has_ids else number), text.strip(), where)


def _by_recording(source: Source) -> Iterator[Transcript]:
    for id, segments in read_segments(source).items():
        yield Transcript(id, text_of(segments), segments[0].where)


def _line_parser(sample: list[str], expected: object, kaldi: bool) -> _LineParser | None:
    """Choose the parser for a file that starts with these lines, or None for plain lines."""
    if kaldi:
        return partial(_matched, _KALDI)
    if sample and re.match(r'\{\s*"', sample[0]):
        return _manifest_entry
    trn_ids = [match["id"] for match in map(_TRN.fullmatch, sample) if match]
    if 2 * len(trn_ids) > len(sample) and _are_ids(trn_ids, expected):
        return partial(_matched, _TRN)
    first_words = [line.split(maxsplit=1)[0] for line in sample]
    return partial(_matched, _KALDI) if _are_ids(first_words, expected) else None


def _are_ids(words: list[str], expected: object) -> bool:
    """Guess whether these words, one from each of the first lines, are ids and not text.

    A sentence can start with a number, so numbers are ids only if the `expected` id is among them.
    If that id is not itself a string, the numbers must also count up by one.
    """
    if not words or 2 * len({*words}) < len(words):  # Ids are seldom repeated.
        return False
    if all(word.isdecimal() and len(word) < 20 for word in words):
        counting = len(words) > 1 and all(int(b) == int(a) + 1 for a, b in pairwise(words))
        return expected in words or (counting and str(expected) in words)
    is_name = isinstance(expected, str) and not expected.isdecimal()
    if is_name and len({*words}) == len(words) and str(expected).lower() in map(str.lower, words):
        return True
    return all(re.search(r"\d", word) and not _IN_PROSE.search(word) for word in words)


def _matched(pattern: re.Pattern[str], line: str, where: str) -> tuple[object, str]:
    if match := pattern.fullmatch(line):
        return match["id"], match["text"]
    raise RescorerError(f"{where}: no id. End the line like the others, with (ID).")


class _Text(msgspec.Struct):
    text: str


class _ManifestEntry(msgspec.Struct):
    """A line of a NeMo manifest, or a ranked list, whose text is that of its winner."""

    text: str | None = None
    candidates: list[_Text | str] = []
    id: str | int | None = None


def _manifest_entry(line: str, where: str) -> tuple[object, str]:
    try:
        entry = msgspec.json.decode(line, type=_ManifestEntry)
    except (msgspec.DecodeError, RecursionError) as error:
        raise RescorerError(f'{where}: {error}. Give a JSON object with a "text".') from error
    best = next(iter(entry.candidates), None) if entry.text is None else entry.text
    if best is None:
        raise RescorerError(f'{where}: there is no `text`. Give a JSON object with a "text".')
    return entry.id, best if isinstance(best, str) else best.text
