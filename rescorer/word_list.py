"""Files with one word a line."""

import re

from rescorer.errors import RescorerError, at, quote
from rescorer.files import FilePath, name_of
from rescorer.text import DEFAULT_ENCODING, read_chunks

_NUMBERED = re.compile(r""""?(\S+?)"?(?!,\d{3}\Z(?<=\d,...))[\s,;]++"?-?\d[\d.e+-]*"?""")
_SEPARATOR = re.compile(r"\s|[^\W\d][,;]")


def read_word_list(path: FilePath, encoding: str = DEFAULT_ENCODING) -> list[str]:
    """The words. Each may have a number after it, such as a count or an id, if all do."""
    lines = {
        number: line.strip()
        for chunk in read_chunks(path, encoding)
        for number, line in enumerate(chunk.lines(), chunk.first_line)
        if line.strip()
    }
    if not lines:
        raise RescorerError(f"{name_of(path)}: no words. Give one word a line.")
    matches = [_NUMBERED.fullmatch(line) for line in lines.values()]
    header = _SEPARATOR.search(next(iter(lines.values())))
    if all(matches[bool(header) :]) and any(matches):
        return [match[1] for match in matches if match]
    for number, line in lines.items():
        if _SEPARATOR.search(line):
            raise RescorerError(
                f"{at(name_of(path), number)}: {quote(line)} is not one word. "
                "Give one word a line, with a number after every word or after none."
            )
    return list(lines.values())
