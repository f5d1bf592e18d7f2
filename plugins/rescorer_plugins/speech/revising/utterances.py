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

_JOINED_LINES, _LINE_BY_LINE = 10, 1.2

Version = Sequence[Word] | None
"""A transcript's words for an utterance, or None if it lacks the id."""


class Utterance(NamedTuple):
    """A recording of the first transcript, or one line of it if it is plain text."""

    recording: str
    versions: Sequence[Version]
    references: Sequence[Sequence[Word]]


def matched(
    transcripts: Sequence[Transcript], references: Sequence[Transcript]
) -> tuple[list[Utterance], bool]:
    """Return the utterances, and whether any file had to be cut into them by its words."""
    if not (first := transcripts[0]).recordings:
        raise RescorerError(f"{first.name} has no recording. Give another transcript first.")
    ids, own = zip(*_parts(first), strict=True)
    others = [*transcripts[1:], *references]
    paired = [_by_id_or_line(first, own, other) for other in others]
    columns = [
        column or _by_words(own, _in_order(other, first))
        for column, other in zip(paired, others, strict=True)
    ]
    versions = zip(own, *columns[: len(transcripts) - 1], strict=True)
    said = columns[len(transcripts) - 1 :]
    for reference, column in zip(references, said, strict=True):
        if None in column:
            raise RescorerError(
                f"{reference.name} lacks the id {quote(ids[column.index(None)])}, which "
                f"{first.name} has. Add its line, or make the ids agree."
            )
    utterances = [
        Utterance(id, each, [column[n] or () for column in said])
        for n, (id, each) in enumerate(zip(ids, versions, strict=True))
    ]
    return utterances, None in paired


def _parts(transcript: Transcript) -> Iterator[tuple[str, Sequence[Word]]]:
    for id, words in transcript.recordings.items():
        starts = (transcript.is_plain and transcript.breaks(id)) or [0]
        yield from ((id, words[start:stop]) for start, stop in pairwise([*starts, len(words)]))


def _by_id_or_line(
    first: Transcript, own: Sequence[Sequence[Word]], other: Transcript
) -> Sequence[Version] | None:
    """Match by id if the two share any, and otherwise by line if their lines are the same."""
    find = matcher(other.recordings)
    ids = [] if first.is_plain or other.is_plain else [find(id, None) for id in first.recordings]
    if any(ids):
        if lacking := ids.count(None):
            log.warning("%s lacks %d of the ids of %s.", other.name, lacking, first.name)
        if (extra := len(other.recordings.keys() - {*ids})) and first.has_ids:
            log.warning("%s lacks %d ids of %s, which are left out.", first.name, extra, other.name)
        return [other.recordings[id] if id else None for id in ids]
    parts = [words for _, words in _parts(other)]
    are_lines = len(parts) == len(own) and (first.is_plain or other.is_plain)
    return parts if are_lines and _line_up(own, parts) else None


def _line_up(own: Sequence[Sequence[Word]], parts: Sequence[Sequence[Word]]) -> bool:
    """Say whether two texts of as many lines are cut at the same places.

    Otherwise they differ far more line by line than they do when some lines are joined.
    """
    if len(own) == 1:
        return True
    ours, theirs = ([[*map(_roughly, line)] for line in lines] for lines in (own, parts))

    def distance(size: int) -> int:
        blocks = (slice(start, start + size) for start in range(0, len(ours), size))
        pairs = (([*chain(*ours[block])], [*chain(*theirs[block])]) for block in blocks)
        return sum(Levenshtein.distance(a, b, score_hint=len(a) // 8) for a, b in pairs)

    return distance(1) <= _LINE_BY_LINE * distance(_JOINED_LINES)


def _in_order(other: Transcript, first: Transcript) -> list[Word]:
    """Return all the words of a transcript, with its channels mixed if those of the first are."""
    if first.is_channels and not other.is_channels:
        raise RescorerError(
            f"{first.name} has a text for each channel, and {other.name} does not. "
            "Put a transcript without channels first."
        )
    words = [*chain.from_iterable(other.recordings.values())]
    is_mixed = other.is_channels and not first.is_channels
    return sorted(words, key=lambda word: word.start or 0.0) if is_mixed else words


def _by_words(own: Sequence[Sequence[Word]], words: Sequence[Word]) -> Sequence[Version]:
    """Cut some words at the places that align with the ends of the first one's parts."""
    if len(own) == 1:
        return [words]
    ours, theirs = ([_roughly(word) for word in each] for each in (chain(*own), words))
    blocks = Levenshtein.opcodes(ours, theirs, score_hint=len(ours) // 8).as_list()
    ends = {0: 0} | {block[2]: block[4] for block in blocks}
    cuts = np.interp(np.cumsum([*map(len, own[:-1])]), [*ends], [*ends.values()]).round()
    return [words[start:stop] for start, stop in pairwise([0, *map(int, cuts), len(words)])]


def _roughly(word: Word) -> str:
    return word.text.rstrip(".,?!。，").lower()
