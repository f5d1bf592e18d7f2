"""Lines up transcripts with their references."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

from rescorer.errors import RescorerError, quote
from rescorer.io.source import Source
from rescorer.runtime.notes import log
from rescorer.transcripts.by_id import TextsById
from rescorer.transcripts.ids import matcher
from rescorer.transcripts.nist import first_alternatives, spoken_words
from rescorer.transcripts.reading import Transcript, read_together
from rescorer.transcripts.segments import Segment, Utterance
from rescorer.transcripts.tokens import joined, texts_of, without_markers
from rescorer.transcripts.words import Word


class PairedTexts(NamedTuple):
    """An utterance, with its text from each reference and from each transcript."""

    id: str
    speaker: str | None
    references: list[str]
    transcripts: list[str]
    has_alternatives: bool = False
    """Whether the references are NIST's, in which `{ a / b }` is a choice and `(uh)` optional."""


def pair_up(
    transcripts: Sequence[Any], references: Sequence[Any], *, partial: bool = False
) -> list[PairedTexts]:
    """Return the utterances of some files, or of anything else that `read_transcript` takes.

    Without `references`, those inside the first transcript are used. `partial` leaves out the
    references that have no transcript, which are otherwise an error.
    """
    return paired(*read_together(transcripts, references), partial=partial)


def paired(
    systems: Sequence[Transcript], correct: Sequence[Transcript], *, partial: bool = False
) -> list[PairedTexts]:
    first = (correct or systems)[0]
    if not any(utterance.id or utterance.text for utterance in first.utterances):
        raise RescorerError(f"{first.name}: no text. Give a line for each utterance.")
    if [each.form for each in (*correct, *systems)] == ["stm", *["ctm"] * len(systems)]:
        return _by_time(systems, first, partial)
    files = [*correct, *systems]
    tables = [_matched(file, first, files) for file in files]
    has_alternatives = bool(correct) and all(each.has_alternatives for each in correct)
    rows = []
    for id in _ids_to_measure(files, tables, len(correct), partial):
        parts = [table.get(id, ()) for table in tables]
        texts = [_text(own, parts[0]) for own in parts]
        for number, file in enumerate(files):
            if file.has_alternatives and not has_alternatives:
                texts[number] = first_alternatives(texts[number])
        meant = texts[: len(correct)] or _own_references(parts[0], first)
        speaker = _speaker(parts[0]) if correct else None
        rows.append(PairedTexts(id, speaker, meant, texts[len(correct) :], has_alternatives))
    return rows


_Table = dict[str, Sequence[Utterance]]
"""The parts of a file that stand for each utterance of the first reference, by its id."""


def _matched(file: Transcript, first: Transcript, files: Sequence[Transcript]) -> _Table:
    if _is_one_recording(files):
        return _as_one(file, first)
    ids = [str(each.id if first.has_ids else n) for n, each in enumerate(first.utterances)]
    if first.has_ids and (file.has_ids or file.is_continuous):
        return {id: [utterance] for id, utterance in _by_id(file, first).items()}
    if not any(each.id or each.text for each in file.utterances):
        raise RescorerError(f"{file.name}: no text. Give a line for each utterance.")
    shorter = min(len(file.utterances), len(ids))
    # Blank lines at the end do not count.
    if any(each.text for each in (*file.utterances[shorter:], *first.utterances[shorter:])):
        raise RescorerError(
            f"{file.name} has {len(file.utterances):,} lines, and {first.name} has {len(ids):,}. "
            "Give both a line for each utterance, or start each line with an id."
        )
    return {id: file.utterances[n : n + 1] for n, id in enumerate(ids)}


def _is_one_recording(files: Sequence[Transcript]) -> bool:
    """Say whether the files are cut into segments that need not be the same."""
    first = files[0]
    if first.has_ids and len(first.utterances) > 1:
        return any(each.is_continuous and not _own_id(each, first) for each in files)
    is_cut = len(first.utterances) == 1 and not all(each.has_ids for each in files)
    return is_cut or any(each.is_continuous for each in files)


def _own_id(file: Transcript, other: Transcript) -> str | None:
    """Return the id in another file that the name of a file of one recording stands for."""
    return matcher({str(each.id) for each in other.utterances})(file.stem, None)


def _as_one(file: Transcript, first: Transcript) -> _Table:
    parts = file.utterances
    if file.has_ids and len(parts) > 1:
        if first.is_continuous and (id := _own_id(first, file)):
            return {first.stem: [each for each in parts if each.id == id]}
        if file.is_channels:
            parts = [_interleaved(parts)]
        else:
            note = "%s has several ids, whose texts are joined in order as one recording."
            log.warning(note, file.name)
    is_named = first.has_ids and len(first.utterances) == 1
    return {str(first.utterances[0].id) if is_named else first.stem: parts}


def _interleaved(channels: Sequence[Utterance]) -> Utterance:
    """Merge the channels of a recording by time: by segments, or otherwise by words."""
    segments = []
    for segment in (segment for channel in channels for segment in channel.segments):
        if segment.start is None:
            segments += [Segment(word.text, None, word.start, word.end) for word in segment.words()]
        else:
            segments.append(segment)
    return Utterance(None, channels[0].where, sorted(segments, key=lambda each: each.start or 0.0))


def _by_id(file: Transcript, first: Transcript) -> dict[str, Utterance]:
    find, found = matcher(dict.fromkeys(str(each.id) for each in first.utterances)), {}
    for utterance in file.utterances:
        own = str(utterance.id if file.has_ids else file.stem)
        if (id := find(own, utterance.channel)) is None:
            raise RescorerError(
                f"{utterance.where}: the id {quote(own)} is not in {first.name}, whose ids are "
                f"like {quote(str(first.utterances[0].id))}. Add its line, or make the ids agree."
            )
        if id in found:
            raise RescorerError(f"{utterance.where}: the id {quote(own)} is repeated. Keep one.")
        found[id] = utterance
    return found


