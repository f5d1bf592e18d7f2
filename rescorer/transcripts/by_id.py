"""Streams the texts of a file of any form, to be taken by their ids."""

from collections.abc import Iterator
from itertools import count
from pathlib import PureWindowsPath
from typing import NamedTuple

import msgspec

from rescorer.errors import RescorerError, at, quote
from rescorer.io.source import Source
from rescorer.runtime.notes import log
from rescorer.transcripts.holders import numbered_lines
from rescorer.transcripts.ids import loose, loose_index, stem_of
from rescorer.transcripts.json_form import JsonForm, Values, values_in
from rescorer.transcripts.lines import KaldiText
from rescorer.transcripts.nist import FORMS_WITH_ALTERNATIVES, first_alternatives
from rescorer.transcripts.reading import read_holder
from rescorer.transcripts.recognising import is_json, text_form
from rescorer.transcripts.segments import Utterance


class IdentifiedText(NamedTuple):
    id: str
    text: str
    where: str


class TextsById:
    """The texts of a file or a folder. Only texts that come out of order stay in memory.

    `expected` is an id that the file should have, which helps to tell its form. `kaldi` forces
    Kaldi's. In a file without ids, a line's id is its number from 0, and subtitles are one line.
    """

    def __init__(
        self,
        source: Source,
        expected: object = None,
        kaldi: bool = False,
        is_reference: bool = False,
    ) -> None:
        self.name, allows_alternatives = source.name, False
        if not source.is_text and not kaldi:
            folder = read_holder(source, is_reference)
            self.has_ids, self.is_continuous = True, False
            allows_alternatives = folder.allows_alternatives
            utterances = iter(folder.utterances)
        elif not kaldi and is_json(source):
            has_paths = '"audio_filepath"' in source.head and '"id"' not in source.head
            is_by_place = has_paths and not _is_among_paths(expected, source)
            json = JsonForm(_values(source), stem_of(source.path), is_reference, with_times=False)
            self.is_continuous = json.is_continuous
            self.has_ids, utterances = json.has_ids and not is_by_place, json.utterances()
        else:
            form = KaldiText(self.name) if kaldi else text_form(source, is_reference, expected)
            self.has_ids, self.is_continuous = form.has_ids, form.is_continuous
            allows_alternatives = form.name in FORMS_WITH_ALTERNATIVES
            utterances = form.utterances(numbered_lines(source))
        self._has_alternatives = is_reference and allows_alternatives
        self._unread = map(self._text, utterances, count())
        self._waiting: dict[str, IdentifiedText] = {}
        self._loose: dict[str, str | None] | None = None

    def pop(self, id: str) -> IdentifiedText | None:
        """Take the text with this id, reading on as far as necessary.

        If no id is exactly that, one in another case will do, or the path of its audio.
        """
        while id not in self._waiting and (found := next(self._unread, None)):
            if self._waiting.setdefault(found.id, found) is not found:
                raise RescorerError(
                    f"{found.where}: the id {quote(found.id)} is repeated. Keep one."
                )
        if id not in self._waiting:
            if self._loose is None:
                self._loose = loose_index(self._waiting)
            id = self._loose.get(loose(id)) or id
        return self._waiting.pop(id, None)

    def __iter__(self) -> Iterator[IdentifiedText]:
        """Yield the texts that `pop` has not taken."""
        yield from self._waiting.values()
        yield from self._unread

    def _text(self, utterance: Utterance, number: int) -> IdentifiedText:
        text = utterance.text
        if self._has_alternatives and (plain := first_alternatives(text)) != text:
            note = "%s: (optional) words are left out, and of { a / b } the first is taken."
            log.warning(note, self.name)
            text = plain
        return IdentifiedText(str(utterance.id if self.has_ids else number), text, utterance.where)


def _is_among_paths(id: object, manifest: Source) -> bool:
    """Say whether an id may name some audio of a manifest. If not, its lines go by position."""
    if not isinstance(id, str):
        return False
    stem = PureWindowsPath(loose(id)).name
    texts = (chunk.text.casefold() for chunk in manifest.preview())
    return any(f"{mark}{stem}{end}" in text for text in texts for mark in '"/\\' for end in '."')


def _values(source: Source) -> Values:
    """Yield the JSON values of a file. With one on each line, it is never in memory as a whole."""
    if not all(line[0] == "{" and line[-1] == "}" for line in source.sample[:2]):
        text = "".join(chunk.text for chunk in source.chunks())
        yield from (each[:2] for each in values_in(text, source.name))
        return
    for number, line in numbered_lines(source):
        try:
            yield at(source.name, number), msgspec.json.decode(line)
        except (msgspec.DecodeError, RecursionError):  # The other parser reads it or says why.
            yield from (each[:2] for each in values_in(line, source.name, number))
