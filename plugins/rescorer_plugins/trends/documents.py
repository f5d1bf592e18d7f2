"""Reads dated documents: files whose names start with a year, tables, and JSON Lines."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from rescorer.errors import RescorerError, at
from rescorer.io.lines import MAX_LINE_LENGTH, read_chunks
from rescorer.io.source import Source
from rescorer.io.streams import FilePath, name_of, reading, uncompressed
from rescorer.plugins.contracts import Markup
from rescorer.runtime.notes import log
from rescorer_plugins.trends.fields import FieldChooser, field_chooser, is_header
from rescorer_plugins.trends.prose import markup_of_field, markup_of_file, prose
from rescorer_plugins.trends.tally import Year

TABLES, RECORDS = (".csv", ".tsv"), (".jsonl", ".ndjson", ".json")
_YEAR = r"(?P<year>1\d{3}|2[01]\d\d)"
# A month and a day, and then a time, may follow without a separator, as in 19980131.
_DATE = rf"{_YEAR}(?:(?:0[1-9]|1[0-2])(?:[0-3]\d(?:\d{{6}})?)?)?(?!\d)"
_FOLDER = re.compile(rf"{_YEAR}(?:[-_.]?[01]\d(?:[-_.]?[0-3]\d)?)?")
_SHORT_DATE = re.compile(r"\d\d(?:0[1-9]|1[0-2])[0-3]\d(?!\d)")  # As 180105 for 5 January 2018.
EARLIEST_LIKELY = 1500
_NO_TIME_ZONE = r"(?<![\d+])(?<!\s-)(?<!:\d\d-)"
_BARE_DATE, _ANY_DATE = re.compile(_DATE), re.compile(_NO_TIME_ZONE + _DATE)
_LONG_NUMBER = re.compile(r'[\s"]*(-?\d{5,})(\.\d+)?[\s"]*')
_HEADER_LINES, _LONGEST_PARAGRAPH, _LONGEST_MARKUP = 50, 10_000_000, 20_000_000


class DatedText(NamedTuple):
    name: str
    year: Year
    pieces: Iterable[str]
    """The text, cut so that no paragraph is divided unless it is very long."""


def head_of(path: FilePath, encoding: str) -> str:
    """Return the start of a file, from which its kind is recognised."""
    with reading(path) as stream:
        return stream.read(4096).decode(encoding, "replace") + "\n"


def read_documents(path: Path, folders: Iterable[str], encoding: str) -> Iterator[DatedText]:
    """Read one file, which lies in these folders, the nearest first."""
    suffix, head = uncompressed(path).suffix.lower(), head_of(path, encoding)
    if suffix in RECORDS:
        yield from _records(path, encoding)
    elif suffix in TABLES or is_header(head.partition("\n")[0].split("\t")):
        yield from _rows(path, encoding)
    else:
        markup = markup_of_file(suffix, head)
        pieces = _prose_of_file(path, encoding, markup) if markup else _pieces(path, encoding)
        yield DatedText(name_of(path), _year_of_file(path.name, folders), pieces)


def _year_of_file(name: str, folders: Iterable[str]) -> Year:
    """Take the year from the start of the name, or from a folder whose whole name is a date."""
    own = _year_in(_BARE_DATE.match(name))
    if own and _SHORT_DATE.match(name):
        log.warning("Six digits at the start of a name are read as a whole year and a month.")
    around = _year_in(next(filter(None, map(_FOLDER.fullmatch, folders)), None))
    if own is None or around is None or own == around:
        return own or around
    # In a year's folder, a name such as 1231 is more likely a day or a serial number.
    if own < EARLIEST_LIKELY:
        log.warning("In the folder %d, names that start with a low number are no years.", around)
        return around
    log.warning("Files in the folder %d are counted in the other years of their names.", around)
    return own


def _year_of_date(date: object) -> Year:
    """Find the year in a date of any order. A number must be a date, and not a count of seconds."""
    if number := _LONG_NUMBER.fullmatch(str(date)):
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


def _prose_of_file(path: FilePath, encoding: str, markup: Markup) -> list[str]:
    chunks, length = [], 0
    for chunk in read_chunks(path, encoding):
        chunks.append(chunk.text)
        if (length := length + len(chunk.text)) > _LONGEST_MARKUP:
            raise RescorerError(
                f"{name_of(path)}: over {_LONGEST_MARKUP:,} characters of {markup.name}. "
                "Split it, or convert it to plain text."
            )
    passages = [*prose(name_of(path), "".join(chunks), markup)]
    if not any(map(str.strip, passages)):
        log.warning("%s has no prose, when it is read as %s.", name_of(path), markup.name)
    return passages


def _lines(path: FilePath, encoding: str) -> Iterator[str]:
    return (f"{line}\n" for chunk in read_chunks(path, encoding) for line in chunk.lines())


def _records(path: FilePath, encoding: str) -> Iterator[DatedText]:
    fields = field_chooser(name_of(path))
    for where, line in Source(path, encoding=encoding).lines():
        try:
            # Unlike stricter parsers, this reads all that Python writes, such as NaN.
            if not isinstance(record := json.loads(line), dict):
                raise ValueError("it has no keys")
        except (ValueError, RecursionError) as error:
            raise RescorerError(
                f"{where}: this is no JSON object ({getattr(error, 'msg', error)}). "
                "Give one on each line, as `jq -c '.[]'` makes them from a list."
            ) from error
        yield _document(where, record, fields)


def _document(where: str, record: Mapping[str, object], fields: FieldChooser) -> DatedText:
    keys = tuple(record)
    texts, dates = fields("text", keys), fields("date", keys)
    if not texts or not isinstance(text := record[texts[0]] or "", str):
        raise RescorerError(f'{where}: no text. Give each record a "date" and a "text".')
    year = next(filter(None, (_year_of_date(record[key]) for key in dates)), None)
    text = text.encode(errors="replace").decode()  # JSON may have half of an emoji.
    markup = markup_of_field(text)
    return DatedText(where, year, prose(where, text, markup) if markup else [text])


def _rows(path: FilePath, encoding: str) -> Iterator[DatedText]:
    name, lines = name_of(path), _lines(path, encoding)
    header_line, delimiter, columns = _header(name, lines)
    fields = field_chooser(name)
    last_needed = columns.index(fields("text", tuple(columns))[0])
    is_unquoted = delimiter == "\t" and all(
        line.count("\t") == len(columns) - 1 or line.isspace()
        for line in islice(_lines(path, encoding), header_line, None)
    )
    # If each line is a whole row, then a quote in it is only a mark of the text.
    quoting: Any = csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL
    rows = csv.reader(lines, delimiter=delimiter, quoting=quoting, strict=True)
    line = header_line + 1
    try:
        while (row := _next_row(rows)) is not None:
            if any(map(str.strip, row[len(columns) :])):
                raise csv.Error("more cells than the header has")
            if any(cell.strip().strip('"') for cell in row):
                if len(row) <= last_needed:
                    raise csv.Error("it ends before its text")
                cells = dict(zip(columns, [*row, *[""] * len(columns)], strict=False))
                yield _document(at(name, line), cells, fields)
            line = header_line + rows.line_num + 1
    except csv.Error as error:
        reason = str(error).replace("'\t'", "a tab")
        raise RescorerError(
            f"{at(name, line)}: the row cannot be read ({reason}). Put each text in double quotes, "
            "and write a quote inside it twice."
        ) from error


def _next_row(rows: Iterator[list[str]]) -> list[str] | None:
    """Read a row whose cells may be whole books.

    The limit on a cell belongs to the whole process, so it is put back for other readers.
    """
    usual_limit = csv.field_size_limit(MAX_LINE_LENGTH)
    try:
        return next(rows, None)
    finally:
        csv.field_size_limit(usual_limit)


def _header(name: str, lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """Read up to the first line that names a date and a text. Return its number and its form."""
    for number, line in enumerate(islice(lines, _HEADER_LINES), 1):
        for delimiter in "\t,;|":
            columns = next(csv.reader([line[:10_000]], delimiter=delimiter))
            if is_header(columns):
                return number, delimiter, columns
    raise RescorerError(
        f"{name}: no header with the columns date and text. Add one, or take the file out."
    )
