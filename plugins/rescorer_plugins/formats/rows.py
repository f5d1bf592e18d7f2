"""Code shared by the formats that have a line for each candidate."""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from operator import attrgetter
from typing import Any, NamedTuple

from rescorer import RescorerError
from rescorer.plugin_api import CandidateList, quote
from rescorer.ranking.inputs.records import MAX_CANDIDATES, RecordParser
from rescorer.transcripts.by_id import IdentifiedText


class Row(NamedTuple):
    """One candidate, with the id of its list and its place in the file."""

    id: str | int
    where: str
    candidate: dict[str, Any]
    """The candidate's record, as in rescorer's own JSON Lines."""
    rank: float = 0
    shared: dict[str, Any] | None = None
    """The fields that belong to the whole list, such as its reference."""


def grouped(rows: Iterable[Row]) -> Iterator[CandidateList]:
    """Make a list of each run of rows with one id, with its candidates sorted by `rank`."""
    parser, seen = RecordParser(), set()
    for id, run in groupby(rows, attrgetter("id")):
        group = list(islice(run, MAX_CANDIDATES + 1))
        if id in seen:
            raise RescorerError(
                f"{group[0].where}: the id {quote(str(id))} has come before. "
                "Sort the file by id, so that each list's candidates are together."
            )
        seen.add(id)
        record: dict[str, Any] = {"id": id}
        for row in group:
            for key, value in (row.shared or {}).items():
                if record.setdefault(key, value) != value:
                    raise RescorerError(
                        f"{row.where}: the {key} differs from that of this id's earlier lines. "
                        "Make them agree, or give each list an id of its own."
                    )
        record["candidates"] = [row.candidate for row in sorted(group, key=attrgetter("rank"))]
        yield parser.parse(record, group[0].where)


def number(text: str, where: str, what: str = "the score") -> float:
    """Parse a finite number. `where` and `what` describe it in the error if that fails."""
    try:
        if math.isfinite(value := float(text.replace("−", "-"))):
            return value
    except ValueError:
        pass
    raise RescorerError(
        f"{where}: {what} is {quote(text)}. Give a finite number like -4.25, or remove the line."
    )


def unmatched(line: IdentifiedText, name: str, remedy: str) -> RescorerError:
    return RescorerError(f"{line.where}: the id {quote(line.id)} is not in {name}. {remedy}.")


def one_line(text: str) -> str:
    if "\0" in text:
        raise RescorerError(
            f"{quote(text)} has a NUL, which a text file cannot hold. Remove it, or write jsonl."
        )
    return " ".join(text.splitlines())


def id_of(item: CandidateList, place: int, reserved: str = "") -> str:
    """Return a list's id as one word, or its place in the input if it has no id.

    `reserved` has the characters that would be read as part of the format.
    """
    id = as_word(item.fields.get("id")) or str(place)
    if unfit := unfit_characters(id, reserved):
        raise RescorerError(
            f"{item.where}: this format cannot hold the {min(unfit)!r} in the id {quote(id)}. "
            "Change the id, or write jsonl."
        )
    return id


def as_word(id: object) -> str:
    return "" if id is None else "_".join(str(id).split())


def unfit_characters(id: str, reserved: str) -> list[str]:
    return [character for character in (*reserved, "\0", "\ufeff") if character in id]
