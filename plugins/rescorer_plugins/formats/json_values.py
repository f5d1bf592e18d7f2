"""JSON as tools save it: a value a line, indented values one after another, or an array."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from rescorer import RescorerError
from rescorer.plugin_api import Source, at, quote

_SPACE = re.compile(r"[\s\ufeff]*")
_ONE_LINE = re.compile(r"\s*\{[^\n]*(\}\s*\Z|\n\s*\{)")


def is_json(source: Source, *keys: str) -> bool:
    """Say whether a source starts as JSON.

    If patterns for `keys` are given, each must match a key near the start. The source must then
    also lack the key "candidates", which marks rescorer's own format.
    """

    def has(key: str) -> bool:
        return bool(re.search(rf'"(?:{key})"\s*:', source.head))

    starts = bool(re.match(r'\s*(\[\s*)?\{|\s*\[\s*[]"[]', source.head))
    return starts and not (keys and has("candidates")) and all(map(has, keys))


def is_json_lines(source: Source) -> bool:
    return bool(_ONE_LINE.match("\n".join(source.sample[:2])))


def json_values(source: Source) -> Iterator[tuple[str, Any]]:
    """Yield the place and the value of each JSON value. An array yields each of its elements."""
    for where, text in source.lines() if is_json_lines(source) else _values_of_document(source):
        try:
            yield where, msgspec.json.decode(text)
        except (msgspec.DecodeError, RecursionError) as error:
            raise _invalid(where, text, error) from error


def _invalid(where: str, text: str, error: Exception) -> RescorerError:
    reason = str(error).removeprefix("JSON is malformed: ")
    if match := re.search(r'"([^"]*)"\s*:[-\d\s.,e[]*?(NaN|-?Infinity)\b', text):
        return RescorerError(
            f'{where}: "{match[1]}" is {match[2]}, which JSON lacks. '
            "Give a finite number, or remove the candidate."
        )
    return RescorerError(
        f"{where}: not valid JSON: {reason} in {quote(text.strip(), 40)}. "
        "Repair or remove the record; if the file is cut off, copy it again."
    )


def _values_of_document(source: Source) -> Iterator[tuple[str, str]]:
    """Yield the place and the text of each value, in JSON that is not one value a line."""
    text = "".join(chunk.text for chunk in source.chunks())
    find_end = json.JSONDecoder().raw_decode
    position, line, counted = 0, 1, 0

    def next_is(mark: str) -> bool:
        nonlocal position
        position = _SPACE.match(text, position).end()  # type: ignore[union-attr]
        found = text.startswith(mark, position)
        position += found
        return found

    try:
        while (inside := next_is("[")) or position < len(text):
            while not (inside and next_is("]")):
                line, counted = line + text.count("\n", counted, position), position
                _, position = find_end(text, position)
                yield at(source.name, line), text[counted:position]
                if not inside or next_is("]"):
                    break
                if not next_is(","):
                    raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
    except json.JSONDecodeError as error:
        where = at(source.name, min(error.lineno, text.count("\n")))
        raise _invalid(where, text[max(error.pos - 20, 0) :][:50], ValueError(error.msg)) from error
    except (RecursionError, ValueError) as error:
        raise _invalid(at(source.name, line), text[counted:][:50], error) from error