def _ids_to_measure(
    files: Sequence[Transcript], tables: Sequence[_Table], first_system: int, partial: bool
) -> list[str]:
    """Return the ids of the first reference or, if `partial`, those that have a transcript."""
    ids = [id for id in tables[0] if not partial or id in tables[first_system]]
    if len(ids) < len(tables[0]):
        log.warning(
            "%s lacks %d of the ids of %s. The figures leave those out.",
            *(files[first_system].name, len(tables[0]) - len(ids), files[0].name),
        )
    for number, (file, table) in enumerate(zip(files, tables, strict=True)):
        if not (missing := [id for id in ids if id not in table]):
            continue
        if file.form == "ctm":  # It has no way to list a recording in which it heard nothing.
            note = "%s has no word for %d of the ids, so they count as empty."
            log.warning(note, file.name, len(missing))
            continue
        can_be_partial = number == first_system and not partial
        raise RescorerError(
            f"{file.name} lacks {len(missing):,} of the {len(ids):,} ids of "
            f"{files[first_system if partial else 0].name}, such as {quote(missing[0])}. Give it a "
            f"line for each{', or measure only its own with --partial' * can_be_partial}."
        )
    return ids


def _text(parts: Sequence[Utterance], reference: Sequence[Utterance]) -> str:
    """Join the texts of some utterances, less any words at times that the reference ignores."""
    segments = [segment for part in parts for segment in part.segments]
    ignored = [each for part in reference for each in part.segments if not each.is_scored]
    if ignored and parts is not reference and len(reference) == 1:
        words = [word for segment in segments for word in segment.words()]
        kept = [word for word in words if not _is_inside(word, ignored)]
        if len(kept) < len(words):
            return joined(texts_of(kept))
    return without_markers(" ".join(each.text for each in segments if each.text).replace("\n", " "))


def _middle(word: Word) -> float:
    return ((word.start or 0.0) + (word.end or 0.0)) / 2


def _is_inside(word: Word, segments: Sequence[Segment]) -> bool:
    """Say whether a word's middle is in one of some segments, which are in order of time."""
    place = bisect_right(segments, _middle(word), key=lambda segment: segment.start or 0.0)
    return word.start is not None and place > 0 and _middle(word) < (segments[place - 1].end or 0.0)


def _own_references(parts: Sequence[Utterance], file: Transcript) -> list[str]:
    if lacking := [part for part in parts if not part.references]:
        has_some = any(each.references for each in file.utterances)
        where = lacking[0].where if has_some else file.name
        raise RescorerError(f"{where} has no reference. Give --reference FILE.")
    columns = zip(*(part.references for part in parts), strict=False)
    return [without_markers(" ".join(column)) for column in columns]


def _speaker(parts: Sequence[Utterance]) -> str | None:
    """Return the speaker of a reference, if it names one and only one."""
    speakers = {each.speaker for part in parts for each in part.segments if each.is_scored}
    return speakers.pop() if len(speakers) == 1 else None


def _by_time(systems: Sequence[Transcript], stm: Transcript, partial: bool) -> list[PairedTexts]:
    """Make a row of each segment of an STM file, with the words of CTM files that fall in it."""
    files = [stm, *systems]
    tables = [_matched(file, stm, files) for file in files]
    rows = []
    for name in _ids_to_measure(files, tables, 1, partial):
        segments = tables[0][name][0].segments
        columns = [_by_segment(table.get(name, ()), segments) for table in tables[1:]]
        for segment, *texts in zip(segments, *columns, strict=True):
            if segment.is_scored:
                id = f"{name}-{segment.speaker}-{segment.start:.2f}-{segment.end:.2f}"
                reference = without_markers(segment.text)
                rows.append(PairedTexts(id, segment.speaker, [reference], texts, True))
    return rows


def _by_segment(parts: Sequence[Utterance], segments: Sequence[Segment]) -> list[str]:
    """Give each word to the first segment that ends after its middle, as NIST's sclite does."""
    shares: list[list[str]] = [[] for _ in segments]
    place, depth, waiting = 0, 0, []
    for word in (word for part in parts for word in spoken_words(part)):
        while place + 1 < len(segments) and (segments[place].end or 0.0) <= _middle(word):
            place += 1
        # Alternatives stay together, in the segment of their latest word.
        waiting.append(word.text)
        depth += (word.text == "{") - (word.text == "}")
        if depth <= 0:
            shares[place] += waiting
            waiting = []
    shares[place] += waiting
    return [*map(" ".join, shares)]


def with_speakers(rows: Sequence[PairedTexts], speakers: Source | None) -> list[PairedTexts]:
    """Take each row's speaker from a file of ids and speakers, or from the start of its id."""
    if speakers:
        known = {id: speaker for id, speaker, _ in TextsById(speakers, kaldi=True) if speaker}
        find = matcher(known)
        if missing := [row.id for row in rows if not find(row.id, None)]:
            raise RescorerError(
                f"{speakers.name} has no speaker for {quote(missing[0])}. Give a line with each id "
                "and its speaker."
            )
        return [row._replace(speaker=known[find(row.id, None) or ""]) for row in rows]
    starts = [re.sub(r"[-_]?[^-_]*$", "", row.id, count=1) for row in rows]
    if not any(row.speaker for row in rows) and all(starts) and len({*starts}) < len(rows):
        return [row._replace(speaker=start) for row, start in zip(rows, starts, strict=True)]
    return [*rows]
