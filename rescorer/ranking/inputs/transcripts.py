"""Files with one text for each utterance: Kaldi's `text`, trn, a NeMo manifest, or plain lines."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import msgspec

from rescorer.errors import RescorerError, quote
from rescorer.io.source import Source

_TRN = re.compile(r"(?P<text>.*)\((?P<id>[^\s()]+)(?: -?\d+)?\)\s*")
_KALDI = re.compile(r"\s*(?P<id>\S+)(?P<text>.*)")


class Transcript(NamedTuple):
    id: str
    text: str
    where: str


class Transcripts:
    """Texts by id. Only those that come out of order are held in memory.

    The form follows from the first lines, and from whether they start with the `expected` id.
    Where there are no ids, each line goes by its number from 0.
    """

    def __init__(self, source: Source, expected: object = None, kaldi: bool = False) -> None:
        self.name, sample = source.name, source.sample
        self._parse: Callable[[str, str], tuple[object, str]] | None = None
        if kaldi or _are_ids([line.split(maxsplit=1)[0] for line in sample], expected):
            self._parse = partial(_matched, _KALDI)
        if not kaldi and sample and re.match(r'\{\s*"', sample[0]):
            self._parse = _manifest_entry
        elif not kaldi and 2 * len(ends := [*filter(None, map(_TRN.fullmatch, sample))]) > len(
            sample
        ):
            is_trn = _are_ids([match["id"] for match in ends], expected)
            self._parse = partial(_matched, _TRN) if is_trn else self._parse
        self.has_ids = kaldi or bool(
            self._parse and self._parse(sample[0], self.name)[0] is not None
        )
        self._unread, self._waiting = self._read(source), dict[str, Transcript]()

    def pop(self, id: str) -> Transcript | None:
        while id not in self._waiting and (found := next(self._unread, None)):
            if self._waiting.setdefault(found.id, found) is not found:
                raise RescorerError(
                    f"{found.where}: the id {quote(found.id)} is repeated. Keep one."
                )
        return self._waiting.pop(id, None)

    def __iter__(self) -> Iterator[Transcript]:
        """Those that have not been taken."""
        yield from self._waiting.values()
        yield from self._unread

    def _read(self, source: Source) -> Iterator[Transcript]:
        for number, (where, line) in enumerate(source.lines(blank=not self._parse)):
            id, text = self._parse(line, where) if self._parse else (None, line)
            yield Transcript(str(id if self.has_ids else number), text.strip(), where)


def _are_ids(words: list[str], expected: object) -> bool:
    """Numbers can start a sentence, so they count only if they are the lists' own or count up."""
    if not words or 2 * len({*words}) <= len(words) - 1:
        return False
    if all(word.isdecimal() and len(word) < 20 for word in words):
        counting = len(words) > 1 and all(int(b) == int(a) + 1 for a, b in pairwise(words))
        return expected in words or (counting and str(expected) in words)
    if (
        isinstance(expected, str)
        and not expected.isdecimal()
        and len({*words}) == len(words)
        and expected.lower() in map(str.lower, words)
    ):
        return True
    return all(re.search(r"\d", word) for word in words)


def _matched(pattern: re.Pattern[str], line: str, where: str) -> tuple[object, str]:
    if match := pattern.fullmatch(line):
        return match["id"], match["text"]
    raise RescorerError(f"{where}: no id. End the line like the others, with (ID).")


class _ManifestEntry(msgspec.Struct):
    text: str
    id: str | int | None = None


def _manifest_entry(line: str, where: str) -> tuple[object, str]:
    try:
        entry = msgspec.json.decode(line, type=_ManifestEntry)
    except (msgspec.DecodeError, RecursionError) as error:
        raise RescorerError(f'{where}: {error}. Give a JSON object with a "text".') from error
    return entry.id, entry.text
