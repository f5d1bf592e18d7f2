"""Reads a transcript or a reference from a file, a folder or a Python object."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from rescorer.errors import ArgumentError, RescorerError
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.source import Source
from rescorer.io.streams import uncompressed
from rescorer.runtime.notes import log
from rescorer.transcripts.holders import (
    Collection,
    GivenTexts,
    Holder,
    JsonFile,
    RecogniserResult,
    TextFile,
)
from rescorer.transcripts.ids import AUDIO, stem_of
from rescorer.transcripts.json_dialects import dialect_of
from rescorer.transcripts.recognising import is_json, may_be_id, text_form
from rescorer.transcripts.segments import Utterance
from rescorer.transcripts.transcript import Transcript

__all__ = ["Transcript", "read_holder", "read_together", "read_transcript"]

# Whisper writes a file of each of these forms, and the earlier ones say more.
_PREFERRED = ".json", ".vtt", ".srt", ".tsv", ".txt"


def read_transcript(
    given: Any, *, encoding: str = DEFAULT_ENCODING, is_reference: bool = False
) -> Transcript:
    """Read a `Source`, a `Path`, a text, several texts, or what a recogniser returned.

    A string is a text, and never the name of a file. Where a file has both a recogniser's text
    and the correct one, `is_reference` chooses the second.
    """
    return Transcript(read_holder(_opened(given, encoding), is_reference), is_reference)


def read_together(
    transcripts: Sequence[Any], references: Sequence[Any] = (), *, encoding: str = DEFAULT_ENCODING
) -> tuple[list[Transcript], list[Transcript]]:
    """Read transcripts and references of the same recordings.

    The first word of a line may be an id or a word. Here the other files help to tell which.
    """
    given = [_opened(each, encoding) for each in (*transcripts, *references)]
    roles = [False] * len(transcripts) + [True] * len(references)
    holders = [*map(read_holder, given, roles)]
    for number, holder in enumerate(holders):
        if isinstance(holder, TextFile) and holder.form == "text":
            others = [*holders[:number], *holders[number + 1 :]]
            if expected := _known_id(holder, others):
                holders[number] = read_holder(given[number], roles[number], expected)
    read = [*map(Transcript, holders, roles)]
    return read[: len(transcripts)], read[len(transcripts) :]


def _known_id(plain: Holder, others: Sequence[Holder]) -> str | None:
    """Return a word at the start or end of a plain line, if another file has it as an id."""
    ends = [*map(_ends, plain.utterances[:100])]
    for other in others:
        if other.has_ids:
            known = {str(utterance.id).casefold() for utterance in other.utterances}
        elif other.is_continuous:
            first_word = "".join(_ends(utterance)[0] for utterance in other.utterances[:1])
            known = {other.stem.casefold()} - {first_word.casefold()}
        elif len(ends) > 1 or "_" in "".join(ends[0][:1]):
            # Neither is sure. But they have ids if all their lines start like ids, and alike.
            look_like_ids = all(may_be_id(first) for first, _ in ends if first)
            known = {_ends(p)[0].casefold() for p in other.utterances[:100] if look_like_ids}
        else:
            continue
        if found := [word for pair in ends for word in pair if word and word.casefold() in known]:
            return found[0]
    return None


def _ends(utterance: Utterance) -> tuple[str, str]:
    """Return a line's first word, and any last one that is in parentheses."""
    first, last = (
        re.match(r"[^\s,;]*", utterance.text),
        re.search(r"\((\S+)\)$", utterance.text[-200:]),
    )
    return first[0] if first else "", last[1] if last else ""


def _opened(given: Any, encoding: str = DEFAULT_ENCODING) -> Any:
    given = Source(given, encoding=encoding) if isinstance(given, os.PathLike) else given
    return given.in_memory() if isinstance(given, Source) and given.is_text else given


def read_holder(given: Any, is_reference: bool, expected: object = None) -> Holder:
    """Read a `Source` or an object. `expected` is an id that it should have."""
    if not isinstance(given, Source):
        return _object(given, is_reference)
    if not given.is_text:
        return _folder(given, is_reference)
    if is_json(source := given.in_memory()):
        return JsonFile(source, is_reference)
    return TextFile(source, text_form(source, is_reference, expected))


def _folder(folder: Source, is_reference: bool) -> Collection:
    files: dict[str, list[Path]] = {}
    for path in sorted(folder.path.glob("[!.]*")):
        if path.is_file() and not AUDIO.search(path.name):
            files.setdefault(stem_of(path), []).append(path)
    if not files:
        raise RescorerError(f"{folder.name}: no transcripts. Give a file for each recording.")
    parts = {id: read_holder(folder.other(_best(own)), is_reference) for id, own in files.items()}
    if doubled := [id for id, own in files.items() if len(own) > 1]:
        name = parts[doubled[0]].name
        log.warning("Of the files for one recording, only one is read, such as %s.", name)
    return Collection(folder.name, "folder", parts)


def _best(paths: Sequence[Path]) -> Path:
    suffixes = [uncompressed(path).suffix.lower() for path in paths]
    if len(paths) > 1 and len({*suffixes} & {*_PREFERRED}) < len(paths):
        raise RescorerError(f"{paths[0]} and {paths[1]} name the same recording. Move one out.")
    return next((paths[suffixes.index(each)] for each in _PREFERRED if each in suffixes), paths[0])


def _object(given: Any, is_reference: bool) -> Holder:
    if isinstance(given, str):
        return GivenTexts(given)
    if isinstance(given, Mapping):
        if dialect_of(dict(given)):
            return RecogniserResult(given, is_reference)
        parts = {id: read_holder(_opened(part), is_reference) for id, part in given.items()}
        return Collection("the given dict", "dict", parts)
    if hasattr(given, "model_construct"):
        return RecogniserResult(given, is_reference)
    if isinstance(given, bytes) or not isinstance(given, Iterable):
        raise ArgumentError(
            f"A transcript cannot be {type(given).__name__}. Give a Path, a text, a list of texts, "
            "a dict of them by id, or what a recogniser returned."
        )
    items = [*given]
    if all(isinstance(item, str) for item in items):
        return GivenTexts(items)
    if isinstance(given, tuple) and len(items) == 2 and hasattr(items[1], "language"):
        return RecogniserResult([*items[0]], is_reference, items[1:])  # It is faster-whisper's.
    return RecogniserResult(items, is_reference)
