"""Files with one word a line."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from rescorer.errors import RescorerError, at, quote
from rescorer.files import FilePath, name_of, unwritable
from rescorer.text import DEFAULT_ENCODING, read_chunks

_NUMBERED = re.compile(r""""?(\S+?)"?(?!,\d{3}\Z(?<=\d,...))[\s,;]++"?-?\d[\d.e+-]*"?""")
_SEPARATOR = re.compile(r"\s|[^\W\d][,;]")
_REMARK = re.compile(r"#|personal_ws-\d")  # The latter is the first line of aspell's lists.


def read_word_list(path: FilePath, encoding: str = DEFAULT_ENCODING) -> list[str]:
    """The words. Each may have a number after it, such as a count or an id, if all do."""
    lines = dict(_lines(path, encoding))
    if not lines:
        raise RescorerError(f"{name_of(path)}: no words. Give one word a line.")
    matches = [_NUMBERED.fullmatch(line) for line in lines.values()]
    header = _SEPARATOR.search(next(iter(lines.values())))
    if all(matches[bool(header) :]) and any(matches):
        return [match[1] for match in matches if match]
    remedy = "Give one word a line, with a number after every word or after none"
    return [_one_word(line, path, number, remedy) for number, line in lines.items()]


def read_dictionary(path: FilePath, encoding: str = DEFAULT_ENCODING) -> list[str]:
    """A user's own words. The list may be empty, and may have comments and numbers."""
    lines = [(n, line) for n, line in _lines(path, encoding) if not _REMARK.match(line)]
    matches = [_NUMBERED.fullmatch(line) for _, line in lines]
    header = any(matches) and not matches[0] and _SEPARATOR.search(lines[0][1])
    return [
        match[1] if match else _one_word(line, path, number, "Give one word a line")
        for (number, line), match in [*zip(lines, matches, strict=True)][bool(header) :]
    ]


def add_words(path: Path, words: Iterable[str]) -> None:
    """One appending write needs no lock: other writers and a kill cannot come between its bytes."""
    if not (lines := "".join(f"{word}\n" for word in words if is_one_word(word)).encode()):
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            file.seek(max(file.tell() - 1, 0))
            file.write(b"\n" * (file.read(1) not in b"\n") + lines)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise unwritable(path, error) from error


def is_one_word(text: str) -> bool:
    return bool(text) and text.isprintable() and not _SEPARATOR.search(text)


def _lines(path: FilePath, encoding: str) -> Iterator[tuple[int, str]]:
    for chunk in read_chunks(path, encoding):
        numbered = enumerate(map(str.strip, chunk.lines()), chunk.first_line)
        yield from ((number, line) for number, line in numbered if line)


def _one_word(line: str, path: FilePath, number: int, remedy: str) -> str:
    if _SEPARATOR.search(line):
        where = at(name_of(path), number)
        raise RescorerError(f"{where}: {quote(line)} is not one word. {remedy}.")
    return line
