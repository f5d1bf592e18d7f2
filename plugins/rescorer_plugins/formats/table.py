import csv
import re
from collections.abc import Iterator
from itertools import chain, compress, islice
from typing import Any, NamedTuple

from rescorer import RescorerError
from rescorer.plugin_api import CandidateList, Format, Source, at, log, quote
from rescorer.transcripts.tables import DELIMITERS, ID_NAMES, column_name
from rescorer_plugins.formats.rows import Row, grouped, number

_USUAL_NAMES = {
    "id": ID_NAMES,
    "text": "text|hyp|hypothesis|candidate|transcript|translation|sentence",
    "reference": "ref|reference",
    "source": "src|source",
    "rank": "rank",
}
_SCORE = re.compile(
    r"(.*_)?(scores?|cost|loss|nll|log_?p|(log_?)?(prob(ability)?|likelihood)|confidence)(_.*|\d*)|first_pass|am|lm"
)
_NUMBER = re.compile(r"[-−]?\d[\d.,e+-]*")
_LOWER_IS_BETTER = {"cost", "loss", "nll", "neg", "negative"}
_DECIMAL_COMMA = re.compile(r"[-−]?\d+,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-−]?[1-9]\d{0,2},\d{3}")
_QUOTED = re.compile(r'"((?>[^"]|"")*+)"')


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]
    roles: dict[str, int]


class Table(Format):
    """CSV or TSV with a header, and a row for each candidate. The options name its columns."""

    priority = -1

    def __init__(
        self,
        id: str | None = None,
        text: str | None = None,
        reference: str | None = None,
        source: str | None = None,
        scores: str | None = None,
    ) -> None:
        given = {"id": id, "text": text, "reference": reference, "source": source}
        self._given = {role: column_name(name) for role, name in given.items() if name}
        self._scores = (
            None if scores is None else [column_name(n) for n in re.split("[+,]", scores)]
        )

    def matches(self, source: Source) -> bool:
        return self._header(source) is not None

    def _header(self, source: Source) -> _Header | None:
        """Find the first line that, split at some delimiter, names an id and a text column."""
        for line, text in enumerate(source.head.split("\n", 50)[:-1]):
            for delimiter in DELIMITERS:
                names = [column_name(cell.strip('" ')) for cell in text[:10_000].split(delimiter)]
                roles = self._roles(names)
                if {"id", "text"} <= roles.keys():
                    return _Header(line, delimiter, names, roles)
        return None

    def _roles(self, names: list[str]) -> dict[str, int]:
        """Find the column of each role: by the user's name, the role's own, or a usual one."""
        roles = {}
        for role, usual in _USUAL_NAMES.items():
            patterns = [re.escape(self._given[role])] if role in self._given else [role, usual]
            found = [i for p in patterns for i, name in enumerate(names) if re.fullmatch(p, name)]
            if found:
                roles[role] = found[0]
        return roles

    def read(self, source: Source) -> Iterator[CandidateList]:
        if not (header := self._header(source)):
            raise RescorerError(
                f"{source.name}: no header with the columns id and text. Add one, or name them "
                "with --format csv:id=COLUMN,text=COLUMN. Each candidate has a row of its own."
            )
        where, names = at(source.name, header.line + 1), header.names
        for name in (*self._given.values(), *(self._scores or [])):
            if name not in names:
                raise RescorerError(f"{where}: no column {quote(name)}. Use {', '.join(names)}.")
        if repeated := [name for name in names if name and names.count(name) > 1]:
            raise RescorerError(f"{where}: two columns are {quote(repeated[0])}. Rename one.")
        for role in ("id", "text"):
            rivals = [name for name in names if re.fullmatch(_USUAL_NAMES[role], name)]
            if len(rivals) > 1 and role not in self._given:
                raise RescorerError(
                    f"{where}: the {role} could be {' or '.join(rivals)}. "
                    f"Choose with --format csv:{role}=COLUMN."
                )
        others = [n for i, n in enumerate(names) if n and i not in header.roles.values()]
        scores = self._scores or [name for name in others if _SCORE.fullmatch(name)]
        rows = _rows(source, header)
        if first := next(rows, None):
            rows = chain([first], rows)
            numeric = compress(names, map(_NUMBER.fullmatch, first[1]))
            if unused := ", ".join(n for n in numeric if n in others and n not in scores):
                remedy = "Name scores with --format csv:scores=A+B"
                log.warning("%s: the numbers in %s are unused. %s.", where, unused, remedy)
        return grouped(_row(where, cells, header, scores) for where, cells in rows)


def _rows(source: Source, header: _Header) -> Iterator[tuple[str, list[str]]]:
    lines = (f"{line}\n" for _, line in islice(source.lines(blank=True), header.line + 1, None))
    # TSV is often written with no quoting, where a text may well start with a quotation mark.
    tabs = header.delimiter == "\t"
    quoting: Any = csv.QUOTE_NONE if tabs else csv.QUOTE_MINIMAL
    reader = csv.reader(
        lines, delimiter=header.delimiter, quoting=quoting, skipinitialspace=True, strict=True
    )
    needed = max(i for i, name in enumerate(header.names) if name) + 1
    while True:
        where = at(source.name, header.line + reader.line_num + 2)
        try:
            cells = [(_unquoted(cell) if tabs else cell).strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise RescorerError(
                    f"{where}: a cell is longer than {csv.field_size_limit():,} characters. "
                    "Give such a text in JSON Lines"
                    + ("." if tabs else ', or close the " that starts the cell.')
                ) from error
            raise RescorerError(
                f'{where}: {error}. Put a cell that has " in quotes, and double each " inside it.'
            ) from error
        if not any(cells) or [*map(column_name, cells)] == header.names:
            continue
        if len(cells) < needed or any(cells[len(header.names) :]):
            raise RescorerError(
                f"{where}: the header has {needed} columns and this row {len(cells)}. Remove a row "
                "that is no candidate, and "
                + ("any tab inside a cell." if tabs else f"quote a cell with {header.delimiter!r}.")
            )
        yield where, cells


def _unquoted(cell: str) -> str:
    return match[1].replace('""', '"') if (match := _QUOTED.fullmatch(cell)) else cell


def _row(where: str, cells: list[str], header: _Header, scores: list[str]) -> Row:
    named = dict(zip(header.names, cells, strict=False))
    roles = {role: named.pop(header.names[column]) for role, column in header.roles.items()}
    if not roles["id"] or (roles["id"].lower() in ("total", "sum") and not roles["text"]):
        raise RescorerError(f"{where}: no id. Give every row one, or remove the row.")

    def value(name: str, cell: str) -> float:
        may_be_thousands = header.delimiter != ";" and "," in cell and _THOUSANDS.fullmatch(cell)
        if _DECIMAL_COMMA.fullmatch(cell) and not may_be_thousands:
            cell = cell.replace(",", ".")
        return number(cell, where, f"the {name}")

    values = {}
    for name in scores:
        sign = -1 if _LOWER_IS_BETTER.intersection(name.split("_")) else 1
        label = "first_pass" if name in ("score", "cost") and "first_pass" not in scores else name
        values[label] = sign * value(name, named.pop(name, ""))
    candidate: dict[str, Any] = {"text": roles["text"], "scores": values}
    candidate |= {name: cell for name, cell in named.items() if name and name not in candidate}
    rank = value("rank", roles["rank"]) if "rank" in roles else -values.get("first_pass", 0)
    shared = {role: roles[role] for role in ("reference", "source") if roles.get(role)}
    return Row(roles["id"], where, candidate, rank, shared)
