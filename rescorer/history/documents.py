"""Reads dated documents: files whose names start with a year, tables, and JSON Lines."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from rescorer.errors import RescorerError, at
from rescorer.history.tally import Year
from rescorer.io.lines import MAX_LINE_LENGTH, read_chunks
from rescorer.io.streams import FilePath, name_of, uncompressed
from rescorer.runtime.notes import log

TABLES, RECORDS = (".csv", ".tsv"), (".jsonl", ".ndjson", ".json")
_FIELDS = {
    "date": ["year", "date", "published", "created_at", "timestamp", "datetime"],
    "text": ["text", "content", "body", "transcript"],
}
_YEAR = r"(?P<year>1\d{3}|2[01]\d\d)"
# A month and a day, and then a time, may follow without a separator, as in 19980131.
_DATE = rf"{_YEAR}(?:(?:0[1-9]|1[0-2])(?:[0-3]\d(?:\d{{6}})?)?)?(?!\d)"
_FOLDER = re.compile(rf"{_YEAR}(?:[-_.]?[01]\d(?:[-_.]?[0-3]\d)?)?")
_EARLIEST_LIKELY = 1500
_BARE_DATE, _ANY_DATE = re.compile(_DATE), re.compile(rf"(?<![\d+]){_DATE}")
_HEADER_LINES, _LONGEST_PARAGRAPH = 50, 10_000_000


class DatedText(NamedTuple):
    name: str
    year: Year
    pieces: Iterable[str]
    """The text, cut so that no paragraph is divided unless it is very long."""


def read_documents(path: Path, folders: Iterable[str], encoding: str) -> Iterator[DatedText]:
    """Read one file, which lies in these folders, the nearest first."""
    suffix = uncompressed(path).suffix.lower()
    if suffix in RECORDS:
        yield from _records(path, encoding)
    elif suffix in TABLES:
        yield from _rows(path, encoding)
    else:
        yield DatedText(name_of(path), _year_of_file(path.name, folders), _pieces(path, encoding))


def _year_of_file(name: str, folders: Iterable[str]) -> Year:
    """Take the year from the start of the name, or from a folder whose whole name is a date."""
    own = _year_in(_BARE_DATE.match(name))
    around = _year_in(next(filter(None, map(_FOLDER.fullmatch, folders)), None))
    if own is None or around is None or own == around:
        return own or around
    # In a year's folder, a name such as 1231 is more likely a day or a serial number.
    if own < _EARLIEST_LIKELY:
        log.warning("In the folder %d, names that start with a low number are no years.", around)
        return around
    log.warning("Files in the folder %d are counted in the other years of their names.", around)
    return own


def _year_of_date(date: object) -> Year:
    """Find the year in a date of any order. A number must be a date, and not a count of seconds."""
    if number := re.fullmatch(r"\s*(-?\d{5,})(\.\d+)?\s*", str(date)):
        return _year_in(_BARE_DATE.fullmatch(number[1]))
    return _year_in(_ANY_DATE.search(str(date)))


def _year_in(date: re.Match[str] | None) -> Year:
    return int(date["year"]) if date else None


def _pieces(path: FilePath, encoding: str) -> Iterator[str]:
    rest = ""
    for chunk in read_chunks(path, encoding):
        finished, _, rest = (rest + chunk.text).rpartition("\n\n")
        yield finished
        if len(rest) > _LONGEST_PARAGRAPH:
            yield rest
            rest = ""
    yield rest


def _lines(path: FilePath, encoding: str) -> Iterator[str]:
    return (f"{line}\n" for chunk in read_chunks(path, encoding) for line in chunk.lines())


def _fields(role: str, names: Iterable[str]) -> list[str]:
    """List the columns or keys that have an equal claim to be the date, or the text."""
    folded = {re.sub(r"[\s-]+", "_", name.strip().lower()): name for name in names}
    exact = [folded[key] for key in _FIELDS[role] if key in folded]
    return exact[:1] or [
        name for key, name in folded.items() if key.split("_")[-1] in _FIELDS[role]
    ]


def _field(role: str, names: Iterable[str], where: str) -> str | None:
    if len(found := _fields(role, names)) > 1:
        raise RescorerError(
            f"{where}: {' or '.join(found)} could be the {role}. Name one just {role}."
        )
    return found[0] if found else None


def _document(where: str, record: Mapping[str, object]) -> DatedText:
    key, date = _field("text", record, where), _field("date", record, where)
    if key is None or not isinstance(text := record[key] or "", str):
        raise RescorerError(f'{where}: no text. Give each record a "date" and a "text".')
    return DatedText(where, None if date is None else _year_of_date(record[date]), [text])


def _records(path: FilePath, encoding: str) -> Iterator[DatedText]:
    for number, line in enumerate(_lines(path, encoding), 1):
        if not line.strip():
            continue
        where = at(name_of(path), number)
        try:
            record = msgspec.json.decode(line, type=dict)
        except msgspec.DecodeError as error:
            raise RescorerError(
                f"{where}: this is no JSON object ({error}). Give one on each line, as "
                "`jq -c '.[]'` makes them from a list."
            ) from error
        yield _document(where, record)


def _rows(path: FilePath, encoding: str) -> Iterator[DatedText]:
    name, lines = name_of(path), _lines(path, encoding)
    header_line, delimiter, columns = _header(name, lines)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    rows, line = csv.reader(lines, delimiter=delimiter, strict=True), header_line + 1
    try:
        for row in rows:
            if any(map(str.strip, row[len(columns) :])):
                raise csv.Error("more cells than the header has")
            if any(map(str.strip, row)):
                if not _fields("text", columns[: len(row)]):
                    raise csv.Error("it ends before its text")
                cells = dict(zip(columns, [*row, *[""] * len(columns)], strict=False))
                yield _document(at(name, line), cells)
            line = header_line + rows.line_num + 1
    except csv.Error as error:
        raise RescorerError(
            f"{at(name, line)}: the row cannot be read ({error}). Put each text in double quotes, "
            "and write a quote inside it twice."
        ) from error


def _header(name: str, lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """Read up to the first line that names a date and a text. Return its number and its form."""
    for number, line in enumerate(islice(lines, _HEADER_LINES), 1):
        for delimiter in "\t,;|":
            columns = next(csv.reader([line[:10_000]], delimiter=delimiter))
            if all(_fields(role, columns) for role in _FIELDS):
                return number, delimiter, columns
    raise RescorerError(
        f"{name}: no header with the columns date and text. Add one, or take the file out."
    )
