import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import BinaryIO

import msgspec

from rescorer import RescorerError
from rescorer.plugin_api import (
    CandidateList,
    FilePath,
    Format,
    RecordParser,
    at,
    name_of,
    quote,
    read_chunks,
)


class JsonLines(Format):
    """One JSON object a line, each with its candidates."""

    def read(self, path: FilePath, encoding: str) -> Iterator[CandidateList]:
        name, parser, empty = name_of(path), RecordParser(), True
        for chunk in read_chunks(path, encoding):
            for number, line in enumerate(chunk.lines(), chunk.first_line):
                # Files that were joined with cat may each have brought a byte-order mark.
                if line := line.strip().removeprefix("\ufeff"):
                    where, empty = at(name, number), False
                    yield _parse(line, where, parser)
        if empty:
            raise RescorerError(f"{name}: no candidate lists. Give one JSON object a line.")

    def write(self, lists: Iterable[CandidateList], stream: BinaryIO) -> None:
        encode = msgspec.json.Encoder().encode
        for item in lists:
            candidates = [
                {**c.fields, "text": c.text, "total": c.total, "features": c.features}
                for c in item.candidates
            ]
            stream.write(encode({**item.fields, "candidates": candidates}) + b"\n")


def _parse(line: str, where: str, parser: RecordParser) -> CandidateList:
    if line.startswith("[") or line == "{":
        raise RescorerError(
            f"{where}: this is a JSON array or indented JSON, not JSON Lines. Put each record on "
            "one line, as `jq -c '.[]'` does for an array and `jq -c .` for objects."
        )
    try:
        return parser.parse(msgspec.json.decode(line), where)
    except (msgspec.DecodeError, RecursionError) as error:
        reason = str(error).removeprefix("JSON is malformed: ")
    # Python writes NaN and Infinity, which JSON lacks. Name the score if it is one of those.
    with suppress(ValueError, RecursionError):
        parser.parse(json.loads(line), where)
    raise RescorerError(
        f"{where}: not valid JSON: {reason} in {quote(line, 40)}. "
        "Each line must be one complete JSON object; repair or remove this one."
    )
