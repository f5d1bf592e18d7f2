"""Files with one text for each utterance: Kaldi's `text`, trn, a NeMo manifest, or plain lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from rescorer.errors import RescorerError, quote
from rescorer.source import Source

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

    def __init__(self, source: Source, expected: str | None = None, kaldi: bool = False) -> None:
        self.name, sample = source.name, source.sample
        firsts = [line.split(maxsplit=1)[0] for line in sample]
        like_ids = all(re.search(r"\d", word) for word in firsts) or (
            expected in firsts and not str(expected).isdecimal() and len({*firsts}) == len(firsts)
        )
        self._manifest = bool(sample) and all(line.startswith('{"') for line in sample)
        self._pattern = None
        if kaldi:
            self._pattern = _KALDI
        elif sample and not self._manifest:
            trn = 2 * sum(bool(_TRN.fullmatch(line)) for line in sample) > len(sample)
            self._pattern = _TRN if trn else _KALDI if like_ids else None
        self.has_ids = self._pattern is not None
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
        lines = source.lines(blank=not (self.has_ids or self._manifest))
        for number, (where, line) in enumerate(lines):
            if self._pattern is None:
                text = _manifest_text(line, where) if self._manifest else line
                yield Transcript(str(number), text.strip(), where)
            elif match := self._pattern.fullmatch(line):
                yield Transcript(match["id"], match["text"].strip(), where)
            else:
                raise RescorerError(f"{where}: no id. End the line like the others, with (ID).")


class _ManifestEntry(msgspec.Struct):
    text: str


def _manifest_text(line: str, where: str) -> str:
    try:
        return msgspec.json.decode(line, type=_ManifestEntry).text
    except (msgspec.DecodeError, RecursionError) as error:
        raise RescorerError(f'{where}: {error}. Give a JSON object with a "text".') from error
