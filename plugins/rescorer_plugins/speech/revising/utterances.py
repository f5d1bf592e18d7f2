"""Finds what each transcript has for each id or line of the first one."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from rescorer.errors import RescorerError, quote
from rescorer.runtime.notes import log
from rescorer.transcripts.ids import matcher
from rescorer.transcripts.transcript import Transcript
from rescorer.transcripts.words import Word

Version = Sequence[Word] | None
"""A transcript's words for an utterance, or None if it lacks the id."""


class Utterance(NamedTuple):
    """A recording of the first transcript, or one line of it if it is plain text."""

    recording: str
    versions: Sequence[Version]
    references: Sequence[Sequence[Word]]


def matched(transcripts: Sequence[Transcript], references: Sequence[Transcript]) -> list[Utterance]:
    first = transcripts[0]
    ids, own = zip(*_parts(first), strict=True)
    versions = zip(own, *(_cut_like(first, own, other) for other in transcripts[1:]), strict=True)
    said = [_cut_like(first, own, reference) for reference in references]
    for reference, column in zip(references, said, strict=True):
        if None in column:
            raise RescorerError(
                f"{reference.name} lacks the id {quote(ids[column.index(None)])}, which "
                f"{first.name} has. Add its line, or make the ids agree."
            )
    return [
        Utterance(id, each, [column[n] or () for column in said])
        for n, (id, each) in enumerate(zip(ids, versions, strict=True))
    ]


def _parts(transcript: Transcript) -> Iterator[tuple[str, Sequence[Word]]]:
    for id, words in transcript.recordings.items():
        starts = (transcript.is_plain and transcript.breaks(id)) or [0]
        yield from ((id, words[start:stop]) for start, stop in pairwise([*starts, len(words)]))


def _cut_like(first: Transcript, own: Sequence[Sequence[Word]], other: Transcript) -> list[Version]:
    """Match by id if the two share any, otherwise by line, and otherwise by their words."""
    find = matcher(other.recordings)
    ids = [] if first.is_plain or other.is_plain else [find(id, None) for id in first.recordings]
    if any(ids):
        if lacking := ids.count(None):
            log.warning("%s lacks %d of the ids of %s.", other.name, lacking, first.name)
        if (extra := len(other.recordings.keys() - {*ids})) and first.has_ids:
            log.warning("%s lacks %d ids of %s, which are left out.", first.name, extra, other.name)
        return [other.recordings[id] if id else None for id in ids]
    parts = [words for _, words in _parts(other)]
    if len(parts) == len(own) and (first.is_plain or other.is_plain):
        return [*parts]
    return [*_by_words(own, [*chain.from_iterable(parts)])]


def _by_words(own: Sequence[Sequence[Word]], words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    """Cut some words at the places that align with the ends of the first transcript's parts."""
    if len(own) == 1:
        return iter([words])
    ours, theirs = ([_roughly(word) for word in each] for each in (chain(*own), words))
    blocks = Levenshtein.opcodes(ours, theirs, score_hint=len(ours) // 8).as_list()
    ends = {0: 0} | {block[2]: block[4] for block in blocks}
    cuts = np.interp(np.cumsum([*map(len, own[:-1])]), [*ends], [*ends.values()]).round()
    return (words[start:stop] for start, stop in pairwise([0, *map(int, cuts), len(words)]))


def _roughly(word: Word) -> str:
    return word.text.rstrip(".,?!。，").lower()
