"""A transcript of any form, as the words of its recordings."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, BinaryIO

from rescorer.errors import RescorerError, quote
from rescorer.io.streams import FilePath, unwritable, writing
from rescorer.plugins.contracts.candidates import Candidate, CandidateList
from rescorer.transcripts.holders import Changes, Collection, Holder
from rescorer.transcripts.nist import first_alternatives
from rescorer.transcripts.pieces import with_pieces
from rescorer.transcripts.placing import Placer
from rescorer.transcripts.segments import Segment, Utterance
from rescorer.transcripts.tokens import Slots, filled, joined, split, texts_of
from rescorer.transcripts.words import Edit, Word


class Transcript:
    """The words of some recordings, which can be edited and written in the form that they had."""

    def __init__(self, holder: Holder, is_reference: bool, changes: Changes | None = None) -> None:
        self._holder, self._changes, self._is_reference = holder, changes or {}, is_reference
        self.name, self.form, self.has_ids = holder.name, holder.form, holder.has_ids
        self.stem = holder.stem
        """The name of its file without the extension, which is the id if it has no others."""
        self.is_continuous = holder.is_continuous
        """Whether it is one recording whose segments are its own, as with subtitles."""
        self.is_plain = not (self.has_ids or self.is_continuous)
        """Whether it is lines without ids, each of which may be an utterance."""
        self.has_alternatives = is_reference and holder.allows_alternatives
        """Whether its utterances may have NIST's `{ a / b }` and `(uh)`. Its words never do."""
        self._segments = _by_recording(holder)

    @property
    def utterances(self) -> Sequence[Utterance]:
        """The text of each id or, without ids, of each line, with any references beside it."""
        return self._written.utterances

    @cached_property
    def recordings(self) -> Mapping[str, Sequence[Word]]:
        """The words of each id. Without ids there is one recording, named after the file."""
        return {id: [*chain.from_iterable(parts)] for id, parts in self._words.items()}

    @property
    def is_channels(self) -> bool:
        """Whether its ids are those of several channels of one recording."""
        names = [str(each.id).removesuffix(f"-{each.channel}") for each in self.utterances]
        return self.has_ids and len(names) > 1 and len({*names}) == 1

    def breaks(self, recording: str) -> list[int]:
        """Return the index of the first word of each line, cue or segment, even an empty one."""
        return [*accumulate(map(len, self._words[recording]), initial=0)][:-1]

    @cached_property
    def _words(self) -> dict[str, list[Sequence[Word]]]:
        """The words of each segment of each recording."""
        return {
            id: [self._words_of(number, segment) for number, segment in segments.items()]
            for id, segments in self._segments.items()
        }

    def _words_of(self, number: int, segment: Segment) -> Sequence[Word]:
        words = segment.words()
        if self.has_alternatives and first_alternatives(segment.text) != segment.text:
            plain = split(first_alternatives(" ".join(texts_of(words))))
            return with_pieces([*map(Word, plain)], words)
        return filled(words, self._changes[number]) if number in self._changes else words

    def edited(self, edits: Mapping[str, Sequence[Edit]]) -> "Transcript":
        """Return a transcript with some edits made in each of some recordings."""
        if self._changes or self.has_alternatives:
            return self._for_editing().edited(edits)
        changes: dict[int, Slots] = {}
        for id, own in edits.items():
            if not own:
                continue
            numbers, segments = [*self._segments[id]], [*self._segments[id].values()]
            if not segments:
                raise RescorerError(
                    f"{self.name} has no segment to put words in. Give another transcript first."
                )
            placed = Placer(segments, self.recordings[id], self.breaks(id)).place(own)
            changes |= {numbers[number]: slots for number, slots in placed.items()}
        return Transcript(self._holder, self._is_reference, changes)

    def _for_editing(self) -> "Transcript":
        plain = Transcript(self._written, is_reference=False)
        if self.has_alternatives and plain.recordings != self.recordings:
            raise RescorerError(f"{self.name} has alternatives. Edit a transcript without any.")
        return plain

    @cached_property
    def _written(self) -> Holder:
        return self._holder.changed(self._changes) if self._changes else self._holder

    @property
    def value(self) -> Any:
        """An object like the one that was given, a file's text, or a dict of a folder's texts."""
        return self._written.value()

    def write(self, stream: BinaryIO) -> None:
        stream.write(self._written.content())

    def write_folder(self, path: FilePath) -> None:
        """Write each file of a folder, under its old name, into another folder."""
        if self.form != "folder" or not isinstance(self._written, Collection):
            raise RescorerError(f"{self.name} is not a folder. Write it to a file.")
        try:
            Path(path).mkdir(exist_ok=True)
        except OSError as error:
            raise unwritable(path, error) from error
        for part in self._written.parts.values():
            with writing(Path(path) / Path(part.name).name) as stream:
                stream.write(part.content())

    def as_lists(self) -> Iterator[CandidateList]:
        """Yield a list with one candidate for each recording, or for each of some plain lines."""
        for id, parts in self._words.items():
            if not self.is_plain:
                is_timed = any(each.start is not None for each in self._segments[id].values())
                yield self._as_list(id, self.recordings[id], self.breaks(id) if is_timed else [])
            else:
                yield from (self._as_list(n, words, []) for n, words in enumerate(parts))

    def _as_list(self, id: str | int, words: Sequence[Word], breaks: list[int]) -> CandidateList:
        fields: dict[str, Any] = {}
        if words and all(word.start is not None for word in words):
            fields = {"words": [*map(_record, words)]} | ({"breaks": breaks} if breaks else {})
        candidate = Candidate(joined(texts_of(words)), fields=fields)
        return CandidateList([candidate], fields={"id": id}, where=self.name, confidence=None)


def _record(word: Word) -> dict[str, Any]:
    times = (round(time or 0.0, 3) for time in (word.start, word.end))
    values = zip(("word", *Word._fields[1:]), (word.text, *times, *word[3:]), strict=True)
    return {key: value for key, value in values if value is not None}


def _by_recording(holder: Holder) -> dict[str, dict[int, Segment]]:
    """Return the scored segments of each recording, by their numbers in the whole transcript."""
    recordings: dict[str, dict[int, Segment]] = {} if holder.has_ids else {holder.stem: {}}
    count = 0
    for utterance in holder.utterances:
        id = str(utterance.id) if holder.has_ids else holder.stem
        if holder.has_ids and id in recordings:
            raise RescorerError(f"{utterance.where}: the id {quote(id)} is repeated. Keep one.")
        numbered = enumerate(utterance.segments, count)
        recordings.setdefault(id, {}).update((n, each) for n, each in numbered if each.is_scored)
        count += len(utterance.segments)
    return recordings
