"""Lines up the files of transcripts with those of their references."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rescorer.errors import RescorerError, quote
from rescorer.io.source import Source
from rescorer.ranking.inputs.timed_text import Segment, read_segments, text_of, timed_form
from rescorer.ranking.inputs.transcripts import Transcripts
from rescorer.runtime.notes import log


class PairedTexts(NamedTuple):
    """An utterance, with its text from each reference and from each transcript."""

    id: str
    speaker: str | None
    references: list[str]
    transcripts: list[str]
    has_alternatives: bool = False
    """Whether the references are NIST's, in which `{ a / b }` is a choice and `(uh)` optional."""


class _Texts(NamedTuple):
    name: str
    by_id: dict[str, str]
    has_ids: bool
    omits_silence: bool
    """Whether an utterance without words has no line, as in CTM."""


def pair_up(
    transcripts: Sequence[Source], references: Sequence[Source], *, partial: bool = False
) -> list[PairedTexts]:
    """Return the utterances. `partial` leaves out the references that have no transcript."""
    if not references:
        raise RescorerError(f"{transcripts[0].name} has no references. Give --reference FILE.")
    forms = [*map(timed_form, (*references, *transcripts))]
    if forms == ["STM", *["CTM"] * len(transcripts)]:
        return _by_time(transcripts, references[0])
    expected = _shared_first_word(references[0], transcripts[0])
    first = _read(references[0], expected or _certain_id(transcripts[0]))
    expected = next(iter(first.by_id)) if first.has_ids else expected
    files = [first, *(_read(source, expected) for source in (*references[1:], *transcripts))]
    columns = [_by_reference_id(file, first) for file in files]
    ids = [id for id in first.by_id if id in columns[len(references)]]
    for file, column in zip(files[1:], columns[1:], strict=True):
        if missing := [id for id in ids if id not in column]:
            raise RescorerError(
                f"{file.name} lacks the id {quote(missing[0])}, which "
                f"{files[len(references)].name} has. Give every file a line for each utterance."
            )
    if len(ids) < len(first.by_id):
        log.warning(
            "%s lacks %d of the ids of %s. The figures leave those out.",
            *(files[len(references)].name, len(first.by_id) - len(ids), first.name),
        )
    rows = ([column[id] for column in columns] for id in ids)
    count = len(references)
    return [
        PairedTexts(id, None, row[:count], row[count:]) for id, row in zip(ids, rows, strict=True)
    ]


def _shared_first_word(reference: Source, transcript: Source) -> str | None:
    """Return the reference's first word, if it looks like an id and the transcript has it too."""
    firsts = [[line.split()[0] for line in source.sample] for source in (reference, transcript)]
    word = next(iter(firsts[0]), "")
    look_like_ids = all(re.search(r"[\d_-]", each) for each in firsts[0])
    is_telling = len(firsts[0]) > 1 or "_" in word
    return word if look_like_ids and is_telling and word in firsts[1] else None


def _certain_id(transcript: Source) -> str | None:
    """Return the first id of a transcript whose format leaves no doubt: CTM, STM or JSON."""
    line = next((line for line in transcript.sample if not line.startswith(";;")), "")
    if timed_form(transcript):
        return line.split()[0]
    match = re.match(r'\{.*?"id"\s*:\s*"([^"]+)"', line)
    return match and match[1]


def _read(source: Source, expected: str | None) -> _Texts:
    is_ctm, file = timed_form(source) == "CTM", Transcripts(source, expected)
    by_id: dict[str, str] = {}
    for id, text, where in file:
        if id in by_id:
            raise RescorerError(f"{where}: the id {quote(id)} is repeated. Keep one.")
        by_id[id] = text
    if not by_id:
        raise RescorerError(f"{source.name}: no text. Give a line for each utterance.")
    return _Texts(source.name, by_id, file.has_ids, is_ctm)


def _by_reference_id(file: _Texts, first: _Texts) -> Mapping[str, str]:
    """Return a file's texts by the ids of the first reference."""
    if not (file.has_ids and first.has_ids):
        return _by_position(file, first)
    if unknown := [id for id in file.by_id if id not in first.by_id]:
        raise RescorerError(
            f"{file.name}: the id {quote(unknown[0])} is not in {first.name}, whose ids are like "
            f"{quote(next(iter(first.by_id)))}. Add its line, or make the ids agree."
        )
    if file.omits_silence and (silent := len(first.by_id) - len(file.by_id)):
        log.warning("%s has no word for %d of the ids, so they count as empty.", file.name, silent)
        return dict.fromkeys(first.by_id, "") | file.by_id
    return file.by_id


def _by_position(file: _Texts, first: _Texts) -> dict[str, str]:
    texts, wanted = [*file.by_id.values()], [*first.by_id.values()]
    shorter = min(len(texts), len(wanted))
    if any(texts[shorter:]) or any(wanted[shorter:]):  # Blank lines at the end do not count.
        raise RescorerError(
            f"{file.name} has {len(texts):,} lines, and {first.name} has {len(wanted):,}. Give "
            "both a line for each utterance, or start each line with an id."
        )
    return dict.fromkeys(first.by_id, "") | dict(zip(first.by_id, texts, strict=False))


def _by_time(transcripts: Sequence[Source], reference: Source) -> list[PairedTexts]:
    """Make a row of each segment of an STM file, with the words of CTM files that fall in it."""
    recordings = read_segments(reference)
    words = [read_segments(source, recordings) for source in transcripts]
    for source, found in zip(transcripts, words, strict=True):
        if unknown := [name for name in found if name not in recordings]:
            raise RescorerError(
                f"{found[unknown[0]][0].where}: the recording {quote(unknown[0])} is not in "
                f"{reference.name}. Make the names and the channels agree."
            )
        if silent := len(recordings) - len(found):
            log.warning(
                "%s has no word for %d recordings, so they count as empty.", source.name, silent
            )
    rows = []
    for name, segments in recordings.items():
        columns = [_by_segment(each.get(name, []), segments) for each in words]
        for (start, end, text, speaker, _), *texts in zip(segments, *columns, strict=True):
            if text is not None:
                id = f"{name}-{speaker}-{start:.2f}-{end:.2f}"
                rows.append(PairedTexts(id, speaker, [text], texts))
    return rows


def _by_segment(words: Sequence[Segment], segments: Sequence[Segment]) -> list[str]:
    """Give each word to the first segment that ends after its middle, as NIST's sclite does."""
    shares: list[list[Segment]] = [[] for _ in segments]
    place = 0
    for word in words:
        while place + 1 < len(segments) and segments[place].end <= (word.start + word.end) / 2:
            place += 1
        shares[place].append(word)
    return [*map(text_of, shares)]


def with_speakers(rows: Sequence[PairedTexts], speakers: Source | None) -> list[PairedTexts]:
    """Take each row's speaker from a file of ids and speakers, or from the start of its id."""
    if speakers:
        known = {id: speaker for id, speaker, _ in Transcripts(speakers, kaldi=True)}
        if missing := [row.id for row in rows if not known.get(row.id)]:
            raise RescorerError(
                f"{speakers.name} has no speaker for {quote(missing[0])}. Give a line with each id "
                "and its speaker."
            )
        return [row._replace(speaker=known[row.id]) for row in rows]
    starts = [re.sub(r"[-_]?[^-_]*$", "", row.id, count=1) for row in rows]
    if not any(row.speaker for row in rows) and all(starts) and len({*starts}) < len(rows):
        return [row._replace(speaker=start) for row, start in zip(rows, starts, strict=True)]
    return [*rows]
